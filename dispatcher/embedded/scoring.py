"""From evidence to probabilities. The weights are data, and `python -m benchmarks.routing_fit` fits them."""

import math
from collections.abc import Mapping
from typing import TypeAlias

from groundrule import specs
from groundrule.dispatcher.spans import FILLER
from groundrule.dispatcher.wording import WORDING
from groundrule.text.words import stem, word_keys

Evidence: TypeAlias = dict[str, float]

LOCAL = WORDING.questions["local"]
CUES = {name: frozenset(words.split()) for name, words in specs.words("dispatcher")["cues"].items()}


def score(head: str, evidence: Mapping[str, float]) -> float:
    """The log odds of an option against "none of them", which always scores 0."""
    return sum(weight * evidence.get(name, 0.0) for name, weight in LOCAL["weights"][head].items())


def softmax(scores: Mapping[str, float]) -> dict[str, float]:
    top = max(scores.values())
    weights = {label: math.exp(value - top) for label, value in scores.items()}
    total = sum(weights.values())
    return {label: weight / total for label, weight in weights.items()}


def sigmoid(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2


def hypothesis(template: str, **parts: str) -> str:
    return str(LOCAL["hypotheses"][template].format(**parts))


def content_words(text: str) -> list[str]:
    return [key for key in dict.fromkeys(word_keys(text)) if key not in FILLER]


def stems(text: str) -> set[str]:
    return set(map(stem, content_words(text)))
