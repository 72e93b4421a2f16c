"""Does the query cover the period that was asked about?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import permutations
from numbers import Number

from groundrule.grader.query.asked import Asked
from groundrule.grader.query.doubts import Doubt, Fit, Judgement, Referral, unless_one_fits
from groundrule.grader.query.period_fit import fits_in_parts, fits_reading, fits_with_the_others
from groundrule.grader.query.queries import MAX_ROWS_READ, Query, quoted
from groundrule.grader.query.sql.days import (
    EARLIEST,
    EVERY_DAY,
    LATEST,
    UnreadablePeriodError,
    between,
    ends,
)
from groundrule.grader.query.vocabulary import LISTS, any_akin, any_listed, listed, words_in
from groundrule.grader.query.windows import Window, spell_days, windows_of
from groundrule.text.dates import MONTHS, as_date
from groundrule.text.periods import DayRange, Period, find_periods

_YEAR = re.compile(r"(?<![\d.])(?:19[5-9]|20[0-4])\d(?![\d.])")
_PART_OF_A_YEAR = re.compile(r"[qh][1-4]")


def check_periods(asked: Asked, queries: Sequence[Query]) -> Iterator[Doubt]:
    for period in asked.periods:
        if not _fits_together(asked, period, queries):
            yield from unless_one_fits(queries, partial(_examine, asked, period))
    if not asked.periods and not asked.compares and (phrase := asked.says(LISTS["whole_history"])):
        yield from unless_one_fits(queries, partial(_examine_whole_history, asked, phrase))


def _fits_together(asked: Asked, period: Period, queries: Sequence[Query]) -> bool:
    """Each query may take one part of the period, or one end of it."""
    try:
        return len(queries) > 1 and fits_in_parts(
            asked, period, [window for query in queries for window in windows_of(query)]
        )
    except UnreadablePeriodError:
        return False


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
    if any(fits_reading(asked, reading, window, query) for reading in readings for window in looked_at):
        return _examine_event(asked, period, windows)
    if fits_with_the_others(asked, period, windows) or fits_in_parts(asked, period, windows):
        return Fit.FITS
    if any_listed(asked.before(period.start, 2), "denials"):
        return Fit.UNKNOWN
    asks = f"The question asks about “{said}” ({spell_days(between(*readings[0]))})"
    doubt = _wrong(asked, asks, readings, windows) if windows else _missing(asked, asks, period, query)
    if isinstance(doubt, Fit) or doubt.severity is None:
        return doubt
    referral = Referral("limits", "limits", {"words": said}, can_fail=doubt.severity == "fail")
    if asked.is_background(period.start) or (period.doubtful and not windows):
        return Doubt(doubt.message, "review" if windows and len(asked.periods) == 1 else None, referral)
    unset_fiscal_year = "fiscal" in period.key and asked.case.settings.fiscal_year_start == 1
    if unset_fiscal_year or (period.doubtful and len(asked.periods) > 1):
        return Fit.UNKNOWN
    return replace(doubt, severity="review") if period.doubtful or "season" in period.key else doubt


def _examine_event(asked: Asked, period: Period, windows: list[Window]) -> Judgement:
    """The right days of the wrong date: "opened in May", where the query limits `closed_on`."""
    columns = {window.column for window in windows}
    if len(columns) != 1 or asked.negates or period.first is None:
        return Fit.FITS
    column, before = columns.pop(), asked.before(period.start, 2)
    for side, other in permutations(LISTS["events"]):
        verb = next((word for word in before if word in listed("events", side)), None)
        if (
            verb
            and any_akin(words_in([column]), listed("events", other))
            and not any_listed(asked.keys, "events", other)
        ):
            said = asked.text[period.start : period.end]
            return Doubt(f"The question says “{verb}” of “{said}”, but the query limits `{column}`.", "review")
    return Fit.FITS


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
    # `quarter = 'Q1'`, or a column `feb`.
    spellings = {
        word[:size]
        for word in said.lower().split()
        if word in MONTHS or _PART_OF_A_YEAR.fullmatch(word)
        for size in (3, None)
    }
    is_its_label = not spellings.isdisjoint({*map(str.lower, labels), *query.stored_words})
    return is_its_label or (bool(words) and (words <= names or words <= query.stored_words))


def _wrong(asked: Asked, asks: str, readings: Sequence[DayRange], windows: list[Window]) -> Judgement:
    wanted = between(*readings[0])
    window = min(windows, key=lambda window: (window.days ^ wanted).bit_count())
    if not window.days:
        return Fit.UNKNOWN
    # What is still to come has no rows, so an open end is no slip.
    so_far = between(None, asked.case.today) if readings[0].last == asked.case.today else EVERY_DAY
    slip = min((window.days & so_far ^ between(*reading)).bit_count() for reading in readings)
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
    return Doubt(f"{asks}, but the query covers {spell_days(window.days)}.", "review" if unsure else "fail")


def _names_no_year(asked: Asked) -> bool:
    return any(re.fullmatch(r"(month|quarter|half)=\d+( to \w+=\d+)?", period.key) for period in asked.periods)


def _missing(asked: Asked, asks: str, period: Period, query: Query) -> Judgement:
    today, stored = asked.case.today, query.stored_words
    windowed = any_listed(stored, "period_words") or any(word.isdigit() for word in stored)
    if query.plan.opaque or windowed or period.key.endswith("day+0") or period.key.startswith(("until", "as of")):
        return Fit.UNKNOWN
    if _is_labelled_with(period, asked, query):
        return Fit.UNKNOWN
    if (by_year := _by_another_name(asks, period, query)) is not None:
        return by_year
    # A table may hold this year alone, or the one year named, but hardly last month alone.
    is_over = today is not None and period.last is not None and period.last <= today
    is_short = period.first is not None and period.last is not None and (period.last - period.first).days < 180
    if _may_hold_one_period(query, is_the_current_year=not (is_over or is_short)):
        return Doubt(f"{asks}, and the query does not limit its dates: its table may hold no others.", None)
    # `batch = 17` or `term = 'T2'` may be the period under another name.
    coded = any(
        test.operator == "unknown" or (test.operator == "in" and re.search(r"\d", str(test.values)))
        for test in query.filters
    )
    sure = is_over and is_short and query.plan.aggregates - {"ratio"} and not coded
    return Doubt(f"{asks}, but the query does not limit its dates.", "fail" if sure else "review")


def _may_hold_one_period(query: Query, *, is_the_current_year: bool) -> bool:
    """A summary, or a table of one ready figure for each name, is for some period that its columns do not show."""
    tables, rows = words_in(query.plan.tables), query.result.rows[:MAX_ROWS_READ]
    if any_listed(tables, "many_period_tables"):
        return False
    if is_the_current_year or any_listed(tables, "summary_tables"):
        return True
    # The rows of `regional_sales` are regions. Those of `orders` are not customers, and each has its date.
    subject = words_in(query.result.columns[:1]) - {"id"}
    is_about_them = any_akin(subject, tables) or (subject == {"name"} and len(query.result.columns) > 1)
    named = bool(rows) and isinstance(rows[0][0], str) and len({str(row[0]) for row in rows}) == len(rows)
    has_figures = any(isinstance(cell, Number) for cell in rows[0][1:]) if rows else False
    return named and has_figures and is_about_them and not query.plan.aggregates


def _is_labelled_with(period: Period, asked: Asked, query: Query) -> bool:
    """The caller's own name for the result, or description of a column, may say what period it is for."""
    labels = [query.result.name or "", *query.result.descriptions.values()]
    found = (
        other
        for label in labels
        for other in find_periods(label[:500].replace("_", " "), asked.case.today, asked.case.settings.calendar)
    )
    return any(not set(other.readings).isdisjoint(period.readings) for other in found)


