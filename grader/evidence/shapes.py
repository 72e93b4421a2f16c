"""One result, from whichever shape it has."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence import envelopes
from groundrule.grader.evidence.cells import PLAIN, load_json
from groundrule.grader.evidence.frames import is_frame, read_frame
from groundrule.grader.evidence.limits import (
    MAX_NESTING,
    MAX_TEXT_CHARACTERS,
    LimitError,
    require_shallow,
    require_within,
)
from groundrule.grader.evidence.printed import read_printed
from groundrule.grader.evidence.python_text import parse_python
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import NO_ROWS_STORED, build_result, failed

_NOT_CAPTURED = "PandasAI returns its answer, not the rows that it read. Capture them with `groundrule.record`."


def read_result(value: Any, where: str, depth: int = 0) -> Result:
    require_shallow(depth, where)
    if isinstance(value, Result):
        return value
    if isinstance(value, str):
        return read_result(decode_text(value, where), where, depth + 1)
    if isinstance(value, BaseException):
        return failed(str(value) or type(value).__name__)
    if isinstance(value, Mapping):
        return _from_mapping(value, where, depth)
    if isinstance(value, list | tuple):
        names, rows = names_and_rows(value) or (None, value)
        return build_result(names, rows, where)
    if frame := read_frame(value, where):
        return frame
    if _is_response(value):
        return _from_mapping(vars(value), where, depth)
    if isinstance(value, Iterator | Sequence) and not isinstance(value, bytes):
        return build_result(None, value, where)
    raise InputError(f"`{where}` must be a result with `columns` and `rows`, not {type(value).__name__}.")


def decode_text(text: str, where: str) -> Any:
    """The rows, result or envelope that a tool's text stands for."""
    require_within(len(text), MAX_TEXT_CHARACTERS, "characters", where)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").strip("\n ")
    if text.startswith("```") and text.endswith("```"):
        text = text.partition("\n")[2].removesuffix("```").strip("\n ")
    try:
        value = load_json(text)
    except RecursionError:
        raise LimitError(f"`{where}` has more than {MAX_NESTING} levels of nesting, which is the limit.") from None
    except ValueError:
        return _decode_other_text(text, where)
    if value is None:
        return failed("The tool returned nothing.")
    return value if isinstance(value, str | list | dict) else [[value]]


def _decode_other_text(text: str, where: str) -> Any:
    if text.startswith(("[", "{", "(")) and not text[1:2].isalpha():
        try:
            return [load_json(line) for line in text.split("\n")] if "}\n{" in text else parse_python(text, where)
        except LimitError:
            raise
        except (ValueError, RecursionError) as error:
            cause = error
        if text[0] != "(":
            raise InputError(f"`{where}` starts like JSON or Python data but is not: {cause}.")
    if printed := read_printed(text, where):
        return printed
    raise InputError(f"`{where}` is text that holds no table (JSON, Python, CSV or Markdown): {text!r:.60}.")


def is_whole_result(value: Any) -> bool:
    """Whether an item of a list is a result, and not a row or a cell."""
    if isinstance(value, Mapping):
        return envelopes.is_envelope(value)
    if isinstance(value, list | tuple):
        holds_rows = isinstance(value, list) and all(isinstance(row, list | tuple | Mapping) for row in value[:20])
        return holds_rows or names_and_rows(value) is not None
    return isinstance(value, Result | str | BaseException) or is_frame(value) or _is_response(value)


def names_and_rows(pair: Sequence[Any]) -> tuple[Sequence[str], Any] | None:
    """Reads `(names, rows)` and `(rows, names)`."""
    if len(pair) != 2 or not all(isinstance(side, list | tuple) for side in pair):
        return None
    for names, rows in (pair, pair[::-1]):
        if names and all(isinstance(name, str) for name in names) and not (rows and type(rows[0]) in PLAIN):
            return names, rows
    return None


def _is_response(value: Any) -> bool:
    fields = getattr(value, "__dict__", {})
    return "last_code_executed" in fields or "result_for_llm" in fields or envelopes.inner_envelope(fields) is not None


def _from_mapping(mapping: Mapping[Any, Any], where: str, depth: int) -> Result:
    if envelopes.is_envelope(mapping):
        return envelopes.with_details(_unwrapped(mapping, where, depth), mapping, where)
    if not mapping:
        raise InputError(f"`{where}` is empty; a result needs `columns` and `rows`.")
    columns = list(mapping.values())
    if all(hasattr(column, "__len__") and not isinstance(column, str | bytes | Mapping) for column in columns):
        if len(set(map(len, columns))) > 1:
            raise InputError(f"`{where}` has columns of different lengths.")
        return build_result(list(mapping), zip(*columns, strict=True), where)
    return build_result(None, [mapping], where)


def _unwrapped(envelope: Mapping[Any, Any], where: str, depth: int) -> Result:
    if (error := envelopes.error_in(envelope)) is not None:
        return failed(error)
    if (inner := envelopes.inner_envelope(envelope)) is not None:
        return envelopes.with_details(_unwrapped(inner, where, _deeper(depth, where)), inner, where)
    if "last_code_executed" in envelope:
        sql = envelopes.sql_in_python(envelope["last_code_executed"])
        if envelope.get("type") == "dataframe":
            return replace(read_result(_pandasai_frame(envelope.get("value")), where, depth + 1), sql=sql)
        return failed(_NOT_CAPTURED, sql)
    names, key = envelopes.column_names(envelope, where), envelopes.rows_key(envelope)
    if key is None:
        if envelopes.sql_in(envelope) is None:
            raise InputError(f"`{where}.rows` is missing.")
        return failed(NO_ROWS_STORED)
    return _rows_under_names(envelope[key], names, f"{where}.{key}", where, depth)


def _rows_under_names(rows: Any, names: list[Any] | None, field: str, where: str, depth: int) -> Result:
    if isinstance(rows, str):
        rows = decode_text(rows, field)
    if not isinstance(rows, Result | Mapping | str) and not is_frame(rows):
        return build_result(names, rows, where)
    result = read_result(rows, field, depth + 1)
    if names and result.error is None and not result.columns:
        return replace(result, columns=build_result(names, result.rows, where).columns)
    return result


def _deeper(depth: int, where: str) -> int:
    require_shallow(depth + 1, where)
    return depth + 1


def _pandasai_frame(value: Any) -> Any:
    """As JSON, the frame is in pandas's "split" form, with labels under `index`."""
    if not isinstance(value, Mapping) or not {"index", "columns", "data"} <= value.keys():
        return value
    if not all(isinstance(value[key], list) for key in ("index", "columns", "data")):
        return value
    if all(type(label) is int for label in value["index"]) or not all(isinstance(r, list) for r in value["data"]):
        return value
    rows = [[label, *row] for label, row in zip(value["index"], value["data"], strict=False)]
    return {"columns": ["index", *value["columns"]], "rows": rows}
