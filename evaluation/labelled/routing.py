"""The dispatcher on requests that are labelled with their function and arguments."""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, TypeAlias

from pydantic import Field, field_validator

from groundrule.calibration import CalibrationLike
from groundrule.dispatcher import Call, Dispatcher
from groundrule.dispatcher.call import ROUTE, WHOLE
from groundrule.errors import InputError, JudgeError, UsageError
from groundrule.evaluation.labelled.judges import JudgeProxy
from groundrule.evaluation.labelled.reading import Faults, Line, Words, name_of, read_operations
from groundrule.evaluation.labelled.similarity import nearest
from groundrule.evaluation.labelled.task import Case, Outcome, ThresholdTask, mark
from groundrule.judge import Choice, Judge, Question
from groundrule.judge.questions import Form
from groundrule.judge.scripted import ScriptedJudge
from groundrule.text.figures import find_figures
from groundrule.text.words import FUNCTION_WORDS, identifier_words, stem, word_keys

Build: TypeAlias = Callable[[Judge, CalibrationLike], Dispatcher]

NO_FUNCTION = "(none)"
SURE = 0.8


def _as_plain_json(value: Any) -> Any:
    """The reader keeps decimals exact, and a tool's schema and arguments hold floats."""
    return json.loads(json.dumps(value, default=float))


class Expected(Line):
    name: str | None
    arguments: dict[str, Any] = Field(default_factory=dict)
    also_accept: dict[str, list[Any]] = Field(default_factory=dict)
    open: dict[str, Any] | None = None
    """Numbers, dates, text and lists. Where it is given, the label holds every argument."""

    @property
    def values(self) -> dict[str, Any]:
        return self.arguments | (self.open or {})

    def is_all_of(self, given: Mapping[str, Any]) -> bool:
        """Letter case and the order of a list make no difference."""
        return bool(_plain(self.values) == _plain(dict(given)))

    def accepts(self, given: Mapping[str, Any], closed: Collection[str]) -> bool:
        """Free text can be right in many ways, so it is judged only where the label gives it."""
        for name in {*self.arguments, *(name for name in given if name in closed)}:
            allowed = [self.arguments[name]] if name in self.arguments else []
            if name not in given or not any(_same(given[name], v) for v in allowed + self.also_accept.get(name, [])):
                return False
        return True


class _Tools(Line):
    toolset: str = ""
    tools: list[dict[str, Any]]

    _plain = field_validator("tools")(_as_plain_json)


class _Route(Line):
    toolset: str = ""
    request: Words
    asked_at: str | None = None
    expect: Expected

    @field_validator("expect", mode="before")
    @classmethod
    def _may_be_a_name(cls, expect: Any) -> Any:
        return {"name": expect} if expect is None or isinstance(expect, str) else _as_plain_json(expect)


@dataclass(frozen=True)
class Request(Case):
    line: _Route