def _by_another_name(asks: str, period: Period, query: Query) -> Judgement | None:
    """Years go by many names: `vintage = 2025`, `cohort`, `term = 'Fall 2025'`. None if the query shows no year."""
    tests = [test for test in query.plan.tests if any(_YEAR.search(str(value)) for value in test.values)]
    firsts = [row[0] for row in query.result.rows[:MAX_ROWS_READ] if row]
    shown = {int(cell) for cell in firsts if _YEAR.fullmatch(str(cell))} if len(firsts) > 1 else set()
    tested = {int(year) for test in tests for value in test.values for year in _YEAR.findall(str(value))}
    wanted = {day.year for reading in period.readings for day in reading if day}
    if wanted & (tested | shown) or any(test.operator != "in" and test.term.clock for test in tests):
        return Fit.UNKNOWN
    kept = f"`{tests[0].term.label}` {quoted(tests[0].values)}" if tests else None
    return Doubt(f"{asks}, but the query keeps {kept}.", "review") if kept else None


def _examine_whole_history(asked: Asked, phrase: str, query: Query) -> Judgement:
    try:
        starts = [ends(window.days)[0] for window in windows_of(query) if window.days]
    except UnreadablePeriodError:
        return Fit.UNKNOWN
    today = asked.case.today
    if not starts or today is None or (today - min(starts)).days > 730:
        return Fit.FITS
    return Doubt(f"The question says “{phrase}”, but the query starts on {min(starts)}.", "review")
