"""Arithmetic in days, weeks, months, quarters, halves and years."""

from calendar import monthrange
from datetime import date, timedelta
from typing import TypeVar

Day = TypeVar("Day", bound=date)

DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}
ONE_DAY = timedelta(days=1)


def shift(day: Day, unit: str, count: int) -> Day:
    """`count` units later. The 31st becomes the last day of a shorter month, as in SQL."""
    if unit in DAYS_IN:
        return day + timedelta(days=count * DAYS_IN[unit])
    year, month = divmod(day.year * 12 + day.month - 1 + count * MONTHS_IN[unit], 12)
    return day.replace(year=year, month=month + 1, day=min(day.day, monthrange(year, month + 1)[1]))


def start_of(day: date, unit: str, week_start: int = 0, year_start: int = 1) -> date:
    """The first day of the unit that holds `day`."""
    if unit == "day":
        return day
    if unit in DAYS_IN:
        return day - timedelta(days=(day.weekday() - week_start) % 7)
    return shift(day.replace(day=1), "month", -((day.month - year_start) % MONTHS_IN[unit]))


def end_of(first: date, unit: str, count: int = 1) -> date:
    """The last day of `count` units that begin on `first`."""
    return shift(first, unit, count) - ONE_DAY
