"""A period that is not over, or has not begun, which the answer reads as a fall."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Any

from groundrule.grader.grain import additivity, naming
from groundrule.grader.query.date_filters import date_filters, spell_days
from groundrule.grader.query.issues import Issue
from groundrule.grader.query.queries import MAX_ROWS_READ, Query, as_number
from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.sql.days import EARLIEST, UnreadablePeriodError, between, ends, grain_named
from groundrule.text.calendar_units import end_of, start_of
from groundrule.text.dates import as_date, find_dates
from groundrule.text.figures import find_figures
from groundrule.text.words import word_keys

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_FIX = "Compare whole periods or equal stretches of each, or say that the period is not over."


@dataclass(frozen=True)
class Bucket:
    """One period's row."""

    first: date
    last: date
    values: tuple[float, ...]


def check_unfinished(question: ParsedQuestion, queries: Sequence[Query]) -> Iterator[Issue]:
    today = question.case.today
    if today is None or not naming.has(question.answer_words, "falls"):
        return
    line = f" {' '.join(word_keys(question.case.answer))} "
    if any(f" {caveat} " in line for caveat in naming.LISTS["caveats"]):
        return
    falls = [each for each in _SENTENCE_END.split(question.case.answer) if naming.has(word_keys(each), "falls")][:50]
    for query in queries:
        buckets = _buckets(query, today)
        over = [bucket for bucket in buckets if bucket.last < today]
        unfinished = [bucket for bucket in buckets if bucket.last >= today and _reaches(query, today, bucket)]
        if not over or not unfinished:
            continue
        changes = [now - before for now, before in zip(unfinished[0].values, over[-1].values, strict=True)]
        is_lower = bool(changes) and min(changes) < 0 and max(changes) <= 0
        # Rows about what is to come, such as bookings by day of arrival, are whole already.
        is_a_schedule = any(any(bucket.values) for bucket in unfinished if bucket.first > today)
        is_empty_ahead = unfinished[-1].first > today
        if (
            (is_lower or is_empty_ahead)
            and not is_a_schedule
            and any(_is_about(each, unfinished, over, question) for each in falls)
        ):
            bucket = unfinished[0]
            state = "has not begun" if bucket.first > today else "is not over"
            days = spell_days(between(bucket.first, bucket.last))
            yield Issue(f"The answer speaks of a fall, but on {today} the period {days} {state}. {_FIX}", "review")
            return
    yield from _unequal_windows(queries, today)


def _reaches(query: Query, today: date, bucket: Bucket) -> bool:
    """A row for each year may hold only its first half, which is over."""
    try:
        windows = date_filters(query)
    except UnreadablePeriodError:
        return True
    so_far = between(bucket.first, today)
    is_like_for_like = any(
        window.days & between(today, bucket.last) == 0
        and window.days & so_far
        and window.days != between(*ends(window.days))
        for window in windows
    )
    return not is_like_for_like


def _buckets(query: Query, today: date) -> list[Bucket]:
    """The rows by the first column that dates them, if that gives one row a period."""
    result, kinds = query.result, additivity(query.result, query.dialect)
    rows = result.rows[-MAX_ROWS_READ:]
    for place, name in enumerate(result.columns if len(rows) > 1 else ()):
        term = query.plan.outputs[place] if not query.plan.star and place < len(query.plan.outputs) else None
        grain = (term and term.time_expr and term.time_expr.at and term.time_expr.grain) or grain_named(name.lower())
        starts = [_start(row[place], grain, today) for row in rows]
        if None in starts or (
            grain and not isinstance(rows[0][place], date | str) and not _is_current(query, grain, today)
        ):
            continue
        dated = sorted(start for start in starts if start)
        unit = _unit([day for day, _ in dated], dated[0][1])
        # A mean or a level is no lower for a short period.
        measures = [
            at
            for at, column in enumerate(result.columns)
            if at != place
            and kinds[column] in ("sum", "distinct", "unknown")
            and not naming.has(naming.words_of(column), "not_flows")
        ]
        totals: dict[date, list[float]] = {}
        for start, row in zip(starts, rows, strict=True):
            assert start
            sums = totals.setdefault(start[0], [0.0] * len(measures))
            for at, measure in enumerate(measures):
                sums[at] += as_number(row[measure]) or 0
        return [Bucket(day, end_of(day, unit), tuple(sums)) for day, sums in sorted(totals.items())]
    return []


