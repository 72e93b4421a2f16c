"""Word vectors that ship with the package."""

from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from groundrule import specs

Floats = NDArray[np.float32]
_SHORTEST_PREFIX = 4


@cache
def _table() -> tuple[dict[str, int], Floats]:
    """The last row is zero, for a word that is not known."""
    with files(specs).joinpath("reader/words.npz").open("rb") as file, np.load(file) as stored:
        words, vectors = stored["words"].item().decode().split(), stored["vectors"].astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return {word: row for row, word in enumerate(words)}, np.vstack([vectors, np.zeros_like(vectors[:1])])


@lru_cache(maxsize=50_000)
def _row(word: str) -> int:
    """An unknown word goes by the longest known one that it starts with."""
    rows = _table()[0]
    prefixes = (word[:size] for size in range(min(len(word), 24), min(len(word), _SHORTEST_PREFIX) - 1, -1))
    return next((rows[prefix] for prefix in prefixes if prefix in rows), -1)


def vectors_of(words: Iterable[str]) -> Floats:
    """A unit vector a word."""
    return _table()[1][np.fromiter(map(_row, words), np.intp)]


@lru_cache(maxsize=4096)
def phrase_vector(words: tuple[str, ...]) -> Floats:
    total: Floats = vectors_of(words).sum(0)
    return total / np.float32(np.linalg.norm(total) or 1)
