"""A store in Redis or Valkey, shared by several machines. `redis.lua` lists the keys."""

import heapq
import json
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date
from importlib.resources import files
from typing import Any

from groundrule.cache.stores.base import MAX_BYTES, MAX_ENTRIES, Entry, Listing, StoreError
from groundrule.errors import UsageError

FORMAT = 1
_BATCH = 500
_TIMEOUT_SECONDS = 1.0
_REST_SECONDS = 2.0  # after a timeout, so that a hung server does not hold up every request


class RedisStore:
    def __init__(
        self, url: str, *, prefix: str = "groundrule", max_entries: int = MAX_ENTRIES, max_bytes: int = MAX_BYTES
    ) -> None:
        try:
            import redis
            from redis.backoff import NoBackoff
            from redis.retry import Retry
        except ImportError:
            raise UsageError("A Redis store needs the `redis` extra: pip install 'groundrule[redis]'") from None
        try:
            self._client: Any = redis.Redis.from_url(
                url.replace("valkey", "redis", 1) if url.startswith("valkey") else url,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError:
            # The client's own message can quote the URL, password and all.
            raise UsageError(
                "The store's URL cannot be read. Write it as redis://[user:password@]host:port/0"
            ) from None
        self._errors = redis.exceptions
        self._script = self._client.register_script(files(__package__).joinpath("redis.lua").read_text("utf-8"))
        self._prefix = f"{{{prefix}}}:v{FORMAT}:"
        self._limits = (max_entries, max_bytes)
        self._resting_until = 0.0

    def put(self, entry: Entry) -> None:
        body = asdict(entry) | {"asked_on": entry.asked_on.isoformat()}
        del body["vector"]
        record = {"partition": entry.partition, "labels": entry.labels, "size": entry.size}
        texts = [json.dumps(part) for part in (record, body, entry.listing[:-1])]
        ttl = entry.expires_at - entry.stored_at
        ttl_ms = math.ceil(ttl * 1000) if math.isfinite(ttl) else ""
        self._change("put", entry.id, *texts, entry.vector, entry.stored_at, entry.expires_at, ttl_ms, *self._limits)

    def fetch(self, ids: Sequence[str]) -> list[Entry]:
        with self._reaching():
            return [_entry(body, vector) for body, vector in self._read(ids, "body")]

    def changes(self, partition: str, cursor: int) -> tuple[int, list[Listing]]:
        with self._reaching():
            key = f"{self._prefix}partition:{partition}"
            written = self._client.zrangebyscore(key, f"({cursor}", "+inf", withscores=True)
            found = self._read([id.decode() for id, _ in written], "listing")
            listings = [Listing._make([*listing, vector]) for listing, vector in found]
            return int(written[-1][1]) if written else cursor, listings

    def ids(self, partition: str) -> set[str]:
        with self._reaching():
            return {id.decode() for id in self._client.zrange(f"{self._prefix}partition:{partition}", 0, -1)}

    def find(self, labels: Sequence[str], limit: int) -> list[Entry]:
        entries = (entry for batch in _batches(self._having(labels)) for entry in self.fetch(batch))
        return heapq.nlargest(limit, entries, key=lambda entry: entry.stored_at)

    def delete(self, labels: Sequence[str]) -> int:
        return sum(self._change("delete", *batch) for batch in _batches(self._having(labels)))

    def reject(self, entry_id: str, asked_id: str) -> None:
        with self._reaching():
            self._client.sadd(f"{self._prefix}rejected:{asked_id}", entry_id)

    def rejected(self, asked_id: str) -> set[str]:
        with self._reaching():
            return {id.decode() for id in self._client.smembers(f"{self._prefix}rejected:{asked_id}")}

    def count(self, amounts: Mapping[str, float], used: Sequence[str]) -> None:
        self._change("count", json.dumps(amounts), *used[-_BATCH:])

    def counters(self) -> dict[str, float]:
        with self._reaching():
            amounts = self._client.hgetall(f"{self._prefix}counters")
            held = self._client.hlen(f"{self._prefix}held")
            return {name.decode(): float(amount) for name, amount in amounts.items()} | {"entries": held}

    def close(self) -> None:
        self._client.close()

    def _having(self, labels: Sequence[str]) -> list[str]:
        with self._reaching():
            keys = [f"{self._prefix}label:{label}" for label in labels]
            ids = self._client.sinter(keys) if keys else self._client.hkeys(f"{self._prefix}held")
            return [id.decode() for id in ids]

    def _read(self, ids: Sequence[str], field: str) -> Iterator[tuple[Any, bytes]]:
        for batch in _batches(ids):
            pipeline = self._client.pipeline(transaction=False)
            for id in batch:
                pipeline.hmget(f"{self._prefix}entry:{id}", field, "vector")
            yield from ((json.loads(text), vector or b"") for text, vector in pipeline.execute() if text)

    def _change(self, operation: str, *values: str | bytes | float) -> Any:
        with self._reaching():
            return self._script(keys=[self._prefix], args=[operation, *values])

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        if time.monotonic() < self._resting_until:
            raise StoreError("Redis: the server timed out a moment ago")
        try:
            yield
        except self._errors.RedisError as error:
            if isinstance(error, self._errors.TimeoutError):
                self._resting_until = time.monotonic() + _REST_SECONDS
            raise StoreError(f"Redis: {error}") from error
        except (ValueError, TypeError, KeyError) as error:
            raise StoreError(f"Redis: an entry under `{self._prefix}` is corrupt") from error


def _entry(body: dict[str, Any], vector: bytes) -> Entry:
    parsed: dict[str, Any] = {"tags": tuple(body["tags"]), "asked_on": date.fromisoformat(body["asked_on"])}
    return Entry(**body | parsed, vector=vector)


def _batches(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))
