"""The ways in which a query's days can serve for a period."""

from datetime import date, timedelta
from functools import reduce
from operator import or_

from groundrule.grader.query.date_filters import DateFilter, grain_of_rows
from groundrule.grader.query.queries import Query
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.days import (
    EARLIEST,
    EVERY_DAY,
    LATEST,
    Days,
    between,
    ends,
    grain_named,
)
from groundrule.grader.query.vocabulary import any_listed
from groundrule.text.calendar_units import ONE_DAY, end_of, start_of
from groundrule.text.periods import DayRange, Period


def fits_reading(question: ParsedQuestion, reading: DayRange, window: DateFilter, query: Query) -> bool:
    wanted, days = between(*reading), window.days
    first, last = reading.first or EARLIEST, reading.last or LATEST
    if _is_the_period(first, last, question.case.today, days):
        return True
    if question.negates and EVERY_DAY ^ wanted in (days, days >> 1, (days << 1) + 1):
        return True
    # On a timestamp, `BETWEEN '2025-09-01' AND '2025-10-01'` adds one instant to September, not a day.
    if days == wanted | wanted << 1 and any_listed(window.column.split("_"), "moment_columns"):
        return True
    if grain := grain_of_rows(query):
        # The rows that touch the period must hold no more than the period; the answer can pass over the others.
        unit = "day" if grain == "week" or (grain == "month" and (last - first).days > 27) else grain
        touched = between(start_of(first, unit), end_of(start_of(last, unit), unit))
        if _is_the_period(first, last, question.case.today, days & touched):
            return True
    return _fits_by_bucket(question, first, last, window) or _is_a_balance(question, reading, window)


def _is_the_period(first: date, last: date, today: date | None, days: Days) -> bool:
    if days == between(first, last):
        return True
    return today is not None and first <= today <= last + ONE_DAY and _fits_while_under_way(first, last, today, days)


def _fits_while_under_way(first: date, last: date, today: date, days: Days) -> bool:
    """What is still to come has no rows, and the month that has only begun may be left out."""
    start, end = ends(days) if days else (LATEST, EARLIEST)
    if days != between(start, end):
        return False
    if end == last and last > today and abs((start - today).days) <= 1:
        return True
    if start != first:
        return False
    length = (today - first).days
    settled = start_of(today, "quarter" if length > 180 else "month" if length > 45 else "day") - ONE_DAY
    return end >= today or (last >= today and end >= settled)


def _fits_by_bucket(question: ParsedQuestion, first: date, last: date, window: DateFilter) -> bool:
    """Rows that stand for a whole month or week are dated by one of its days, and a snapshot by its last."""
    if not window.days:
        return False
    start, end = ends(window.days)
    grain = grain_named(window.column)
    if start == end and start in (first, last) and (last - first).days > 6:
        return True
    if grain in ("week", "month", "quarter", "year"):
        near = timedelta({"week": 6, "month": 30, "quarter": 91, "year": 365}[grain] if first.day != 1 else 0)
        return abs(start - first) <= near and start_of(min(last, question.case.today or last), grain) <= end <= last
    return "period" in window.column and start == first and end == start_of(last, "month")


def _is_a_balance(question: ParsedQuestion, reading: DayRange, window: DateFilter) -> bool:
    """Who was here in March is everyone who came by its end, and had not left by its start."""
    start, end = ends(window.days) if window.days else (LATEST, EARLIEST)
    first, last = reading.first or EARLIEST, reading.last or LATEST
    up_to_it = start == EARLIEST and (end == last or end + ONE_DAY == first == last)
    return up_to_it and (not window.alone or first == last or any_listed(question.keys, "snapshot_words"))


def fits_with_the_others(question: ParsedQuestion, period: Period, windows: list[DateFilter]) -> bool:
    """Periods may be summed ("May and June"), or narrow one another ("Q3 against last year", "in 2024 ... in May")."""
    others = [other for other in question.periods if other is not period]
    if not others:
        return False
    mine = [between(*reading) for reading in period.readings]
    theirs = [between(*reading) for other in others for reading in other.readings]
    together = reduce(or_, (between(*each.readings[0]) for each in question.periods if each.readings), 0)
    for window in windows:
        so_far = between(None, question.case.today) if question.case.today else EVERY_DAY
        if window.days & so_far == together & so_far or any(window.days == a & b for a in mine for b in theirs):
            return True
    # The larger period borrows the smaller one's months, or its length so far.
    sizes = [days.bit_count() for days in theirs] + [(days & so_far).bit_count() for days in theirs if windows]
    return any(
        part and any(abs(part.bit_count() - size) <= 3 or _is_whole_months_near(part, size) for size in sizes)
        for days in mine
        for window in windows
        for part in [window.days & days]
        if days.bit_count() > 1.5 * min(sizes, default=days.bit_count())
    )


def fits_in_parts(question: ParsedQuestion, period: Period, windows: list[DateFilter]) -> bool:
    """A year may be taken a quarter at a time, and a change "from May to July" or "since May" needs only two ends."""
    so_far = between(None, question.case.today)
    parts = {window.days for window in windows if window.days}
    for reading in period.readings:
        wanted = between(*reading) & so_far
        inside = reduce(or_, (days & so_far for days in parts if days & so_far & ~wanted == 0), 0)
        is_a_change = question.compares or (len(parts) > 1 and " to " in period.key)
        if inside and ((inside == wanted and len(parts) > 1) or (is_a_change and ends(inside) == ends(wanted))):
            return True
    return False


def _is_whole_months_near(days: Days, size: int) -> bool:
    first, last = ends(days)
    return size > 90 and first.day == (last + ONE_DAY).day == 1 and 0 <= size - days.bit_count() <= 31
