"""DeBERTa's relative positions, as the index arrays that our graph takes."""

import numpy as np
from numpy.typing import NDArray

MAX_TOKENS = 512
# Distances up to this have a bucket each. Longer ones share as many again, on a log scale.
_EXACT = 128


def position_inputs(tokens: int) -> dict[str, NDArray[np.int64]]:
    """The range of buckets that this length uses, and where each pair of tokens finds its score among them."""
    places = np.arange(tokens, dtype=np.int64)
    query, key = places[:, None], places[None, :]
    buckets = _bucket(query - key)
    first, end = buckets.min(), buckets.max() + 1
    return {
        "first_bucket": np.array([first]),
        "end_bucket": np.array([end]),
        "by_query": query * (end - first) + buckets - first,
        "by_key": key * (end - first) + buckets - first,
    }


def _bucket(distance: NDArray[np.int64]) -> NDArray[np.int64]:
    size = np.abs(distance)
    share_of_range = np.log(np.maximum(size, _EXACT) / _EXACT) / np.log((MAX_TOKENS - 1) / _EXACT)
    shrunk = np.where(size <= _EXACT, size, _EXACT + np.ceil(share_of_range * (_EXACT - 1)))
    return np.asarray(np.sign(distance) * shrunk + 2 * _EXACT, np.int64)
