"""The keys under which our plain form, and other tools, wrap rows and what is known about them."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.cells import PLAIN, plain_cell
from groundrule.grader.evidence.containers import has_figures, holds_more_than_a_cell
from groundrule.grader.evidence.frames import is_frame
from groundrule.grader.evidence.printed.notices import failure, no_rows
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.stored import restore_types
from groundrule.grader.evidence.table import NO_ROWS_STORED, build_result, failed
from groundrule.grader.evidence.wrapped import Found, Shape, Wrapped

ROW_KEYS: tuple[str, ...] = ("rows", "records", "results", "result", "data", "items", "output", "result_for_llm")
ROW_KEYS += ("values", "result_set", "statement_response")
COLUMN_KEYS = ("columns", "col_keys", "column_names", "headers", "header", "fields")
SQL_KEYS = ("sql", "sql_query", "query", "statement")
_COUNT_KEYS = ("row_count", "rowCount", "total_rows", "totalRows", "total_count", "totalCount")
_ROWLESS_KEYS = {"name", "id", "threadId", "summary", "descriptions", "parameters", "params", "status", "success"}
_ROWLESS_KEYS |= {"error", "message", "truncated", "rerun", "types", "ok", *SQL_KEYS, *ROW_KEYS, *COLUMN_KEYS}
_ROWLESS_KEYS |= {"text", "errors", "code", "meta"}
_TEXT_KEYS = (*ROW_KEYS, "content", "text", "response", "stdout", "table")
_NOT_CAPTURED = "PandasAI returns its answer, not the rows that it read. Capture them with `groundrule.record`."
_RESPONSE_FIELDS = (
    {"last_code_executed"},  # PandasAI
    {"result_for_llm"},  # Vanna
    {"content", "isError"},  # MCP, under both its spellings
    {"content", "is_error"},
    {"manifest", "statement_id"},  # Databricks
    {"statement_response"},  # Genie
    {"result", "query", "conversation_id"},
)

# WrenAI cuts a run, or a preview, at one of these without a word.
_WREN_CAPS = (500, 1000)

_SQL_START = re.compile(r"\s*(?>(?:--[^\n]*\n|/\*.*?\*/|```\w*|\()\s*)*+(?:select|with|from)\b", re.I | re.S)


def envelope(mapping: Mapping[Any, Any], where: str) -> Found:
    if not is_envelope(mapping):
        return None
    finish = partial(with_details, mapping=mapping, where=where)
    if (error := error_in(mapping)) is not None:
        return finish(failed(error))
    if (inner := inner_envelope(mapping)) is not None:
        return Wrapped([inner], finish=finish)
    names, key = column_names(mapping, where), rows_key(mapping)
    if key is None:
        if sql_in(mapping) is None:
            raise InputError(f"`{where}.rows` is missing.")
        return finish(failed(NO_ROWS_STORED))
    rows = mapping[key]
    if mapping.get("majorDimension") == "COLUMNS":
        raise InputError(f"`{where}` holds a spreadsheet by columns. Fetch it with `majorDimension` set to ROWS.")
    if isinstance(rows, Result | Mapping | str) or is_frame(rows) or (not names and isinstance(rows, list) and rows):
        return Wrapped([rows], key, lambda result: finish(_under_names(result, names, where)))
    return finish(build_result(names, rows, where))


def _under_names(result: Result, names: list[Any] | None, where: str) -> Result:
    if names and result.error is None and not result.columns:
        return replace(result, columns=build_result(names, result.rows, where).columns)
    return result


def envelopes(items: Sequence[Any], where: str) -> Found:
    """Several results in one output. A row that has a list of its own under `items` is still a row."""

    def holds_a_result(item: Any) -> bool:
        if not isinstance(item, Mapping) or not _holds_rows(item.get(rows_key(item))):
            return False
        return _is_described(item) or item.keys() <= _ROWLESS_KEYS - {"id", "name", "status"}

    return Wrapped(items) if items and all(map(holds_a_result, items)) else None


def text_under_a_key(mapping: Mapping[Any, Any], where: str) -> Found:
    """Such as `{"result": "<JSON>"}`. A word or a phrase there is a cell, and the object a row."""
    key = first_key(mapping, _TEXT_KEYS)
    text = mapping.get(key)
    if not isinstance(text, str):
        return None
    is_alone = len(mapping) == 1 and (len(text.split(maxsplit=1)) > 1 or no_rows(text, where) or failure(text, where))
    if is_alone or (holds_more_than_a_cell(text) and not has_figures(mapping)):
        return Wrapped([text], key, partial(with_details, mapping=mapping, where=where))
    return None


def wraps_only_text(mapping: Mapping[Any, Any]) -> bool:
    """In a list, a row may well hold a long text, so only the plainest wrapper is taken for one."""
    text = mapping.get(first_key(mapping, ROW_KEYS))
    if len(mapping) != 1 or not isinstance(text, str):
        return False
    return "\n" in text or holds_more_than_a_cell(text) or failure(text, "") is not None


def pandasai(response: Mapping[Any, Any], where: str) -> Found:
    if "last_code_executed" not in response:
        return None
    sql, error = sql_in_python(response["last_code_executed"]), error_in(response)
    if error or response.get("type") != "dataframe":
        return failed(error or _NOT_CAPTURED, sql)
    return Wrapped([response.get("value")], "value", lambda result: replace(result, sql=sql))


def response_object(value: Any, where: str) -> Found:
    """An SDK's own object is read as its fields are."""
    if not is_response(value):
        return None
    return Wrapped([value.as_dict() if hasattr(value, "as_dict") else vars(value)])