def _start(cell: Any, grain: str | None, today: date) -> tuple[date, str | None] | None:
    """A period's first day, and its length if the cell shows that. A bare day or month is one of the present."""
    if isinstance(cell, int | float | Decimal):
        parts = {grain: int(as_number(cell) or 0)} if grain in ("day", "month", "quarter", "year") else {}
    else:
        written = as_date(cell)
        parts = dict(written.parts()) if written else {}
    unit = next((unit for unit in ("day", "month", "quarter", "year") if unit in parts), None)
    month = parts.get("month") or (
        3 * parts["quarter"] - 2 if "quarter" in parts else today.month if unit == "day" else 1
    )
    try:
        day = date(parts.get("year", today.year), month, parts.get("day", 1))
    except (ValueError, OverflowError):
        return None
    if unit is None or not EARLIEST.year < day.year < 2099:
        return None
    return day, grain if unit == "day" and grain not in (None, "day") else None if unit == "day" else unit


def _unit(starts: list[date], shown: str | None) -> str:
    if shown:
        return shown
    gap = min(((later - earlier).days for earlier, later in pairwise(starts) if later != earlier), default=1)
    if all(day.day == 1 for day in starts) and gap >= 28:
        return "year" if gap >= 365 else "quarter" if gap >= 89 else "month"
    return "week" if gap == 7 else "day"


def _is_current(query: Query, grain: str, today: date) -> bool:
    """Numbered days are of this month, and numbered months of this year, unless the query takes in others."""
    try:
        windows = date_filters(query)
    except UnreadablePeriodError:
        return False
    first = start_of(today, "month" if grain == "day" else "year")
    return grain == "year" or all(window.days and ends(window.days)[0] >= first for window in windows)


def _is_about(sentence: str, unfinished: list[Bucket], over: list[Bucket], question: ParsedQuestion) -> bool:
    """Unless it names only periods that are over, or only their figures."""
    dates = [written for written in find_dates(sentence) if not written.doubtful]
    figures = find_figures(sentence, question.case.settings.locale, skip=[(each.start, each.end) for each in dates])

    def names(bucket: Bucket) -> bool:
        own = as_date(bucket.first)
        assert own
        is_dated = any(written.parts().items() <= own.parts().items() for written in dates)
        return is_dated or any(
            abs(float(figure.value) - value) <= figure.step / 2 for figure in figures for value in bucket.values
        )

    is_of_the_past = {"last", "yesterday"} & set(word_keys(sentence)) and not {"this", "today"} & set(
        word_keys(sentence)
    )
    return any(map(names, unfinished)) or not (any(map(names, over)) or is_of_the_past)


def _unequal_windows(queries: Sequence[Query], today: date) -> Iterator[Issue]:
    """This month so far beside the whole of last month, or a month to come beside one that is over."""
    try:
        spans = {
            ends(window.days)
            for query in queries
            if len(query.result.rows) <= 2
            for window in date_filters(query)
            if window.days
        }
    except UnreadablePeriodError:
        return
    if not any(query.plan.aggregates & {"sum", "count", "distinct"} for query in queries):
        return
    ahead = min((start for start, _ in spans if start > today), default=None)
    if ahead and any(0 in row or None in row for query in queries for row in query.result.rows[:2]):
        yield Issue(
            f"The answer speaks of a fall, but on {today} the period from {ahead} has not begun. {_FIX}", "review"
        )
        return
    for unit in ("week", "month", "quarter", "year"):
        first = start_of(today, unit)
        is_compared = any(start == first and end >= today for start, end in spans)
        earlier = [(start, end) for start, end in spans if end < first]
        if (
            is_compared
            and earlier
            and all(start == start_of(start, unit) and end == end_of(start, unit) for start, end in earlier)
        ):
            yield Issue(
                f"The answer speaks of a fall against a whole {unit}, but on {today} this one is not over. {_FIX}",
                "review",
            )
            return
