"""Does the query cover the period that was asked about?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial, reduce
from operator import and_, or_

from groundrule.grader.query.asked import Asked
from groundrule.grader.query.doubts import Doubt, Fit, Judgement, Referral, unless_one_fits
from groundrule.grader.query.queries import Query
from groundrule.grader.query.sql.days import (
    EARLIEST,
    EVERY_DAY,
    LATEST,
    Days,
    UnreadablePeriodError,
    between,
    days_by_column,
    ends,
    grain_named,
    is_about_time,
)
from groundrule.grader.query.vocabulary import LISTS, any_listed, words_in
from groundrule.text.calendar_units import ONE_DAY, end_of, start_of
from groundrule.text.dates import as_date
from groundrule.text.periods import DayRange, Period, find_periods

_GRAINS = ("day", "week", "month", "quarter", "year")


@dataclass(frozen=True)
class Window:
    """The days that one set of a query's rows is limited to, and by which column."""

    column: str
    days: Days
    alone: bool = True
    """No other date column limits the same rows."""


def windows_of(query: Query) -> list[Window]:
    found = []
    for rows in query.plan.slices:
        limits = {axis: days for axis, days in days_by_column(rows).items() if days != EVERY_DAY}
        found += [Window(axis.rpartition(".")[2], days, len(limits) == 1) for axis, days in limits.items()]
        if len(limits) > 1 and (shared := reduce(and_, limits.values())):
            found.append(Window("", shared, alone=False))
    return found


def check_periods(asked: Asked, queries: Sequence[Query]) -> Iterator[Doubt]:
    for period in asked.periods:
        yield from unless_one_fits(queries, partial(_examine, asked, period))
    if not asked.periods and not asked.compares and (phrase := asked.says(LISTS["whole_history"])):
        yield from unless_one_fits(queries, partial(_examine_whole_history, asked, phrase))


def _examine(asked: Asked, period: Period, query: Query) -> Judgement:
    try:
        windows = windows_of(query)
    except UnreadablePeriodError:
        return Fit.UNKNOWN
    said = asked.text[period.start : period.end]
    readings = period.readings or _stand_in_readings(asked, period, windows, query)
    if not readings or _means_something_else(asked, said, readings[0], query):
        return Fit.UNKNOWN
    looked_at = windows or [Window("", EVERY_DAY)]
    if any(_fits(asked, reading, window, query) for reading in readings for window in looked_at):
        return Fit.FITS
    if _fits_with_the_others(asked, period, windows) or _fits_in_parts(period, windows):
        return Fit.FITS
    asks = f"The question asks about “{said}” ({_spelled(between(*readings[0]))})"
    doubt = _wrong(asked, asks, readings, windows) if windows else _missing(asked, asks, period, query)
    if isinstance(doubt, Fit):
        return doubt
    referral = Referral("limits", "limits", {"words": said}, can_fail=doubt.severity == "fail")
    if asked.is_background(period.start) or (period.doubtful and not windows):
        return Doubt(doubt.message, "review" if windows and len(asked.periods) == 1 else None, referral)
    unset_fiscal_year = "fiscal" in period.key and asked.case.settings.fiscal_year_start == 1
    if unset_fiscal_year or (period.doubtful and len(asked.periods) > 1):
        return Fit.UNKNOWN
    return replace(doubt, severity="review") if period.doubtful or "season" in period.key else doubt


def _stand_in_readings(asked: Asked, period: Period, windows: list[Window], query: Query) -> tuple[DayRange, ...]:
    """With no day of asking, "July" is that of the year queried. A season is one of the two years that it may span."""
    today, calendar = asked.case.today, asked.case.settings.calendar
    said = asked.text[period.start : period.end]
    if today is None and windows and re.fullmatch(r"(month|quarter|half)=\d+", period.key):
        queried = ends(windows[0].days)
        found = find_periods(said, queried[1] if queried[1] < LATEST else queried[0], calendar)
        return found[0].readings if found else ()
    season = re.fullmatch(r"stepped ([+-][01]) 1 season", period.key)
    if not (today and season and "season" in query.plan.columns and windows):
        return ()
    year, step = today.year + int(season[1]), int(season[1])
    # It may go by the year it began in or the year it ends in, and "last season" may be one that has just ended.
    others = [year - 1] if today.month < 8 else [year + 1]
    years = [year, *others, *([year + 1] if step < 0 else [])]
    return tuple(DayRange(date(each, 1, 1), date(each, 12, 31)) for each in years if EARLIEST.year < each < LATEST.year)


