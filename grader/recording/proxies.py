"""Stand-ins for a connection, its cursors and its relations. They pass everything on, and note what is fetched."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from groundrule.grader.databases import Database
from groundrule.grader.evidence.reading import Recording
from groundrule.grader.evidence.result import Result
from groundrule.grader.recording.log import Capture, Query, capture, open_captures

# DuckDB's ways to fetch a whole result at once.
_TABLE_FETCHES = frozenset(
    {"df", "to_df", "fetchdf", "fetch_df", "pl", "fetchnumpy", "to_arrow_table", "fetch_arrow_table", "to_dicts"}
    | {"arrow", "to_arrow_reader", "fetch_arrow_reader", "fetch_record_batch"}
)
_MAKE_RELATIONS = frozenset(
    {"sql", "query", "from_query", "table", "view", "values", "table_function"}
    | {"read_csv", "read_json", "read_parquet", "from_df", "from_arrow", "from_parquet", "from_csv_auto"}
)
_CALL = compile("__groundrule_call__()", "<groundrule.record>", "eval")


class _Proxy:
    _target: Any
    _log: Capture

    def __init__(self, target: Any, log: Capture) -> None:
        vars(self).update(_target=target, _log=log)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Libraries such as pandas choose what to do by `isinstance`."""
        return type(self._target)

    def __getattr__(self, name: str) -> Any:
        if name == "_target":
            raise AttributeError(name)
        return getattr(self._target, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._target, name, value)

    def __repr__(self) -> str:
        return repr(self._target)

    def _relation(self, make: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        args = tuple(arg._target if isinstance(arg, _Proxy) else arg for arg in args)
        from_sql = isinstance(self, _Cursor) and getattr(make, "__name__", "") in ("sql", "query", "from_query")
        sql = _argument(args, kwargs, 0, "query") if from_sql else None
        parameters = kwargs.get("params") or vars(self).get("_parameters")
        with _noting_failure(Query(self._log, sql, parameters) if sql else None):
            made = _call_from_app(partial(make, *args, **kwargs))
        return _Relation(made, self._log, sql, parameters) if hasattr(type(made), "sql_query") else made


class _Cursor(_Proxy):
    """A connection too: DuckDB's and SQLite's run queries themselves."""

    _query: Query | None = None
    _ahead: tuple[Any, ...] = ()
    """The row after those that the app took. Only looking ahead tells a whole result from a cut one."""

    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__(name)
        if name in ("cursor", "duplicate"):
            return lambda *args, **kwargs: _Cursor(found(*args, **kwargs), self._log)
        if name in ("execute", "executemany", "fetchone", "fetchmany", "fetchall", "fetch_df_chunk"):
            return partial(getattr(self, f"_{name}"), found)
        if name in _TABLE_FETCHES:
            return partial(_fetch_table, self._query, found)
        return partial(self._relation, found) if name in _MAKE_RELATIONS and callable(found) else found

    def __enter__(self) -> Any:
        entered = self._target.__enter__()
        return self if entered is self._target else _Cursor(entered, self._log)

    def __exit__(self, *exception: Any) -> Any:
        return self._target.__exit__(*exception)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        if (row := self.fetchone()) is None:
            raise StopIteration
        return row

    def _execute(self, execute: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        sql = _argument(args, kwargs, 0, "query", "operation", "sql")
        query = Query(self._log, sql, _argument(args, kwargs, 1, "parameters", "params", "vars", "args"))
        vars(self).update(_query=None, _ahead=())
        call = partial(execute, *args, **kwargs)
        with _noting_failure(query):
            returned = _call_from_app(call) if hasattr(type(self._target), "extract_statements") else call()
        is_new_cursor = returned is not self._target and hasattr(returned, "fetchall")
        cursor = _Cursor(returned, self._log) if is_new_cursor else self
        vars(cursor)["_query"] = query
        return cursor if is_new_cursor or returned is self._target else returned

    def _executemany(self, execute: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        vars(self).update(_query=None, _ahead=())
        returned = execute(*args, **kwargs)
        return self if returned is self._target else returned

    def _fetchone(self, fetch: Callable[[], Any]) -> Any:
        rows = self._take(lambda ahead: ahead or [row for row in [fetch()] if row is not None], wanted=1)
        return rows[0] if rows else None

    def _fetchmany(self, fetch: Callable[[int], Any], size: int | None = None) -> list[Any]:
        wanted = getattr(self._target, "arraysize", 1) if size is None else size
        if wanted < 1 and self._ahead:
            return []
        return self._take(lambda ahead: [*ahead, *(fetch(n) if (n := wanted - len(ahead)) else ())], wanted)

    def _fetchall(self, fetch: Callable[[], Any]) -> list[Any]:
        return self._take(lambda ahead: [*ahead, *fetch()], wanted=None)

    def _fetch_df_chunk(self, fetch: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        with _noting_failure(self._query):
            chunk = fetch(*args, **kwargs)
        if self._query:
            self._query.add_table(chunk, complete=len(chunk) == 0)
        return chunk

    def _take(self, fetch: Callable[[list[Any]], list[Any]], wanted: int | None) -> list[Any]:
        columns = [column[0] for column in self._target.description or ()]
        with _noting_failure(self._query if columns else None):
            rows = fetch(list(self._ahead))
        vars(self)["_ahead"] = ()
        if self._query and columns:
            complete = wanted is None or len(rows) < wanted or self._nothing_is_left()
            self._query.add_rows(columns, rows, complete=complete)
        return rows

    def _nothing_is_left(self) -> bool:
        with suppress(Exception):  # A fault in a row that the app has not asked for is not the app's to see yet.
            row = self._target.fetchone()
            vars(self)["_ahead"] = () if row is None else (row,)
            return row is None
        return False


class _Relation(_Proxy):
    """A DuckDB relation runs its query anew for each fetch."""

    _sql: str | None
    _parameters: Any

    def __init__(self, target: Any, log: Capture, sql: str | None, parameters: Any) -> None:
        super().__init__(target, log)
        vars(self).update(_sql=sql, _parameters=parameters)

    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__(name)
        if name in _TABLE_FETCHES or name == "fetchall":
            return partial(self._fetch, found)
        if name == "iter_rows":
            return partial(self._iterate, found)
        return partial(self._relation, found) if callable(found) and not name.startswith("_") else found

    def __len__(self) -> int:
        return len(self._target)

    def __getitem__(self, name: str) -> Any:
        return self._relation(self._target.__getitem__, name)

    def __contains__(self, name: str) -> bool:
        return name in self._target

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._target.__arrow_c_stream__(requested_schema)

    def sql_query(self) -> Any:
        return self._target.sql_query()

    def _new_query(self) -> Query:
        return Query(self._log, self._sql or self.sql_query(), self._parameters)

    def _fetch(self, fetch: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        query = self._new_query()
        if fetch.__name__ not in ("fetchall", "to_dicts"):
            return _fetch_table(query, fetch, *args, **kwargs)
        with _noting_failure(query):
            rows = fetch()
        query.add_rows(self._target.columns, rows, complete=True)
        return rows

    def _iterate(self, iterate: Callable[..., Any], *args: Any, **kwargs: Any) -> Iterator[Any]:
        query, columns = self._new_query(), self._target.columns
        with _noting_failure(query):
            for row in iterate(*args, **kwargs):
                query.add_rows(columns, [row], complete=False)
                yield row
        query.finish(columns)


class Recorder(_Cursor, Recording):
    """A connection that remembers. `groundrule.record` makes one."""

    capture = staticmethod(capture)

    def __init__(self, connection: Any, keep: int, database: Database | None = None) -> None:
        super().__init__(connection, Capture(keep, database))

    @property
    def results(self) -> list[Result]:
        """The queries so far, oldest first. Inside `capture()`, those of that block."""
        return (open_captures() or (self._log,))[-1].results

    def clear(self) -> None:
        """Forgets the queries so far, so that the next answer is graded against its own."""
        (open_captures() or (self._log,))[-1].queries.clear()


@contextmanager
def _noting_failure(query: Query | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if query:
            query.fail(error)
        raise


def _argument(args: tuple[Any, ...], kwargs: dict[str, Any], place: int, *names: str) -> Any:
    return args[place] if len(args) > place else next((kwargs[name] for name in names if name in kwargs), None)


def _fetch_table(query: Query | None, fetch: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with _noting_failure(query):
        table = fetch(*args, **kwargs)
    if query and hasattr(type(table), "read_next_batch"):
        return type(table).from_batches(table.schema, _noting_batches(query, table))
    if query:
        query.add_table(table)
    return table


def _noting_batches(query: Query, reader: Any) -> Iterator[Any]:
    for batch in reader:
        query.add_table(batch, complete=False)
        yield batch
    query.finish(reader.schema.names)


def _call_from_app(call: Callable[[], Any]) -> Any:
    """DuckDB finds the `df` of `FROM df` among its caller's variables, so the call is made among the app's."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals is globals():
        frame = frame.f_back
    return eval(_CALL, frame.f_globals, {**frame.f_locals, "__groundrule_call__": call})
