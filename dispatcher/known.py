"""The values that a `str` parameter is known to take, such as a column's."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA

from groundrule.errors import UsageError
from groundrule.text.words import word_keys

_LETTERS_A_SLIP = 5
_MAX_SLIPS = 2


class KnownValues:
    def __init__(self, source: Iterable[Any] | Callable[[], Iterable[Any]]) -> None:
        """A function is called once, when the values are first needed. It may give rows of one column."""
        self.source = source if callable(source) else list(source)
        self._lock = threading.Lock()
        self._index: dict[tuple[str, int], dict[str, str]] | None = None

    def match(self, typed: str) -> str | None:
        """The value that these words spell, in any letter case or with a slip. None if two are as near."""
        key, index = _key(typed), self.index()
        if not key:
            return None
        if exact := index.get((key[0], len(key)), {}).get(key):
            return exact
        # A digit that is off by one makes another code, not a slip.
        slips = 0 if any(map(str.isdigit, key)) else min(len(key) // _LETTERS_A_SLIP, _MAX_SLIPS)
        near = sorted(
            (distance, alike[found])
            for length in range(len(key) - slips, len(key) + slips + 1)
            if slips and (alike := index.get((key[0], length)))
            for found, distance, _ in process.extract(
                key, alike.keys(), scorer=OSA.distance, score_cutoff=slips, limit=2
            )
        )
        return near[0][1] if near and (len(near) == 1 or near[0][0] < near[1][0]) else None

    def index(self) -> dict[tuple[str, int], dict[str, str]]:
        """By first letter and length, so that a lookup compares few of them."""
        with self._lock:
            if self._index is None:
                index: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
                for row in self.source() if callable(self.source) else self.source:
                    value = row[0] if isinstance(row, tuple | list) and len(row) == 1 else row
                    if not isinstance(value, str | None):
                        raise UsageError(f"Known values are text, not {type(value).__name__}.")
                    if value and (key := _key(value)):
                        index[key[0], len(key)].setdefault(key, value)
                self._index = dict(index)
            return self._index


def _key(text: str) -> str:
    return "".join(word_keys(text))
