"""SQL's date functions, in every dialect's spelling, as Python functions."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from groundrule.grader.query.sql.plan import Shape
from groundrule.text.calendar_units import DAYS_IN, MONTHS_IN, end_of, shift, start_of

UNREADABLE = (ValueError, TypeError, KeyError, IndexError, AttributeError, ArithmeticError)
"""What these functions raise when the SQL gives them something that they do not know."""

_SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600}
_UNIT_SPELLINGS = {"mon": "month", "mm": "month", "dd": "day", "d": "day", "yy": "year", "yyyy": "year", "yr": "year"}
_STEP = re.compile(r"([+-]?\d{1,9})\s*([a-z]+)")
_PICTURE = {"YYYY": "%Y", "MONTH": "%B", "MON": "%b", "MM": "%m", "DD": "%d", "YY": "%y"}


@dataclass(frozen=True, slots=True)
class Interval:
    """An interval."""

    steps: tuple[tuple[str, int], ...]

    def times(self, factor: int) -> "Interval":
        return Interval(tuple((unit, count * factor) for unit, count in self.steps))


@dataclass(frozen=True, slots=True)
class Function:
    apply: Callable[..., Any]
    shape: Shape = "ordered"
    grain: str | None = None


def unit_named(name: str) -> str:
    lowered = name.lower()
    return _UNIT_SPELLINGS.get(lowered) or lowered.removesuffix("s")


def moment(value: Any) -> datetime:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None) if value.tzinfo else value
    if isinstance(value, date):
        return datetime.combine(value, time())
    return datetime.fromisoformat(value.strip().replace("/", "-").removesuffix(" UTC")).replace(tzinfo=None)


def midnight(value: Any) -> datetime:
    return datetime.combine(moment(value), time())


def interval(amount: Any, unit: str = "") -> Interval:
    if isinstance(amount, Interval):
        return amount
    written = f"{amount} {unit}".lower()
    if _STEP.sub("", written).strip():
        raise ValueError(written)
    return Interval(tuple((unit_named(name), int(count)) for count, name in _STEP.findall(written)))


def add(left: Any, right: Any) -> Any:
    if isinstance(left, Decimal | int) and isinstance(right, Decimal | int):
        return left + right
    if isinstance(left, Interval | Decimal):
        left, right = right, left
    result = moment(left)
    for unit, count in right.steps if isinstance(right, Interval) else (("day", int(right)),):
        in_seconds = unit in _SECONDS_IN
        result = result + timedelta(seconds=count * _SECONDS_IN[unit]) if in_seconds else shift(result, unit, count)
    return result


def subtract(left: Any, right: Any) -> Any:
    if isinstance(right, date | str):
        return difference(left, right, "day")
    return add(left, multiply(right, -1))


def multiply(left: Any, right: Any) -> Any:
    if isinstance(left, Interval):
        return left.times(int(right))
    return right.times(int(left)) if isinstance(right, Interval) else Decimal(left) * Decimal(right)


def difference(later: Any, earlier: Any, unit: str) -> int:
    """Boundaries crossed, as `date_diff` counts them."""
    end, start = moment(later), moment(earlier)
    if unit in MONTHS_IN:
        size = MONTHS_IN[unit]
        return (end.year * 12 + end.month - 1) // size - (start.year * 12 + start.month - 1) // size
    if unit in DAYS_IN:
        return int((end.toordinal() - start.toordinal()) / DAYS_IN[unit])
    return int((end - start).total_seconds() / _SECONDS_IN[unit])


def last_day(value: Any, unit: str = "month") -> datetime:
    return moment(end_of(start_of(moment(value).date(), unit), unit))


def truncation(unit: str, week_start: int = 0) -> Function:
    unit = unit.removeprefix("iso")
    if unit in _SECONDS_IN:
        return Function(moment)
    return Function(lambda value: moment(start_of(moment(value).date(), unit, week_start)), grain=unit)


_INTRAWEEK = Function(lambda value: None, "intraweek")
PARTS = {
    "year": Function(lambda value: moment(value).year, grain="year"),
    "quarter": Function(lambda value: (moment(value).month + 2) // 3, "yearly", "quarter"),
    "month": Function(lambda value: moment(value).month, "yearly", "month"),
    "monthname": Function(lambda value: moment(value).strftime("%B"), "yearly", "month"),
    "date": Function(midnight, grain="day"),
    **dict.fromkeys(("dow", "isodow", "dayofweek", "dayofweekiso", "weekday", "dayname", "hour"), _INTRAWEEK),
}


def formatting(pattern: str) -> Function:
    if "%" not in pattern:
        pattern = re.sub("|".join(_PICTURE), lambda found: _PICTURE[found[0]], pattern.upper())
    fields = "".join(re.findall(r"%-?(.)", pattern.replace("%F", "%Y%m%d")))
    if fields and set(fields) <= set("aAwuHM"):
        return _INTRAWEEK
    if not fields or set(fields) - set("YymbBd") or re.search(r"(?<![%-])[A-Za-z]", pattern):
        raise ValueError(pattern)
    grain = "day" if "d" in fields else "year" if fields in "Yy" else "month"
    shape: Shape = "irregular" if "d" in fields else "monthly" if "y" in fields.lower() else "yearly"
    if "Ymd".startswith(fields) and "%-" not in pattern:
        shape = "ordered"
    return Function(lambda value: moment(value).strftime(pattern), shape, grain)


def text(value: Any) -> str:
    return value.isoformat(" ").removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def modified(value: Any, modifiers: Sequence[str]) -> datetime:
    """SQLite's `date(value, modifier, ...)`."""
    result = moment(value)
    for modifier in map(str.lower, modifiers):
        if modifier.startswith("start of "):
            result = truncation(modifier.removeprefix("start of ")).apply(result)
        elif modifier.startswith("weekday "):
            result += timedelta(days=(int(modifier[-1]) - result.isoweekday()) % 7)
        elif modifier not in ("localtime", "utc"):
            result = add(result, interval(modifier))
    return result
