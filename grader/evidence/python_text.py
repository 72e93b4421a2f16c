"""Python's printed form of rows, as LangChain's SQL tools return it. Nothing in the text is ever run."""

import ast
import operator
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from groundrule.grader.evidence.limits import MAX_PYTHON_TEXT_CHARACTERS, LimitError, require_shallow, require_within

_CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "Decimal": Decimal,
    "date": date,
    "datetime": datetime,
    "time": time,
    "timedelta": timedelta,
    "timezone": timezone,
    "ZoneInfo": ZoneInfo,
    "UUID": UUID,
    "Timestamp": lambda text, **_: datetime.fromisoformat(text),
    **dict.fromkeys(("int8", "int16", "int32", "int64"), operator.index),
    **dict.fromkeys(("float", "float32", "float64"), float),
}
_CONSTANTS = {"nan": float("nan"), "inf": float("inf"), "utc": UTC, "NaT": None}

# pytz prints its zones in a form that is not Python.
_PYTZ_ZONE = re.compile(r"tzinfo=<(?:UTC|\w+TzInfo '([\w/+-]{1,60})'[^<>]{0,60})>")


def parse_python(text: str, where: str) -> Any:
    """The value that `text` prints. Raises `ValueError` if it is anything but data."""
    require_within(len(text), MAX_PYTHON_TEXT_CHARACTERS, "characters of printed Python", where)
    text = _PYTZ_ZONE.sub(lambda zone: f"tzinfo=ZoneInfo('{zone[1] or 'UTC'}')", text)
    try:
        return _value(ast.parse(text, mode="eval").body, where, 0)
    except LimitError:
        raise
    except (SyntaxError, TypeError, ArithmeticError, LookupError, AttributeError, OSError) as error:
        raise ValueError(str(error)) from None
    except (MemoryError, RecursionError):
        raise ValueError("it is too deeply nested") from None


def _value(node: ast.expr | None, where: str, depth: int) -> Any:
    if isinstance(node, ast.Constant):
        return node.value
    require_shallow(depth, where)

    def inner(child: ast.expr | None) -> Any:
        return _value(child, where, depth + 1)

    match node:
        case ast.Tuple(elts=items):
            return tuple(inner(item) for item in items)
        case ast.List(elts=items) | ast.Set(elts=items):
            return [inner(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {inner(key): inner(value) for key, value in zip(keys, values, strict=True)}
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -inner(operand)
        case ast.Name(id=name) | ast.Attribute(attr=name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _CONSTRUCTORS:
            return _CONSTRUCTORS[name](*map(inner, node.args), **{str(k.arg): inner(k.value) for k in node.keywords})
        case ast.Call() if depth:
            return ast.unparse(node)  # A type of the driver's own, such as an address or a range, stays text.
    raise ValueError("it holds code, not data")
