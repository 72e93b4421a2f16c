"""Trains what the embedded judge fills a call by: the trees, the model of commands, and the confidence.

    python -m benchmarks.routing_train [--save] [--misses]

The requests are model-written. The figures printed are cross-validated by API, so each is measured on an API that its
trees never saw. Later stages learn from such held-out scores too, since those are what they will be given.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.routing_cases import DATA, OUR_CASES, SEARCH_CASES, Toolset, read_toolsets
from groundrule import Settings
from groundrule.dispatcher import mood, schemas
from groundrule.dispatcher.embedded.assignment import Assignment, assign, beside_rivals, contenders
from groundrule.dispatcher.embedded.candidates import Candidate, Candidates
from groundrule.dispatcher.embedded.index import ToolIndex
from groundrule.dispatcher.embedded.reading import Reading
from groundrule.dispatcher.embedded.route import has_arguments, with_fits, worth_filling
from groundrule.dispatcher.embedded.scoring import Evidence, signs_of_a_whole
from groundrule.dispatcher.embedded.trees import Trees, as_table
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Kind, Tool
from groundrule.dispatcher.vocabulary import CUES
from groundrule.judge import LocalJudge
from groundrule.logistic import sigmoid, softmax

SPECS = Path(__file__).parent.parent / "specs"
FOLDS = 2
BINS = 40
NEGATIVES_KEPT = 0.3
"""Most candidates are plainly wrong, and a sample of them teaches as much."""
SHAPES = {
    "alone": {"max_iter": 150, "max_leaf_nodes": 28, "learning_rate": 0.1, "min_samples_leaf": 12},
    "beside": {"max_iter": 120, "max_leaf_nodes": 12, "learning_rate": 0.05, "min_samples_leaf": 20},
    "route": {"max_iter": 220, "max_leaf_nodes": 10, "learning_rate": 0.04, "min_samples_leaf": 15},
}
Rows = list[tuple[int, Evidence, bool]]
"""Each with its fold, and whether it is right."""


@dataclass
class Case:
    fold: int
    group: str
    tools: dict[str, Tool]
    index: ToolIndex
    request: Request
    expect: dict[str, Any]

    @property
    def wanted(self) -> dict[str, Any]:
        return self.expect["arguments"] | self.expect.get("open", self.expect.get("values", {}))

    def is_labelled(self, candidate: Candidate) -> bool:
        parameter = candidate.parameter
        if "open" in self.expect or parameter.options or parameter.kind is Kind.FLAG:
            return parameter.name not in self.expect.get("also_accept", {})
        return "values" in self.expect and parameter.kind is Kind.NUMBER

    def is_right(self, candidate: Candidate) -> bool:
        wanted = self.wanted.get(candidate.parameter.name)
        return plain(candidate.value) in map(plain, wanted if isinstance(wanted, list) else [wanted])

    def is_whole(self, assignment: Assignment) -> bool:
        chosen = [each for each in assignment.chosen if self.is_labelled(each)]
        count = sum(len(value) if isinstance(value, list) else 1 for value in self.wanted.values())
        return len(chosen) == count and all(map(self.is_right, chosen))


class Routed(NamedTuple):
    case: Case
    name: str | None
    probability: float
    signs: Evidence
    is_whole: bool
    arguments: dict[str, str]


def plain(value: Any) -> Any:
    if isinstance(value, str | date | bool) or value is None:
        return str(value).lower()
    return float(value)


def cases_of(toolsets: Sequence[Toolset], models: Any) -> Iterator[Case]:
    """Each API also as a terser developer would write it, asked in lower case; and with examples, where it has any."""
    for place, toolset in enumerate(toolsets):
        tools = schemas.tools_of(toolset.tools, {}, [])
        if not has_arguments(tools):
            continue
        bare = [replace(tool, examples=()) for tool in tools]
        variants = {toolset.file: bare}
        if toolset.has_examples:
            variants["with examples"] = tools
        elif toolset.file != OUR_CASES.stem and place % 3 == 0:
            variants["terse"] = [_terse(tool, toolset) for tool in bare]
        for group, shown in variants.items():
            index, by_name = ToolIndex(shown, models), {tool.name: tool for tool in shown}
            for text, expect in toolset.requests:
                today = date.fromisoformat(expect.get("asked_at", "2027-01-04")[:10])
                request = Request(text.lower() if group == "terse" else text, today, Settings())
                yield Case(place % FOLDS, group, by_name, index, request, expect)


def _terse(tool: Tool, toolset: Toolset) -> Tool:
    chance = random.Random(toolset.name + tool.name)
    return replace(
        tool, parameters=tuple(replace(p, description="") if chance.random() < 0.7 else p for p in tool.parameters)
    )


def fit_trees(name: str, rows: Rows) -> list[Trees]:
    """Those that never saw each fold, and last those that saw all."""
    chance, share = random.Random(0), NEGATIVES_KEPT if name == "alone" else 1
    rows = [row for row in rows if row[2] or chance.random() < share]
    names = sorted({feature for _, evidence, _ in rows for feature in evidence})
    table = as_table([evidence for _, evidence, _ in rows], names)
    folds, right = np.array([row[0] for row in rows]), np.array([row[2] for row in rows])
    shape = {"max_features": 0.25, "l2_regularization": 2.0, "early_stopping": False, "random_state": 0, **SHAPES[name]}
    # Binned once here, since each fit would otherwise sort every column again.
    edges = [np.unique(each) for each in np.quantile(table, np.linspace(0, 1, BINS), axis=0, method="lower").T]
    edges = [np.union1d(each, [0]) for each in edges]
    bins = np.stack([np.searchsorted(each, column) for each, column in zip(edges, table.T, strict=True)], axis=1)
    models = (
        HistGradientBoostingClassifier(**shape).fit(bins[folds != fold], right[folds != fold])
        for fold in range(FOLDS + 1)
    )
    return [_as_arrays(model, names, edges, np.log(share)) for model in models]


def _as_arrays(model: HistGradientBoostingClassifier, names: Sequence[str], edges: Any, shift: float) -> Trees:
    """`shift` undoes the sampling of wrong candidates."""
    each = [predictor.nodes for (predictor,) in model._predictors]
    roots = np.cumsum([0, *map(len, each)])[:-1]
    nodes, offsets = np.concatenate(each), np.repeat(roots, list(map(len, each)))
    below = np.stack([nodes["left"], nodes["right"]], axis=1) + offsets[:, None]
    children = np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], below)
    value = nodes["value"] + (model._baseline_prediction.item() + shift) / len(each)
    splits = zip(nodes["feature_idx"], nodes["num_threshold"].astype(int), strict=True)
    thresholds = [edges[feature][at] for feature, at in splits]
    parts = (nodes["feature_idx"].astype(np.int16), np.array(thresholds, np.float32))
    return Trees(np.array(names), roots.astype(np.int32), *parts, children.astype(np.int32), value.astype(np.float32))


def _labelled(case: Case, candidates: Sequence[Candidate], rows: Sequence[Evidence]) -> Rows:
    """An option is labelled, and its mention is not: the likeliest mention stands for it, and the rest are left out."""
    best: dict[Any, Candidate] = {}
    for each in sorted(filter(case.is_right, candidates), key=_how_plainly_stated):
        best[each.parameter, plain(each.value)] = each
    return [
        (case.fold, row, case.is_right(each))
        for each, row in zip(candidates, rows, strict=True)
        if case.is_labelled(each) and (not case.is_right(each) or each in best.values() or not _has_a_mention(each))
    ]


def _has_a_mention(candidate: Candidate) -> bool:
    return "option" in candidate.evidence


def _how_plainly_stated(candidate: Candidate) -> float:
    evidence = candidate.evidence
    return (
        2 * evidence.get("spelled", 0)
        + evidence.get("partly spelled", 0)
        + evidence.get("option", 0)
        + evidence.get("as said", 0)
    )


def fit_assignment(cases: Sequence[Case], models: Any) -> dict[str, list[Trees]]:
    served = [case for case in cases if case.expect["name"] and case.group != "with examples"]
    found = [list(Candidates(c.tools[c.expect["name"]], Reading.of(c.request, models))) for c in served]
    rows = [
        row for c, each in zip(served, found, strict=True) for row in _labelled(c, each, [e.evidence for e in each])
    ]
    alone, rows = fit_trees("alone", rows), []
    for case, candidates in zip(served, found, strict=True):
        for each, odds in zip(candidates, alone[case.fold].log_odds([e.evidence for e in candidates]), strict=True):
            each.log_odds = float(odds)
        kept = contenders(candidates)
        rows += _labelled(case, kept, beside_rivals(case.tools[case.expect["name"]], kept))
    return {"alone": alone, "beside": fit_trees("beside", rows)}


def fit_mood(cases: Sequence[Case]) -> dict[str, float]:
    """From frames, some with a verb that is not known, and from the requests to functions that write."""
    frames, chance, rows = json.loads((DATA / "moods.json").read_text("utf-8")), random.Random(0), []
    for kind, verbs in product(("commands", "others"), frames["verbs"]):
        for frame in frames[kind]:
            parts = dict(zip("VDNGX", [*verbs, chance.choice(frames["objects"])], strict=True))
            text = re.sub(r"\b([VDNGX])\b", r"{\1}", frame).format(**parts)
            verb = verbs[0] if verbs[0] in CUES["acting_verbs"] else "cancel"
            rows += [(signs, kind == "others") for signs in mood.mentions(verb, text)]
    for case in cases:
        tool = case.tools.get(case.expect["name"])
        if tool and tool.writes:
            signs = mood.mentions(tool.verb, case.request.text)
            rows += [(signs[0], False)] * (len(signs) == 1)
    vectorizer = DictVectorizer(sparse=False)
    table = vectorizer.fit_transform([dict.fromkeys(sorted(signs), 1) for signs, _ in rows])
    model = LogisticRegression(C=1.0, fit_intercept=False, max_iter=500).fit(table, [label for _, label in rows])
    weights = zip(vectorizer.feature_names_, model.coef_[0].round(2).tolist(), strict=True)
    return {sign: weight for sign, weight in weights if abs(weight) >= 0.05}


def fit_routes(cases: Sequence[Case], trees: dict[str, list[Trees]], models: Any) -> Iterator[Routed]:
    """Adds the route's trees to `trees`, and gives what each case comes to on trees that never saw it."""
    read = [_read(case, trees, models) for case in cases]
    asked = [(case, *each) for case, each in zip(cases, read, strict=True)]
    labelled = [(c.fold, row, name == c.expect["name"]) for c, rows, _ in asked for name, row in rows.items()]
    trees["route"] = fit_trees("route", labelled)
    for case, rows, calls in asked:
        scores = trees["route"][case.fold].log_odds(list(rows.values())).tolist()
        odds = softmax(dict(zip(rows, scores, strict=True)) | {"": 0.0})
        name = max(odds, key=odds.__getitem__)
        is_whole, got = calls.get(name, (True, {}))
        signs = signs_of_a_whole(odds[name], rows[name]) if name else {}
        yield Routed(case, name or None, odds[name], signs, is_whole and (name or None) == case.expect["name"], got)


