"""Where entries are kept: memory, a SQLite file, or Redis."""

from os import PathLike
from typing import TypeAlias

from groundrule.cache.stores.base import MAX_BYTES, MAX_ENTRIES, Entry, Listing, Store, StoreError, labels_for
from groundrule.cache.stores.memory import MemoryStore
from groundrule.cache.stores.redis import RedisStore
from groundrule.cache.stores.sqlite import SQLiteStore
from groundrule.errors import UsageError

__all__ = [
    "MAX_BYTES",
    "MAX_ENTRIES",
    "Entry",
    "Listing",
    "MemoryStore",
    "RedisStore",
    "SQLiteStore",
    "Store",
    "StoreError",
    "StoreLike",
    "labels_for",
    "open_store",
]

StoreLike: TypeAlias = Store | str | PathLike[str] | None
_REDIS_SCHEMES = ("redis", "rediss", "valkey", "valkeys", "unix")


def open_store(store: StoreLike, *, max_entries: int = MAX_ENTRIES, max_bytes: int = MAX_BYTES) -> Store:
    """The store that a caller names. Nothing is reached until it is first used."""
    if max_entries < 1 or max_bytes < 1:
        raise UsageError("`max_entries` and `max_bytes` must be at least 1.")
    if isinstance(store, Store):
        return store
    if store is None or store == ":memory:":
        return MemoryStore(max_entries=max_entries, max_bytes=max_bytes)
    if not isinstance(store, str | PathLike) or store == "":
        raise UsageError("`store` must be a file's path, a redis:// URL or a Store. Leave it out to use memory.")
    if isinstance(store, str) and "://" in store:
        scheme = store.partition("://")[0]
        if scheme not in _REDIS_SCHEMES:
            raise UsageError(f"There is no {scheme}:// store. Give a SQLite file's path or a redis:// URL.")
        return RedisStore(store, max_entries=max_entries, max_bytes=max_bytes)
    return SQLiteStore(store, max_entries=max_entries, max_bytes=max_bytes)
