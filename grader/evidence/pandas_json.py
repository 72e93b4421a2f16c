"""What pandas's `to_json` and `to_dict` write, in each `orient` that is not simply rows or columns."""

from collections.abc import Mapping, Sequence
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.headers import are_years
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import build_result
from groundrule.grader.evidence.wrapped import Found, Shape

# Larger integers in an index are labels, such as times since 1970.
_MAX_POSITION_DIGITS = 8


def split(frame: Mapping[Any, Any], where: str) -> Found:
    index, names, rows = (frame.get(key) for key in ("index", "columns", "data"))
    if not (isinstance(index, list) and isinstance(rows, list) and len(index) == len(rows)):
        return None
    if frame.keys() == {"name", "index", "data"}:
        return _labelled(index, build_result([frame["name"] or "value"], [[cell] for cell in rows], where), where)
    return _labelled(index, build_result(names, rows, where), where) if isinstance(names, list) else None


def with_schema(frame: Mapping[Any, Any], where: str) -> Found:
    schema, rows = frame.get("schema"), frame.get("data")
    if not isinstance(schema, Mapping) or "pandas_version" not in schema or not isinstance(rows, list):
        return None
    table = build_result(None, rows, where)
    if schema.get("primaryKey") != ["index"] or list(table.columns[:1]) != ["index"]:
        return table
    unlabelled = build_result(table.columns[1:], [row[1:] for row in table.rows], where)
    return _labelled([row[0] for row in table.rows], unlabelled, where)


def series(cells: Mapping[Any, Any], where: str) -> Found:
    if len(cells) < 2 or "0" not in cells or not _are_positions(list(cells)):
        return None
    is_flat = not any(isinstance(cell, Mapping | list) for cell in cells.values())
    return build_result(["value"], [[cell] for cell in cells.values()], where) if is_flat else None


def by_label(frame: Mapping[Any, Any], where: str) -> Found:
    """An object of objects that have the same keys: each a column, as by default, or each a row."""
    held = list(frame.values())
    if not held or not all(isinstance(inner, Mapping) and inner.keys() == held[0].keys() for inner in held):
        return None
    outer, inner = list(frame), list(held[0])
    cells = [[each[key] for key in inner] for each in held]
    if any(isinstance(cell, Mapping | list) for line in cells for cell in line):
        return None
    if _holds_columns(outer, inner, cells, where):
        return _labelled(inner, build_result(outer, list(zip(*cells, strict=True)), where), where)
    return _labelled(outer, build_result(inner, cells, where), where)


def _holds_columns(outer: Sequence[Any], inner: Sequence[Any], cells: Sequence[Sequence[Any]], where: str) -> bool:
    """Each sign is a pair: what speaks for columns, and what for rows. The first that takes one side decides."""
    signs = (
        (_are_positions(inner), _are_positions(outer)),
        (all(map(_is_one_kind, cells)), all(map(_is_one_kind, zip(*cells, strict=True)))),
        (_are_identifiers(outer), _are_identifiers(inner)),
        (are_years(outer), are_years(inner)),
        (len(outer) == 1, len(inner) == 1),
    )
    for for_columns, for_rows in signs:
        if for_columns != for_rows:
            return for_columns
    raise InputError(
        f"`{where}` is an object of objects, and either {outer[:3]!r:.60} or {inner[:3]!r:.60} could be its columns. "
        'Pass a list of rows, as `reset_index().to_json(orient="records")` writes.'
    )


def _is_one_kind(cells: Sequence[Any]) -> bool:
    return len({isinstance(cell, str) for cell in cells if cell is not None}) <= 1


def _are_identifiers(keys: Sequence[Any]) -> bool:
    return all(isinstance(key, str) and key.isidentifier() and key.islower() for key in keys)


def _are_positions(index: Sequence[Any]) -> bool:
    return all(str(key).isdecimal() and len(str(key)) <= _MAX_POSITION_DIGITS for key in index) and not are_years(index)


def _labelled(index: Sequence[Any], table: Result, where: str) -> Result:
    """`to_json` drops the index's name, so integers that are the rows' only labels are kept."""
    has_labels = any(isinstance(cell, str) for row in table.rows for cell in row)
    name = "year" if are_years(index) else "id" if _are_positions(index) else "index"
    if name == "id" and (has_labels or not index or 0 in map(int, index)):
        return table
    labels = index if name == "index" else map(int, index)
    rows = [[label, *row] for label, row in zip(labels, table.rows, strict=False)]
    return build_result([name, *table.columns], rows, where)


SHAPES: tuple[Shape, ...] = (split, with_schema)
