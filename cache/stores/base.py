"""What a store keeps, and what it must do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Protocol, runtime_checkable

from groundrule.errors import GroundruleError

MAX_ENTRIES = 100_000
MAX_BYTES = 2**30


class StoreError(GroundruleError):
    """The store is down, full, locked or corrupt."""


class Listing(NamedTuple):
    """The part of an entry that the shortlist needs."""

    id: str
    expires_at: float
    data_version: str | None
    terms: str
    vector: bytes


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    scope: str
    partition: str
    """A digest of the scope, the exact key and the earlier turns. No lookup sees past its own partition."""
    question: str
    payload: str
    """JSON text: the answer and its metadata, as an array."""
    asked_on: date
    """The local day from which the question's relative periods count."""
    stored_at: float
    expires_at: float
    """In Unix time; infinite for an entry with no TTL."""
    data_version: str | None = None
    tags: tuple[str, ...] = ()
    seconds: float = 0.0
    """How long the answer took to make."""
    terms: str = ""
    vector: bytes = b""

    @property
    def listing(self) -> Listing:
        return Listing(self.id, self.expires_at, self.data_version, self.terms, self.vector)

    @property
    def size(self) -> int:
        return len(self.payload) + len(self.question) + len(self.terms) + len(self.vector)

    @property
    def labels(self) -> list[str]:
        return labels_for(id=self.id, scope=self.scope, data_version=self.data_version, tags=self.tags)


def labels_for(
    *, id: str | None = None, scope: str | None = None, data_version: str | None = None, tags: Sequence[str] = ()
) -> list[str]:
    """Everything that selects entries, in one form, so that a store needs one index for it all."""
    named = [("id", id), ("scope", scope), ("version", data_version), *(("tag", tag) for tag in tags)]
    return [f"{kind}:{value}" for kind, value in named if value is not None]


@runtime_checkable
class Store(Protocol):
    """Each method is safe to call from several threads, and raises `StoreError` when it cannot do its work."""

    def put(self, entry: Entry) -> None:
        """Add or replace an entry. Make room by dropping expired entries, then the least recently used."""

    def fetch(self, ids: Sequence[str]) -> list[Entry]:
        """Those of the entries that are still held, in the order asked for."""

    def changes(self, partition: str, cursor: int) -> tuple[int, list[Listing]]:
        """The next cursor, and the partition's entries written since this one. The first cursor is 0."""

    def ids(self, partition: str) -> set[str]: ...

    def find(self, labels: Sequence[str], limit: int) -> list[Entry]:
        """The newest entries that have all the labels."""

    def delete(self, labels: Sequence[str]) -> int:
        """Remove the entries that have all the labels, and say how many there were."""

    def reject(self, entry_id: str, asked_id: str) -> None:
        """Remember for good that this entry does not answer that question."""

    def rejected(self, asked_id: str) -> set[str]:
        """The ids of the entries that do not answer a question."""

    def count(self, amounts: Mapping[str, float], used: Sequence[str]) -> None:
        """Add to the counters, and mark entries as just used."""

    def counters(self) -> dict[str, float]:
        """The counters, with the number of entries held under "entries"."""

    def close(self) -> None: ...
