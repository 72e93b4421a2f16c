"""Rows in Python's own containers, with nothing around them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.cells import PLAIN
from groundrule.grader.evidence.headers import are_headings, are_years, from_columns, is_year
from groundrule.grader.evidence.limits import MAX_CELLS, require_within
from groundrule.grader.evidence.printed.cells import is_blank, is_figure, typed_table
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import build_result
from groundrule.grader.evidence.wrapped import Found, Wrapped

_DATA_IN_TEXT = re.compile(r"""\s*(?:\[\s*[\[{(\]]|\{\s*["'])""")
_ABOUT_OUTPUT = re.compile(r"(?:status|code|count|rows|\bid|_ms|time|duration|elapsed)$", re.IGNORECASE)
_ROWS_SAMPLED = 50


def rows(items: Sequence[Any], where: str) -> Result:
    if pair := names_and_rows(items):
        return build_result(*pair, where)
    if _starts_with_a_header(items):
        return _grid(items, where)
    result = build_result(None, items, where)
    return _flattened(result, where) if items and isinstance(items[0], Mapping) else result


def row_stream(value: Any, where: str) -> Found:
    is_a_stream = isinstance(value, Iterator | Sequence) and not isinstance(value, bytes)
    return build_result(None, value, where) if is_a_stream else None


def names_and_rows(pair: Sequence[Any]) -> tuple[Sequence[str], Any] | None:
    """Reads `(names, rows)` and `(rows, names)`."""
    if len(pair) != 2 or not all(isinstance(side, list | tuple) for side in pair):
        return None
    for names, held in (pair, pair[::-1]):
        if names and all(isinstance(name, str) for name in names) and not (held and type(held[0]) in PLAIN):
            return names, held
    return None


def _starts_with_a_header(items: Sequence[Any]) -> bool:
    """A word over numbers is a name. So are years over other numbers."""
    if len(items) < 2 or not all(isinstance(row, list | tuple) for row in items[:_ROWS_SAMPLED]):
        return False
    first, *below = items[:_ROWS_SAMPLED]
    # A driver's tuples hold numbers as numbers, so digits in text there are codes.
    spelt = isinstance(first, list)
    columns = ([cell for cell in column if not is_blank(cell)] for column in zip_longest(*below))
    over_numbers = [
        (name, cells)
        for name, cells in zip(first, columns, strict=False)
        if cells and all(_is_number(cell, spelt) for cell in cells)
    ]
    if numbers := [name for name in first if _is_number(name, spelt=True)]:
        is_a_pivot = are_headings(numbers) or first[0] == ""
        return are_years(numbers) and is_a_pivot and any(is_year(n) and not are_years(c) for n, c in over_numbers)
    is_text = all(name is None or isinstance(name, str) for name in first)
    return is_text and any(not is_blank(name) for name, _ in over_numbers)


def _is_number(cell: Any, spelt: bool) -> bool:
    return type(cell) in (int, float, Decimal) or (spelt and isinstance(cell, str) and is_figure(cell))


def _grid(items: Sequence[Any], where: str) -> Result:
    """A spreadsheet's cells. It leaves the empty ones off the end of a row."""
    names, *body = items
    require_within(len(names) * len(body), MAX_CELLS, "cells", where)
    padded = [
        [*row, *[None] * (len(names) - len(row))] if isinstance(row, list | tuple) else row for row in body if row
    ]
    cells = build_result(names, padded, where).rows
    if all(cell is None or isinstance(cell, str) for row in cells for cell in row):
        return typed_table([str(name or "") for name in names], [[cell or "" for cell in row] for row in cells], where)
    return from_columns(names, list(zip(*cells, strict=True)), where)


def _flattened(result: Result, where: str) -> Result:
    """An object that each row has, with the same keys, is so many more columns: `stats.crates`."""
    if not result.rows or not any(isinstance(cell, dict | list) for cell in result.rows[0]):
        return result
    names, cells = [], []
    waiting = list(zip(result.columns, zip(*result.rows, strict=True), strict=True))[::-1]
    while waiting:
        name, column = waiting.pop()
        if all(isinstance(cell, dict) and cell and cell.keys() == column[0].keys() for cell in column):
            waiting += [(f"{name}.{key}", tuple(cell[key] for cell in column)) for key in reversed(column[0])]
        else:
            names.append(name)
            cells.append(column)
    if not any(_is_a_cell(column[0]) or isinstance(column[0], str) for column in cells):
        raise InputError(f"`{where}` has rows that hold only lists, under {names[:8]!r:.120}. Pass the rows in those.")
    return build_result(names, list(zip(*cells, strict=True)), where)


def columns(mapping: Mapping[Any, Any], where: str) -> Found:
    """A list of cells under each name."""
    held = list(mapping.values())
    if not held or not all(map(_is_a_column, held)):
        return None
    if len(set(map(len, held))) > 1:
        raise InputError(f"`{where}` has columns of different lengths.")
    return build_result(list(mapping), zip(*held, strict=True), where)


def _is_a_column(value: Any) -> bool:
    if isinstance(value, str | bytes | Mapping) or not hasattr(value, "__len__"):
        return False
    return not isinstance(next(iter(value), None), Mapping | list | tuple)


def named_rows(mapping: Mapping[Any, Any], where: str) -> Found:
    """As in `{"depots": [{...}], "total": 2450}`: each list of objects is a table, and the other fields are one row."""
    tables = {key: held for key, held in mapping.items() if isinstance(held, list) and all(map(_is_flat_row, held))}
    others = {key: held for key, held in mapping.items() if key not in tables}
    if not any(tables.values()) or not (_is_flat_row(others) or not others):
        return None
    named = [replace(build_result(None, held, f"{where}.{key}"), name=str(key)) for key, held in tables.items()]
    return Wrapped([*named, build_result(None, [others], where)] if others else named)


def one_row(mapping: Mapping[Any, Any], where: str) -> Found:
    """Cells, perhaps with objects of cells among them. Beside a figure, text of any length is a cell too."""
    others = [value for value in mapping.values() if not _is_a_cell(value)]
    takes_text = bool(others) and has_figures(mapping)
    fits = (_is_flat_row(v) or (takes_text and isinstance(v, str) and not _DATA_IN_TEXT.match(v)) for v in others)
    return rows([mapping], where) if len(others) < len(mapping) and all(fits) else None


def has_figures(mapping: Mapping[Any, Any]) -> bool:
    """Other than those by which a tool describes its own output."""
    return any(_is_number(value, spelt=False) and not _ABOUT_OUTPUT.search(str(key)) for key, value in mapping.items())


def _is_flat_row(row: Any) -> bool:
    return isinstance(row, Mapping) and bool(row) and all(map(_is_a_cell, row.values()))


def _is_a_cell(value: Any) -> bool:
    """A list of words, such as tags, hides no figure."""
    if isinstance(value, list | tuple):
        return all(isinstance(item, str) and not is_figure(item) for item in value)
    return not holds_more_than_a_cell(value) if isinstance(value, str) else not isinstance(value, Mapping)


def holds_more_than_a_cell(text: str) -> bool:
    """Data, or lines with figures on them."""
    later_lines = text.strip().partition("\n")[2]
    return bool(_DATA_IN_TEXT.match(text)) or any(map(str.isdigit, later_lines))
