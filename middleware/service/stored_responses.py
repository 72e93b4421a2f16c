"""Recent responses, for clients of the Responses API that leave their history on the server."""

import json
import threading
import time
from collections import OrderedDict
from typing import Any

MAX_BYTES = 64 * 2**20
MAX_SECONDS = 3600
_BYTES_AN_ENTRY = 400


class StoredResponses:
    """In this process's memory. An entry is a whole conversation, so that it is found whole or not at all."""

    def __init__(self) -> None:
        self._entries: OrderedDict[tuple[str | None, str], tuple[float, str]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def put(self, owner: str | None, name: str, items: list[dict[str, Any]]) -> None:
        """`name` is new, and cannot be guessed."""
        text = json.dumps(items)
        with self._lock:
            self._entries[owner, name] = time.monotonic() + MAX_SECONDS, text
            self._bytes += len(text) + _BYTES_AN_ENTRY
            self._trim()

    def get(self, owner: str | None, name: str) -> list[dict[str, Any]] | None:
        with self._lock:
            self._trim()
            entry = self._entries.get((owner, name))
        return json.loads(entry[1]) if entry else None

    def _trim(self) -> None:
        while self._entries and (self._bytes > MAX_BYTES or next(iter(self._entries.values()))[0] < time.monotonic()):
            self._bytes -= len(self._entries.popitem(last=False)[1][1]) + _BYTES_AN_ENTRY