class RoutingTask(ThresholdTask[Request]):
    job, part, benefit, threshold = "routing", "dispatcher", "function", "floor"
    measures = ("function", "call", "whole", "sure_wrong", "wrong_route", "routed_wrongly", "abstained")
    slices = ("expects", "toolset")
    harms = {"wrong_route": 5.0, "routed_wrongly": 5.0}  # noqa: RUF012

    def __init__(self, path: str | PathLike[str], *, tools: Build | None = None, examples: bool = True) -> None:
        """`tools` makes the dispatcher, from a judge and a calibration, for requests whose tools the file lacks."""
        lines, faults = read_operations(path, {"tools": _Tools, "route": _Route}), Faults()
        self._builds: dict[str, Build] = {}
        self._specs: dict[str, dict[str, Any]] = {}
        self.setting = {}
        for where, line in lines:
            if isinstance(line, _Tools):
                try:
                    self._add_schemas(line, examples)
                except (UsageError, InputError) as error:
                    faults.add(where, error)
        faults.raise_any()
        self.cases = [_case(where, line) for where, line in lines if isinstance(line, _Route)]
        for where, line in lines:
            if isinstance(line, _Route):
                if line.toolset not in self._builds and tools:
                    self._add(line.toolset, tools)
                if fault := self._fault_in(line):
                    faults.add(where, fault)
        faults.raise_any()

    def runner(self, judge: Judge | None, calibration: CalibrationLike) -> Callable[[Request], Outcome]:
        if judge is None:
            raise UsageError('Routing needs a judge, and the judge is "none". Use "local", which needs no key.')
        dispatchers = {toolset: build(judge, calibration) for toolset, build in self._builds.items()}

        def run(case: Request) -> Outcome:
            try:
                call = dispatchers[case.line.toolset](case.line.request, asked_at=case.line.asked_at)
            except (JudgeError, InputError) as error:
                return Outcome(failure=str(error))
            return self._of_call(case, call)

        return run

    def oracle(self, like: Judge | None, calibration: CalibrationLike) -> Callable[[Request], Outcome]:
        here = threading.local()
        script = ScriptedJudge(lambda state, name, question: _true_reply(here.expect, name, question))
        routed = self.runner(JudgeProxy(script, like), calibration)

        def run(case: Request) -> Outcome:
            here.expect = case.line.expect
            script.calls.clear()
            return routed(case)

        return run

    def declined(self, case: Request) -> Outcome:
        return self._scored(case, None, {})

    def baselines(self, cases: Sequence[Request], judge: Judge | None) -> dict[str, list[Outcome]]:
        by_toolset: dict[str, list[Request]] = defaultdict(list)
        for case in cases:
            by_toolset[case.line.toolset].append(case)
        # Toolsets can be tiny, and each one's own majority would then be most of its labels.
        commonest = Counter(case.line.expect.name for case in cases).most_common(1)[0][0]
        by_words, by_likeness = {}, {}
        for toolset, asked in by_toolset.items():
            known = [(name, text) for name, entry in self._specs[toolset].items() for text in _texts_of(name, entry)]
            stems: dict[str, set[str]] = defaultdict(set)
            for name, text in known:
                stems[name] |= _stems(text)
            found = nearest([case.line.request for case in asked], [text for _, text in known], judge)
            for case, (place, cosine) in zip(asked, found, strict=True):
                said = _stems(case.line.request)
                best = max(stems, key=lambda name: len(stems[name] & said))
                by_words[id(case)] = self._scored(case, best if stems[best] & said else None, {})
                by_likeness[id(case)] = replace(self._scored(case, known[place][0], {}), strength=cosine)
        similar = self.at_best_threshold(cases, [by_likeness[id(case)] for case in cases])
        return {
            "majority": [self._scored(case, commonest, {}) for case in cases],
            "rules alone": [by_words[id(case)] for case in cases],
            "similarity alone": [
                replace(outcome, rank=(by_likeness[id(case)].strength, case.line.expect.name is not None))
                for case, outcome in zip(cases, similar, strict=True)
            ],
        }

    def _add_schemas(self, line: _Tools, examples: bool) -> None:
        if line.toolset in self._builds:
            raise InputError(f"The toolset `{line.toolset}` is given twice.")
        tools = [{key: value for key, value in tool.items() if examples or key != "examples"} for tool in line.tools]
        self._add(line.toolset, lambda judge, fitted: Dispatcher.from_schemas(tools, judge=judge, calibration=fitted))
        self.setting[line.toolset] = tools

    def _add(self, toolset: str, build: Build) -> None:
        probe = ScriptedJudge()
        dispatcher = build(probe, None)
        if dispatcher.judge is not probe:
            raise UsageError("Name the functions, and not a Dispatcher: it has to be made with the run's own judge.")
        self._builds[toolset], self._specs[toolset] = build, dispatcher.spec["functions"]
        self.setting[toolset] = dispatcher.spec

    def _fault_in(self, line: _Route) -> str | None:
        if line.toolset not in self._specs:
            return f"No line gives the tools of `{line.toolset}`." if line.toolset else "Give the tools with --tools."
        if line.expect.name is not None and line.expect.name not in self._specs[line.toolset]:
            return f"`expect` names `{line.expect.name}`, which is not among the tools. For no function, write null."
        return None

    def _of_call(self, case: Request, call: Call) -> Outcome:
        tools, expected = self._specs[case.line.toolset], case.line.expect.name
        odds = {name if name in tools else NO_FUNCTION: p for name, p in call.tool.distribution.items()}
        outcome = self._scored(case, call.name, call.to_dict()["kwargs"], call.reason)
        is_sure = "whole" in outcome.marks and call.confidence > SURE
        return replace(
            outcome,
            marks={**outcome.marks, **(mark(sure_wrong=outcome.missed is not None) if is_sure else {})},
            rank=(1 - odds.get(NO_FUNCTION, 0.0), expected is not None),
            forecast=(odds.get(outcome.predicted, 0.0), outcome.right),
            reading=(odds, [outcome.truth]),
            strength=round(odds.get(call.name or "", 0.0), 6),
        )

    def _scored(self, case: Request, name: str | None, given: Mapping[str, Any], reason: str | None = None) -> Outcome:
        expect = case.line.expect
        arguments = self._specs[case.line.toolset].get(name or "", {}).get("arguments", {})
        closed = {each for each in given if isinstance(given[each], bool) or arguments.get(each, {}).get("options")}
        is_right = name == expect.name
        is_whole = is_right and (name is None or expect.accepts(given, closed))
        is_astray = name is not None and not is_right
        marks = mark(accuracy=is_right, function=is_right, call=is_whole, wrong_route=is_astray, abstained=name is None)
        got = _written(name, {each: given[each] for each in given if each in closed or each in expect.arguments})
        wanted = _written(expect.name, expect.arguments)
        if expect.open is not None:
            stated = {each: given[each] for each in given if not arguments.get(each, {}).get("request_text")}
            is_whole = is_right and expect.is_all_of(stated)
            marks, got, wanted = (
                marks | mark(whole=is_whole),
                _written(name, stated),
                _written(expect.name, expect.values),
            )
        return Outcome(
            expect.name or NO_FUNCTION,
            name or NO_FUNCTION,
            marks | (mark(routed_wrongly=is_astray) if name else {}),
            detail={"name": name, "arguments": dict(given)},
            missed=None if is_whole else f"“{case.line.request:.200}”: wanted {wanted}, got {reason or got}",
        )


