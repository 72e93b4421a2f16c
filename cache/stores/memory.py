"""A store that lives and dies with its process."""

import heapq
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile

from groundrule.cache.stores.base import MAX_BYTES, MAX_ENTRIES, Entry, Listing


class MemoryStore:
    def __init__(self, *, max_entries: int = MAX_ENTRIES, max_bytes: int = MAX_BYTES) -> None:
        self._max_entries, self._max_bytes = max_entries, max_bytes
        self._lock = threading.Lock()
        self._entries: OrderedDict[str, Entry] = OrderedDict()  # least recently used first
        self._partitions: dict[str, dict[str, int]] = {}  # each entry's write number, oldest first
        self._expiries: list[tuple[float, str]] = []
        self._rejected: defaultdict[str, set[str]] = defaultdict(set)
        self._counters: defaultdict[str, float] = defaultdict(float)
        self._writes = 0
        self._bytes = 0

    def put(self, entry: Entry) -> None:
        with self._lock:
            self._drop_expired(entry.stored_at)
            if entry.id in self._entries:
                self._remove(entry.id)
            self._writes += 1
            self._bytes += entry.size
            self._entries[entry.id] = entry
            self._partitions.setdefault(entry.partition, {})[entry.id] = self._writes
            heapq.heappush(self._expiries, (entry.expires_at, entry.id))
            while len(self._entries) > 1 and (len(self._entries) > self._max_entries or self._bytes > self._max_bytes):
                self._remove(next(iter(self._entries)))

    def fetch(self, ids: Sequence[str]) -> list[Entry]:
        with self._lock:
            return [self._entries[id] for id in ids if id in self._entries]

    def changes(self, partition: str, cursor: int) -> tuple[int, list[Listing]]:
        with self._lock:
            written = self._partitions.get(partition, {})
            fresh = list(takewhile(lambda id: written[id] > cursor, reversed(written)))
            return self._writes, [self._entries[id].listing for id in reversed(fresh)]

    def ids(self, partition: str) -> set[str]:
        with self._lock:
            return set(self._partitions.get(partition, ()))

    def find(self, labels: Sequence[str], limit: int) -> list[Entry]:
        with self._lock:
            return heapq.nlargest(limit, self._having(labels), key=lambda entry: entry.stored_at)

    def delete(self, labels: Sequence[str]) -> int:
        with self._lock:
            doomed = self._having(labels)
            for entry in doomed:
                self._remove(entry.id)
            return len(doomed)

    def reject(self, entry_id: str, asked_id: str) -> None:
        with self._lock:
            self._rejected[asked_id].add(entry_id)

    def rejected(self, asked_id: str) -> set[str]:
        with self._lock:
            return set(self._rejected.get(asked_id, ()))

    def count(self, amounts: Mapping[str, float], used: Sequence[str]) -> None:
        with self._lock:
            for name, amount in amounts.items():
                self._counters[name] += amount
            for id in used:
                if id in self._entries:
                    self._entries.move_to_end(id)

    def counters(self) -> dict[str, float]:
        with self._lock:
            return {**self._counters, "entries": len(self._entries)}

    def close(self) -> None:
        pass

    def _having(self, labels: Sequence[str]) -> list[Entry]:
        wanted = set(labels)
        return [entry for entry in self._entries.values() if wanted.issubset(entry.labels)]

    def _remove(self, id: str) -> None:
        entry = self._entries.pop(id)
        self._bytes -= entry.size
        del self._partitions[entry.partition][id]
        if not self._partitions[entry.partition]:
            del self._partitions[entry.partition]

    def _drop_expired(self, now: float) -> None:
        # The heap still lists entries that were replaced or evicted; rebuild it before they outnumber the rest.
        if len(self._expiries) > 2 * len(self._entries):
            self._expiries = sorted((entry.expires_at, entry.id) for entry in self._entries.values())
        while self._expiries and self._expiries[0][0] <= now:
            entry = self._entries.get(heapq.heappop(self._expiries)[1])
            if entry and entry.expires_at <= now:
                self._remove(entry.id)
