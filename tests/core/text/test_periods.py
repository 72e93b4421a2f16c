from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundrule.calendar import Calendar
from groundrule.text.periods import find_periods

TODAY = date(2026, 5, 20)  # a Wednesday


def only(text, today=TODAY, **calendar):
    (period,) = find_periods(text, today, Calendar(**calendar))
    return period


def spelled(period):
    return [f"{first or ''}..{last or ''}" for first, last in period.readings]


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("today", "2026-05-20..2026-05-20"),
        ("day before yesterday", "2026-05-18..2026-05-18"),
        ("3 days ago", "2026-05-17..2026-05-17"),
        ("in 3 days", "2026-05-23..2026-05-23"),
        ("ten days from now", "2026-05-30..2026-05-30"),
        ("the 13th of next month", "2026-06-13..2026-06-13"),
        ("last week", "2026-05-11..2026-05-17"),
        ("last weekend", "2026-05-16..2026-05-17"),
        ("last month", "2026-04-01..2026-04-30"),
        ("the last full month", "2026-04-01..2026-04-30"),
        ("month before last", "2026-03-01..2026-03-31"),
        ("next quarter", "2026-07-01..2026-09-30"),
        ("this year", "2026-01-01..2026-12-31"),
        ("YTD", "2026-01-01..2026-05-20"),
        ("month-to-date", "2026-05-01..2026-05-20"),
        ("the past 30 days", "2026-04-21..2026-05-20"),
        ("last 7d", "2026-05-14..2026-05-20"),
        ("the last twenty-four hours", "2026-05-20..2026-05-20"),
        ("the last three complete months", "2026-02-01..2026-04-30"),
        ("the next two weeks", "2026-05-20..2026-06-03"),
        ("March", "2026-03-01..2026-03-31"),
        ("September", "2025-09-01..2025-09-30"),
        ("this September", "2026-09-01..2026-09-30"),
        ("last May", "2025-05-01..2025-05-31"),
        ("last Friday", "2026-05-15..2026-05-15"),
        ("Tuesday last week", "2026-05-12..2026-05-12"),
        ("Q3 last year", "2025-07-01..2025-09-30"),
        ("last year's Q1", "2025-01-01..2025-03-31"),
        ("Feb 2024", "2024-02-01..2024-02-29"),
        ("first half of last year", "2025-01-01..2025-06-30"),
        ("the last quarter of 2024", "2024-10-01..2024-12-31"),
        ("the first 10 days of April", "2026-04-01..2026-04-10"),
        ("1990s", "1990-01-01..1999-12-31"),
        ("since 1 March", "2026-03-01.."),
        ("since the start of the year", "2026-01-01.."),
        ("2024 onwards", "2024-01-01.."),
        ("after March 2025", "2025-04-01.."),
        ("before 2025", "..2024-12-31"),
        ("by the end of next month", "..2026-06-30"),
        ("between February and April", "2026-02-01..2026-04-30"),
        ("from November to February 2025", "2024-11-01..2025-02-28"),
        ("from November 2024 to February", "2024-11-01..2025-02-28"),
        ("from March to June", "2026-03-01..2026-06-30"),
        ("Oct 10–12, 2025", "2025-10-10..2025-10-12"),
        ("2023-2025", "2023-01-01..2025-12-31"),
    ],
)
def test_span_and_likeliest_days(text, days):
    sentence = f"Show sales, {text}, please"
    period = only(sentence)
    assert (sentence[period.start : period.end], spelled(period)[0]) == (text, days)


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("last week", "2026-05-14..2026-05-20"),
        ("last 3 months", "2026-02-01..2026-04-30"),
        ("last 3 months", "2026-03-01..2026-05-20"),
        ("in November", "2026-11-01..2026-11-30"),
        ("on 01/02/2024", "2024-02-01..2024-02-01"),
    ],
)
def test_other_defensible_readings(text, other):
    assert other in spelled(only(text))[1:]


def test_last_month_has_one_reading():
    assert len(only("last month").readings) == 1


def test_the_calendar_counts():
    assert spelled(only("last week", week_start=6))[0] == "2026-05-10..2026-05-16"
    assert spelled(only("last fiscal year", fiscal_year_start=4)) == ["2025-04-01..2026-03-31"]
    assert spelled(only("FY25", fiscal_year_start=10))[0] == "2024-10-01..2025-09-30"
    assert {"2025-10-01..2025-12-31", "2025-07-01..2025-09-30"} <= set(spelled(only("Q3", fiscal_year_start=4)))


def test_a_year_written_once_is_shared():
    first, second = find_periods("Q1 vs Q2 2024", None, Calendar())
    assert (first.first, second.first) == (date(2024, 1, 1), date(2024, 4, 1))


@pytest.mark.parametrize(
    "same",
    [
        ("Q3", "the third quarter"),
        ("Sept 2025", "2025-09", "September of 2025"),
        ("last month", "the previous month"),
        ("YTD", "year to date"),
        ("the past week", "last 7 days", "the last seven days"),
        ("past year", "last 12 months", "TTM"),
        ("between May and July 2025", "from May 2025 through July 2025"),
    ],
)
def test_equal_meanings_share_a_key_with_no_today(same):
    assert len({only(text, None).key for text in same}) == 1


def test_other_meanings_have_other_keys():
    texts = "May; last May; since May; before May; after May; May 2025; May last year; early May; late May; last month"
    texts += (
        "; this month; past month; last 2 months; next 2 months; last season; this season; summer 2025; winter 2025"
    )
    keys = [only(f"in {text}", None).key for text in texts.split("; ")]
    assert len(set(keys)) == len(keys)


def test_only_relative_periods_need_a_today():
    assert (only("in July", None).relative, only("in July", None).readings) == (True, ())
    assert (only("in July 2025", None).relative, only("in July 2025", None).last) == (False, date(2025, 7, 31))


@pytest.mark.parametrize("text", ["last season", "recently", "the past few weeks", "the same period last year"])
def test_what_no_calendar_settles_has_no_reading(text):
    assert (only(text).relative, only(text).readings) == (True, ())


@pytest.mark.parametrize("text", ["his last 4 orders", "sales by month", "on Mondays", "you may go", "at 3pm"])
def test_no_period(text):
    assert find_periods(text, TODAY, Calendar()) == []


PIECES = (
    "the last next this past since before by from to and between of in - , 's first half end same ago 0 3 9999"
    " few a May Feb 29 31st 2024 1000 0000-01-01 FY00 2025-W59 Q4 H1"
    " Friday week weekend months year fiscal fy today YTD İ 13/13/2020"
)


@settings(max_examples=1500)
@given(
    st.lists(st.sampled_from(PIECES.split()), max_size=9).map(" ".join) | st.text(max_size=40),
    st.none() | st.dates(),
    st.builds(Calendar, week_start=st.integers(0, 6), fiscal_year_start=st.integers(1, 12)),
)
def test_any_text_gives_ordered_periods_inside_it(text, today, calendar):
    periods = find_periods(text, today, calendar)
    assert all(0 <= period.start < period.end <= len(text) for period in periods)
    assert all(before.end <= after.start for before, after in pairwise(periods))
    assert all(first <= last for period in periods for first, last in period.readings if first and last)
    assert [period.key for period in periods] == [period.key for period in find_periods(text, None, Calendar())]
