"""Stores that are down, full or corrupt, and writers that are killed."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from groundrule.cache import SemanticCache, StoreError
from groundrule.cache.stores import sqlite_file
from groundrule.errors import UsageError
from tests.cache.support import REPHRASE, STORED, gullible

WRITER = """
import itertools, sys
from groundrule import SemanticCache
cache = SemanticCache("none", store=sys.argv[1])
for number in itertools.count():
    question = f"question {number} of writer {sys.argv[2]}"
    if cache.put(question, "x" * 3000):
        print(question, flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cache.db"


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def assert_rides_it_out(cache, caplog, cause):
    assert cache.lookup(STORED).reason == "store_failed"
    assert cache.put(STORED, 1) is None
    assert cache.get_or_compute(STORED, lambda: "fresh") == "fresh"
    assert cause in caplog.text
    assert caplog.text.count("The cache missed") == 1
    # An invalidation that did not happen must not pass for one that did.
    with pytest.raises(StoreError):
        cache.invalidate(tag="orders")


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_killed_writers_lose_no_acknowledged_entry(request, path, kind):
    store = str(path) if kind == "sqlite" else request.getfixturevalue("redis_server").url
    command = [sys.executable, "-c", WRITER, store]
    writers = [subprocess.Popen([*command, name], stdout=subprocess.PIPE, text=True) for name in "abc"]
    try:
        acknowledged = [writer.stdout.readline() for writer in writers for _ in range(30)]
    finally:
        for writer in writers:
            writer.kill()
    acknowledged += [line for writer in writers for line in writer.communicate()[0].splitlines()]
    with SemanticCache("none", store=store) as cache:
        assert all(cache.explain(question).hit for question in acknowledged)
    if kind == "sqlite":
        assert sql(path, "PRAGMA integrity_check") + sql(path, "PRAGMA journal_mode") == [("ok",), ("wal",)]


def _garbage(path):
    path.write_bytes(b"not a database\n" * 500)


def _one_byte(path):
    path.write_bytes(b"x")


def _foreign(path):
    sql(path, "CREATE TABLE invoices (id)")


def _ours(path):
    with SemanticCache("none", store=path) as cache:
        cache.put(STORED, 1)


def _newer(path):
    _ours(path)
    sql(path, "PRAGMA user_version = 99")


def _torn(path):
    _ours(path)
    content = path.read_bytes()
    path.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (_garbage, "not a database"),
        (_one_byte, "not a groundrule cache"),
        (_foreign, "another program's"),
        (_newer, "newer groundrule"),
        (_torn, "malformed"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_as_it_is(path, caplog, make, cause):
    make(path)
    before = path.read_bytes()
    with SemanticCache("none", store=path) as cache:
        assert_rides_it_out(cache, caplog, cause)
    assert path.read_bytes() == before


def test_nothing_more_is_written_once_damage_is_seen(path):
    _ours(path)
    [(page,)] = sql(path, "SELECT rootpage FROM sqlite_schema WHERE name = 'rejections'")
    with path.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)
    with SemanticCache(gullible(), store=path) as cache:
        assert cache.lookup(REPHRASE).reason == "store_failed"
        assert cache.put("another", 2) is None


def test_a_path_that_cannot_be_opened(path, caplog):
    path.mkdir()
    assert_rides_it_out(SemanticCache("none", store=path), caplog, "cache.db")


@pytest.mark.parametrize("column", ["payload", "tags", "asked_on"])
@pytest.mark.parametrize("asked", [STORED, REPHRASE])
def test_a_damaged_row_is_a_miss(path, column, asked):
    _ours(path)
    sql(path, f"UPDATE entries SET {column} = '{{'")
    assert SemanticCache(gullible(), store=path).lookup(asked).reason == "store_failed"


def test_a_full_file_refuses_writes_and_still_replays(path, caplog, monkeypatch):
    _ours(path)

    def connect(path):
        connection = sqlite_file.connect(path)
        connection.execute("PRAGMA max_page_count = 1")  # which SQLite raises to the present size
        return connection

    monkeypatch.setattr("groundrule.cache.stores.sqlite.connect", connect)
    cache = SemanticCache("none", store=path)
    assert cache.put(STORED, "x" * 100_000) is None
    assert "full" in caplog.text
    assert cache.get(STORED).answer == 1


def test_a_hit_does_not_wait_for_a_writer_and_is_counted_later(path):
    _ours(path)
    cache = SemanticCache("none", store=path)
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert cache.get(STORED)
    cache.close()
    assert SemanticCache("none", store=path).stats().hits == 1


def test_a_later_migration_runs_once_and_keeps_the_entries(path, monkeypatch):
    _ours(path)
    scripts = [*sqlite_file.migrations(), "ALTER TABLE entries ADD COLUMN note TEXT;\n"]
    monkeypatch.setattr(sqlite_file, "migrations", lambda: scripts)
    for _ in range(2):
        with SemanticCache("none", store=path) as cache:
            assert cache.get(STORED).answer == 1
    assert sql(path, "PRAGMA user_version") == [(len(scripts),)]


def test_redis_going_down_and_coming_back_empty(start_redis, caplog):
    server = start_redis()
    cache = SemanticCache(gullible(), store=server.url.replace("redis", "valkey"))
    for number in range(5):
        cache.put(f"question {number}", number)
    cache.get(REPHRASE)
    server.stop()
    assert_rides_it_out(cache, caplog, "Redis")
    server.start()
    cache.put(STORED, 2)
    assert cache.get(REPHRASE).answer == 2
    assert cache.stats().misses_by_reason["store_failed"] == 2


def test_a_hung_redis_is_waited_for_only_once(start_redis):
    server = start_redis()
    cache = SemanticCache("none", store=server.url)
    cache.put(STORED, 1)
    server.process.send_signal(signal.SIGSTOP)
    assert "Timeout" in cache.lookup(STORED).detail
    assert "a moment ago" in cache.lookup(STORED).detail


def test_a_full_redis_refuses_writes_and_still_replays_and_evicts(start_redis, caplog):
    server = start_redis()
    cache = SemanticCache("none", store=server.url)
    cache.put(STORED, 1)
    server.client.config_set("maxmemory", 1)
    assert cache.put(STORED, 2) is None
    assert "maxmemory" in caplog.text
    assert cache.get(STORED).answer == 1
    assert cache.clear() == 1


def test_redis_expires_entries_by_itself_and_a_damaged_one_is_a_miss(start_redis):
    server = start_redis()
    cache = SemanticCache("none", store=server.url)
    [key] = server.client.keys(f"*entry:{cache.put(STORED, 1, ttl=600)}")
    assert 0 < server.client.ttl(key) <= 600
    server.client.hset(key, "body", "{")
    assert cache.lookup(STORED).reason == "store_failed"


@pytest.mark.parametrize("store", ["postgres://u:secret@127.0.0.1/db", "redis://u:secret@127.0.0.1:port", "", 7])
def test_a_store_that_is_misnamed_is_refused_without_its_password(store):
    with pytest.raises(UsageError) as error:
        SemanticCache("none", store=store)
    assert "secret" not in str(error.value)
