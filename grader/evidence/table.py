"""From names and rows in any container to a checked `Result`."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, islice
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.cells import PLAIN, plain_rows
from groundrule.grader.evidence.limits import MAX_CELLS, MAX_COLUMNS, MAX_RESULTS, require_within, row_limit
from groundrule.grader.evidence.result import Result

NO_ROWS_STORED = "The query's rows were not stored."


def failed(error: str, sql: str | None = None) -> Result:
    return Result(columns=(), rows=(), sql=sql, error=error)


def build_result(columns: Sequence[Any] | None, rows: Any, where: str) -> Result:
    """Rows that bring no names of their own get an empty `columns`, which `name_columns` fills."""
    rows = _listed(rows, len(columns or ()), where)
    if not {list, tuple}.issuperset(map(type, rows)):
        columns, rows = _from_objects(columns, rows, where)
    width = len(columns) if columns else len(rows[0]) if rows else 0
    require_within(width, MAX_COLUMNS, "columns", where)
    require_within(width * len(rows), MAX_CELLS, "cells", where)
    if not {width}.issuperset(map(len, rows)):
        number, row = next((number, row) for number, row in enumerate(rows) if len(row) != width)
        expected = "`columns` names" if columns else "the first row has"
        cells = "1 cell" if len(row) == 1 else f"{len(row)} cells"
        raise InputError(f"`{where}.rows[{number}]` has {cells}, but {expected} {width}.")
    return Result(columns=unique_names(columns or ()), rows=plain_rows(rows, f"{where}.rows") if width else ())


def collected(results: Iterable[Result], where: str) -> list[Result]:
    """Stops reading as soon as the results together are past the limit."""
    read, cells = [], 0
    for result in results:
        read.append(result)
        cells += len(result.rows) * len(result.rows[0]) if result.rows else 0
        require_within(cells, MAX_CELLS, "cells", where)
        require_within(len(read), MAX_RESULTS, "results", where)
    return read


def name_columns(result: Result, dialect: str) -> Result:
    """Names unnamed columns after the query's select list, or else by position."""
    if result.columns or result.error is not None:
        return result
    names = _selected_names(result.sql, dialect) if result.sql else []
    if result.rows and list(result.rows[0]) == names:  # A header over text alone shows only against the query.
        result = dataclasses.replace(result, rows=result.rows[1:])
    if result.rows and len(names) != len(result.rows[0]):
        names = [""] * len(result.rows[0])
    return dataclasses.replace(result, columns=unique_names(names))


def unique_names(columns: Iterable[Any]) -> list[str]:
    """A repeated `total` becomes `total_2`, and a blank name becomes `column_3`."""
    names = [f"column_{place}" if name in (None, "") else str(name) for place, name in enumerate(columns, 1)]
    taken, seen = set(names), set()
    if len(taken) == len(names):
        return names
    suffixes = {name: count(2) for name in taken}
    for place, name in enumerate(names):
        if name in seen:
            names[place] = next(new for n in suffixes[name] if (new := f"{name}_{n}") not in taken)
            taken.add(names[place])
        seen.add(name)
    return names


def named_cells(row: Any) -> tuple[Sequence[Any], Sequence[Any]] | None:
    """The names and cells of a row object: a named tuple, a driver's row, a dataclass, a model or an ORM instance."""
    if hasattr(row, "_fields"):
        return row._fields, tuple(row)
    if isinstance(row, Mapping):
        return list(row), list(row.values())
    if hasattr(row, "keys"):
        return list(row.keys()), tuple(row)
    if hasattr(row, "cursor_description"):
        return [column[0] for column in row.cursor_description], tuple(row)
    if dataclasses.is_dataclass(row):
        names = [field.name for field in dataclasses.fields(row)]
    elif hasattr(row, "_sa_instance_state") or hasattr(type(row), "model_fields"):
        names = [name for name in vars(row) if not name.startswith("_")]
    else:
        return None
    return names, [getattr(row, name) for name in names]


def _listed(rows: Any, width: int, where: str) -> Sequence[Any]:
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise InputError(f"`{where}.rows` must be a list of rows, not {type(rows).__name__}.")
    listed = rows if isinstance(rows, list | tuple) else list(islice(rows, row_limit(width) + 1))
    require_within(len(listed) * max(width, 1), MAX_CELLS, "cells", where)
    return listed


def _from_objects(
    columns: Sequence[Any] | None, rows: Sequence[Any], where: str
) -> tuple[Sequence[Any] | None, Sequence[Sequence[Any]]]:
    if all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
        return _from_mappings(columns, rows, where)
    first = named_cells(rows[0])
    return columns or (first and first[0]), [_cells_of(row, f"{where}.rows[{n}]") for n, row in enumerate(rows)]


def _from_mappings(
    columns: Sequence[Any] | None, rows: Sequence[Mapping[Any, Any]], where: str
) -> tuple[Sequence[Any], Sequence[Sequence[Any]]]:
    keys = dict.fromkeys(chain.from_iterable(rows))
    if absent := [name for name in columns or () if name not in keys]:
        raise InputError(f"`{where}.columns` names {absent[0]!r:.60}, which no row has.")
    names = columns or list(keys)
    require_within(len(names) * len(rows), MAX_CELLS, "cells", where)
    return names, [tuple(map(row.get, names)) for row in rows]


def _cells_of(row: Any, where: str) -> Sequence[Any]:
    if isinstance(row, list | tuple):
        return row
    if type(row) in PLAIN:
        return (row,)
    if isinstance(row, Mapping):
        raise InputError(f"`{where}` is an object, but other rows are not. Write every row the same way.")
    if named := named_cells(row):
        return named[1]
    return tuple(islice(row, MAX_COLUMNS + 1)) if isinstance(row, Iterable) else (row,)


def _selected_names(sql: str, dialect: str) -> list[str]:
    from groundrule.sql import parse_query  # sqlglot is slow to import, and named columns do not need it.

    query = parse_query(sql, dialect)
    if query is None or any(selected.is_star for selected in query.selects):
        return []
    return [
        selected.alias_or_name if selected.key in ("alias", "column") else selected.sql(dialect).lower()
        for selected in query.selects
    ]