def _case(where: str, line: _Route) -> Request:
    others = line.model_extra or {}
    expects = "none" if line.expect.name is None else "arguments" if line.expect.arguments else "function"
    return Request(
        name=name_of(where, others),
        shown=[line.toolset, line.request, line.asked_at],
        label=line.expect.model_dump(
            include={"name", "arguments", "also_accept"} | ({"open"} if line.expect.open is not None else set())
        ),
        fields={"expects": expects, "toolset": line.toolset, "function": line.expect.name or NO_FUNCTION, **others},
        line=line,
    )


def _true_reply(expect: Expected, asked: str, question: Question) -> Any:
    """By the question's id: "fn.arg" for a value, "fn.arg?" for whether it is stated, "fn.arg.MEMBER" for a set."""
    if asked == ROUTE and isinstance(question, Choice):
        return expect.name or list(question.options)[-1]
    about, values = asked.removeprefix(f"{expect.name}."), expect.values
    if isinstance(question, Form):
        arguments = [{"name": name, "value": value} for name, value in values.items()]
        calls = [{"function": expect.name, "arguments": arguments, "probability": 1}]
        return {"calls": calls if expect.name else [], "unread": []}
    if asked.endswith(f"[].{WHOLE}"):
        return True
    if about.endswith("?"):
        return about[:-1] in values
    if isinstance(question, Choice):
        fitting = (option for option in question.options if about in values and _offers(option, values[about]))
        return next(fitting, list(question.options)[-1])
    name, _, member = about.partition("[].") if "[]." in about else about.rpartition(".")
    members = values.get(name)
    return member in map(str, members) if isinstance(members, list) else values.get(about) is True


def _offers(option: str, value: Any) -> bool:
    """A date or a converted number is offered as its words, and then its value in brackets."""
    if isinstance(value, int | float) and [float(each.value) for each in find_figures(option)][-1:] == [value]:
        return True
    return option.lower() == str(value).lower() or f"({value})" in option


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return sorted(map(_plain, value), key=str)
    return value.strip().lower() if isinstance(value, str) else value


def _same(given: Any, labelled: Any) -> bool:
    if isinstance(given, list) and isinstance(labelled, list):
        return sorted(given, key=repr) == sorted(labelled, key=repr)
    return bool(given == labelled)


def _written(name: str | None, arguments: Mapping[str, Any]) -> str:
    return (
        NO_FUNCTION if name is None else f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"
    )


def _texts_of(name: str, entry: Mapping[str, Any]) -> list[str]:
    return [f"{' '.join(identifier_words(name))}: {entry.get('description', '')}", *entry.get("examples", ())]


def _stems(text: str) -> set[str]:
    return {stem(word) for word in word_keys(text) if word not in FUNCTION_WORDS}
