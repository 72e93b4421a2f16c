"""What code can read in a question."""

import re
from dataclasses import dataclass
from datetime import date

from groundrule.calendar import Calendar
from groundrule.specs import words

MAX_JUDGED_CHARACTERS = 600


@dataclass(frozen=True)
class Reading:
    text: str
    numbers: frozenset[str]


def read(question: str, day: date, calendar: Calendar, locale: str) -> Reading:
    return Reading(question, frozenset(re.findall(r"\d+", question)))


def terms_of(question: str) -> str:
    return " ".join(sorted(re.findall(r"\w+", question[:MAX_JUDGED_CHARACTERS].lower())))


def is_follow_up(question: str) -> bool:
    return any(re.search(pattern, question.strip().lower()) for pattern in words("cache")["follow_up"])


def same_periods(question: str, day: date, other_day: date, calendar: Calendar) -> bool:
    return day == other_day
