"""Opening a cache file: refusing what is not ours, and bringing ours up to date."""

import sqlite3
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from tenacity import retry, retry_if_exception, stop_after_delay, wait_random

from groundrule.cache.stores.base import StoreError

APPLICATION_ID = int.from_bytes(b"GRUL")
LOCK_WAIT_SECONDS = 5
_SMALLEST_DATABASE = 512


def migrations() -> list[str]:
    """The scripts in order. A file's `user_version` is the number it has had, so they are only ever added to."""
    folder = files(__package__).joinpath("migrations")
    scripts = sorted((file for file in folder.iterdir() if file.name.endswith(".sql")), key=lambda file: file.name)
    return [script.read_text("utf-8") for script in scripts]


def error_code(error: BaseException) -> int:
    """SQLite's primary result code, or 0 for an error from elsewhere."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


# Workers that start together race to switch on WAL, and SQLite does not wait for that lock by itself.
@retry(
    retry=retry_if_exception(lambda error: error_code(error) == sqlite3.SQLITE_BUSY),
    stop=stop_after_delay(LOCK_WAIT_SECONDS),
    wait=wait_random(0, 0.05),
    reraise=True,
)
def connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    # SQLite takes some very short files for empty ones, and would write over them.
    if path.exists() and 0 < path.stat().st_size < _SMALLEST_DATABASE:
        raise StoreError(f"{path} is not a groundrule cache. It is left as it is; name another file.")
    connection = sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        outdated = bool(_pending(connection, path))
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA foreign_keys = ON")
        if outdated:
            _migrate(connection, path)
    except BaseException:
        connection.close()
        raise
    return connection


def _pending(connection: sqlite3.Connection, path: Path) -> list[tuple[int, str]]:
    owner, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    scripts = list(enumerate(migrations(), start=1))
    if owner != APPLICATION_ID and (owner or version or tables):
        raise StoreError(f"{path} is another program's database. It is left as it is; name another file.")
    if version > len(scripts):
        raise StoreError(f"{path} was written by a newer groundrule (format {version}). Upgrade, or name another file.")
    return scripts[version:]


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Read again under the lock: another worker may have got there first.
        for number, script in _pending(connection, path):
            for statement in _statements(script):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {number}")
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def _statements(script: str) -> Iterator[str]:
    """One at a time, because `executescript` would commit, and so give up the lock."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