def _read(case: Case, trees: dict[str, list[Trees]], models: Any) -> tuple[dict[str, Evidence], dict[str, Any]]:
    evidence, fits, calls = worth_filling(case.tools, case.index.evidence(case.request.text)), {}, {}
    for name in evidence:
        found = Candidates(case.tools[name], Reading.of(case.request, models))
        made = assign(found, list(found), lambda stage: trees[stage][case.fold])
        fits[name] = made.evidence
        calls[name] = case.is_whole(made), {each.parameter.name: str(each.value) for each in made.chosen}
    rows = with_fits(case.request, case.tools, evidence, fits)
    return {name: row for name, row in rows.items() if not row["refused"]}, calls


def fit_whole(routed: Sequence[Routed], show_misses: bool) -> dict[str, float]:
    """The weights of the confidence. Prints the held-out figures."""
    known = [each for each in routed if each.signs and "open" in each.case.expect]
    names = list(known[0].signs)
    table = as_table([each.signs for each in known], names)
    model = LogisticRegression(fit_intercept=False, max_iter=500).fit(table, [each.is_whole for each in known])
    weights = dict(zip(names, model.coef_[0].astype(float).round(2).tolist(), strict=True))
    tally: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for case, name, probability, signs, is_whole, got in routed:
        confidence = min(probability, sigmoid(sum(weights[sign] * value for sign, value in signs.items())))
        is_sure = bool(signs) and not signs["loose"] and confidence > 0.8
        figures = tally[case.group]
        figures["function"].append(name == case.expect["name"])
        figures["whole"].append(is_whole)
        figures["wrong among sure"] += [not is_whole] * is_sure
        figures["sure among right"] += [is_sure] * bool(is_whole and name)
        if show_misses and not is_whole and case.group == SEARCH_CASES.name:
            print(f"{case.request.text} | {case.expect['name']} {case.wanted} | {name} {got}")
    for group, figures in tally.items():
        print(group, {name: round(100 * float(np.mean(each)), 1) for name, each in figures.items() if each})
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--save", action="store_true", help="write what is trained into specs/")
    parser.add_argument("--misses", action="store_true", help="list the held-out requests that come out wrong")
    options, models = parser.parse_args(), LocalJudge().models
    searches = [
        replace(t, file=SEARCH_CASES.name) for path in sorted(SEARCH_CASES.iterdir()) for t in read_toolsets(path)
    ]
    cases = list(cases_of([*searches, *read_toolsets(OUR_CASES)], models))
    moods = fit_mood(cases)
    if options.save:  # The route's trees read it.
        (SPECS / "routing" / "mood.json").write_text(json.dumps(moods, indent=0) + "\n", "utf-8")
    trees = fit_assignment(cases, models)
    whole = fit_whole(
        list(fit_routes([case for case in cases if case.group != "terse"], trees, models)), options.misses
    )
    if options.save:
        for name, each in trees.items():
            np.savez_compressed(SPECS / "routing" / f"{name}.npz", **vars(each[-1]))
        (SPECS / "routing" / "whole.json").write_text(json.dumps(whole, indent=0) + "\n", "utf-8")


if __name__ == "__main__":
    main()