def is_response(value: Any) -> bool:
    fields = getattr(value, "__dict__", {})
    return inner_envelope(fields) is not None or any(marker <= fields.keys() for marker in _RESPONSE_FIELDS)


def looks_like_sql(text: Any) -> bool:
    return isinstance(text, str) and _SQL_START.match(text[:10_000]) is not None


def first_key(mapping: Mapping[Any, Any], keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if mapping.get(key) is not None), None)


def sql_in(mapping: Mapping[Any, Any]) -> str | None:
    """`query` may as well be a search, so it has to look like SQL."""
    texts = ((key, mapping[key]) for key in SQL_KEYS if isinstance(mapping.get(key), str))
    return next((text for key, text in texts if key.startswith("sql") or looks_like_sql(text)), None)


def rows_key(mapping: Mapping[Any, Any]) -> str | None:
    """A list of rows is preferred to text, which may have been cut."""
    return next((key for key in ROW_KEYS if _holds_rows(mapping.get(key))), None) or first_key(mapping, ROW_KEYS)


def is_envelope(mapping: Mapping[Any, Any]) -> bool:
    """Tells a wrapped result from one row of data, whose columns may have any of the same names."""
    if "result_for_llm" in mapping or inner_envelope(mapping) is not None:
        return True
    if any(_holds_rows(mapping.get(key)) for key in ("rows", "columns", "col_keys")):
        return True
    held = mapping.get(rows_key(mapping))
    described = _is_described(mapping)
    is_a_column = isinstance(held, list) and bool(held) and type(held[0]) in PLAIN and len(mapping) > 1
    if _holds_rows(held) and (described or not is_a_column):
        return True
    if described and isinstance(held, str):
        return True
    return mapping.keys() <= _ROWLESS_KEYS and (sql_in(mapping) is not None or error_in(mapping) is not None)


def _is_described(mapping: Mapping[Any, Any]) -> bool:
    return sql_in(mapping) is not None or any(key in mapping for key in (*COLUMN_KEYS, *_COUNT_KEYS))


def inner_envelope(mapping: Mapping[Any, Any]) -> Mapping[Any, Any] | None:
    """Where LlamaIndex and Vanna keep the whole result, beside a text that may be cut."""
    metadata, rich = mapping.get("metadata"), mapping.get("rich")
    if isinstance(metadata, Mapping) and any(key in metadata for key in ("sql_query", "col_keys", "columns")):
        return metadata
    if isinstance(rich, Mapping) and isinstance(rich.get("data"), Mapping):
        streamed: Mapping[Any, Any] = rich["data"]
        return streamed
    return None


