"""Cells as plain Python values, whichever library made them."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import chain
from typing import Any
from uuid import UUID

from groundrule.grader.evidence.limits import require_shallow

PLAIN = frozenset({type(None), bool, int, float, Decimal, str, bytes, date, datetime, time, timedelta, UUID})

_SPACE = re.compile(r"\s+")
_DIGITS_A_FLOAT_KEEPS = 15


def plain_rows(rows: Sequence[Sequence[Any]], where: str) -> Sequence[Sequence[Any]]:
    """The rows themselves if every cell is plain already, and otherwise a converted copy."""
    if PLAIN.issuperset(map(type, chain.from_iterable(rows))):
        return rows
    return [[cell if type(cell) in PLAIN else plain_cell(cell, where) for cell in row] for row in rows]


def plain_cell(cell: Any, where: str, depth: int = 0) -> Any:
    if type(cell) in PLAIN:
        return cell
    require_shallow(depth, where)
    if isinstance(cell, Mapping):
        return {str(key): plain_cell(value, where, depth + 1) for key, value in cell.items()}
    if isinstance(cell, list | tuple | set | frozenset):
        return [plain_cell(value, where, depth + 1) for value in cell]
    return plain_cell(_unwrapped(cell), where, depth + 1)


def _unwrapped(cell: Any) -> Any:
    kind = type(cell).__name__
    if kind in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if kind in ("float16", "float32", "longdouble"):
        return float(str(cell))  # Widening the bits would turn 0.1 into 0.10000000149.
    if kind in ("datetime64", "timedelta64") and cell.dtype.name.endswith("[ns]"):
        return cell.astype(f"{kind}[us]")  # In nanoseconds, NumPy would hand back a bare integer.
    if kind == "Timestamp" and isinstance(cell, datetime):
        return datetime.combine(cell.date(), cell.timetz())
    if isinstance(cell, Enum):
        return cell.value
    for method in ("tolist", "to_list", "as_py", "to_pytimedelta"):
        if hasattr(cell, method):
            return getattr(cell, method)()
    return _as_base_type(cell)


def _as_base_type(cell: Any) -> Any:
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, bytearray):
        return bytes(cell)
    if isinstance(cell, datetime):
        return datetime.combine(cell.date(), cell.timetz())
    if isinstance(cell, date):
        return date(cell.year, cell.month, cell.day)
    return next((base(cell) for base in (int, float, Decimal) if isinstance(cell, base)), str(cell))


def exact_number(text: str) -> float | Decimal:
    """A float, unless that would lose digits."""
    number = float(text)
    if len(text) <= _DIGITS_A_FLOAT_KEEPS or repr(number) == text:
        return number
    try:
        return Decimal(text)
    except ArithmeticError:
        return number


def load_json(text: str) -> Any:
    """Like `json.loads`, but long decimals keep their digits."""
    return _DECODER.decode(text)


_DECODER = json.JSONDecoder(parse_float=exact_number)


def load_json_values(text: str) -> list[Any]:
    """Values one after another, on a line each or indented."""
    values, at = [], 0
    while at < len(text):
        value, end = _DECODER.raw_decode(text, at)
        values.append(value)
        at = gap.end() if (gap := _SPACE.match(text, end)) else end
    return values


def fields_of(value: Any) -> Mapping[Any, Any]:
    """A mapping, or the fields of an SDK's model or dataclass. Anything else has none."""
    if isinstance(value, Mapping):
        return value
    is_a_model = hasattr(type(value), "model_fields") or hasattr(type(value), "__dataclass_fields__")
    return getattr(value, "__dict__", {}) if is_a_model else {}
