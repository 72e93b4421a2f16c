"""The arithmetic of our small linear models: from features to log odds, and from those to probabilities."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from numpy.typing import NDArray

K = TypeVar("K")


def linear(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    """A feature that is absent counts as 0."""
    return sum(weight * features.get(name, 0.0) for name, weight in weights.items())


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2  # Unlike `exp`, it cannot overflow.


def softmax(scores: Mapping[K, float]) -> dict[K, float]:
    top = max(scores.values())
    weights = {label: math.exp(score - top) for label, score in scores.items()}
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}


def softmax_rows(logits: "NDArray[Any]") -> "NDArray[Any]":
    import numpy as np  # Not at start-up, for those who need only the others.

    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))