def _means_something_else(asked: Asked, said: str, reading: DayRange, query: Query) -> bool:
    """A date to forecast for, a name such as April, a column such as `q3_sales`, or a year we cannot count in."""
    today = asked.case.today
    if any(day and not EARLIEST < day < LATEST for day in reading):
        return True
    if today and (reading.last or LATEST) > today and any_listed(asked.keys, "forecast_words"):
        return True
    words = words_in([said]) - {"last", "year", "month", "week", "day", "days", "date", "season"}
    labels = [value for test in query.plan.tests for value in test.values if isinstance(value, str)]
    names = words_in(label for label in labels if as_date(label) is None and not label[:1].isdigit())
    return bool(words) and (words <= names or words <= query.stored_words)


def _fits(asked: Asked, reading: DayRange, window: Window, query: Query) -> bool:
    wanted, days = between(*reading), window.days
    first, last = reading.first or EARLIEST, reading.last or LATEST
    if _is_the_period(first, last, asked.case.today, days):
        return True
    if asked.negates and EVERY_DAY ^ wanted in (days, days >> 1, (days << 1) + 1):
        return True
    # On a timestamp, `BETWEEN '2025-09-01' AND '2025-10-01'` adds one instant to September, not a day.
    if days == wanted | wanted << 1 and any_listed(window.column.split("_"), "moment_columns"):
        return True
    if grain := _grain_of_rows(query):
        # The rows that touch the period must hold no more than the period; the answer can pass over the others.
        unit = "day" if grain == "week" or (grain == "month" and (last - first).days > 27) else grain
        touched = between(start_of(first, unit), end_of(start_of(last, unit), unit))
        if _is_the_period(first, last, asked.case.today, days & touched):
            return True
    return _fits_by_bucket(asked, first, last, window) or _is_a_balance(asked, reading, window)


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


def _fits_by_bucket(asked: Asked, first: date, last: date, window: Window) -> bool:
    """Rows that stand for a whole month or week are dated by one of its days, and a snapshot by its last."""
    if not window.days:
        return False
    start, end = ends(window.days)
    grain = grain_named(window.column)
    if start == end and start in (first, last) and (last - first).days > 6:
        return True
    if grain in ("week", "month", "quarter", "year"):
        near = timedelta({"week": 6, "month": 30, "quarter": 91, "year": 365}[grain] if first.day != 1 else 0)
        return abs(start - first) <= near and start_of(min(last, asked.case.today or last), grain) <= end <= last
    return "period" in window.column and start == first and end == start_of(last, "month")


def _is_a_balance(asked: Asked, reading: DayRange, window: Window) -> bool:
    """Who was here in March is everyone who came by its end, and had not left by its start."""
    start, end = ends(window.days) if window.days else (LATEST, EARLIEST)
    first, last = reading.first or EARLIEST, reading.last or LATEST
    up_to_it = start == EARLIEST and (end == last or end + ONE_DAY == first == last)
    return up_to_it and (not window.alone or first == last or any_listed(asked.keys, "snapshot_words"))


def _fits_with_the_others(asked: Asked, period: Period, windows: list[Window]) -> bool:
    """Periods may be summed ("May and June"), or narrow one another ("Q3 against last year", "in 2024 ... in May")."""
    others = [other for other in asked.periods if other is not period]
    if not others:
        return False
    mine = [between(*reading) for reading in period.readings]
    theirs = [between(*reading) for other in others for reading in other.readings]
    together = reduce(or_, (between(*each.readings[0]) for each in asked.periods if each.readings), 0)
    for window in windows:
        so_far = between(None, asked.case.today) if asked.case.today else EVERY_DAY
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


def _fits_in_parts(period: Period, windows: list[Window]) -> bool:
    """A year may be taken a quarter at a time, and a change "from May to July" needs only the two ends."""
    parts = {window.days for window in windows if window.days}
    for reading in period.readings if len(parts) > 1 else ():
        wanted = between(*reading)
        inside = reduce(or_, (days for days in parts if days & wanted == days), 0)
        if inside and (inside == wanted or (" to " in period.key and ends(inside) == ends(wanted))):
            return True
    return False


