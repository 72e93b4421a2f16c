"""The embedded judge's linear models. Their weights are data, fitted by `benchmarks.routing_fit`."""

from collections.abc import Mapping
from typing import TypeAlias

from groundrule.dispatcher.wording import WORDING
from groundrule.logistic import linear

Features: TypeAlias = dict[str, float]

LOCAL = WORDING.questions["local"]


def score(head: str, features: Mapping[str, float]) -> float:
    """The log odds of an option against "none of them", which always scores 0."""
    return linear(LOCAL["weights"][head], features) + features["prior"]


def hypothesis(template: str, **parts: str) -> str:
    return str(LOCAL["hypotheses"][template].format(**parts))
