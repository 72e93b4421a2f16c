"""What a network makes of APIs that it never saw, and the confidence that is fitted to that."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from benchmarks.dispatcher.examples import Example
from benchmarks.dispatcher.fit import Packed, inputs_of
from groundrule.dispatcher import mood
from groundrule.dispatcher.embedded.assignment import Assignment, split
from groundrule.dispatcher.embedded.inputs import as_table
from groundrule.dispatcher.embedded.network import Scores
from groundrule.logistic import linear, sigmoid, softmax

SURE = 0.8


class Outcome(NamedTuple):
    example: Example
    call: Assignment | None
    probability: float
    """Of the function."""
    arguments_right: bool | None
    """Had the right function been picked."""

    @property
    def function_right(self) -> bool:
        return (self.call and self.call.tool.name) == self.example.expect["name"]

    @property
    def is_whole(self) -> bool:
        return self.function_right and self.arguments_right is not False


@torch.no_grad()
def outcome_of(network: torch.nn.Module, example: Example, inputs: Packed) -> Outcome:
    calls = list(split(example.found, Scores(*(each.numpy() for each in network(*inputs_of(inputs))))))
    allowed = {at: each for at, each in enumerate(calls) if not mood.is_refused(each.tool, example.request.text)}
    odds = softmax({at: each.route_score for at, each in allowed.items()} | {None: 0.0})
    best = max(odds, key=odds.__getitem__)
    right = None if example.tool is None else example.is_whole(calls[example.tool].chosen)
    return Outcome(example, allowed.get(best), odds[best], right)


def fit_confidence(outcomes: Sequence[Outcome]) -> dict[str, float]:
    known = [each for each in outcomes if each.call and "open" in each.example.expect]
    rows = [each.call.confidence_features(each.probability) for each in known]
    model = LogisticRegression(fit_intercept=False, max_iter=500)
    model.fit(as_table(rows, list(rows[0])), [each.is_whole for each in known])
    return dict(zip(rows[0], model.coef_[0].astype(float).round(2).tolist(), strict=True))


def report(outcomes: Sequence[Outcome], weights: dict[str, float]) -> None:
    tally: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for each in outcomes:
        figures, call = tally[each.example.group], each.call
        confidence = sigmoid(linear(weights, call.confidence_features(each.probability))) if call else 0
        is_sure = min(confidence, each.probability) > SURE and max(call.unread) <= 0.5
        figures["function"].append(each.function_right)
        figures["arguments"] += [each.arguments_right] * (each.arguments_right is not None)
        figures["whole"].append(each.is_whole)
        figures["wrong among sure"] += [not each.is_whole] * is_sure
        figures["sure among right"] += [is_sure] * bool(each.is_whole and call)
    for group, figures in tally.items():
        shares = {name: round(100 * float(np.mean(each)), 1) for name, each in figures.items() if each}
        print(f"{group}, {len(figures['whole'])}:", shares)


def list_misses(outcomes: Sequence[Outcome]) -> None:
    for example, call, *_ in (each for each in outcomes if not each.is_whole):
        got = call and (call.tool.name, {each.parameter.name: str(each.value) for each in call.chosen})
        print(example.request.text, example.expect["name"], example.wanted, got, sep=" | ")