def _is_whole_months_near(days: Days, size: int) -> bool:
    first, last = ends(days)
    return size > 90 and first.day == (last + ONE_DAY).day == 1 and 0 <= size - days.bit_count() <= 31


def _grain_of_rows(query: Query) -> str | None:
    """How finely the rows are dated, if they are."""
    outputs = query.plan.outputs
    grains = [
        term.clock.grain if term.clock and term.clock.at else grain_named(term.names[0]) if term.names else "day"
        for term in outputs
        if is_about_time(term) and not term.aggregates and not (term.clock and term.clock.shape == "intraweek")
    ]
    for position in range(len(query.result.columns)):
        shown = outputs[position] if not query.plan.star and position < len(outputs) else None
        if not (shown and (shown.aggregates or is_about_time(shown))) and as_date(query.sample(position)):
            grains.append("day")
    if query.plan.star and not query.result.rows:
        return "day"
    return min((grain or "day" for grain in grains), key=_GRAINS.index, default=None)


def _wrong(asked: Asked, asks: str, readings: Sequence[DayRange], windows: list[Window]) -> Judgement:
    wanted = between(*readings[0])
    window = min(windows, key=lambda window: (window.days ^ wanted).bit_count())
    if not window.days:
        return Fit.UNKNOWN
    slip = min((window.days ^ between(*reading)).bit_count() for reading in readings)
    rolling = len(readings) > 2 and wanted.bit_count() > 6
    start, end = ends(window.days)
    covers = window.days & wanted == wanted
    every_year = (end - start).days > 36_500 and window.days != between(start, end)
    if (slip <= 1 and rolling) or (covers and every_year and _names_no_year(asked)):
        return Fit.FITS
    # With an open end or no year, the table may simply hold nothing more.
    wider_in_name_only = covers and (every_year or (end == LATEST and start == readings[0].first))
    near_miss = slip <= 1 < wanted.bit_count()
    # The data may stop short of today.
    stops_early = start == readings[0].first and (readings[0].last or LATEST) >= (asked.case.today or LATEST)
    unsure = wider_in_name_only or stops_early or near_miss or not all(each.alone for each in windows) or asked.negates
    return Doubt(f"{asks}, but the query covers {_spelled(window.days)}.", "review" if unsure else "fail")


def _names_no_year(asked: Asked) -> bool:
    return any(re.fullmatch(r"(month|quarter|half)=\d+( to \w+=\d+)?", period.key) for period in asked.periods)


def _missing(asked: Asked, asks: str, period: Period, query: Query) -> Judgement:
    today, stored = asked.case.today, query.stored_words
    windowed = any_listed(stored, "period_words") or any(word.isdigit() for word in stored)
    if query.plan.opaque or windowed or period.key.endswith("day+0") or period.key.startswith(("until", "as of")):
        return Fit.UNKNOWN
    # A table may hold this year alone, or the one year named, but hardly last month alone.
    is_over = today is not None and period.last is not None and period.last <= today
    is_short = period.first is not None and period.last is not None and (period.last - period.first).days < 180
    sure = is_over and is_short and query.plan.aggregates
    return Doubt(f"{asks}, but the query does not limit its dates.", "fail" if sure else "review")


def _examine_whole_history(asked: Asked, phrase: str, query: Query) -> Judgement:
    try:
        starts = [ends(window.days)[0] for window in windows_of(query) if window.days]
    except UnreadablePeriodError:
        return Fit.UNKNOWN
    today = asked.case.today
    if not starts or today is None or (today - min(starts)).days > 730:
        return Fit.FITS
    return Doubt(f"The question says “{phrase}”, but the query starts on {min(starts)}.", "review")


def _spelled(days: Days) -> str:
    if not days:
        return "no day"
    first, last = ends(days)
    if days != between(first, last):
        run = days >> (first - EARLIEST).days
        first_end = first + timedelta((~run & run + 1).bit_length() - 2)
        if (last - first).days > 36_500 and first.year == EARLIEST.year and first_end.year == first.year:
            return f"{first.day} {first:%B} to {first_end.day} {first_end:%B} of every year"
        return f"parts of {_spelled(between(first, last))}"
    if first == EARLIEST:
        return "all time" if last == LATEST else f"everything up to {last}"
    return f"everything from {first}" if last == LATEST else str(first) if first == last else f"{first} to {last}"
