"""Results from whichever shape they have. Each shape is recognised by one function, and all else is refused."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence import containers, data_text, envelopes, mcp, pandas_json, warehouses
from groundrule.grader.evidence.frames import is_frame, read_frame
from groundrule.grader.evidence.limits import MAX_RESULTS, require_shallow, require_within
from groundrule.grader.evidence.printed import aligned, delimited, psql, ruled
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import collected, failed
from groundrule.grader.evidence.wrapped import NoTableError, Shape, Wrapped

# In each tuple, the first to recognise a value reads it. A new shape goes in its own module's `SHAPES`.
TEXT_SHAPES: tuple[Shape, ...] = (
    *data_text.SHAPES,
    ruled.ruled_tables,
    psql.expanded_unaligned,
    aligned.pandas_series,
    delimited.delimited,
    aligned.aligned,
    delimited.one_column,
)
WRAPPERS: tuple[Shape, ...] = (*mcp.SHAPES, *warehouses.SHAPES, *pandas_json.SHAPES, *envelopes.SHAPES)
MAPPING_SHAPES: tuple[Shape, ...] = (
    *WRAPPERS,
    envelopes.text_under_a_key,
    pandas_json.by_label,
    pandas_json.series,
    containers.columns,
    containers.named_rows,
    containers.one_row,
)
LIST_SHAPES: tuple[Shape, ...] = (mcp.content_blocks, envelopes.envelopes, containers.rows)
OTHER_SHAPES: tuple[Shape, ...] = (read_frame, envelopes.response_object, containers.row_stream)


def read_each(value: Any, where: str, depth: int = 0) -> list[Result]:
    """At least one result. One tool's output may hold several."""
    require_shallow(depth, where)
    found = _recognised(value, where)
    if isinstance(found, Result):
        return [found]
    where = f"{where}.{found.key}" if found.key else where
    require_within(len(found.parts), MAX_RESULTS, "results", where)
    results = collected(_parts_of(found, where, depth + 1), where)
    return list(map(found.finish, results)) if found.finish else results


def _parts_of(wrapped: Wrapped, where: str, depth: int) -> Iterator[Result]:
    prose = []
    for part in wrapped.parts:
        try:
            yield from read_each(part, where, depth)
        except NoTableError as error:
            prose.append(error)
    if len(prose) == len(wrapped.parts):
        if wrapped.otherwise is None:
            raise prose[0]
        yield from read_each(wrapped.otherwise, where, depth)


def _recognised(value: Any, where: str) -> Result | Wrapped:
    if isinstance(value, Result | Wrapped):
        return value
    if isinstance(value, BaseException):
        return failed(str(value) or type(value).__name__)
    if isinstance(value, str):
        value, shapes = data_text.tidied(value, where), TEXT_SHAPES
    elif isinstance(value, list | tuple):
        shapes = LIST_SHAPES
    else:
        shapes = MAPPING_SHAPES if isinstance(value, Mapping) else OTHER_SHAPES
    for shape in shapes:
        if found := shape(value, where):
            return found
    raise _refusal(value, where)


def _refusal(value: Any, where: str) -> InputError:
    advice = 'Pass the rows as {"columns": [...], "rows": [...]}, or as JSON, CSV or a Markdown table.'
    if isinstance(value, str):
        kind = InputError if ruled.seems_to_hold_rows(value) else NoTableError
        return kind(f"`{where}` is text that holds no table in a known layout: {value!r:.60}. {advice}")
    if not isinstance(value, Mapping):
        return InputError(f"`{where}` must be a result with `columns` and `rows`, not {type(value).__name__}.")
    if not value:
        return NoTableError(f"`{where}` is empty; a result needs `columns` and `rows`.")
    return InputError(f"`{where}` is an object of no known shape, with the keys {list(value)[:8]!r:.120}. {advice}")


def is_whole_result(value: Any) -> bool:
    """Whether an item of a list is a result, and not a row or a cell."""
    if isinstance(value, Mapping):
        try:
            return envelopes.wraps_only_text(value) or any(s(value, "") for s in (*WRAPPERS, pandas_json.by_label))
        except InputError:
            return True  # Reading it will name its fault, with its place.
    if isinstance(value, list | tuple):
        return _holds_rows(value) or containers.names_and_rows(value) is not None
    return isinstance(value, Result | str | BaseException) or is_frame(value) or envelopes.is_response(value)


def _holds_rows(items: Sequence[Any]) -> bool:
    return isinstance(items, list) and all(isinstance(row, list | tuple | Mapping) for row in items[:20])
