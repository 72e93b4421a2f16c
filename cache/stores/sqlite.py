"""A store in one file, shared by the worker processes of one machine."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from datetime import date
from pathlib import Path
from typing import Any

from groundrule.cache.stores.base import MAX_BYTES, MAX_ENTRIES, Entry, Listing, StoreError
from groundrule.cache.stores.sqlite_file import LOCK_WAIT_SECONDS, connect, error_code

_FIELDS = [field.name for field in fields(Entry)]
_COLUMNS = ", ".join(_FIELDS)
_INSERT = f"INSERT INTO entries (size, {_COLUMNS}) VALUES (:size, {', '.join(f':{name}' for name in _FIELDS)})"
_SWEEP = "DELETE FROM entries WHERE id IN (SELECT id FROM entries WHERE expires_at <= ? LIMIT 100)"
_EVICT = """
    DELETE FROM entries WHERE id = (SELECT id FROM uses ORDER BY used LIMIT 1) AND id != ?
    AND EXISTS (SELECT 1 FROM counters WHERE name = 'entries' AND amount > ? OR name = 'bytes' AND amount > ?)
"""
_ADD = "INSERT INTO counters VALUES (?, ?) ON CONFLICT DO UPDATE SET amount = amount + excluded.amount"
_COUNTER_WAIT_SECONDS = 0.02  # a lookup should not queue behind a writer just to be counted


class SQLiteStore:
    def __init__(
        self, path: str | os.PathLike[str], *, max_entries: int = MAX_ENTRIES, max_bytes: int = MAX_BYTES
    ) -> None:
        self._path = Path(path).expanduser().absolute()
        self._limits = (max_entries, max_bytes)
        # A reader and a writer a process: reads go on while a write waits, and no connection is used across a fork.
        self._connections: dict[tuple[int, bool], sqlite3.Connection] = {}
        self._locks: dict[tuple[int, bool], threading.Lock] = {}
        self._damage: str | None = None

    def put(self, entry: Entry) -> None:
        row = {name: getattr(entry, name) for name in _FIELDS}
        row |= {"tags": json.dumps(entry.tags), "asked_on": entry.asked_on.isoformat(), "size": entry.size}
        with self._writing() as database:
            database.execute(_SWEEP, [entry.stored_at])
            database.execute("DELETE FROM entries WHERE id = ?", [entry.id])
            database.execute(_INSERT, row)
            database.executemany("INSERT INTO labels VALUES (?, ?)", [(label, entry.id) for label in entry.labels])
            while database.execute(_EVICT, [entry.id, *self._limits]).rowcount:
                pass

    def fetch(self, ids: Sequence[str]) -> list[Entry]:
        found = {entry.id: entry for entry in self._select(f"id IN ({', '.join('?' * len(ids))})", ids)}
        return [found[id] for id in ids if id in found]

    def changes(self, partition: str, cursor: int) -> tuple[int, list[Listing]]:
        query = f"SELECT written, {', '.join(Listing._fields)} FROM entries WHERE partition = ? AND written > ?"
        with self._connection() as database:
            rows = database.execute(f"{query} ORDER BY written", [partition, cursor]).fetchall()
        return rows[-1][0] if rows else cursor, [Listing(*row[1:]) for row in rows]

    def ids(self, partition: str) -> set[str]:
        with self._connection() as database:
            return {id for (id,) in database.execute("SELECT id FROM entries WHERE partition = ?", [partition])}

    def find(self, labels: Sequence[str], limit: int) -> list[Entry]:
        return self._select(f"{_having(labels)} ORDER BY written DESC LIMIT ?", [*labels, limit])

    def delete(self, labels: Sequence[str]) -> int:
        with self._writing() as database:
            return database.execute(f"DELETE FROM entries WHERE {_having(labels)}", labels).rowcount

    def reject(self, entry_id: str, asked_id: str) -> None:
        with self._writing() as database:
            database.execute("INSERT OR IGNORE INTO rejections VALUES (?, ?)", [asked_id, entry_id])

    def rejected(self, asked_id: str) -> set[str]:
        with self._connection() as database:
            return {id for (id,) in database.execute("SELECT entry_id FROM rejections WHERE asked_id = ?", [asked_id])}

    def count(self, amounts: Mapping[str, float], used: Sequence[str]) -> None:
        with self._writing(_COUNTER_WAIT_SECONDS) as database:
            database.executemany(_ADD, amounts.items())
            database.executemany("REPLACE INTO uses (id) SELECT id FROM entries WHERE id = ?", [[id] for id in used])

    def counters(self) -> dict[str, float]:
        with self._connection() as database:
            return dict(database.execute("SELECT name, amount FROM counters"))

    def close(self) -> None:
        for key in [(os.getpid(), False), (os.getpid(), True)]:
            with self._locks.setdefault(key, threading.Lock()):
                if connection := self._connections.pop(key, None):
                    connection.close()

    def _select(self, condition: str, values: Sequence[object]) -> list[Entry]:
        with self._connection() as database:
            rows = database.execute(f"SELECT {_COLUMNS} FROM entries WHERE {condition}", values)
            return [_entry(dict(zip(_FIELDS, row, strict=True))) for row in rows]

    @contextmanager
    def _writing(self, wait: float = LOCK_WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
        with self._connection(writes=True, wait=wait) as database, database:
            database.execute(f"PRAGMA busy_timeout = {int(wait * 1000)}")
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _connection(self, *, writes: bool = False, wait: float = LOCK_WAIT_SECONDS) -> Iterator[sqlite3.Connection]:
        if self._damage:
            raise StoreError(self._damage)
        key = (os.getpid(), writes)
        lock = self._locks.setdefault(key, threading.Lock())
        if not lock.acquire(timeout=wait):
            raise StoreError(f"{self._path}: database is locked")
        try:
            if key not in self._connections:
                self._connections[key] = connect(self._path)
            yield self._connections[key]
        except (sqlite3.Error, OSError, ValueError) as error:
            if error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._damage = f"{self._path}: {error}. It is left as it is; move it away and restart."
            raise StoreError(self._damage or f"{self._path}: {error}") from error
        finally:
            lock.release()


def _entry(row: dict[str, Any]) -> Entry:
    parsed: dict[str, Any] = {"tags": tuple(json.loads(row["tags"])), "asked_on": date.fromisoformat(row["asked_on"])}
    return Entry(**row | parsed)


def _having(labels: Sequence[str]) -> str:
    return " AND ".join(["id IN (SELECT id FROM labels WHERE label = ?)"] * len(labels)) or "true"
