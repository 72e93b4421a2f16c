"""Records that are the rows of a table: CSV, Parquet and DuckDB."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import IO, Any

from groundrule.errors import InputError
from groundrule.evaluation.batch.entries import FIELDS, MAX_RECORD_BYTES, NOT_UTF8, Entry
from groundrule.evaluation.batch.paths import plain_name

_LINES_ABOVE_A_HEADER = 20
_UNDECODED = re.compile("[\udc80-\udcff]")
_ROWS_A_FETCH = 256
_SPAN_COLUMNS = ({"context.trace_id", "start_time"}, {"trace_id", "start_time"}, {"traceid", "starttime"})


def csv_entries(stream: IO[bytes], name: str, mapping: Mapping[str, str]) -> Iterator[Entry]:
    # The csv module has one limit for the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    with io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="") as text:
        lines = iter(lambda: text.readline(MAX_RECORD_BYTES), "")
        head = list(islice(lines, _LINES_ABOVE_A_HEADER))
        if not "".join(head).strip():
            return
        header_line, delimiter, header = _find_header(head, mapping)
        rows = csv.reader(chain(head[header_line:], lines), delimiter=delimiter, strict=True, skipinitialspace=True)
        while True:
            where = f"{name}, line {header_line + rows.line_num + 1}"
            try:
                row = next(rows)
            except StopIteration:
                return
            except csv.Error as error:
                yield Entry(where, fault=f"The row is not valid CSV: {error}.")
            else:
                if any(map(str.strip, row)) and row != header:
                    yield _csv_entry(where, header, row)


def _find_header(head: Sequence[str], mapping: Mapping[str, str]) -> tuple[int, str, list[str]]:
    """The first line that names the answer's column. Spreadsheets put titles above it."""
    paths = [mapping.get(field, field) for field in ("answer", "messages")]
    wanted = {plain_name(name) for path in paths for name in accumulate(path.split("."), "{}.{}".format)}
    for number, line in enumerate(head, 1):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = Counter(map(plain_name, header))
            if wanted & names.keys() or (not mapping and any(names.keys() >= span for span in _SPAN_COLUMNS)):
                if repeated := [name for name in (*FIELDS, *wanted) if names[name] > 1]:
                    raise InputError(f"The header names `{repeated[0]}` twice.")
                return number, delimiter, header
    if "\0" in head[0]:
        raise InputError(NOT_UTF8)
    raise InputError(f"There is no column named `{paths[0]}`. Name yours with --field answer=COLUMN.")


def _csv_entry(where: str, header: Sequence[str], row: Sequence[str]) -> Entry:
    if any(not cell.isascii() and _UNDECODED.search(cell) for cell in row):
        return Entry(where, fault=NOT_UTF8)
    if any(map(str.strip, row[len(header) :])):
        return Entry(where, fault=f"The row has {len(row)} cells, but the header has {len(header)}.")
    cells = zip(header, chain(row, [""] * len(header)), strict=False)
    return Entry(
        where, {name.strip(): cell.replace("\r\n", "\n").strip() or None for name, cell in cells if name.strip()}
    )


def duckdb_entries(path: Path, name: str, table: str | None) -> Iterator[Entry]:
    """The rows of a Parquet file, or of a table in a DuckDB file."""
    import duckdb

    from groundrule.sandbox.database import literal_path

    config: dict[str, Any] = {"threads": 1, "autoinstall_known_extensions": False, "temp_directory": ""}
    try:
        with duckdb.connect(config=config) as connection:
            if path.suffix.lower() == ".parquet":
                connection.execute("FROM read_parquet(?)", [literal_path(path)])
            else:
                # Attached, not opened, so that the sandbox can have the same file under settings of its own.
                quoted = str(path.resolve()).replace("'", "''")
                connection.execute(f"ATTACH '{quoted}' AS stored (TYPE duckdb, READ_ONLY); USE stored")
                connection.execute("SET enable_external_access = false")
                connection.execute(f"FROM {_chosen_table(connection, table)}")
            columns = [column[0] for column in connection.description]
            rows = chain.from_iterable(iter(lambda: connection.fetchmany(_ROWS_A_FETCH), []))
            for number, row in enumerate(rows, 1):
                yield Entry(f"{name}, row {number}", dict(zip(columns, row, strict=True)))
    except duckdb.Error as error:
        raise InputError(f"It cannot be read: {str(error).splitlines()[0]}") from None


def _chosen_table(connection: Any, wanted: str | None) -> str:
    listed = connection.execute(
        "SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = 'stored' ORDER BY ALL"
    ).fetchall()
    tables = {(name if schema == "main" else f"{schema}.{name}").lower(): (schema, name) for schema, name in listed}
    chosen = wanted.lower().removeprefix("main.") if wanted else next(iter(tables)) if len(tables) == 1 else None
    if chosen not in tables:
        problem = f"There is no table `{wanted}`." if wanted else "Choose a table with --table."
        raise InputError(f"{problem} The tables are: {', '.join(tables) or 'none'}.")
    return ".".join('"{}"'.format(part.replace('"', '""')) for part in tables[chosen])
