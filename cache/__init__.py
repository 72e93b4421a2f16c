"""The semantic cache: replay a rephrase, never a near miss."""

from groundrule.cache.results import Candidate, EntryInfo, Hit, Lookup, Stats
from groundrule.cache.semantic_cache import SemanticCache
from groundrule.cache.stores import MemoryStore, RedisStore, SQLiteStore, Store, StoreError

__all__ = [
    "Candidate",
    "EntryInfo",
    "Hit",
    "Lookup",
    "MemoryStore",
    "RedisStore",
    "SQLiteStore",
    "SemanticCache",
    "Stats",
    "Store",
    "StoreError",
]
