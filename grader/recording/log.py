"""Where recorded queries go: to the captures that are open in this context, or else to the connection's own log."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import replace
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.databases import Database
from groundrule.grader.evidence.cells import plain_cell
from groundrule.grader.evidence.limits import MAX_RESULTS, row_limit
from groundrule.grader.evidence.reading import Recording
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.shapes import read_each
from groundrule.grader.evidence.table import build_result, failed


class Capture(Recording):
    """The queries run inside one `capture()` block. Pass it to the grader as `results`."""

    def __init__(self, keep: int = MAX_RESULTS, database: Database | None = None) -> None:
        self.database = database
        self.queries: deque[Query] = deque(maxlen=keep)
        self.closed = False

    @property
    def results(self) -> list[Result]:
        return [query.result() for query in self.queries.copy()]


_captures: ContextVar[tuple[Capture, ...]] = ContextVar("groundrule_captures", default=())


@contextmanager
def capture() -> Iterator[Capture]:
    """Collects the queries that this block runs on any recorded connection, apart from other threads and tasks.

    Tasks that the block starts, and `asyncio.to_thread`, count as the block. For a thread of your own, run its work
    through `contextvars.copy_context().run`.
    """
    outer, opened = open_captures(), Capture()
    _captures.set((*outer, opened))
    try:
        yield opened
    finally:
        opened.closed = True
        # Not `reset`, which fails where a streaming generator ends in another context than it began in.
        _captures.set(open_captures())


def open_captures() -> tuple[Capture, ...]:
    return tuple(opened for opened in _captures.get() if not opened.closed)


class Query:
    """One statement. It joins a log when the app fetches from it or it fails, so writes never do."""

    def __init__(self, log: Capture, sql: Any, parameters: Any = None) -> None:
        self._logs = open_captures() or (log,)
        self._database = log.database
        self._sql = None if sql is None else str(getattr(sql, "query", sql))
        self._parameters = copy(parameters) if isinstance(parameters, list | tuple | dict) else None
        self._columns: Sequence[Any] = ()
        self._rows: list[Any] = []
        self._error: str | None = None
        self._complete = self._overflowed = False

    def add_rows(self, columns: Sequence[Any], rows: Sequence[Any], *, complete: bool) -> None:
        self._join_logs()
        room = row_limit(len(columns)) - len(self._rows)
        # A copy of each row that the app could go on to change.
        self._rows += [copy(row) if isinstance(row, list | dict) else row for row in rows[:room]]
        self._columns, self._complete = columns, complete
        self._overflowed |= len(rows) > room

    def add_table(self, table: Any, *, complete: bool = True) -> None:
        try:
            result = read_each(table, "results")[0]
        except InputError as error:
            self.fail(error)
        else:
            self.add_rows(result.columns, result.rows, complete=complete)

    def finish(self, columns: Sequence[Any]) -> None:
        self.add_rows(self._columns or columns, (), complete=True)

    def fail(self, error: BaseException) -> None:
        self._join_logs()
        self._error = str(error) or type(error).__name__

    def result(self) -> Result:
        if self._error is not None:
            return failed(self._error, self._sql)
        rows = [tuple(row.values()) if isinstance(row, Mapping) else row for row in self._rows]
        named_by_rows = any(len(row) != len(self._columns) for row in rows[:1] if isinstance(row, tuple))
        return replace(
            build_result(None, self._rows, "results")
            if named_by_rows
            else build_result(self._columns, rows, "results"),
            sql=self._sql,
            parameters=plain_cell(self._parameters, "parameters") or None,
            truncated=self._overflowed or not self._complete,
            database=self._database,
        )

    def _join_logs(self) -> None:
        logs, self._logs = self._logs, ()
        for log in logs:
            log.queries.append(self)
