"""From evidence to probabilities. The weights are data, and `python -m benchmarks.routing_fit` fits them."""

import math
from collections.abc import Mapping
from typing import TypeAlias

from groundrule import specs
from groundrule.dispatcher.wording import WORDING
from groundrule.logistic import linear

Evidence: TypeAlias = dict[str, float]

LOCAL = WORDING.questions["local"]
_WHOLE: dict[str, float] = specs.load("routing/whole")


def score(head: str, evidence: Mapping[str, float]) -> float:
    """The log odds of an option against "none of them", which always scores 0."""
    return linear(LOCAL["weights"][head], evidence)


def hypothesis(template: str, **parts: str) -> str:
    return str(LOCAL["hypotheses"][template].format(**parts))


def sureness(route: float, fit: Mapping[str, float]) -> float:
    """The log odds that a whole call is right."""
    return linear(_WHOLE, signs_of_a_whole(route, fit))


def signs_of_a_whole(route: float, fit: Mapping[str, float]) -> Evidence:
    return {
        "always": 1.0,
        "route": math.log(1.01 - route),
        "arguments": math.log(1.01 - fit["likeliest"]),
        "likeliest": math.log(fit["likeliest"]),
        "loose": math.log1p(fit["loose"]),
        **{name: fit[name] for name in ("loose typed", "lacking", "filled", "phrase words")},
    }
