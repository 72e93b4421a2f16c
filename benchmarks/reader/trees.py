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


def claims_of(record):
    """Each claim's signals, and whether it is the answer's error. None where the labels do not tell."""
    answer = _GRADER._case(record["answer"], record["results"], record["question"], record["asked_at"]).once(
        parse_answer
    )
    evaluate, errors = answer.case.once(evaluator_of), [e for e in record["labels"].get("errors", []) if "start" in e]
    for reading, second in read_twice(answer)[0] if answer.filled else ():
        signals = {}
        noted = replace(reading, defers=False, calibrate=lambda seen, signals=signals: signals.update(seen) or 1.0)
        decision = decide(noted, answer, evaluate, _FLAG_ALL, second)
        is_suspect = signals["log_odds"] > -3 or (second is not None and second.is_flagged)
        start, end = (decision.marked if is_suspect else None) or (decision.start, decision.end)
        if any(start < error["end"] and error["start"] < end for error in errors):
            yield signals, None if errors[0]["kind"] == "unsupported" else True
        else:
            # One wrong name can spoil every claim after it.
            yield signals, None if errors else False


def fit_trees(signals, labels):
    names = DictVectorizer(sparse=False)
    trees = GradientBoostingClassifier(
        n_estimators=200,
        learning_rate=0.04,
        max_depth=4,
        min_samples_leaf=12,
        subsample=0.6,
        max_features=0.3,
        random_state=0,
    )
    return names, trees.fit(names.fit_transform([{k: float(v) for k, v in each.items()} for each in signals]), labels)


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
