"""Fitting the trees that calibrate the reader, on labelled answers that the network has not learned from."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer

from groundrule import Grader
from groundrule.grader.claims.decide import decide
from groundrule.grader.claims.reading import evaluator_of
from groundrule.grader.parsing.answer import parse_answer
from groundrule.grader.readers.built_in import read_twice

_GRADER = Grader("none")
_FLAG_ALL = {"claim_review": 0, "claim_fail": 2, "claim_correct": 2}
_PLANTED_WEIGHT = 0.4


def accusations(case):
    """Each claim's signals, and the decision that it would get if the trees flagged it."""
    answer, evaluate = case.once(parse_answer), case.once(evaluator_of)
    for reading, second in read_twice(answer)[0] if answer.filled else ():
        signals = {}
        noted = replace(reading, defers=False, calibrate=lambda seen, signals=signals: signals.update(seen) or 1.0)
        yield signals, decide(noted, answer, evaluate, _FLAG_ALL, second)


def case_of(record):
    return _GRADER._case(record["answer"], record["results"], record["question"], record["asked_at"])


def labelled(claims, labels):
    """The signals, label and weight of each claim of which the answer's labels tell."""
    errors = [error for error in labels.get("errors", []) if "start" in error]
    for signals, decision in claims:
        is_suspect = signals["log_odds"] > -4 or any(map(signals.get, ("second_review", "second_wrong")))
        start, end = (is_suspect and decision.marked) or (decision.start, decision.end)
        if not errors:  # One wrong name can spoil every claim after it, so the others of a wrong answer are left out.
            yield signals, False, 1.0
        elif start < errors[0]["end"] and errors[0]["start"] < end:
            if errors[0]["kind"] == "unsupported" and signals.get("is_a_statement"):
                continue  # The tags find those.
            yield signals, True, _PLANTED_WEIGHT if labels.get("planted") else 1.0


def fit_trees(signals, labels, weights):
    labels, weights = np.array(labels), np.array(weights)
    # Planted errors teach what an error looks like, and must not make errors seem more common.
    weights[labels] *= (labels & (weights == 1)).sum() / weights[labels].sum()
    names = DictVectorizer(sparse=False)
    trees = GradientBoostingClassifier(
        n_estimators=250,
        learning_rate=0.04,
        max_depth=4,
        min_samples_leaf=15,
        subsample=0.6,
        max_features=0.25,
        random_state=0,
    )
    rows = names.fit_transform([{name: float(value) for name, value in each.items()} for each in signals])
    return names, trees.fit(rows, labels, weights)


def write_trees(names, trees, path: Path):
    def node(tree, at):
        if tree.children_left[at] < 0:
            return round(trees.learning_rate * tree.value[at].item(), 4)
        below, above = node(tree, tree.children_left[at]), node(tree, tree.children_right[at])
        return [names.feature_names_[tree.feature[at]], round(tree.threshold[at], 5), below, above]

    share = trees.init_.class_prior_[1]
    fitted = {
        "start": round(np.log(share / (1 - share)), 4),
        "trees": [node(each.tree_, 0) for (each,) in trees.estimators_],
    }
    path.write_text(json.dumps(fitted, separators=(",", ":")) + "\n", "utf-8")