def error_in(mapping: Mapping[Any, Any]) -> str | None:
    error, errors = mapping.get("error"), mapping.get("errors")
    if not error and isinstance(errors, list) and errors:
        error = errors[0]
    # pandas writes a column named `error` as an object too, with a cell under each position.
    if isinstance(error, Mapping) and not all(str(key).isdecimal() for key in error):
        error = error.get("message") or "The query failed."
    if isinstance(error, str | BaseException) and error:
        return str(error)
    if error is True or mapping.get("success") is False or mapping.get("status") == "error":
        return str(mapping.get("message") or mapping.get("result_for_llm") or "The query failed.")
    return None


def column_names(mapping: Mapping[Any, Any], where: str) -> list[Any] | None:
    key = first_key(mapping, COLUMN_KEYS)
    if key is None:
        return None
    if not _holds_rows(mapping[key]) or isinstance(mapping[key], Mapping):
        raise InputError(f"`{where}.{key}` must be a list of names, not {type(mapping[key]).__name__}.")
    names = [_column_name(column) for column in mapping[key]]
    if not all(name is None or isinstance(name, str | int | float) for name in names):
        raise InputError(f"`{where}.{key}` must be a list of names.")
    return names


def with_details(result: Result, mapping: Mapping[Any, Any], where: str) -> Result:
    """Adds what the envelope says about the rows."""
    if types := _field(mapping, "types", Mapping, "an object", where) if "rows" in mapping else None:
        result = restore_types(result, types, where)
    _field(mapping, "sql", str, "text", where)
    meanings = _field(mapping, "descriptions", Mapping, "an object", where) or {}
    if not all(isinstance(meaning, str | None) for meaning in meanings.values()):
        raise InputError(f"`{where}.descriptions` must map each column to text.")
    parameters = plain_cell(mapping.get("parameters", mapping.get("params")), f"{where}.parameters")
    return replace(
        result,
        name=result.name if mapping.get("name") is None else str(mapping["name"]),
        sql=sql_in(mapping) or result.sql,
        parameters=parameters if isinstance(parameters, list | dict) else result.parameters,
        descriptions={str(column): meaning for column, meaning in meanings.items() if meaning} or result.descriptions,
        truncated=result.truncated or (result.error is None and _left_rows_out(mapping, len(result.rows))),
        rerun=result.rerun or bool(mapping.get("rerun")),
        earlier=result.earlier or bool(mapping.get("earlier")),
    )


def sql_in_python(code: Any) -> str | None:
    """The last query among the strings in PandasAI's code."""
    try:
        nodes = [node for node in ast.walk(ast.parse(code[:100_000])) if isinstance(node, ast.Constant)]
    except (SyntaxError, ValueError, TypeError, KeyError, MemoryError, RecursionError):
        return None
    queries = [node for node in nodes if looks_like_sql(node.value)]
    return str(max(queries, key=lambda node: node.lineno).value) if queries else None


def _holds_rows(value: Any) -> bool:
    return type(value) not in PLAIN and (hasattr(type(value), "__iter__") or is_frame(value))


def _column_name(column: Any) -> Any:
    if isinstance(column, Mapping):
        return column.get("name", column)
    return column[0] if isinstance(column, list | tuple) and column else getattr(column, "name", column)


def _field(mapping: Mapping[Any, Any], key: str, kind: type, described: str, where: str) -> Any:
    value = mapping.get(key)
    if value is not None and not isinstance(value, kind):
        raise InputError(f"`{where}.{key}` must be {described}, not {type(value).__name__}.")
    return value


def _left_rows_out(mapping: Mapping[Any, Any], count: int) -> bool:
    if any(map(mapping.get, ("truncated", "has_more", "hasMore"))) or mapping.get("limit") == count > 0:
        return True
    total = mapping.get(first_key(mapping, _COUNT_KEYS))
    return (isinstance(total, int) and total > count) or ("totalRows" in mapping and count in _WREN_CAPS)


SHAPES: tuple[Shape, ...] = (pandasai, envelope)
