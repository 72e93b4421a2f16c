"""Fits the weights by which the embedded judge compares two questions, and checks them on scopes it has not seen.

    python -m benchmarks.cache_weights [FILE ...] [--write]

Each file is JSON Lines, as `benchmarks/data/analytics.jsonl` is. `--write` saves the weights in
`specs/questions/cache.json`; raise that file's version if they changed. The default files take about five minutes.
"""

import argparse
import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.cache import Record, read_records
from groundrule import SemanticCache
from groundrule.cache.likeness import contenders
from groundrule.cache.reading import read
from groundrule.calendar import Calendar
from groundrule.judge import LocalJudge
from groundrule.judge.scripted import ScriptedJudge

DATA = Path(__file__).parent / "data"
SPEC = Path(__file__).parent.parent / "specs/questions/cache.json"
OWN = ("analytics", "near-misses", "phrasings")
GATES = (0.6, 0.7, 0.8, 0.9)
# Entailment logits span about ten times the range of the other signs, and the penalty should treat all alike.
SCALES = {"weaker_entailment": 0.3, "stronger_entailment": 0.3, "substitutes_entailment": 0.3}
# Any other sign may only count against a match, so that chance in a small sample cannot reward a difference.
IN_FAVOUR = {"nothing_spare", "one_is_terse", *SCALES}
PENALTY = 0.5


@dataclass
class Case:
    file: str
    scope: str
    should_hit: bool
    signs: list[dict[str, float]]
    right: list[bool]


def reworded(stores: list[Record], lookups: list[Record]) -> tuple[list[Record], list[Record]]:
    """Each stored question trades places with its last rephrase.

    Near misses are mostly written by changing a word of the stored question. This way round, their frame differs too.
    """
    rephrases = {record["expect"][0]: record for record in lookups if record["expect"]}
    trades = [(store["question"], rephrases[store["key"]]["question"]) for store in stores if store["key"] in rephrases]
    traded = dict(trades) | {rephrase: stored for stored, rephrase in trades}
    stores, lookups = (
        [record | {"question": traded.get(record["question"], record["question"])} for record in records]
        for records in (stores, lookups)
    )
    return stores, lookups


def read_cases(file: str, stores: list[Record], lookups: list[Record]) -> list[Case]:
    # The real shortlist and guards, with a judge that only notes which entries reach it.
    judge = ScriptedJudge({"pick": "none"}, family="local")
    judge.models = LocalJudge().models
    cache = SemanticCache(judge, ttl=None)
    keys = {cache.put(record["question"], None, scope=record["scope"]): record["key"] for record in stores}
    cases = []
    for record in lookups:
        shortlist = cache.explain(record["question"], scope=record["scope"]).shortlist
        readings = {candidate.id: _read(candidate.question) for candidate in shortlist}
        judged = {candidate.id: readings[candidate.id] for candidate in shortlist if candidate.probability is not None}
        found = dict(contenders(judge.models, _read(record["question"]), judged, list(readings.values())))
        right = [keys[id] in record["expect"] for id in found]
        cases.append(Case(file, record["scope"], bool(record["expect"]), list(found.values()), right))
    return cases


def _read(question: str):
    return read(question, date.today(), Calendar(), "en_US")


def fit(cases: list[Case]) -> dict:
    rows = [signs for case in cases for signs in case.signs]
    scales = np.array([SCALES.get(name, 1.0) for name in rows[0]])
    inputs = np.array([list(row.values()) for row in rows]) * scales
    right = np.array([right for case in cases for right in case.right], float)

    def loss(parameters):
        weights, bias = parameters[:-1], parameters[-1]
        logits = inputs @ weights + bias
        errors = expit(logits) - right
        value = (np.logaddexp(0, logits) - right * logits).sum() + PENALTY * weights @ weights
        return value, np.append(inputs.T @ errors + 2 * PENALTY * weights, errors.sum())

    bounds = [(0, None) if name in IN_FAVOUR else (None, 0) for name in rows[0]] + [(None, None)]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    weights = dict(zip(rows[0], (best[:-1] * scales).round(3).tolist(), strict=True))
    return {"bias": round(float(best[-1]), 3), "weights": weights}


def verdict(case: Case, hint: dict) -> tuple[float, bool]:
    """The probability of the best entry, and whether it is a right one."""
    logits = [hint["bias"] + sum(hint["weights"][name] * value for name, value in s.items()) for s in case.signs]
    return max(zip(expit(logits), case.right, strict=True), default=(0.0, False))


def report(cases: list[Case]) -> None:
    scopes = {case.scope for case in cases}
    if len(scopes) < 2:
        return
    hints = {scope: fit([case for case in cases if case.scope != scope]) for scope in scopes}
    print(f"hit % / false hit %, each scope scored by weights fitted without it, at gates {GATES}")
    for file in dict.fromkeys(case.file for case in cases):
        own = [case for case in cases if case.file == file]
        verdicts = [verdict(case, hints[case.scope]) for case in own]
        rephrases = sum(case.should_hit for case in own)
        replays = [[right for probability, right in verdicts if probability >= gate] for gate in GATES]
        cells = (f"{100 * r.count(True) / rephrases:5.1f} / {100 * r.count(False) / len(own):.1f}" for r in replays)
        print(f"  {file:22}", "   ".join(cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=[DATA / f"{name}.jsonl" for name in OWN])
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    cases = []
    for path in options.files:
        records = read_records(path)
        cases += read_cases(path.stem, *records) + read_cases(f"{path.stem}, reworded", *reworded(*records))
    report(cases)
    hint = fit(cases)
    print(json.dumps(hint))
    if options.write:
        spec = json.loads(SPEC.read_text("utf-8"))
        spec["questions"]["pick"]["hint"] = hint
        SPEC.write_text(json.dumps(spec, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
