"""Recent responses, for clients of the Responses API that leave their history on the server."""

import json
import threading
from typing import Any

from cachetools import TTLCache

MAX_BYTES = 64 * 2**20
MAX_SECONDS = 3600
_BYTES_AN_ENTRY = 400


class StoredResponses:
    """In this process's memory. An entry is a whole conversation, so that it is found whole or not at all."""

    def __init__(self) -> None:
        self._entries = TTLCache[tuple[str | None, str], str](MAX_BYTES, MAX_SECONDS, getsizeof=_size)
        self._lock = threading.Lock()

    def put(self, owner: str | None, name: str, items: list[dict[str, Any]]) -> None:
        """`name` is new, and cannot be guessed."""
        if _size(text := json.dumps(items)) <= MAX_BYTES:
            with self._lock:
                self._entries[owner, name] = text

    def get(self, owner: str | None, name: str) -> list[dict[str, Any]] | None:
        with self._lock:
            self._entries.expire()
            text = self._entries.get((owner, name))
        return json.loads(text) if text else None


def _size(text: str) -> int:
    return len(text) + _BYTES_AN_ENTRY
