"""Keeps each query that an app runs, with the rows that it really fetched."""

from typing import Any

from groundrule.errors import UsageError
from groundrule.grader.recording.log import Capture, capture
from groundrule.grader.recording.proxies import Recorder

__all__ = ["Capture", "Recorder", "capture", "record"]


def record(connection: Any, *, keep: int = 100) -> Recorder:
    """Wraps a DuckDB or DB-API connection. Use the wrapper in its place, and pass it to the grader as `results`.

    The wrapper keeps its last `keep` queries. Those run inside `capture()` go to that capture instead.
    """
    if isinstance(connection, Recorder):
        return connection
    if not hasattr(connection, "cursor") and not hasattr(connection, "fetchall"):
        raise UsageError(
            f"`record` takes a DuckDB or DB-API connection, not {type(connection).__name__}. "
            "With SQLAlchemy, wrap the driver's connection: create_engine(url, creator=lambda: record(connect()))."
        )
    return Recorder(connection, keep)
