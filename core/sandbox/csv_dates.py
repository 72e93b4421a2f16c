"""Whether 2/1/2031 in a CSV file is in January or February. DuckDB would pick one without a word."""

import re
from pathlib import Path
from typing import Any

import duckdb

from groundrule.errors import UsageError
from groundrule.sandbox.csv_figures import quoted
from groundrule.settings import DateOrder

_FIELDS = re.compile(r"%[dmy](?P<mark>\W)%[dm]\W%[dyY]")
_OPTIONS = {"DATE": "dateformat", "TIMESTAMP": "timestampformat"}


def date_formats(
    connection: duckdb.DuckDBPyConnection, pattern: str, path: Path, order: DateOrder | None
) -> dict[str, str]:
    """Options for `read_csv`. The file decides where it can, as with 13/1/2031, and `order` where it cannot."""
    sniff = "SELECT Columns, DateFormat, TimestampFormat FROM sniff_csv(?, sample_size = -1)"
    ((columns, *formats),) = connection.execute(sniff, [pattern]).fetchall()
    guessed = {kind: form for kind, form in zip(_OPTIONS, formats, strict=True) if form and _FIELDS.match(form)}
    dated = {column["name"]: guessed[column["type"]] for column in columns if column["type"] in guessed}
    if not dated:
        return {}
    cells = {name: _cells(connection, pattern, name) for name in dated}
    readings: dict[str, list[Any]] = {}
    for candidate in ("dmy", "mdy", "ymd"):
        days = [day for name, form in dated.items() for day in _days(connection, cells[name], _as(form, candidate))]
        # Few write a two-digit year first, so that reading is taken only if it is asked for or the only one.
        if None not in days and (candidate != "ymd" or order == "ymd" or not readings):
            readings[candidate] = days
    if not readings:
        return {}
    chosen = order if order in readings else next(iter(readings))
    if order not in readings and {"dmy", "mdy"} <= readings.keys():
        places = ((name, cell) for name in dated for cell in cells[name])
        for (name, cell), day_first, month_first in zip(places, readings["dmy"], readings["mdy"], strict=True):
            if day_first != month_first:
                raise UsageError(
                    f"{path.name}: in `{name}`, {cell} could be {day_first:%Y-%m-%d} or {month_first:%Y-%m-%d}. "
                    "Set GROUNDRULE_DATE_ORDER, or `date_order`, to dmy for the first or mdy for the second."
                )
    return {_OPTIONS[kind]: _as(form, chosen) for kind, form in guessed.items()}


def _as(form: str, order: str) -> str:
    year = "%Y" if "%Y" in form else "%y"
    return _FIELDS.sub(lambda found: found["mark"].join(year if part == "y" else f"%{part}" for part in order), form)


def _cells(connection: duckdb.DuckDBPyConnection, pattern: str, column: str) -> list[str]:
    """One cell for each day that the column holds. ISO dates need no reading."""
    cell = quoted(column)
    found = connection.execute(
        f"SELECT min({cell}) FROM read_csv(?, sample_size = -1, types = ?) "
        rf"WHERE regexp_matches({cell}, '^\s*\d\d?\D') GROUP BY split_part(trim({cell}), ' ', 1) ORDER BY 1",
        [pattern, {column: "VARCHAR"}],
    )
    return [cell for (cell,) in found.fetchall()]


def _days(connection: duckdb.DuckDBPyConnection, cells: list[str], form: str) -> list[Any]:
    parsed = connection.execute("SELECT try_strptime(unnest(?::VARCHAR[]), ?)", [cells, form])
    return [day for (day,) in parsed.fetchall()]
