"""Figures such as 1,200 or 1234,5 in a CSV file. DuckDB would sort them as text, and take 1.200 beside them for 1.2."""

from pathlib import Path

import duckdb

from groundrule.errors import UsageError

_SPACES = "'’ \xa0\u202f"
_WITH_POINT = rf"[-−]?(0|[1-9]\d*|[1-9]\d{{0,2}}([,{_SPACES}]\d{{3}})+)(\.\d+)?"
_WITH_COMMA = rf"[-−]?(0|[1-9]\d*|[1-9]\d{{0,2}}([.{_SPACES}]\d{{3}})+)(,\d+)?"


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def convert_figures(connection: duckdb.DuckDBPyConnection, table: str, pattern: str, path: Path) -> None:
    loaded = connection.table(quoted(table))
    kinds = dict(zip(loaded.columns, map(str, loaded.types), strict=True))
    texts = {name: _fits(connection, table, name) for name, kind in kinds.items() if kind == "VARCHAR"}
    if not any(map(any, texts.values())):
        return
    ((delimiter,),) = connection.execute("SELECT Delimiter FROM sniff_csv(?)", [pattern]).fetchall()
    has_commas = delimiter != "," and (False, True) in texts.values()
    if has_commas:
        # What DuckDB read as decimals may be thousands, so those columns are taken again as they were written.
        for name in (name for name, kind in kinds.items() if kind == "DOUBLE"):
            column = quoted(name)
            connection.execute(
                f"CREATE OR REPLACE TABLE {quoted(table)} AS SELECT loaded.* REPLACE (written.{column} AS {column}) "
                f"FROM {quoted(table)} loaded POSITIONAL JOIN read_csv(?, sample_size = -1, types = ?) written",
                [pattern, {name: "VARCHAR"}],
            )
            texts[name] = _fits(connection, table, name)
            if not texts[name][1]:
                raise UsageError(f"{path.name}: `{name}` has decimal points, and another column decimal commas.")
    for name, (fits_point, fits_comma) in texts.items():
        if fits_point and fits_comma and delimiter == ";" and not has_commas:
            _require_no_comma(connection, table, name, path)
        if fits_comma if has_commas else fits_point:
            _convert(connection, table, name, "," if has_commas else ".")


def _fits(connection: duckdb.DuckDBPyConnection, table: str, name: str) -> tuple[bool, bool]:
    """Whether every cell is a figure with a decimal point, and whether with a decimal comma."""
    fits = f"bool_and(regexp_full_match(trim({quoted(name)}), ?))"
    ((point, comma),) = connection.execute(
        f"SELECT {fits}, {fits} FROM {quoted(table)}", [_WITH_POINT, _WITH_COMMA]
    ).fetchall()
    return bool(point), bool(comma)


def _require_no_comma(connection: duckdb.DuckDBPyConnection, table: str, name: str, path: Path) -> None:
    found = connection.execute(f"SELECT {quoted(name)} FROM {quoted(table)} WHERE {quoted(name)} LIKE '%,%' LIMIT 1")
    if cell := found.fetchone():
        raise UsageError(
            f"{path.name}: in `{name}`, the comma of {cell[0]} could mark thousands or decimals. "
            "Save the figures with a decimal point and no grouping."
        )


def _convert(connection: duckdb.DuckDBPyConnection, table: str, name: str, mark: str) -> None:
    column = quoted(name)
    plain = f"replace(regexp_replace(replace({column}, '−', '-'), '[^-0-9{mark}]', '', 'g'), ',', '.')"
    ((is_whole, digits),) = connection.execute(
        f"SELECT bool_and({plain} NOT LIKE '%.%'), max(length({plain})) FROM {quoted(table)}"
    ).fetchall()
    if digits <= 18:  # Anything longer is a code, whose digits a number would lose.
        kind = "BIGINT" if is_whole else "DOUBLE"
        connection.execute(f"ALTER TABLE {quoted(table)} ALTER {column} TYPE {kind} USING {plain}::{kind}")
