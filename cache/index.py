"""The shortlist: each process keeps an index of the partitions it is asked about, in step with the store."""

import threading
from array import array
from collections import OrderedDict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from groundrule.cache.stores import Entry, Listing, Store

SHORTLIST = 10
"""Taken by spelling, and as many again by embedding."""
WIDTH = 384
_MAX_PARTITIONS = 2048
_BLOCK = 256  # rows turned to floats at a time, so that they stay in the CPU's cache
_NO_VECTOR = bytes(WIDTH)


class Near(NamedTuple):
    entry: Entry
    similarity: float


class Probe(NamedTuple):
    terms: str
    vector: bytes
    data_version: str | None
    now: float


def packed(vector: NDArray[np.float32]) -> bytes:
    """A unit vector at a byte a number. Few of the numbers are above 0.25, which is where they are cut."""
    return bytes(np.clip(np.rint(vector * 508), -127, 127).astype(np.int8).tobytes())


class Indexes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._indexes: OrderedDict[str, _Index] = OrderedDict()

    def shortlist(self, partition: str, probe: Probe) -> list[Near]:
        """The nearest entries of one partition, nearest first."""
        index = self._index(partition)
        with index.lock:
            index.cursor, listings = self._store.changes(partition, index.cursor)
            for listing in listings:
                index.add(listing)
            nearest = index.nearest(probe)
            entries = self._store.fetch(list(nearest))
            # The store does not announce removals. They come to light here, and are then cleared all at once.
            if len(entries) < len(nearest) or index.overgrown:
                index.keep(self._store.ids(partition) - (nearest.keys() - {entry.id for entry in entries}))
                nearest = index.nearest(probe)
                entries = self._store.fetch(list(nearest))
        return [Near(entry, nearest[entry.id]) for entry in entries]

    def _index(self, partition: str) -> "_Index":
        with self._lock:
            index = self._indexes.setdefault(partition, _Index())
            self._indexes.move_to_end(partition)
            if len(self._indexes) > _MAX_PARTITIONS:
                self._indexes.popitem(last=False)
            return index


class _Index:
    """One partition, held as columns."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.cursor = 0
        self._size_when_checked = 0
        self._rows: dict[str, int] = {}
        self._ids: list[str] = []
        self._terms: list[str] = []
        self._expiries = array("d")
        self._versions = array("q")
        self._vectors = bytearray()

    @property
    def overgrown(self) -> bool:
        return len(self._ids) > 2 * self._size_when_checked + 64

    def add(self, listing: Listing) -> None:
        row = self._rows.setdefault(listing.id, len(self._ids))
        # A slice past the end appends, so one assignment serves a new row and a rewritten one.
        place = slice(row, row + 1)
        self._ids[place] = [listing.id]
        self._terms[place] = [listing.terms]
        self._expiries[place] = array("d", [listing.expires_at])
        self._versions[place] = array("q", [hash(listing.data_version)])
        self._vectors[row * WIDTH : (row + 1) * WIDTH] = listing.vector if len(listing.vector) == WIDTH else _NO_VECTOR

    def keep(self, ids: Collection[str]) -> None:
        for id in [id for id in self._ids if id not in ids]:
            self._remove(id)
        self._size_when_checked = len(self._ids)

    def nearest(self, probe: Probe) -> dict[str, float]:
        """Ids with their similarity. Stale entries come last: they are listed only to explain a miss."""
        if not self._ids:
            return {}
        # The terms are sorted already, so the plain ratio is a token sort ratio at a fraction of the cost.
        scores = [process.cdist([probe.terms], self._terms, scorer=fuzz.ratio, dtype=np.float32)[0] / 100]
        if probe.vector:
            scores.append(self._cosines(probe.vector))
        stale = (np.array(self._expiries) <= probe.now) | (np.array(self._versions) != hash(probe.data_version))
        last = min(SHORTLIST, len(self._ids)) - 1
        rows = {int(row) for score in scores for row in np.argpartition(3 * stale - score, last)[: last + 1]}
        similarity = {row: min(1.0, max(0.0, sum(float(s[row]) for s in scores) / len(scores))) for row in rows}
        ordered = sorted(rows, key=lambda row: (stale[row], -similarity[row], self._ids[row]))
        return {self._ids[row]: similarity[row] for row in ordered}

    def _cosines(self, vector: bytes) -> NDArray[np.float32]:
        asked = np.frombuffer(vector, np.int8).astype(np.float32)
        asked /= asked @ asked or 1
        stored = np.frombuffer(self._vectors, np.int8).reshape(-1, WIDTH)
        blocks = (stored[start : start + _BLOCK].astype(np.float32) for start in range(0, len(stored), _BLOCK))
        return np.concatenate([block @ asked for block in blocks])

    def _remove(self, id: str) -> None:
        """The last row takes the place of the one removed."""
        row = self._rows.pop(id)
        moved = self._ids.pop(), self._terms.pop(), self._expiries.pop(), self._versions.pop()
        if moved[0] != id:
            self._rows[moved[0]] = row
            self._ids[row], self._terms[row], self._expiries[row], self._versions[row] = moved
            self._vectors[row * WIDTH : (row + 1) * WIDTH] = self._vectors[-WIDTH:]
        del self._vectors[-WIDTH:]
