"""The replies of warehouses' REST APIs, which send each cell as text and its type in a schema."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import wraps
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.cells import exact_number
from groundrule.grader.evidence.limits import MAX_CELLS, require_within
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import NO_ROWS_STORED, build_result, failed
from groundrule.grader.evidence.wrapped import Found, Shape


def _number(text: str) -> Any:
    return int(text) if text.removeprefix("-").isdecimal() else exact_number(text)


def _day(text: str) -> date:
    """Snowflake counts days from 1970."""
    return date(1970, 1, 1) + timedelta(int(text)) if text.removeprefix("-").isdecimal() else date.fromisoformat(text)


def _moment(text: str) -> datetime:
    """Seconds from 1970, or BigQuery's microseconds if it is asked for those, or ISO."""
    if ":" in text:
        return datetime.fromisoformat(text)
    seconds = float(text.partition(" ")[0])
    return datetime.fromtimestamp(seconds / 1e6 if abs(seconds) > 1e12 else seconds, UTC)


_NUMBERS = "byte short int long integer int64 fixed number decimal numeric bignumeric float float64 double real"
_TYPES: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(_NUMBERS.split(), _number),
    **dict.fromkeys(("boolean", "bool"), lambda text: text.lower() in ("true", "1")),
    **dict.fromkeys(("timestamp", "datetime", "timestamp_ntz", "timestamp_ltz", "timestamp_tz"), _moment),
    "date": _day,
}


def _reply_of(maker: str) -> Callable[[Shape], Shape]:
    """Once a reply is recognised, its reader takes the layout for granted, and any departure is named here."""

    def guard(read: Shape) -> Shape:
        @wraps(read)
        def guarded(reply: Mapping[Any, Any], where: str) -> Found:
            try:
                return read(reply, where)
            except InputError:
                raise
            except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, OSError) as error:
                raise InputError(f"`{where}` is a reply from {maker}, but a damaged one: {error!r:.100}.") from None

        return guarded

    return guard


@_reply_of("Databricks")
def databricks(reply: Mapping[Any, Any], where: str) -> Found:
    """The Statement Execution API. Genie wraps the same reply in `statement_response`."""
    if not isinstance(reply.get("manifest"), Mapping) and not (
        "statement_id" in reply and isinstance(reply.get("status"), Mapping)
    ):
        return None
    status = reply.get("status") or {}
    if status.get("state", "SUCCEEDED") != "SUCCEEDED":
        return failed(str((status.get("error") or {}).get("message") or f"The statement is {status['state']}."))
    manifest, chunk = reply["manifest"], reply.get("result") or {}
    if chunk.get("external_links"):
        raise InputError(f"`{where}` links to its rows, and does not hold them. Ask for the disposition INLINE.")
    rows = [
        [cell.get("str", cell.get("string_value")) for cell in row["values"]] if isinstance(row, Mapping) else row
        for row in chunk.get("data_array") or chunk.get("data_typed_array") or ()
    ]
    fields = [(column["name"], column.get("type_name")) for column in manifest["schema"]["columns"]]
    more = manifest.get("truncated") or chunk.get("next_chunk_index")
    return _typed(fields, rows, manifest.get("total_row_count"), bool(more), where)


@_reply_of("BigQuery")
def bigquery(reply: Mapping[Any, Any], where: str) -> Found:
    rows = reply.get("rows")
    has_its_rows = isinstance(rows, list) and rows and isinstance(rows[0], Mapping) and list(rows[0]) == ["f"]
    if not has_its_rows and "jobComplete" not in reply and not str(reply.get("kind")).startswith("bigquery#"):
        return None
    if reply.get("jobComplete") is False:
        return failed("The BigQuery job had not finished.")
    if "schema" not in reply:
        if reply.get("errors"):
            return failed(str(reply["errors"][0]["message"]))
        raise InputError(f"`{where}` is a reply from BigQuery with no `schema`. Pass that of `jobs.query`.")
    schema = reply["schema"]["fields"]
    cells = [list(_bigquery_record(row, schema).values()) for row in rows or ()]
    fields = [(field["name"], None) for field in schema]
    return _typed(fields, cells, reply.get("totalRows"), bool(reply.get("pageToken")), where)


def _bigquery_record(row: Any, schema: Any) -> dict[str, Any]:
    return {field["name"]: _bigquery_cell(cell["v"], field) for field, cell in zip(schema, row["f"], strict=True)}


def _bigquery_cell(value: Any, field: Any) -> Any:
    if isinstance(value, list):
        return [_bigquery_cell(item["v"], field) for item in value]
    return _bigquery_record(value, field["fields"]) if isinstance(value, Mapping) else _cell(value, field.get("type"))


@_reply_of("Snowflake")
def snowflake(reply: Mapping[Any, Any], where: str) -> Found:
    """The SQL API. Cortex Agents wrap the same reply in `result_set`."""
    if "resultSetMetaData" not in reply:
        has_failed = "sqlState" in reply and "message" in reply
        return failed(str(reply["message"])) if has_failed else None
    about = reply["resultSetMetaData"]
    fields = [(column["name"], column.get("type")) for column in about["rowType"]]
    return _typed(fields, reply.get("data") or [], about.get("numRows"), False, where)


@_reply_of("Cortex Analyst")
def cortex_analyst(reply: Mapping[Any, Any], where: str) -> Found:
    """It writes the query, and leaves running it to the caller."""
    message = reply.get("message")
    if not isinstance(message, Mapping) or message.get("role") != "analyst":
        return None
    sql = next((block["statement"] for block in message["content"] if block["type"] == "sql"), None)
    return failed(NO_ROWS_STORED, str(sql)) if sql else failed("Cortex Analyst wrote no query.")


def _cell(value: Any, kind: Any) -> Any:
    convert = _TYPES.get(str(kind).lower())
    return convert(value) if convert and isinstance(value, str) else value


def _typed(fields: Sequence[tuple[str, Any]], rows: Any, total: Any, more: bool, where: str) -> Result:
    require_within(len(fields) * len(rows), MAX_CELLS, "cells", where)
    cells = [[_cell(value, kind) for (_, kind), value in zip(fields, row, strict=True)] for row in rows]
    result = build_result([name for name, _ in fields], cells, where)
    return replace(result, truncated=more or int(total or 0) > len(rows))


SHAPES: tuple[Shape, ...] = (databricks, bigquery, snowflake, cortex_analyst)
