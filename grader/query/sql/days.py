"""Which days a query's conditions let through.

A set of days is an integer with a bit a day, so AND, OR and NOT in the SQL are `&`, `|` and `^` here.
"""

import operator
import re
from bisect import bisect_left
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, TypeAlias

from groundrule.grader.query.sql import datetimes
from groundrule.grader.query.sql.datetimes import PARTS, UNREADABLE, Function
from groundrule.grader.query.sql.plan import COMPARE, Condition, Predicate, Slice, Term, TimeExpr
from groundrule.grader.query.vocabulary import LISTS, any_listed, listed
from groundrule.text.calendar_units import end_of

Days: TypeAlias = int

EARLIEST, LATEST = date(1900, 1, 1), date(2099, 12, 31)
_COUNT = (LATEST - EARLIEST).days + 1
EVERY_DAY: Days = (1 << _COUNT) - 1

_COMPARE = {**COMPARE, "in": operator.eq}
_ISO_DAY = re.compile(r"\d{4}[-/]\d\d[-/]\d\d")
_QUARTER = Function(lambda value: f"Q{PARTS['quarter'].apply(value)}", "yearly")
_SPELLINGS = (
    (re.compile(r"\d{4}-\d\d"), datetimes.formatting("%Y-%m")),
    (re.compile(r"\d{4}-Q[1-4]"), Function(lambda value: f"{value.year}-{_QUARTER.apply(value)}")),
    (re.compile(r"\d{4}Q[1-4]"), Function(lambda value: f"{value.year}{_QUARTER.apply(value)}")),
    (re.compile(r"Q[1-4] \d{4}"), Function(lambda value: f"{_QUARTER.apply(value)} {value.year}", "monthly")),
)
_SPELLINGS_BY_NAME = (
    (re.compile(r"(19|20)\d\d"), {"year"}, PARTS["year"]),
    (re.compile(r"0?[1-9]|1[0-2]"), {"month"}, PARTS["month"]),
    (re.compile(r"[A-Z][a-z]{2}"), {"month"}, datetimes.formatting("%b")),
    (re.compile(r"[A-Z][a-z]{3,8}"), {"month"}, PARTS["monthname"]),
    (re.compile(r"[1-4]"), {"quarter"}, PARTS["quarter"]),
    (re.compile(r"Q[1-4]"), {"quarter"}, _QUARTER),
    (re.compile(r"(19|20)\d{4}"), {"month"}, datetimes.formatting("%Y%m")),
    (re.compile(r"(19|20)\d{6}"), {"day"}, datetimes.formatting("%Y%m%d")),
)


class UnreadablePeriodError(Exception):
    """A condition is about time, and we cannot tell which days it keeps."""


def between(first: date | None, last: date | None) -> Days:
    """Both ends included. None is an open end."""
    low = max((first - EARLIEST).days, 0) if first else 0
    high = min((last - EARLIEST).days + 1, _COUNT) if last else _COUNT
    return ((1 << high - low) - 1) << low if high > low else 0


def ends(days: Days) -> tuple[date, date]:
    return EARLIEST + timedelta((days & -days).bit_length() - 1), EARLIEST + timedelta(days.bit_length() - 1)


@lru_cache(maxsize=1024)
def grain_named(name: str) -> str | None:
    """The unit of time that a column's name speaks of, if any: "month" for `billing_month`, "day" for `paid_at`."""
    parts = re.findall(r"[a-z]+", re.sub(r"^(year|month|date)(id|key)$", r"\1", name))
    if not parts or any_listed(parts, "not_time_columns"):
        return None
    grains = {grain for grain in LISTS["time_columns"] if not listed("time_columns", grain).isdisjoint(parts)}
    if parts[-1] in listed("time_column_endings"):
        grains.add("day")
    return next((grain for grain in ("month", "week", "quarter", "year", "day") if grain in grains), None)


def is_about_time(term: Term) -> bool:
    return term.dated or any(map(grain_named, term.names))


def days_by_column(rows: Slice) -> dict[str, Days]:
    """For each date column that the conditions limit, the days that are left."""
    limits: dict[str, Days] = {}
    for condition in rows:
        for axis, days in _days(condition).items():
            limits[axis] = limits.get(axis, EVERY_DAY) & days
    return limits


@lru_cache(maxsize=64)  # the slices of one query share most of their conditions
def _days(condition: Condition) -> dict[str, Days]:
    if isinstance(condition, Predicate):
        return _tested(condition)
    if condition.every:
        return days_by_column(condition.parts)
    # An OR with anything else, such as `ended IS NULL`, still says which days were meant.
    either: dict[str, Days] = {}
    for part in condition.parts:
        for axis, days in _days(part).items():
            either[axis] = either.get(axis, 0) | days
    return either


