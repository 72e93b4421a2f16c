"""Does the query cover the period that was asked about?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from groundrule.grader.query.date_filters import DateFilter, date_filters, grain_of_rows, spell_days
from groundrule.grader.query.issues import Fit, Issue, Judgement, JudgeQuestion, unless_one_fits
from groundrule.grader.query.period_fit import fits_in_parts, fits_reading, fits_with_the_others
from groundrule.grader.query.queries import MAX_ROWS_READ, Query, quoted
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.days import (
    EARLIEST,
    EVERY_DAY,
    LATEST,
    UnreadablePeriodError,
    between,
    ends,
    grain_named,
    is_about_time,
)
from groundrule.grader.query.vocabulary import any_listed, words_in
from groundrule.text.dates import MONTHS, as_date
from groundrule.text.periods import DayRange, Period, find_periods
from groundrule.text.words import is_negation

_YEAR = re.compile(r"(?<![\d.])(?:19[5-9]|20[0-4])\d(?![\d.])")
_DATE_TYPE = re.compile("date|timestamp", re.IGNORECASE)
_PART_OF_A_YEAR = re.compile(r"[qh][1-4]")


def check_periods(question: ParsedQuestion, queries: Sequence[Query]) -> Iterator[Issue]:
    for period in question.periods:
        if not _fits_together(question, period, queries):
            yield from unless_one_fits(queries, partial(_examine, question, period))


def _fits_together(question: ParsedQuestion, period: Period, queries: Sequence[Query]) -> bool:
    """Each query may take one part of the period, or one end of it."""
    try:
        return len(queries) > 1 and fits_in_parts(
            question, period, [window for query in queries for window in date_filters(query)]
        )
    except UnreadablePeriodError:
        return False


def _examine(question: ParsedQuestion, period: Period, query: Query) -> Judgement:
    try:
        windows = date_filters(query)
    except UnreadablePeriodError:
        return Fit.UNKNOWN
    said = question.text[period.start : period.end]
    readings = period.readings or _stand_in_readings(question, period, windows, query)
    if not readings or _means_something_else(question, said, readings[0], query):
        return Fit.UNKNOWN
    looked_at = windows or [DateFilter("", EVERY_DAY)]
    if any(fits_reading(question, reading, window, query) for reading in readings for window in looked_at):
        return Fit.FITS
    if fits_with_the_others(question, period, windows) or fits_in_parts(question, period, windows):
        return Fit.FITS
    if any(map(is_negation, question.before(period.start, 2))):
        return Fit.UNKNOWN
    asks = f"The question asks about “{said}” ({spell_days(between(*readings[0]))})"
    issue = _wrong(question, asks, readings, windows, query) if windows else _missing(question, asks, period, query)
    if isinstance(issue, Fit) or issue.severity is None:
        return issue
    for_judge = JudgeQuestion("limits", "limits", {"words": said}, can_fail=issue.severity == "fail")
    if question.is_background(period.start) or (period.doubtful and not windows):
        return Issue(issue.message, "review" if windows and len(question.periods) == 1 else None, for_judge)
    unset_fiscal_year = "fiscal" in period.key and question.case.settings.fiscal_year_start == 1
    if unset_fiscal_year or (period.doubtful and len(question.periods) > 1):
        return Fit.UNKNOWN
    return replace(issue, severity="review") if period.doubtful or "season" in period.key else issue


def _stand_in_readings(
    question: ParsedQuestion, period: Period, windows: list[DateFilter], query: Query
) -> tuple[DayRange, ...]:
    """With no day of asking, "July" is that of the year queried. A season is one of the two years that it may span."""
    today, calendar = question.case.today, question.case.settings.calendar
    said = question.text[period.start : period.end]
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


def _means_something_else(question: ParsedQuestion, said: str, reading: DayRange, query: Query) -> bool:
    """A date to forecast for, a name such as April, a column such as `q3_sales`, or a year we cannot count in."""
    today = question.case.today
    if any(day and not EARLIEST < day < LATEST for day in reading):
        return True
    if today and (reading.last or LATEST) > today and any_listed(question.keys, "forecast_words"):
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


def _wrong(
    question: ParsedQuestion, asks: str, readings: Sequence[DayRange], windows: list[DateFilter], query: Query
) -> Judgement:
    wanted = between(*readings[0])
    window = min(windows, key=lambda window: (window.days ^ wanted).bit_count())
    if not window.days:
        return Fit.UNKNOWN
    # What is still to come has no rows, so an open end is no slip.
    so_far = between(None, question.case.today) if readings[0].last == question.case.today else EVERY_DAY
    slip = min((window.days & so_far ^ between(*reading)).bit_count() for reading in readings)
    rolling = len(readings) > 2 and wanted.bit_count() > 6
    start, end = ends(window.days)
    covers = window.days & wanted == wanted
    every_year = (end - start).days > 36_500 and window.days != between(start, end)
    if (slip <= 1 and rolling) or (covers and every_year and _names_no_year(question)):
        return Fit.FITS
    message = f"{asks}, but the query covers {spell_days(window.days)}."
    is_within, (first, last) = window.days & wanted == window.days, readings[0]
    if is_within and grain_of_rows(query) and (first is None or last is None or (start, end) == (first, last)):
        return Fit.FITS  # Each row says which part of a long span it is for.
    # "By 1954" may be that year alone, and the data may stop short of today.
    if is_within and ((first is None and end == last) or (last is None and window.days == between(first, end))):
        return Issue(message, None)
    # A phrase that we read only in part gives a wider or a narrower period, and seldom another one.
    is_another = not (is_within or covers) and slip > 1 and len(question.periods) == 1
    sure = is_another and all(each.alone for each in windows) and not question.negates
    return Issue(message, "fail" if sure else "review")


def _names_no_year(question: ParsedQuestion) -> bool:
    return any(re.fullmatch(r"(month|quarter|half)=\d+( to \w+=\d+)?", period.key) for period in question.periods)


def _missing(question: ParsedQuestion, asks: str, period: Period, query: Query) -> Judgement:
    stored = query.stored_words
    windowed = any_listed(stored, "period_words") or any(word.isdigit() for word in stored)
    if query.plan.opaque or windowed or period.key.endswith("day+0") or period.key.startswith(("until", "as of")):
        return Fit.UNKNOWN
    if _is_labelled_with(period, question, query):
        return Fit.UNKNOWN
    if (by_year := _by_another_name(asks, period, query)) is not None:
        return by_year
    # Many a table holds one year alone, and a table of ready figures may be for any period.
    is_short = period.first is not None and period.last is not None and (period.last - period.first).days < 180
    if is_short and _has_dates(query):
        return Issue(f"{asks}, but the query does not limit its dates.", "review")
    for_judge = JudgeQuestion("limits", "limits", {"words": question.text[period.start : period.end]}, can_fail=False)
    return Issue(f"{asks}, and the query does not limit its dates: its table may hold no others.", None, for_judge)


def _has_dates(query: Query) -> bool:
    """Whether a column could carry the filter. With no schema, rows that need adding up are taken to be dated."""
    if any(map(is_about_time, query.terms)):
        return True
    types = [query.schema.table(name).types for name in query.plan.tables]
    if not all(types):
        return bool(query.plan.aggregates - {"ratio"}) and not any_listed(words_in(query.plan.tables), "summary_tables")
    keyed_elsewhere = any(query.schema.table(name).references for name in query.plan.tables)
    columns = [(name, kind) for table in types for name, kind in table.items()]
    return keyed_elsewhere or any(grain_named(name) or _DATE_TYPE.match(kind) for name, kind in columns)


def _is_labelled_with(period: Period, question: ParsedQuestion, query: Query) -> bool:
    """The caller's own name for the result, or description of a column, may say what period it is for."""
    labels = [query.result.name or "", *query.result.descriptions.values()]
    found = (
        other
        for label in labels
        for other in find_periods(label[:500].replace("_", " "), question.case.today, question.case.settings.calendar)
    )
    return any(not set(other.readings).isdisjoint(period.readings) for other in found)


def _by_another_name(asks: str, period: Period, query: Query) -> Judgement | None:
    """Years go by many names: `vintage = 2025`, `cohort`, `term = 'Fall 2025'`. None if the query shows no year."""
    tests = [test for test in query.plan.tests if any(_YEAR.search(str(value)) for value in test.values)]
    firsts = [row[0] for row in query.result.rows[:MAX_ROWS_READ] if row]
    shown = {int(cell) for cell in firsts if _YEAR.fullmatch(str(cell))} if len(firsts) > 1 else set()
    tested = {int(year) for test in tests for value in test.values for year in _YEAR.findall(str(value))}
    wanted = {day.year for reading in period.readings for day in reading if day}
    if wanted & (tested | shown) or any(test.operator != "in" and test.term.time_expr for test in tests):
        return Fit.UNKNOWN
    kept = f"`{tests[0].term.label}` {quoted(tests[0].values)}" if tests else None
    return Issue(f"{asks}, but the query keeps {kept}.", "review") if kept else None
