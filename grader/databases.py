"""The database behind a result, for reading its keys and for probes.

Both go through a connection of our own, so the app's cursor and transaction are never touched.
"""

import sqlite3
import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from groundrule.errors import GroundruleError
from groundrule.grader.house_rules import TableRule

PROBE_SECONDS = 2.0
CATALOG_SECONDS = 1.0
CATALOG_LIFE_SECONDS = 60.0
MAX_CATALOG_ROWS = 200_000
MAX_COPIED_BYTES = 256 * 2**20
"""A SQLite database in memory has no second connection, so a probe runs on a copy."""

Connect = Callable[[], Any]


class ProbeError(GroundruleError):
    """A probe that could not tell. The message completes "A probe was skipped: ..."."""


class Database(ABC):
    dialect: ClassVar[str]
    catalog_sql: ClassVar[str]
    """Rows of table, kind of fact, name, and detail. `_tables_from` says what the kinds are."""

    def __init__(self, connect: Connect | None, probe_seconds: float | None = None) -> None:
        self._connect, self.probe_seconds = connect, probe_seconds
        self._tables: dict[str, TableRule] = {}
        self._with_row_ids: set[str] = set()
        self._names: set[str] = set()
        self._read_at: float | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A result that is pickled or copied leaves its connection behind."""
        return type(None), ()

    def tables(self, wanted: str) -> dict[str, TableRule]:
        """What the catalog declares. It is read again once stale, or for a table that may have been made since."""
        is_fresh = self._read_at is not None and time.monotonic() - self._read_at < CATALOG_LIFE_SECONDS
        if self._connect and not (is_fresh and wanted in self._names):
            with suppress(ProbeError):  # The names of the columns are what is left to go by.
                self.learn(self._catalog())
            self._read_at = time.monotonic()
            self._names.add(wanted)
        return self._tables

    def has_row_ids(self, table: str) -> bool:
        return table.lower() in self._with_row_ids

    def learn(self, catalog: Sequence[Sequence[Any]]) -> None:
        if len(catalog) <= MAX_CATALOG_ROWS:
            self._tables = _tables_from(catalog)
            self._names |= {name.rpartition(".")[2].lower() for name in self._tables}
            self._with_row_ids = {table.rpartition(".")[2].lower() for table, kind, *_ in catalog if kind == "row ids"}

    def _catalog(self) -> list[Any]:
        return self.probe(self.catalog_sql, CATALOG_SECONDS, MAX_CATALOG_ROWS + 1)

    def probe(self, sql: str, seconds: float, max_rows: int) -> list[Any]:
        started = time.monotonic()
        try:
            if seconds <= 0 or self._connect is None:
                raise ProbeError("no time was left")
            with closing(self._connect()) as connection, self._limited(connection, seconds) as cursor:
                cursor.execute(sql)
                return list(cursor.fetchmany(max_rows))
        except ProbeError:
            raise
        except Exception as error:  # Each driver has its own. Their text may name hosts and users, so it stays out.
            is_late = time.monotonic() - started >= seconds
            cause = "it ran out of time" if is_late else f"the database raised {type(error).__name__}"
            raise ProbeError(cause) from error

    @abstractmethod
    def _limited(self, connection: Any, seconds: float) -> Any:
        """A context that gives a cursor which can only read, and only for so long."""


class DuckDB(Database):
    dialect = "duckdb"
    catalog_sql = """
        SELECT schema_name || '.' || table_name, if(is_nullable, 'column', 'required'), column_name, data_type
        FROM duckdb_columns() WHERE NOT internal AND database_name = current_database()
        UNION ALL
        SELECT schema_name || '.' || table_name, 'row ids', '', ''
        FROM duckdb_tables() WHERE database_name = current_database()
        UNION ALL
        SELECT schema_name || '.' || table_name, if(constraint_type = 'FOREIGN KEY', 'reference', 'key'),
            unnest(constraint_column_names),
            if(constraint_type = 'FOREIGN KEY', referenced_table || '.' || unnest(referenced_column_names),
                constraint_index::VARCHAR)
        FROM duckdb_constraints()
        WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY') AND database_name = current_database()
    """

    @contextmanager
    def _limited(self, connection: Any, seconds: float) -> Iterator[Any]:
        connection.execute("BEGIN TRANSACTION READ ONLY")
        done = threading.Event()

        def stop() -> None:
            # An interrupt that comes before the query has started is lost, so it is sent until one lands.
            wait = seconds
            while not done.wait(wait):
                connection.interrupt()
                wait = 0.02

        watch = threading.Thread(target=stop, daemon=True)
        watch.start()
        try:
            yield connection
        finally:
            done.set()
            watch.join()


class SQLite(Database):
    dialect = "sqlite"
    catalog_sql = """
        WITH t AS (SELECT name, type, sql FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%')
        SELECT t.name, CASE WHEN c."notnull" THEN 'required' ELSE 'column' END, c.name, c.type
        FROM t, pragma_table_info(t.name) c
        UNION ALL SELECT name, 'row ids', '', '' FROM t WHERE sql NOT LIKE '%WITHOUT ROWID%'
        UNION ALL SELECT t.name, 'key', c.name, '' FROM t, pragma_table_info(t.name) c WHERE c.pk
        UNION ALL SELECT t.name, 'key', coalesce(c.name, '?'), i.name
        FROM t, pragma_index_list(t.name) i, pragma_index_info(i.name) c WHERE i."unique" AND NOT i.partial
        UNION ALL SELECT t.name, 'reference', f."from", f."table" || '.'
            || coalesce(f."to", (SELECT name FROM pragma_table_info(f."table") WHERE pk = f.seq + 1), 'rowid')
        FROM t, pragma_foreign_key_list(t.name) f
    """

    def __init__(self, connection: Any, connect: Connect | None, probe_seconds: float | None) -> None:
        self._connection = connection
        file = next((row[2] for row in self._on_theirs("PRAGMA database_list") if row[1] == "main"), "")
        self._is_in_memory = not (connect or file)
        read_only = f"{Path(file).absolute().as_uri()}?mode=ro"
        super().__init__(
            connect or (self._copy if not file else lambda: sqlite3.connect(read_only, 0.2, uri=True)), probe_seconds
        )
        if self._is_in_memory:  # Later we may be on a thread that is not allowed to ask.
            self.learn(self._on_theirs(self.catalog_sql))

    def _on_theirs(self, sql: str) -> list[Any]:
        """A read on a new cursor starts no transaction, and leaves the other cursors where they are."""
        with suppress(sqlite3.Error), closing(sqlite3.Cursor(self._connection)) as cursor:
            return cursor.execute(sql).fetchall()
        return []

    def _catalog(self) -> list[Any]:
        if not self._is_in_memory:
            return super()._catalog()
        if rows := self._on_theirs(self.catalog_sql):
            return rows
        raise ProbeError("the connection is closed, or another thread's")

    def _copy(self) -> sqlite3.Connection:
        size = self._on_theirs("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        if not size or size[0][0] > MAX_COPIED_BYTES:
            raise ProbeError("the database is in memory, and is closed, too large to copy or another thread's")
        copy = sqlite3.connect(":memory:")
        copy.deserialize(self._connection.serialize())
        return copy

    @contextmanager
    def _limited(self, connection: Any, seconds: float) -> Iterator[Any]:
        deadline = time.monotonic() + seconds
        connection.execute("PRAGMA query_only = ON")
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        yield sqlite3.Cursor(connection)


class Postgres(Database):
    dialect = "postgres"
    catalog_sql = f"""
        WITH t AS (
            SELECT c.oid, c.relkind, c.relhassubclass, n.nspname || '.' || c.relname AS name
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relkind IN ('r', 'p', 'v', 'm') AND NOT c.relispartition
                AND n.nspname NOT IN ('pg_catalog', 'information_schema')
        )
        SELECT name, CASE WHEN attnotnull THEN 'required' ELSE 'column' END, attname::text, format_type(atttypid, NULL)
        FROM t JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped
        UNION ALL SELECT name, 'row ids', '', '' FROM t WHERE relkind IN ('r', 'm') AND NOT relhassubclass
        UNION ALL SELECT name, 'key', attname::text, indexrelid::text
        FROM t JOIN pg_index ON indrelid = t.oid AND indisunique AND indpred IS NULL AND indexprs IS NULL
        JOIN pg_attribute ON attrelid = t.oid AND attnum = ANY((indkey::int2[])[0:indnkeyatts - 1])
        UNION ALL SELECT t.name, 'reference', own.attname::text, parent.name || '.' || other.attname
        FROM t JOIN pg_constraint ON conrelid = t.oid AND contype = 'f' JOIN t parent ON parent.oid = confrelid
        CROSS JOIN unnest(conkey, confkey) AS pair(own, other)
        JOIN pg_attribute own ON own.attrelid = conrelid AND own.attnum = pair.own
        JOIN pg_attribute other ON other.attrelid = confrelid AND other.attnum = pair.other
        LIMIT {MAX_CATALOG_ROWS + 1}
    """

    def __init__(self, connection: Any, driver: str, connect: Connect | None, probe_seconds: float | None) -> None:
        self._module = import_module(driver)
        if probe_seconds and not connect:
            info = connection.info
            known = info.get_parameters() if driver == "psycopg" else info.dsn_parameters
            given = {**known, "password": info.password, "connect_timeout": 2}
            connect = lambda: self._module.connect(**given)  # noqa: E731
        super().__init__(connect, probe_seconds)
        # With no connection of our own, the one chance is now, and only if no transaction is open.
        if not connect and not connection.closed and connection.info.transaction_status == 0:
            with suppress(self._module.Error), self._limited(connection, CATALOG_SECONDS) as cursor:
                cursor.execute(self.catalog_sql)
                self.learn(cursor.fetchall())

    @contextmanager
    def _limited(self, connection: Any, seconds: float) -> Iterator[Any]:
        # Whatever kind of row the app has chosen, ours are tuples.
        if self._module.__name__ == "psycopg":
            cursor = connection.cursor(row_factory=self._module.rows.tuple_row)
        else:
            cursor = connection.cursor(cursor_factory=self._module.extensions.cursor)
        with cursor:
            try:
                cursor.execute("BEGIN READ ONLY" if connection.autocommit else "SET TRANSACTION READ ONLY")
                cursor.execute(f"SET LOCAL statement_timeout = {int(seconds * 1000) + 1}")
                yield cursor
            finally:
                if connection.autocommit:
                    cursor.execute("ROLLBACK")
                else:
                    connection.rollback()


def database_behind(connection: Any, connect: Connect | None, probe_seconds: float | None) -> Database | None:
    """None for a driver that we do not know."""
    drivers = {kind.__module__.partition(".")[0].lstrip("_") for kind in type(connection).__mro__}
    if isinstance(connection, sqlite3.Connection):
        return SQLite(connection, connect, probe_seconds)
    if "duckdb" in drivers and hasattr(connection, "cursor"):
        return DuckDB(connect or connection.cursor, probe_seconds)
    driver = next(iter(drivers & {"psycopg", "psycopg2"}), None)
    is_blocking = (
        hasattr(connection, "__enter__") and hasattr(connection, "cursor") and not getattr(connection, "async_", 0)
    )
    return Postgres(connection, driver, connect, probe_seconds) if driver and is_blocking else None


def _tables_from(catalog: Iterable[Sequence[Any]]) -> dict[str, TableRule]:
    """The detail is a column's type, the name of a key that the column is part of, or what it refers to."""
    facts: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for table, kind, name, detail in catalog:
        if kind == "key":
            facts[table][kind].setdefault(detail, []).append(name)
        else:
            facts[table][kind][name] = detail
    return {
        table: TableRule.model_construct(
            unique=tuple(map(tuple, of["key"].values())),
            references=of["reference"],
            not_null=tuple(of["required"]),
            types=of["column"] | of["required"],
        )
        for table, of in facts.items()
    }
