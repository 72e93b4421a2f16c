"""Fits the weights by which the embedded judge routes by descriptions and examples, on our own model-labelled toolsets.

    python -m benchmarks.routing_fit [--save]

The figures printed are cross-validated by toolset, so each is measured on tools that its weights never saw.
The two directions are fitted on all toolsets, so score another file for a figure that owes nothing to these.
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.routing_cases import OUR_CASES, Toolset, read_toolsets
from benchmarks.routing_logit import Case, fit, held_out
from groundrule.dispatcher import schemas
from groundrule.dispatcher.embedded.index import Directions, ToolIndex, mood_of
from groundrule.dispatcher.embedded.route import in_doubt, read_closely
from groundrule.dispatcher.embedded.scoring import LOCAL
from groundrule.dispatcher.tools import Tool, in_words
from groundrule.judge import LocalJudge, LocalModels

SPECS = Path(__file__).parent.parent / "specs"
FOLDS = 4
RIDGE = {"route": 0.1, "route_closely": 0.1}
"""By head."""
MOOD_RIDGE = 3.0

Requests = list[tuple[str, str | None]]


def tools_of(toolset: Toolset) -> list[Tool]:
    return schemas.tools_of(toolset.tools, {}, [])


def fit_directions(toolsets: Sequence[Toolset], models: LocalModels) -> Directions:
    """A request's mood is taken from the verb of the tool that serves it."""
    served = [
        (text, mood_of(tool))
        for toolset in toolsets
        for tool in tools_of(toolset)
        for text in (*tool.examples, *(text for text, expect in toolset.requests if expect["name"] == tool.name))
    ]
    vectors, moods = models.embed([text for text, _ in served]), np.array([mood for _, mood in served])
    directions = Directions(vectors.mean(axis=0).round(4), np.zeros(0, np.float32))
    known = directions.centred(vectors)[moods != 0]
    acting = np.linalg.solve(known.T @ known + MOOD_RIDGE * np.eye(known.shape[1]), known.T @ moods[moods != 0])
    return replace(directions, acting=(2 * acting).round(4).astype(np.float32))


def variants(toolset: Toolset, toolsets: Sequence[Toolset]) -> Iterator[tuple[str, list[Tool], Requests]]:
    """One toolset as different developers would write it, since all must be scored on one scale."""
    tools = tools_of(toolset)
    elsewhere = [text for other in toolsets if other is not toolset for text, e in other.requests if e["name"]]
    requests = [(text, expect["name"]) for text, expect in toolset.requests]
    requests += [(text, None) for text in random.Random(toolset.name).sample(elsewhere, len(requests) // 3)]
    if not toolset.has_examples:
        yield "APIs", tools, requests
        return
    unserved = [each for each in requests if each[1] is None]
    spare = [(text, tool.name) for tool in tools for text in tool.examples[:2]]
    bare = [replace(tool, examples=()) for tool in tools]
    rich = [replace(t, examples=(*t.examples[2:], *(text for text, name in requests if name == t.name))) for t in tools]
    uneven = [replace(tool, examples=tool.examples[: (0, 1, 3, None)[at % 4]]) for at, tool in enumerate(tools)]
    yield "descriptions", bare, requests + spare
    yield "examples", tools, requests
    yield "uneven examples", uneven, requests
    yield "more examples", rich, spare + unserved[::2]
    if len(tools) > 5:
        few = {tool.name for tool in bare[::3]}
        yield "few tools", bare[::3], [each for each in requests if each[1] in few] + unserved[::3]
    if len(tools) > 5 and not any(tool.parameters for tool in tools):
        yield "labels", [replace(tool, description=in_words(tool.name)) for tool in bare], requests + spare
        labelled = [replace(tool, description=in_words(tool.name)) for tool in rich]
        yield "labels and examples", labelled, spare + unserved[::2]


def route_cases(toolsets: Sequence[Toolset], directions: Directions, models: LocalModels) -> dict[str, list[Case]]:
    asked = []
    for place, toolset in enumerate(toolsets):
        for variant, tools, requests in variants(toolset, toolsets):
            index, by_name = ToolIndex(tools, models, directions), {tool.name: tool for tool in tools}
            asked += [(t, by_name, Case(variant, place % FOLDS, index.features(t), right)) for t, right in requests]
    quick = [case for *_, case in asked]
    weights, doubtful = fit(quick, *shape_of("route")), []
    for text, tools, case in asked:
        if contenders := in_doubt(case.probabilities(weights), case.candidates):
            read = {name: read_closely(text, tools[name], case.candidates[name], models) for name in contenders}
            doubtful.append(replace(case, candidates=read))
    return {"route": quick, "route_closely": doubtful}


def shape_of(head: str) -> tuple[list[str], dict[str, float], float]:
    return list(LOCAL["weights"][head]), {}, RIDGE[head]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--save", action="store_true", help="write what is fitted into specs/")
    save = parser.parse_args().save
    toolsets, models = read_toolsets(OUR_CASES), LocalJudge().models
    directions = fit_directions(toolsets, models)
    cases = route_cases(toolsets, directions, models)
    wording = json.loads((SPECS / "questions" / "dispatcher.json").read_text("utf-8"))
    for head in RIDGE:
        weights = wording["questions"]["local"]["weights"][head] = fit(cases[head], *shape_of(head))
        print(f"{head}: {len(cases[head])} cases", held_out(cases[head], *shape_of(head)), weights, sep="\n  ")
    if save:
        stored = {name: vector.astype(float).round(4).tolist() for name, vector in vars(directions).items()}
        (SPECS / "routing" / "directions.json").write_text(json.dumps({"format": 1, **stored}) + "\n", "utf-8")
        (SPECS / "questions" / "dispatcher.json").write_text(json.dumps(wording, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
