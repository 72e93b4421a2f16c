"""Labelled requests as the network's inputs and targets."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np

from benchmarks.routing_cases import Toolset
from groundrule import Settings
from groundrule.dispatcher import mood, schemas
from groundrule.dispatcher.embedded.candidates import Candidate, Candidates
from groundrule.dispatcher.embedded.encoding import Encoding
from groundrule.dispatcher.embedded.index import ToolIndex
from groundrule.dispatcher.embedded.inputs import arrays_of, tables_of
from groundrule.dispatcher.embedded.route import has_arguments, route_features
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Kind, Parameter, Tool

TERSE_SHARE = 0.4


@dataclass
class Example:
    api: str
    group: str
    """The file that it came from, or the way in which it was changed."""
    expect: dict[str, Any]
    found: list[Candidates]
    arrays: dict[str, Any]
    tables: dict[str, Any]

    @property
    def request(self) -> Request:
        return self.found[0].encoding.request

    @property
    def tool(self) -> int | None:
        """The right function's place in the shortlist."""
        return next((at for at, each in enumerate(self.found) if each.tool.name == self.expect["name"]), None)

    @property
    def wanted(self) -> dict[str, list[Any]]:
        stated = self.expect["arguments"] | self.expect.get("open", self.expect.get("values", {}))
        return {name: list(map(plain, value if isinstance(value, list) else [value])) for name, value in stated.items()}

    def is_labelled(self, parameter: Parameter) -> bool:
        if "open" in self.expect or parameter.options or parameter.kind is Kind.FLAG:
            return parameter.name not in self.expect.get("also_accept", {})
        return "values" in self.expect and parameter.kind is Kind.NUMBER

    def is_right(self, candidate: Candidate) -> bool:
        return plain(candidate.value) in self.wanted.get(candidate.parameter.name, ())

    def is_whole(self, chosen: Sequence[Candidate]) -> bool:
        chosen = [each for each in chosen if self.is_labelled(each.parameter)]
        labelled = {each.name for each in self.found[self.tool].tool.leaves if self.is_labelled(each)}
        wanted = [value for name, values in self.wanted.items() if name in labelled for value in values]
        return len(chosen) == len(wanted) and all(map(self.is_right, chosen))


def plain(value: Any) -> Any:
    return str(value).lower() if isinstance(value, str | date | bool) or value is None else float(value)


def examples_of(toolset: Toolset, models: Any) -> Iterator[Example]:
    """Each API also as a terser developer would write it, and with its examples, where it has any."""
    tools, chance = schemas.tools_of(toolset.tools, {}, []), random.Random(toolset.name)
    if not has_arguments(tools):
        return
    bare = [replace(tool, examples=()) for tool in tools]
    yield from _examples(toolset.name, toolset.file, bare, toolset.requests, models)
    if toolset.has_examples:
        yield from _examples(toolset.name, "with examples", tools, toolset.requests, models)
        return
    sample = chance.sample(toolset.requests, int(TERSE_SHARE * len(toolset.requests)))
    terse = [_terse(tool, chance) for tool in bare]
    yield from _examples(toolset.name, "terse", terse, [(text.lower(), expect) for text, expect in sample], models)


def _terse(tool: Tool, chance: random.Random) -> Tool:
    parameters = (replace(each, description="") if chance.random() < 0.8 else each for each in tool.parameters)
    return replace(tool, parameters=tuple(parameters))


def _examples(api: str, group: str, tools: Sequence[Tool], requests: Sequence[Any], models: Any) -> Iterator[Example]:
    index, by_name, settings = ToolIndex(tools, models), {tool.name: tool for tool in tools}, Settings()
    for text, expect in requests:
        request = Request(text, date.fromisoformat(expect.get("asked_at", "2027-01-04")[:10]), settings)
        if request.words:
            shortlist = index.features(text)
            found = [Candidates(by_name[name], Encoding.of(request, models)) for name in shortlist]
            tables = tables_of(found, route_features(request, by_name, shortlist))
            yield Example(api, group, expect, found, arrays_of(found), tables)


def targets_of(example: Example) -> dict[str, Any]:
    """The right function's labelled candidates fall into groups, of which each has one right value or none."""
    words, groups, rows = example.found[0].encoding.words, {}, []
    tool = example.tool
    first = sum(len(each.all) for each in example.found[: tool or 0])
    own = example.found[tool].all if tool is not None else []
    offered = {(each.parameter.name, plain(each.value)) for each in own}
    lost = {name for name, values in example.wanted.items() for value in values if (name, value) not in offered}
    for at, each in enumerate(own, first):
        if example.is_labelled(each.parameter) and each.parameter.name not in lost:
            key = each.parameter, plain(each.value) if each.parameter.takes_several else None
            rows.append((at, groups.setdefault(key, len(groups)), example.is_right(each)))
    text = example.request.text.lower()
    unread = [(text.find(each.lower()), len(each)) for each in example.expect.get("unread", ()) if each.lower() in text]
    return {
        "candidates": np.array(rows, np.int64).reshape(-1, 3),
        "off topic": example.expect["name"] is None and not any(mood.is_refused(f.tool, text) for f in example.found),
        "tagged": tool is not None and "open" in example.expect and not lost,
        "unread": np.array([w.is_content and any(w.span.overlaps(at, at + n) for at, n in unread) for w in words]),
    }
