"""A conditional logit over a few candidates and "none", which scores 0."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from groundrule.dispatcher.embedded.scoring import Features
from groundrule.logistic import softmax

Weights = dict[str, float]


@dataclass
class Case:
    group: str
    fold: int
    candidates: Mapping[str, Features]
    right: str | None

    def probabilities(self, weights: Weights) -> dict:
        candidates = {None: {}, **self.candidates}
        return softmax(
            {label: sum(w * each.get(name, 0) for name, w in weights.items()) for label, each in candidates.items()}
        )


def fit(cases: Sequence[Case], free: Sequence[str], held: Weights, ridge: float) -> Weights:
    """By Newton's method. Each group counts by the root of its size, so that no one of them sets the weights."""
    names = [*free, *held]
    cases = [case for case in cases if case.candidates and (case.right is None or case.right in case.candidates)]
    width, sizes = max(len(case.candidates) for case in cases) + 1, Counter(case.group for case in cases)
    x, (present, right) = np.zeros((len(cases), width, len(names))), np.zeros((2, len(cases), width))
    for row, case in enumerate(cases):
        for column, (label, features) in enumerate([(None, {}), *case.candidates.items()]):
            x[row, column] = [features.get(name, 0) for name in names]
            present[row, column], right[row, column] = 1, label == case.right
    share = np.array([[sizes[case.group] ** -0.5] for case in cases])
    share /= share.mean()
    x, settled = x[:, :, : len(free)], x[:, :, len(free) :] @ np.array(list(held.values()))
    weights = np.zeros(len(free))
    for _ in range(25):
        scores = np.where(present, x @ weights + settled, -np.inf)
        p = np.exp(scores - scores.max(axis=1, keepdims=True))
        p /= p.sum(axis=1, keepdims=True)
        centred = (x - p[:, None] @ x).reshape(-1, len(free))
        gradient = ridge * weights - (share * right).ravel() @ centred
        step = np.linalg.solve(centred.T * (share * p).ravel() @ centred + ridge * np.eye(len(free)), gradient)
        weights -= step / max(1, np.abs(step).max() / 2)
    return {name: round(float(weight), 2) for name, weight in zip(free, weights, strict=True)} | held


def held_out(cases: Sequence[Case], free: Sequence[str], held: Weights, ridge: float) -> dict[str, float]:
    """The percentage right in each group, each fold scored by weights fitted on the others."""
    outcomes = defaultdict(list)
    for fold in {case.fold for case in cases}:
        weights = fit([case for case in cases if case.fold != fold], free, held, ridge)
        for case in (case for case in cases if case.fold == fold):
            probabilities = case.probabilities(weights)
            outcomes[case.group].append(max(probabilities, key=probabilities.get) == case.right)
    return {group: round(100 * sum(each) / len(each), 1) for group, each in sorted(outcomes.items())}
