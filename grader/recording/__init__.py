"""Keeps each query that an app runs, with the rows that it really fetched."""

from collections.abc import Callable
from typing import Any

from groundrule.errors import UsageError
from groundrule.grader.databases import PROBE_SECONDS, database_behind
from groundrule.grader.recording.log import Capture, capture
from groundrule.grader.recording.proxies import Recorder

__all__ = ["Capture", "Recorder", "capture", "record"]

MAX_PROBE_SECONDS = 3600


def record(
    connection: Any, *, keep: int = 100, probe: bool | Callable[[], Any] = False, probe_seconds: float = PROBE_SECONDS
) -> Recorder:
    """Wraps a DuckDB or DB-API connection. Use the wrapper in its place, and pass it to the grader as `results`.

    The wrapper keeps its last `keep` queries. Those run inside `capture()` go to that capture instead.

    With `probe`, the grader may prove a fault in a query by reading the database for up to `probe_seconds` an answer.
    It opens a connection of its own to do so, by calling `probe` if that is a function.
    """
    if isinstance(connection, Recorder):
        return connection
    if not hasattr(connection, "cursor") and not hasattr(connection, "fetchall"):
        raise UsageError(
            f"`record` takes a DuckDB or DB-API connection, not {type(connection).__name__}. "
            "With SQLAlchemy, wrap the driver's connection: create_engine(url, creator=lambda: record(connect()))."
        )
    if not 0 < probe_seconds <= MAX_PROBE_SECONDS:
        raise UsageError(f"`probe_seconds` must be above 0 and at most {MAX_PROBE_SECONDS}, not {probe_seconds}.")
    database = database_behind(connection, probe if callable(probe) else None, probe_seconds if probe else None)
    if probe and database is None:
        raise UsageError(f"`probe` needs a DuckDB, sqlite3 or psycopg connection, not {type(connection).__name__}.")
    return Recorder(connection, keep, database)
