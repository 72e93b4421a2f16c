"""Counters and warnings. Neither may fail or hold up a request."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Mapping

from groundrule.cache.finder import Found
from groundrule.cache.results import Lookup
from groundrule.cache.stores import Store, StoreError

logger = logging.getLogger("groundrule.cache")
_SECONDS_BETWEEN_REPEATS = 60.0


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._unsaved: defaultdict[str, float] = defaultdict(float)
        self._last_warned: dict[str, float] = {}

    def note(self, found: Found, started: float) -> Lookup:
        """Count a lookup that began at `started`, by `time.perf_counter()`."""
        lookup = found.lookup
        if hit := lookup.hit:
            saved = max(0.0, found.seconds - (time.perf_counter() - started))
            self.count({"hits": 1, "same_wording_hits": int(hit.same_wording), "seconds_saved": saved}, hit.id)
            return lookup
        if lookup.reason in ("store_failed", "judge_failed"):
            self.warn(f"The cache missed ({lookup.reason})", lookup.detail)
        self.count({f"miss:{lookup.reason}": 1}, save=lookup.reason != "store_failed")
        return lookup

    def count(self, amounts: Mapping[str, float], used: str | None = None, *, save: bool = True) -> None:
        """What the store cannot take now is kept, and goes with the next count."""
        with self._lock:
            for name, amount in amounts.items():
                self._unsaved[name] += amount
            if not (save and self._unsaved):
                return
            due, self._unsaved = self._unsaved, defaultdict(float)
        try:
            self._store.count(due, [used] if used else [])
        except StoreError:
            self.count(due, save=False)

    def counters(self) -> dict[str, float]:
        counters = defaultdict(float, self._store.counters())
        with self._lock:
            for name, amount in self._unsaved.items():
                counters[name] += amount
        return counters

    def warn(self, what: str, cause: object) -> None:
        """An outage is logged once a minute, not once a request."""
        now = time.monotonic()
        if what not in self._last_warned or now - self._last_warned[what] >= _SECONDS_BETWEEN_REPEATS:
            self._last_warned[what] = now
            logger.warning("%s: %s", what, cause)
