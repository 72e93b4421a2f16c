"""Fits the weights by which the embedded judge compares two questions, and checks them on scopes it has not seen.

    python -m benchmarks.cache_weights [FILE ...] [--write]

Each file is JSON Lines, as `benchmarks/data/analytics.jsonl` is. Questions are put in lower case, so that no weight
leans on a capital. `--write` saves the weights and the gate in `specs/questions/cache.json`; raise that file's version
if they changed. The default files take about five minutes. No published figure may come from them.
"""

import argparse
import json
import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.cache import Record, read_records
from groundrule import SemanticCache
from groundrule.cache.likeness import contenders
from groundrule.cache.reading import read
from groundrule.calendar import Calendar
from groundrule.judge import LocalJudge
from groundrule.judge.scripted import ScriptedJudge
from groundrule.specs import wording

DATA = Path(__file__).parent / "data"
SPEC = Path(__file__).parent.parent / "specs/questions/cache.json"
OWN = ("near-misses", "phrasings", "reworded-misses")
GATES = (0.6, 0.7, 0.8, 0.9)
# The aim is 1%. Over half of these lookups are near misses, which is far more than in use.
FALSE_HITS_ALLOWED = 0.015
# These span another range than 0 to 1, and the penalty should treat all signs alike.
SCALES = {"weaker_entailment": 0.3, "stronger_entailment": 0.3}
SCALES |= {"distracting": 10, "distracting_both": 10, "off_topic": 4, "off_topic_both": 4}
# Any other sign may only count against a match, so that chance in a small sample cannot reward a difference.
IN_FAVOUR = {"nothing_spare", "one_is_terse", "weaker_entailment", "stronger_entailment"}
PENALTY = 0.25
FOLDS = 5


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
    keys = {cache.put(record["question"].lower(), None, scope=record["scope"]): record["key"] for record in stores}
    cases = []
    for record in lookups:
        question = record["question"].lower()
        shortlist = cache.explain(question, scope=record["scope"]).shortlist
        judged = {each.id: _read(each.question) for each in shortlist if each.probability is not None}
        found = dict(contenders(judge.models, _read(question), judged))
        right = [keys[id] in record["expect"] for id in found]
        cases.append(Case(file, record["scope"], bool(record["expect"]), list(found.values()), right))
    return cases


def _read(question: str):
    return read(question, date.today(), Calendar(), "en_US")


def fit_names(records: list[Record]) -> str:
    """A bias, then the direction among word vectors of the words that these questions always give a capital."""
    written = {word for record in records for word in re.findall(r"[A-Za-z]{2,}", record["question"])[1:]}
    words = sorted({word.lower() for word in written if not word.isupper()})
    model = LogisticRegression(C=10, class_weight={True: 3, False: 1}, max_iter=500)
    model.fit(LocalJudge().models.embed(words), [word not in written for word in words])
    return " ".join(f"{weight:.2f}" for weight in (*model.intercept_, *model.coef_[0]))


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


def held_out(cases: list[Case]) -> list[tuple[float, bool]]:
    """Each case's verdict by weights that were fitted without its scope."""
    folds = {scope: place % FOLDS for place, scope in enumerate(sorted({case.scope for case in cases}))}
    hints = {fold: fit([case for case in cases if folds[case.scope] != fold]) for fold in set(folds.values())}
    return [verdict(case, hints[folds[case.scope]]) for case in cases]


def lowest_gate(verdicts: list[tuple[float, bool]]) -> float:
    wrong = np.array([probability for probability, right in verdicts if not right])
    return next(g / 100 for g in range(50, 101) if (wrong >= g / 100).sum() <= FALSE_HITS_ALLOWED * len(verdicts))


def report(cases: list[Case], scored: list[tuple[float, bool]]) -> None:
    print(f"hit % / false hit %, each scope scored by weights fitted without it, at gates {GATES}")
    for file in dict.fromkeys(case.file for case in cases):
        own = [case for case in cases if case.file == file]
        verdicts = [each for case, each in zip(cases, scored, strict=True) if case.file == file]
        rephrases = sum(case.should_hit for case in own)
        replays = [[right for probability, right in verdicts if probability >= gate] for gate in GATES]
        cells = (f"{100 * r.count(True) / rephrases:5.1f} / {100 * r.count(False) / len(own):.1f}" for r in replays)
        print(f"  {file:22}", "   ".join(cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=[DATA / f"{name}.jsonl" for name in OWN])
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    files = {path.stem: read_records(path) for path in options.files}
    names = fit_names([record for stores, lookups in files.values() for record in stores + lookups])
    wording("cache").questions["pick"]["hint"]["names"] = names  # The signs that follow are read with it.
    cases = []
    for file, records in files.items():
        cases += read_cases(file, *records) + read_cases(f"{file}, reworded", *reworded(*records))
    hint, gate = fit(cases), wording("cache").thresholds["local"]["gate"]
    if len({case.scope for case in cases}) > 1:
        scored = held_out(cases)
        report(cases, scored)
        gate = lowest_gate(scored)
    print(json.dumps(hint | {"gate": gate}))
    if options.write:
        spec = json.loads(SPEC.read_text("utf-8"))
        spec["questions"]["pick"]["hint"] = hint | {"names": names}
        spec["thresholds"]["local"]["gate"] = gate
        SPEC.write_text(json.dumps(spec, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
