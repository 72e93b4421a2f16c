"""Tables that other libraries hold: cursors, relations and data frames. None of the libraries is imported."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.headers import are_years
from groundrule.grader.evidence.limits import MAX_CELLS, require_within, row_limit
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import build_result, failed

_ROWS_A_FETCH = 10_000


def read_frame(table: Any, where: str) -> Result | None:
    """None if `table` is none of the kinds that we know."""
    kind = type(table)
    # On the class, because frames and relations answer to any column's name.
    for marker, read in _READERS:
        if hasattr(kind, marker):
            return _guarded(read, table, where)
    if hasattr(table, "fetchmany") and hasattr(table, "description"):
        return _guarded(_cursor, table, where)
    return None


def is_frame(table: Any) -> bool:
    return any(hasattr(type(table), marker) for marker in (*dict(_READERS), "fetchmany"))


def _guarded(read: Any, table: Any, where: str) -> Result:
    try:
        result: Result = read(table, where)
    except InputError:
        raise
    except Exception as error:  # Each driver has errors of its own, and a lazy query first fails here.
        return failed(f"The rows could not be fetched: {error}")
    return result


def _from_columns(names: Sequence[Any], columns: Sequence[Sequence[Any]], where: str) -> Result:
    return build_result(names, list(zip(*columns, strict=True)), where)


def _pandas(frame: Any, where: str) -> Result:
    if frame.ndim == 1:
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    require_within(frame.size, MAX_CELLS, "cells", where)
    # An unnamed index of integers is only the rows' positions, unless they are years. Any other holds labels.
    if any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    elif are_years(frame.index):
        frame = frame.rename_axis("year").reset_index(allow_duplicates=True)
    names = ["_".join(filter(None, map(str, name))) if isinstance(name, tuple) else name for name in frame.columns]
    return _from_columns(names, [_pandas_cells(column) for _, column in frame.items()], where)


def _pandas_cells(column: Any) -> Sequence[Any]:
    if column.dtype.kind == "f" and str(column.dtype).startswith("float"):
        return column.tolist() if str(column.dtype) == "float64" else list(column.to_numpy())
    # Outside a column of floats, NaN is how pandas writes NULL.
    return [None if absent else cell for cell, absent in zip(column.tolist(), column.isna().tolist(), strict=True)]


def _polars(frame: Any, where: str) -> Result:
    require_within(frame.height * frame.width, MAX_CELLS, "cells", where)
    return build_result(frame.columns, frame.rows(), where)


def _lazy_polars(frame: Any, where: str) -> Result:
    return _polars(frame.head(row_limit(len(frame.collect_schema())) + 1).collect(), where)


def _arrow(table: Any, where: str) -> Result:
    require_within(table.num_rows * table.num_columns, MAX_CELLS, "cells", where)
    return _from_columns(table.schema.names, [column.to_pylist() for column in table.columns], where)


def _arrow_stream(reader: Any, where: str) -> Result:
    return build_result(reader.schema.names, (row for batch in reader for row in _arrow(batch, where).rows), where)


def _numpy(array: Any, where: str) -> Result:
    require_within(array.size, MAX_CELLS, "cells", where)
    if array.dtype.names:
        return _from_columns(array.dtype.names, [array[name] for name in array.dtype.names], where)
    return build_result(None, list(array) if array.ndim else [array], where)


def _relation(relation: Any, where: str) -> Result:
    rows = relation.limit(row_limit(len(relation.columns)) + 1).fetchall()
    return replace(build_result(relation.columns, rows, where), sql=relation.sql_query() or None)


def _sqlalchemy(result: Any, where: str) -> Result:
    sql = getattr(getattr(result, "context", None), "statement", None)
    return replace(build_result(list(result.keys()), iter(result), where), sql=sql)


def _cursor(cursor: Any, where: str) -> Result:
    if not cursor.description:
        return failed("The cursor has run no query.")
    names = [column[0] for column in cursor.description]
    batches = iter(lambda: list(cursor.fetchmany(_ROWS_A_FETCH)), [])
    return build_result(names, (row for batch in batches for row in batch), where)


_READERS = (
    ("sql_query", _relation),
    ("reset_index", _pandas),
    ("iter_rows", _polars),
    ("collect_schema", _lazy_polars),
    ("num_columns", _arrow),
    ("read_next_batch", _arrow_stream),
    ("yield_per", _sqlalchemy),
    ("__array_finalize__", _numpy),
)
