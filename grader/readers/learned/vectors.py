"""The word pieces that ship with the package, and their vectors."""

from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers.models import WordPiece

from groundrule import specs

Floats = NDArray[np.float32]
WIDTH = 384
_MAX_PIECES = 3
"""Of one word. Those of a longer one tell little more."""


class _Vocabulary(NamedTuple):
    splitter: WordPiece
    centre: Floats
    steps: Floats
    codes: NDArray[np.uint8]
    """A vector's distance from the centre in steps, plus 8, two to a byte."""


@cache
def _vocabulary() -> _Vocabulary:
    with files(specs).joinpath("reader/words.npz").open("rb") as file, np.load(file) as stored:
        pieces = {piece: n for n, piece in enumerate(stored["pieces"].item().decode().split())}
        splitter = WordPiece(pieces, unk_token="[UNK]")
        return _Vocabulary(splitter, stored["centre"], stored["steps"].astype(np.float32), stored["codes"])


@lru_cache(maxsize=50_000)
def pieces_of(word: str) -> tuple[int, ...]:
    split = _vocabulary().splitter.tokenize(word.encode(errors="replace").decode() or "#")
    return tuple(piece.id for piece in split[:_MAX_PIECES])


def piece_vectors(pieces: NDArray[np.int64]) -> Floats:
    _, centre, steps, codes = _vocabulary()
    unpacked = np.stack(np.divmod(codes[pieces], 16), -1).reshape(*pieces.shape, WIDTH).astype(np.float32)
    return np.asarray(centre + (unpacked - 8) * steps[pieces, None], np.float32)


@lru_cache(maxsize=8192)
def phrase_vector(words: tuple[str, ...]) -> Floats:
    """Of length 1, or 0 where there is no word."""
    pieces = np.array([piece for word in words if word.isalpha() for piece in pieces_of(word)], np.int64)
    total: Floats = (piece_vectors(pieces) - _vocabulary().centre).sum(0)
    return total / np.float32(np.linalg.norm(total) or 1)


def vectors_of(words: Iterable[str]) -> Floats:
    return np.array([phrase_vector((word,)) for word in words], np.float32).reshape(-1, WIDTH)
