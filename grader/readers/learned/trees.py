"""Boosted trees that turn a claim's signals into its probability of being wrong.

The network is surer of itself on answers unlike those that it learned from than it should be. The trees were fitted on
such answers, and they weigh the keyword rules' reading too.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

from groundrule import specs
from groundrule.logistic import sigmoid


def probability_wrong(signals: Mapping[str, float]) -> float:
    """A node is a leaf's value, or a signal, a threshold and the two nodes under it."""
    fitted = _fitted()
    log_odds = fitted["start"]
    for node in fitted["trees"]:
        while type(node) is list:
            node = node[2] if signals.get(node[0], 0) <= node[1] else node[3]
        log_odds += node
    return sigmoid(log_odds)


@cache
def _fitted() -> Any:
    return specs.load("reader/trees")
