"""The keys under which our plain form, and other tools, wrap rows and what is known about them."""

import ast
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.cells import PLAIN, plain_cell
from groundrule.grader.evidence.frames import is_frame
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.stored import restore_types

ROW_KEYS = ("rows", "records", "results", "result", "data", "items", "output", "result_for_llm")
COLUMN_KEYS = ("columns", "col_keys", "column_names", "headers", "fields")
SQL_KEYS = ("sql", "sql_query", "query", "statement")
_COUNT_KEYS = ("row_count", "rowCount", "total_rows", "totalRows")
_ROWLESS_KEYS = {"name", "id", "threadId", "summary", "descriptions", "parameters", "params", "status", "success"}
_ROWLESS_KEYS |= {"error", "message", "truncated", "rerun", "types", "ok", *SQL_KEYS, *ROW_KEYS, *COLUMN_KEYS}

# WrenAI cuts a run, or a preview, at one of these without a word.
_WREN_CAPS = (500, 1000)

_SQL_START = re.compile(r"\s*(?>(?:--[^\n]*\n|/\*.*?\*/|```\w*|\()\s*)*+(?:select|with|from)\b", re.I | re.S)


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
    if "last_code_executed" in mapping or "result_for_llm" in mapping or inner_envelope(mapping) is not None:
        return True
    if any(_holds_rows(mapping.get(key)) for key in ("rows", "columns", "col_keys")):
        return True
    held = mapping.get(rows_key(mapping))
    described = sql_in(mapping) is not None or any(key in mapping for key in (*COLUMN_KEYS, *_COUNT_KEYS))
    if _holds_rows(held) and (described or not isinstance(held, list) or not held or type(held[0]) not in PLAIN):
        return True
    if described and isinstance(held, str):
        return True
    return mapping.keys() <= _ROWLESS_KEYS and (sql_in(mapping) is not None or error_in(mapping) is not None)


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
    error = mapping.get("error")
    if isinstance(error, Mapping):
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
    if mapping.get("truncated") or mapping.get("has_more") or mapping.get("limit") == count > 0:
        return True
    total = mapping.get(first_key(mapping, _COUNT_KEYS))
    return (isinstance(total, int) and total > count) or ("totalRows" in mapping and count in _WREN_CAPS)
