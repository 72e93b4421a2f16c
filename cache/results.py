"""What the cache tells its caller."""

import json
import math
from collections.abc import Mapping
from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict

from groundrule.cache.stores import Entry

MissReason: TypeAlias = Literal[
    "empty",
    "expired",
    "data_version",
    "reported",
    "guarded",
    "below_gate",
    "no_judge",
    "judge_failed",
    "store_failed",
    "follow_up",
    "unusable",
]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Hit(_Frozen):
    answer: Any
    metadata: Any = None
    id: str
    """The entry's id, for `invalidate` and `report_wrong`."""
    question: str
    """As it was stored."""
    asked: str
    probability: float
    """1 - P(none), or 1 for the same wording."""
    age: float
    """In seconds, from the write."""
    same_wording: bool
    tags: tuple[str, ...] = ()

    @classmethod
    def of(cls, entry: Entry, asked: str, now: float, probability: float | None = None) -> Self:
        answer, metadata = json.loads(entry.payload)
        return cls(
            answer=answer,
            metadata=metadata,
            id=entry.id,
            question=entry.question,
            asked=asked,
            probability=1.0 if probability is None else probability,
            age=max(0.0, now - entry.stored_at),
            same_wording=probability is None,
            tags=entry.tags,
        )


class Candidate(_Frozen):
    """An entry on the shortlist, and what became of it."""

    id: str
    question: str
    similarity: float
    """From 0 to 1. It orders the shortlist and decides nothing."""
    dropped_by: str | None = None
    """The guard that refused it."""
    detail: str = ""
    probability: float | None = None
    """The judge's, if it was asked about this entry."""


class Lookup(_Frozen):
    """The whole course of one lookup. `str()` of it is for people."""

    asked: str
    hit: Hit | None = None
    reason: MissReason | None = None
    """None for a hit."""
    detail: str = ""
    shortlist: tuple[Candidate, ...] = ()
    pick: Candidate | None = None
    """The entry that the judge liked best, even if it fell short of the gate."""
    probability: float | None = None
    """1 - P(none), whether or not it cleared the gate; 1 for the same wording; None if no judge answered."""
    gate: float | None = None

    def __str__(self) -> str:
        if self.hit:
            lines = [f"hit: entry {self.hit.id}, probability {self.hit.probability:.2f}, {self.hit.age:.0f} s old"]
        else:
            lines = [f"miss ({self.reason}): {self.detail}"]
        for candidate in self.shortlist:
            if candidate.dropped_by:
                fate = f"dropped by {candidate.dropped_by}: {candidate.detail}"
            else:
                fate = "not judged" if candidate.probability is None else f"judged {candidate.probability:.2f}"
            lines.append(f"  {candidate.id}  {candidate.question!r}  {fate}")
        return "\n".join(map(_printable, lines))


class Stats(_Frozen):
    """Counted in the store, so over every process that shares it."""

    entries: int
    hits: int
    same_wording_hits: int
    misses: int
    misses_by_reason: dict[str, int]
    stored: int
    reported: int
    seconds_saved: float
    """What the replayed answers took to make, less what it took to find them."""

    @classmethod
    def of(cls, counters: Mapping[str, float]) -> Self:
        misses = {name[5:]: int(amount) for name, amount in sorted(counters.items()) if name.startswith("miss:")}
        plain = ("entries", "hits", "same_wording_hits", "stored", "reported")
        return cls(
            misses=sum(misses.values()),
            misses_by_reason=misses,
            seconds_saved=counters.get("seconds_saved", 0.0),
            **{name: int(counters.get(name, 0)) for name in plain},
        )

    def __str__(self) -> str:
        share = f"{self.hits / (self.hits + self.misses):.0%} of lookups; " if self.hits else ""
        lines = [
            f"entries: {self.entries:,} held, {self.stored:,} stored in all",
            f"hits: {self.hits:,} ({share}{self.same_wording_hits:,} in the same wording)",
            f"misses: {self.misses:,}",
            *(f"  {reason}: {count:,}" for reason, count in self.misses_by_reason.items()),
            f"reported wrong: {self.reported:,}",
            f"time saved: {self.seconds_saved:,.1f} s",
        ]
        return "\n".join(lines)


class EntryInfo(_Frozen):
    """An entry as `entries()` lists it."""

    id: str
    scope: str
    question: str
    age: float
    expires_in: float | None
    """In seconds. None if it has no TTL."""
    data_version: str | None
    tags: tuple[str, ...]

    @classmethod
    def of(cls, entry: Entry, now: float) -> Self:
        return cls(
            id=entry.id,
            scope=entry.scope,
            question=entry.question,
            age=max(0.0, now - entry.stored_at),
            expires_in=entry.expires_at - now if math.isfinite(entry.expires_at) else None,
            data_version=entry.data_version,
            tags=entry.tags,
        )

    def __str__(self) -> str:
        left = self.expires_in
        facts = [
            f"scope {self.scope!r}",
            f"{self.age:,.0f} s old",
            "no expiry" if left is None else f"{left:,.0f} s left" if left > 0 else "expired",
            *([] if self.data_version is None else [f"data version {self.data_version!r}"]),
            *([f"tags {' '.join(self.tags)}"] if self.tags else []),
        ]
        return _printable(f"{self.id}  {self.question!r}  {', '.join(facts)}")


def _printable(line: str) -> str:
    """A stored question must not be able to steer the terminal that shows it."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in line)
