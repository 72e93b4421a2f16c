"""Results as strict JSON and back. `types` names the columns whose cells JSON can only hold as text."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from groundrule.errors import InputError
from groundrule.grader.evidence.result import Result

_TYPE_NAMES = {
    Decimal: "decimal",
    float: "float",
    date: "date",
    datetime: "datetime",
    time: "time",
    timedelta: "duration",
    UUID: "uuid",
    bytes: "bytes",
}
_RESTORERS: dict[str, Callable[[str], Any]] = {
    "decimal": Decimal,
    "float": float,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
    "duration": lambda text: TypeAdapter(timedelta).validate_python(text),
    "uuid": UUID,
    "bytes": bytes.fromhex,
}


def dump_result(result: Result) -> dict[str, Any]:
    """The plain form, ready for `json.dumps`. Reading it gives the same result again."""
    optional = {
        "name": result.name,
        "sql": result.sql,
        "parameters": json_cell(result.parameters),
        "descriptions": dict(result.descriptions),
        "truncated": result.truncated,
        "rerun": result.rerun,
        "earlier": result.earlier,
        "types": {name: kind for n, name in enumerate(result.columns) if (kind := _text_type(result.rows, n))},
    }
    stored = {key: value for key, value in optional.items() if value}
    if result.error is not None:
        return stored | {"error": result.error}
    return stored | {"columns": list(result.columns), "rows": [list(map(json_cell, row)) for row in result.rows]}


def json_cell(cell: Any) -> Any:
    if _fits_json(cell):
        return cell
    if isinstance(cell, Mapping):
        return {str(key): json_cell(value) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [json_cell(value) for value in cell]
    return str(cell) if isinstance(cell, float) else to_jsonable_python(cell, bytes_mode="hex", fallback=str)


def restore_types(result: Result, types: Mapping[str, Any], where: str) -> Result:
    rows = [list(row) for row in result.rows]
    for place, name in enumerate(result.columns):
        restore = _RESTORERS.get(str(types.get(name)))
        for number, row in enumerate(rows if restore else ()):
            try:
                row[place] = restore(row[place]) if restore and isinstance(row[place], str) else row[place]
            except (ValueError, ArithmeticError):
                raise InputError(f"`{where}.rows[{number}]`: {row[place]!r:.40} is not a {types[name]}.") from None
    return replace(result, rows=rows)


def _fits_json(cell: Any) -> bool:
    return cell is None or isinstance(cell, str | int) or (isinstance(cell, float) and math.isfinite(cell))


def _text_type(rows: Sequence[Sequence[Any]], place: int) -> str | None:
    kinds = {type(row[place]) for row in rows if isinstance(row[place], str) or not _fits_json(row[place])}
    return _TYPE_NAMES.get(kinds.pop()) if len(kinds) == 1 else None
