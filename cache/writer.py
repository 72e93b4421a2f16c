"""Turning an answer into a stored entry."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from groundrule.cache.finder import Finder
from groundrule.cache.ledger import Ledger
from groundrule.cache.reading import terms_of
from groundrule.cache.request import Context, Request, storable, to_json
from groundrule.cache.stores import Entry, StoreError
from groundrule.cache.tags import tags_for
from groundrule.errors import JudgeError, UsageError

MAX_ANSWER_BYTES = 8 * 2**20
_NOT_STORED = "The answer was not cached"
_FOREVER = 1e12  # seconds; Redis refuses an expiry much further off


class Keeping(Context, total=False):
    """The keyword arguments of a write."""

    ttl: float | timedelta | None
    """In place of the cache's own. None means no expiry."""
    tags: str | Sequence[str]
    sql: str | Sequence[str] | None
    """The queries behind the answer. The tables they read become tags."""
    metadata: Any
    """Any JSON, returned with a hit."""


def seconds_of(ttl: float | timedelta | None) -> float:
    seconds = math.inf if ttl is None else ttl.total_seconds() if isinstance(ttl, timedelta) else ttl
    if not isinstance(seconds, int | float) or not seconds >= 0:
        raise UsageError(f"`ttl` must be a number of seconds, a timedelta, or None for no expiry; not {ttl!r}.")
    return seconds if seconds < _FOREVER else math.inf


@dataclass
class Writer:
    finder: Finder
    ledger: Ledger
    ttl: float
    dialect: str
    max_bytes: int

    def write(self, request: Request, answer: Any, seconds: float, options: Keeping) -> str | None:
        ttl = seconds_of(options.get("ttl", self.ttl))
        payload = to_json([answer, options.get("metadata")], "The answer and its `metadata`")
        limit = min(MAX_ANSWER_BYTES, self.max_bytes)
        if fault := request.fault or (len(payload) > limit and f"it is larger than the limit of {limit:,} bytes"):
            self.ledger.warn(f"{_NOT_STORED}, as it passes a limit", fault)
            return None
        if ttl == 0 or not self.finder.shareable(request):
            return None
        now = self.finder.clock()
        entry = Entry(
            id=request.id,
            scope=storable(request.scope),
            partition=request.partition,
            question=request.question,
            payload=payload,
            asked_on=request.day,
            stored_at=now,
            expires_at=now + ttl,
            data_version=request.data_version,
            tags=tuple(map(storable, tags_for(options.get("tags", ()), options.get("sql"), self.dialect))),
            seconds=seconds,
            terms=terms_of(request.question),
            vector=self._vector_of(request.question),
        )
        try:
            self.finder.store.put(entry)
        except StoreError as error:
            self.ledger.warn(_NOT_STORED, error)
            return None
        self.ledger.count({"stored": 1})
        return entry.id

    def _vector_of(self, question: str) -> bytes:
        try:
            return self.finder.vector_of(question)
        except JudgeError as error:
            self.ledger.warn("The question was stored without its embedding", error)
            return b""
