"""The periods that a question names, each under a key that is the same however it was written."""

import re
from datetime import date

from groundrule.cache.request import tidy
from groundrule.cache.vocabulary import MOVES_WITH_THE_DAY
from groundrule.calendar import Calendar
from groundrule.text.calendar_units import end_of
from groundrule.text.dates import WEEKDAYS
from groundrule.text.periods import Period
from groundrule.text.spans import Span, read_spans

# In "orders that were late last week", it is the orders that were late. The word is compared as a word.
_LATE = re.compile(r"\b(?:late|early)(?= )", re.IGNORECASE)


def spans_in(text: str, day: date, calendar: Calendar, locale: str = "en_US") -> list[Span]:
    return read_spans(_LATE.sub(lambda match: "_" * len(match[0]), text), day, calendar, locale)


def period_key(span: Span, text: str, day: date) -> str | None:
    """None if the span is no period."""
    if span.period is None or _reads_better_as_words(span.period, text[span.start : span.end].lower()):
        return None
    return _key(span.period, day)


def same_periods(question: str, day: date, other_day: date, calendar: Calendar) -> bool:
    """Whether a question means the same on two days."""
    text = tidy(question)
    if MOVES_WITH_THE_DAY.search(text):
        return day == other_day
    then, now = ([period_key(span, text, each) for span in spans_in(text, each, calendar)] for each in (day, other_day))
    return then == now


def has_ended(question: str, day: date, later_day: date, calendar: Calendar) -> bool:
    """Whether it names a period that was not over on the first day, and is on the second."""
    periods = (span.period for span in read_spans(question, day, calendar) if span.period)
    return any(period.last and day <= period.last < later_day for period in periods)


def _reads_better_as_words(period: Period, said: str) -> bool:
    """As "over 2000", "on Friday", "recently" and "Fall 2014" do, which can be put in ways that are no period."""
    if period.doubtful and (said.isdigit() or said in WEEKDAYS):
        return True
    return not period.readings and (not period.relative or said.isalpha())


def _key(period: Period, day: date) -> str:
    if not period.readings:
        return f"{period.key} as of {day}"
    first, last = period.readings[0]
    if first and period.key.endswith(" to date"):
        last = end_of(first, period.key.split()[-3])  # "year to date" is "this year"
    if first and (first, last) == (date(first.year, 1, 1), date(first.year, 12, 31)):
        return str(first.year)  # as a bare figure would be keyed
    # "November" may be the last or the next, so it is not the same as "last month" even in December.
    return f"{first} to {last}" if len(period.readings) == 1 else f"{period.key} from {first} to {last}"
