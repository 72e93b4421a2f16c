"""Boosted trees as arrays, so that running them takes numpy alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from groundrule import specs


@dataclass(frozen=True)
class Trees:
    names: NDArray[np.str_]
    """Of the features."""
    roots: NDArray[np.int32]
    feature: NDArray[np.int16]
    threshold: NDArray[np.float32]
    children: NDArray[np.int32]
    """Left and right. A leaf is its own child."""
    value: NDArray[np.float32]

    def log_odds(self, rows: Sequence[Mapping[str, float]]) -> NDArray[np.float64]:
        table, each = as_table(rows, self.names.tolist()), np.arange(len(rows))[:, None]
        nodes = np.tile(self.roots, (len(rows), 1))
        while True:
            goes_right = table[each, self.feature[nodes]] > self.threshold[nodes]
            below = self.children[nodes, goes_right.astype(np.intp)]
            if (below == nodes).all():
                return np.asarray(self.value[nodes].sum(axis=1), np.float64)
            nodes = below


def as_table(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> NDArray[np.float32]:
    """A feature that a row lacks is 0."""
    cells = chain.from_iterable(map(row.get, names, repeat(0)) for row in rows)
    return np.fromiter(cells, np.float32, len(rows) * len(names)).reshape(len(rows), len(names))


@cache
def shipped(name: str) -> Trees:
    with files(specs).joinpath(f"routing/{name}.npz").open("rb") as file, np.load(file) as stored:
        return Trees(**stored)
