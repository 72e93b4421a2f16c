"""Fits the weights by which the embedded judge routes and fills arguments.

    python -m benchmarks.routing_fit [LABELLED.jsonl ...] [--save]

Each head is a conditional logit over a few candidates and "none", which scores 0. The figures printed are
cross-validated by toolset, so each is measured on tools that its weights never saw.
"""

import argparse
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from benchmarks.routing_cases import OUR_CASES, Toolset, read_toolsets
from groundrule import Settings
from groundrule.dispatcher import schemas
from groundrule.dispatcher.embedded.arguments import weigh
from groundrule.dispatcher.embedded.reading import Reading
from groundrule.dispatcher.embedded.route import RouteHint
from groundrule.dispatcher.embedded.scoring import LOCAL, Evidence
from groundrule.dispatcher.request import Request
from groundrule.judge import LocalJudge, LocalModels

WORDING_FILE = Path(__file__).parent.parent / "specs" / "questions" / "dispatcher.json"
FOLDS = 4
RIDGE = {"route": 0.02, "route_closely": 0.02, "option": 0.1, "flag": 0.1, "number": 0.2}
"""By head. Phrases and dates have too few labels, so their weights are set by reasoning."""
HELD = {
    "negated",
    "side_fits",
    "side_clashes",
    "bare_one",
    "in_a_period",
    "common_word",
    "described",
    "named",
    "another_named",
    "inside_another",
    "restates_function",
    "own_word",
    "shortened",
    "unit_near",
    "partly_spelled",
}
"""Evidence that the labelled files hardly ever hold. These weights are set by reasoning too."""


@dataclass
class Case:
    group: str
    fold: int
    candidates: Mapping[str, Evidence]
    right: str | None


def route_cases(toolset: Toolset, fold: int, models: LocalModels) -> Iterator[tuple[str, Case]]:
    variants = {"no examples": toolset.with_examples(0)}
    if toolset.has_examples:
        # Real toolsets have examples for some tools only, and the two kinds must be scored on one scale.
        uneven = [toolset.with_examples((0, 1, 3, None)[at % 4])[at] for at in range(len(toolset.tools))]
        variants |= {"examples": toolset.tools, "uneven examples": uneven}
    for variant, tools in variants.items():
        hint = RouteHint(schemas.tools_of(tools, {}, []), "none", models)
        for request, expect in toolset.requests:
            quick = hint.evidence(request)
            for head, evidence in (("route", quick), ("route_closely", hint.read_closely(request, quick))):
                yield head, Case(f"{toolset.file}, {variant}", fold, evidence, expect["name"])


def argument_cases(toolset: Toolset, fold: int, models: LocalModels) -> Iterator[tuple[str, Case]]:
    tools = {tool.name: tool for tool in schemas.tools_of(toolset.tools, {}, [])}
    for text, expect in (each for each in toolset.requests if each[1]["name"]):
        stated = expect["arguments"] | expect.get("values", {})
        reading = Reading(tools[expect["name"]], Request(text, date.today(), Settings()), models)
        for parameter, weighed in weigh(reading):
            value = stated.get(parameter.name)
            is_labelled = "values" in expect or parameter.options or weighed.head == "flag"
            if not is_labelled or (value is None and parameter.name in expect.get("also_accept", {})):
                continue
            labels = {str(span.value): label for label, span in (weighed.spans or {}).items()}
            right = next(iter(weighed.evidence)) if weighed.head == "flag" else labels.get(str(value), str(value))
            yield weighed.head, Case(toolset.file, fold, weighed.evidence, None if value is None else right)


def fit(head: str, cases: list[Case]) -> dict[str, float]:
    """By Newton's method. Each group counts by the root of its size, so that no one file sets the weights."""
    shipped = LOCAL["weights"][head]
    cases = [case for case in cases if case.candidates and (case.right is None or case.right in case.candidates)]
    width, sizes = max(len(case.candidates) for case in cases) + 1, Counter(case.group for case in cases)
    x, (present, right) = np.zeros((len(cases), width, len(shipped))), np.zeros((2, len(cases), width))
    for row, case in enumerate(cases):
        for column, (label, evidence) in enumerate([(None, {}), *case.candidates.items()]):
            x[row, column] = [evidence.get(name, 0) for name in shipped]
            present[row, column], right[row, column] = 1, label == case.right
    share = np.array([sizes[case.group] ** -0.5 for case in cases])
    share /= share.mean()
    free = np.array([head.startswith("route") or name not in HELD for name in shipped])
    weights = np.where(free, 0.0, list(shipped.values()))
    for _ in range(25):
        scores = np.where(present, x @ weights, -np.inf)
        p = np.exp(scores - scores.max(axis=1, keepdims=True))
        p /= p.sum(axis=1, keepdims=True)
        centred = (x - np.einsum("nk,nkf->nf", p, x)[:, None])[:, :, free]
        gradient = RIDGE[head] * weights[free] - np.einsum("n,nk,nkf->f", share, right, centred)
        hessian = np.einsum("n,nk,nkf,nkg->fg", share, p, centred, centred, optimize=True)
        step = np.linalg.solve(hessian + RIDGE[head] * np.eye(free.sum()), gradient)
        weights[free] -= step / max(1, np.abs(step).max() / 3)
    return {name: round(float(weight), 2) for name, weight in zip(shipped, weights, strict=True)}


def held_out(head: str, cases: list[Case]) -> dict[str, float]:
    outcomes = defaultdict(list)
    for fold in {case.fold for case in cases}:
        weights = fit(head, [case for case in cases if case.fold != fold])
        for case in (case for case in cases if case.fold == fold):
            scores = {
                label: sum(weight * evidence.get(name, 0) for name, weight in weights.items())
                for label, evidence in {None: {}, **case.candidates}.items()
            }
            outcomes[case.group].append(max(scores, key=scores.get) == case.right)
    return {group: round(100 * sum(each) / len(each), 1) for group, each in sorted(outcomes.items())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--only", choices=["route", "arguments"])
    parser.add_argument("--save", action="store_true", help="write the weights into the shipped wording")
    options = parser.parse_args()
    makers = {"route": [route_cases], "arguments": [argument_cases], None: [route_cases, argument_cases]}[options.only]
    cases, models = defaultdict(list), LocalJudge().models
    for path in (*options.files, OUR_CASES):
        toolsets = read_toolsets(path)
        for place, toolset in enumerate(toolsets):
            # Where toolsets are many, they are near copies of each other, and those stay in one fold.
            fold = (zlib.crc32(toolset.tools[0]["name"].encode()) if len(toolsets) > FOLDS else place) % FOLDS
            for head, case in (each for make in makers for each in make(toolset, fold, models)):
                cases[head].append(case)
    wording = json.loads(WORDING_FILE.read_text("utf-8"))
    for head in (head for head in RIDGE if head in cases):
        weights = wording["questions"]["local"]["weights"][head] = fit(head, cases[head])
        print(head, "held out:", held_out(head, cases[head]), "weights:", weights, sep="\n  ")
    if options.save:
        WORDING_FILE.write_text(json.dumps(wording, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
