"""A locked-down DuckDB connection to one file."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, Self

import duckdb

from groundrule.errors import UsageError
from groundrule.sandbox.csv_dates import date_formats
from groundrule.sandbox.csv_figures import convert_figures
from groundrule.sandbox.vetting import Catalog, QueryError, vet
from groundrule.settings import DateOrder, Settings

MAX_RESULT_CHARACTERS = 64_000_000

_TEXT_ENDINGS = (".csv", ".tsv")
_LOCKED_DOWN: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}


class Sandbox:
    """A CSV or Parquet file becomes one table, named after the file. One sandbox serves any number of threads."""

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        max_rows: int = 1_000,
        timeout: float = 10.0,
        memory_limit: str = "1GB",
        threads: int = 2,
        date_order: DateOrder | None = None,
    ) -> None:
        self._path = Path(path).resolve()
        self._max_rows, self._timeout = max_rows, timeout
        if not self._path.is_file():
            raise UsageError(f"{path}: there is no such file.")
        config = {**_LOCKED_DOWN, "memory_limit": memory_limit, "threads": threads}
        lock = {"max_execution_time": max(1, round(timeout * 1000)), "enable_external_access": False}
        try:
            if self._path.suffix.lower() in (*_TEXT_ENDINGS, ".parquet"):
                settings = Settings(date_order=date_order) if date_order else Settings()
                self._connection = _open_data_file(self._path, config, lock, settings.date_order)
            else:
                config |= {**lock, "lock_configuration": True}
                self._connection = duckdb.connect(self._path, read_only=True, config=config)
            self._tables = self._read_tables()
            views = self._connection.execute("SELECT lower(view_name) FROM duckdb_views() WHERE internal").fetchall()
        except duckdb.ConnectionException:
            raise UsageError(f"{path}: this process has it open with other settings. Close that first.") from None
        except duckdb.Error as error:
            raise UsageError(f"{path}: it cannot be opened as a DuckDB, CSV or Parquet file. {error}") from None
        names = {name.lower().rpartition(".")[2] for name in self._tables}
        self._catalog = Catalog(tables=names, system_views={name for (name,) in views})

    @property
    def tables(self) -> dict[str, dict[str, str]]:
        """Each table or view, with the type of each of its columns."""
        return self._tables

    def query(self, sql: str, parameters: Any = None) -> dict[str, Any]:
        """A result in the plain form: `sql`, `columns`, `rows` and `truncated`. Raises `QueryError`."""
        vet(sql, self._catalog)
        try:
            # Temporary objects and session settings belong to a cursor, so none outlives the query.
            with self._connection.cursor() as cursor:
                # DuckDB's own parser has the last word on where a statement ends.
                if len(cursor.extract_statements(sql)) != 1:
                    raise QueryError("Exactly one statement is allowed.")
                cursor.execute("BEGIN TRANSACTION READ ONLY")
                cursor.execute(sql, parameters)
                columns = [column[0] for column in cursor.description]
                rows = cursor.fetchmany(self._max_rows + 1)
        except duckdb.InterruptException:
            raise QueryError(f"The query ran longer than the limit of {self._timeout:g} seconds.") from None
        except (duckdb.Error, ValueError) as error:
            raise QueryError(str(error).replace(str(self._path), self._path.name)) from None
        if sum(len(cell) for row in rows for cell in row if isinstance(cell, str | bytes)) > MAX_RESULT_CHARACTERS:
            raise QueryError(f"The result holds more than {MAX_RESULT_CHARACTERS:,} characters, which is the limit.")
        return {"sql": sql, "columns": columns, "rows": rows[: self._max_rows], "truncated": len(rows) > self._max_rows}

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """For our own SQL, such as a probe. Nothing vets what runs on it, so a model's SQL goes to `query`."""
        return self._connection.cursor()

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _read_tables(self) -> dict[str, dict[str, str]]:
        tables: dict[str, dict[str, str]] = {}
        for schema, table, column, kind in self._connection.execute(
            "SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns() "
            "WHERE NOT internal ORDER BY schema_name, table_name, column_index"
        ).fetchall():
            tables.setdefault(table if schema == "main" else f"{schema}.{table}", {})[column] = kind
        return tables


def literal_path(path: Path) -> str:
    """DuckDB reads a path as a pattern, in which `[2024]` would match one digit."""
    return re.sub(r"[\[*?]", r"[\g<0>]", str(path))


def _open_data_file(
    path: Path, config: dict[str, Any], lock: dict[str, Any], date_order: DateOrder | None
) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(":memory:", config=config)
    name = re.sub(r"\W+", "_", path.stem).strip("_").lower() or "data"
    try:
        if path.suffix.lower() in _TEXT_ENDINGS:
            _load_csv(connection, name, path, date_order)
        else:
            connection.execute(f'CREATE TABLE "{name}" AS FROM read_parquet(?)', [literal_path(path)])
    except BaseException:
        connection.close()
        raise
    for setting, value in {**lock, "lock_configuration": True}.items():
        connection.execute(f"SET GLOBAL {setting} = {value}")
    return connection


def _load_csv(connection: duckdb.DuckDBPyConnection, table: str, path: Path, date_order: DateOrder | None) -> None:
    formats = date_formats(connection, literal_path(path), path, date_order) if path.stat().st_size else {}
    options = "".join(f", {option} = ?" for option in formats)
    load = f'CREATE TABLE "{table}" AS FROM read_csv(?, sample_size = -1{options})'
    connection.execute(load, [literal_path(path), *formats.values()])
    if _was_misread(connection, table):
        raise UsageError(f"{path.name}: the first line must name the columns, and every other line must match it.")
    convert_figures(connection, table, literal_path(path), path)


def _was_misread(connection: duckdb.DuckDBPyConnection, table: str) -> bool:
    """DuckDB takes a title for the header, and reads a file with one uneven line as a single column."""
    first, *others = connection.table(f'"{table}"').columns
    if not others:
        return any(delimiter in first for delimiter in ",;\t")
    unnamed = [re.fullmatch(r"column\d+", name) for name in (first, *others)]
    return not unnamed[0] and len(others) > 1 and all(unnamed[1:])