def _tested(test: Predicate) -> dict[str, Days]:
    time_expr = test.term.time_expr
    if test.operator in ("null", "not null") or (time_expr and time_expr.shape == "intraweek"):
        return {}
    if time_expr is None or not test.values or test.operator == "unknown":
        dated_value = any(isinstance(value, datetime) or _ISO_DAY.match(str(value)) for value in test.values)
        counted = test.term.aggregates & {"count", "distinct", "sum", "average"}
        if dated_value or (is_about_time(test.term) and not counted):
            raise UnreadablePeriodError
        return {}
    try:
        spelled = _as_spelled(time_expr, test)
        if spelled is None:
            return {}
        days = 0
        for value in test.values:
            days |= _kept(spelled, test.operator.removeprefix("not "), value)
    except UNREADABLE:
        raise UnreadablePeriodError from None
    return {spelled.axis: days ^ EVERY_DAY if test.operator.startswith("not") else days}


def _as_spelled(time_expr: TimeExpr, test: Predicate) -> TimeExpr | None:
    """A bare column holds dates, months or years as the value that it is compared with shows. None if it holds none."""
    value = test.values[0]
    written = datetimes.text(value).rstrip("%_")
    grain = grain_named(test.term.names[0]) if test.term.names else None
    if test.term.dated or (time_expr.at and re.fullmatch(r"(19|20)\d\d[-\d]*", written)):
        return time_expr
    if time_expr.at:
        return None
    if isinstance(value, datetime) or _ISO_DAY.match(written) or (grain and test.operator.endswith("like")):
        # A column of months holds each month's first day, which stands for the whole month.
        whole = grain in ("month", "quarter", "year") and test.operator in ("in", "<=", ">") and written.endswith("-01")
        return TimeExpr(time_expr.axis, datetimes.truncation(grain).apply) if whole and grain else time_expr
    known = [function for pattern, function in _SPELLINGS if pattern.fullmatch(written.rstrip("-"))]
    known += [use for pattern, grains, use in _SPELLINGS_BY_NAME if grain in grains and pattern.fullmatch(written)]
    if known and test.operator.endswith("like"):
        return time_expr
    if known:
        # `year = 2025 AND month = 9` limit one and the same thing.
        return TimeExpr(f"{time_expr.axis.rpartition('.')[0]}.calendar", known[0].apply, known[0].shape)
    if grain and not isinstance(value, bool):
        raise UnreadablePeriodError
    return None


def _kept(time_expr: TimeExpr, comparison: str, value: Any) -> Days:
    at: Callable[[datetime], Any] = time_expr.at or (lambda moment: moment)
    if comparison == "like":
        prefix = value.rstrip("%_")
        if not re.fullmatch(r"\d{4}[-\d]*", prefix):
            raise ValueError(value)
        return _kept(
            TimeExpr("", lambda moment: datetimes.text(at(moment))[: len(prefix)], time_expr.shape), "in", prefix
        )
    read, value = _comparable(at, value)
    # A day counts when most of it does, which takes in time zones and `23:59:59`.
    hour = 12 if isinstance(value, datetime) and value.time() != time() else 0
    origin = datetime.combine(EARLIEST, time(hour))
    if time_expr.shape == "ordered":
        return _kept_in_order(lambda day: read(origin + timedelta(day)), comparison, value)
    holds = _COMPARE[comparison]
    if time_expr.shape == "yearly":
        return sum(_each_year(month) for month in range(1, 13) if holds(read(datetime(2001, month, 15)), value))
    if time_expr.shape == "monthly":
        return sum(_month(first) for first in _months() if holds(read(datetimes.moment(first)), value))
    raise ValueError(time_expr.shape)


def _comparable(at: Callable[[datetime], Any], value: Any) -> tuple[Callable[[datetime], Any], Any]:
    """Both sides in one type, as the database would cast them."""
    sample = at(datetime(2001, 2, 3))
    if isinstance(sample, datetime):
        return at, datetimes.moment(value)
    if isinstance(value, datetimes.Interval):
        return at, sum(count * {"day": 1, "week": 7}[unit] for unit, count in value.steps)
    if isinstance(sample, str) and not isinstance(value, Decimal):
        return lambda moment: at(moment).lower(), datetimes.text(value).lower()
    return lambda moment: Decimal(at(moment)), Decimal(value)


def _kept_in_order(read: Callable[[int], Any], comparison: str, value: Any) -> Days:
    if comparison == "in":
        return _kept_in_order(read, ">=", value) & _kept_in_order(read, "<=", value)
    holds = _COMPARE[comparison]
    at_first = holds(read(0), value)
    turn = bisect_left(range(_COUNT), True, key=lambda day: holds(read(day), value) != at_first)
    before = (1 << turn) - 1
    return before if at_first else EVERY_DAY ^ before


def _month(first: date) -> Days:
    return between(first, end_of(first, "month"))


@cache
def _months() -> list[date]:
    return [date(year, month, 1) for year in range(EARLIEST.year, LATEST.year + 1) for month in range(1, 13)]


@cache
def _each_year(month: int) -> Days:
    return sum(_month(first) for first in _months()[month - 1 :: 12])
