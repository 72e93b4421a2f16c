"""Dates as they are written: "July", "Q3 2025", "Oct 12", "2025-07-01", "Friday", "3pm"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import lru_cache

from groundrule import specs
from groundrule.text.words import any_of

_LISTS = specs.words("dates")
MONTHS: dict[str, int] = {name: number for number, names in enumerate(_LISTS["months"], 1) for name in names.split()}
WEEKDAYS: dict[str, int] = {name: number for number, names in enumerate(_LISTS["weekdays"]) for name in names.split()}
_ORDINALS: dict[str, int] = _LISTS["ordinals"]
_ALSO_WORDS = frozenset(_LISTS["also_ordinary_words"].split())
_BEFORE_A_DATE = frozenset(_LISTS["before_a_date"].split())
_BEFORE_AN_AMOUNT = frozenset(_LISTS["before_an_amount"].split())

PARTS = ("year", "half", "quarter", "month", "week", "day", "weekday", "hour")


@dataclass(frozen=True, slots=True)
class WrittenDate:
    """The parts that the text gives, and no others: "July" has no year."""

    start: int = 0
    end: int = 0
    year: int | None = None
    half: int | None = None
    quarter: int | None = None
    month: int | None = None
    week: int | None = None
    day: int | None = None
    weekday: int | None = None
    """0 is Monday."""
    hour: int | None = None
    fiscal: bool = False
    doubtful: bool = False
    """Four digits that may as well be an amount: "shipped 2000"."""

    def parts(self) -> dict[str, int]:
        return {part: value for part in PARTS if (value := getattr(self, part)) is not None}


_MONTH = rf"(?:{any_of(MONTHS)})"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_TH = r"(?:st|nd|rd|th)?"
_YEAR = r"(?:1\d|20)\d\d"
_NOT_AN_AMOUNT = r"(?![\w%]|[.,:]\d)"
_FISCAL = r"(?:FY|fiscal(?:\ year)?)\ ?'?"
_OF_YEAR = (
    rf"(?:,?\ (?:of\ )?|[-/])"
    rf"(?:(?P<fiscal>{_FISCAL})(?P<fiscal_year>\d{{4}}|\d\d)|(?P<year>{_YEAR})|['’](?P<short_year>\d\d))"
    rf"{_NOT_AN_AMOUNT}"
)
_ORDINAL = rf"(?P<ordinal>{any_of(_ORDINALS)})"
_CLOCK = r"(?:[T\ ](?P<hour>[012]\d):\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?"
_THROUGH = r"(?:\ ?[-–]\ ?|\ (?:and|to|through|&)\ )"

# The first form that fits wins, so the longer ones come first.
_NUMERIC_FORMS = (
    rf"(?P<year>\d{{4}})[-/](?P<month>1[0-2]|0?[1-9])[-/](?P<day>{_DAY})(?!\d){_CLOCK}",
    rf"(?P<year>{_YEAR})[-\ /]?(?:Q(?P<quarter>[1-4])|H(?P<half>[12])|W(?P<week>[0-5]?\d))\b",
    rf"(?P<year>{_YEAR})[-/](?P<month>0[1-9]|1[0-2])\b",
    rf"(?P<year>{_YEAR})[-–/]\d\d{_NOT_AN_AMOUNT}",
    rf"(?P<first>{_DAY})[/.](?P<second>{_DAY})[/.](?P<year>{_YEAR})\b",
    rf"(?P<day>{_DAY}){_TH}(?:\ ?[-–]\ ?(?P<last_day>{_DAY}){_TH})?"
    rf"(?:\ (?:of\ )?|-)(?P<name>{_MONTH})\b(?:{_OF_YEAR})?",
    r"(?P<hour>[01]?\d)(?::[0-5]\d)?\ ?(?P<noon>[ap])\.?m\b",
    r"(?P<hour>[01]?\d|2[0-4]):00(?![\d:.]\d)",
    rf"{_ORDINAL}[-\ ]quarter\b(?:{_OF_YEAR})?",
    rf"(?P<year>{_YEAR})(?P<decade>s)?{_NOT_AN_AMOUNT}",
)
_WORDED_FORMS = (
    rf"(?P<name>{_MONTH})\.?\ (?:the\ )?(?P<day>{_DAY}){_TH}{_NOT_AN_AMOUNT}"
    rf"(?:{_THROUGH}(?P<last_day>{_DAY}){_TH}{_NOT_AN_AMOUNT}(?!\ {_MONTH}\b))?(?:{_OF_YEAR})?",
    rf"(?P<name>{_MONTH})\b(?:\.?{_OF_YEAR})?",
    rf"(?P<weekday>{any_of(WEEKDAYS)})s?\b",
    rf"(?:Q(?P<quarter>[1-4])|H(?P<half>[12]))\b(?:{_OF_YEAR})?",
    rf"{_ORDINAL}[-\ ](?P<fiscal_word>fiscal\ )?quarter\b(?:{_OF_YEAR})?",
    rf"(?:week\ |wk\ ?|W)(?P<week>[0-5]?\d){_NOT_AN_AMOUNT}(?:{_OF_YEAR})?",
    rf"quarter\ (?P<quarter>[1-4]){_NOT_AN_AMOUNT}(?:{_OF_YEAR})?",
    rf"(?P<half_ordinal>first|second)[-\ ]half(?:{_OF_YEAR}|(?=\ of\ (?:the|this|last)\ year))",
    rf"(?P<fiscal>{_FISCAL})(?P<fiscal_year>\d{{4}}|\d\d){_NOT_AN_AMOUNT}(?:[-\ ]Q(?P<quarter>[1-4])\b)?",
    rf"the\ (?P<day>{_DAY})(?:st|nd|rd|th)\b(?=\ ?(?:[^\w\ -]|$)|\ (?:and|with|at|was|when|to)\b)",
)
_FORMS = {
    numeric: [re.compile(form, re.IGNORECASE | re.VERBOSE | re.ASCII) for form in forms]
    for numeric, forms in ((True, _NUMERIC_FORMS), (False, _WORDED_FORMS))
}
_PERIOD_WORDS = ("q", "h", "fy", "fiscal", "quarter", "week", "wk", "w")
_OPENERS = frozenset([*MONTHS, *WEEKDAYS, *(f"{day}s" for day in WEEKDAYS), *_ORDINALS, *_PERIOD_WORDS])
_STARTS = re.compile(r"(?<![\w$€£¥#])(?:(?<!\d[.,:])(\d)|[Tt]he(?= \d)|([A-Za-z]+))")
_YEAR_SPAN = re.compile(r"((?:19|20)\d\d)[-–/]((?:19|20)\d\d)")
_LAST_WORD = re.compile(r"([\w.']+|[^\w\s])[ -]*$")


def find_dates(text: str, start: int = 0, end: int | None = None) -> list[WrittenDate]:
    """In order. A span of days, as in "Oct 10–12", gives its two ends."""
    end = len(text) if end is None else end
    found: list[WrittenDate] = []
    for opening in _STARTS.finditer(text, start, end):
        if (opening[2] and opening[2].lower() not in _OPENERS) or (found and opening.start() < found[-1].end):
            continue
        for form in _FORMS[opening[1] is not None]:
            if (match := form.match(text, opening.start(), end)) and (dates := list(_read(match))):
                found += dates
                break
    return found


def as_date(value: object) -> WrittenDate | None:
    """The date that a whole cell or heading stands for, with every part that follows from it."""
    if isinstance(value, date):
        hour = value.hour if isinstance(value, datetime) else None
        return completed(WrittenDate(year=value.year, month=value.month, day=value.day, hour=hour))
    return _text_as_date(value.strip()) if isinstance(value, str) and len(value) < 40 else None


def completed(written: WrittenDate) -> WrittenDate:
    """With the parts that follow from the given ones: a month's quarter, a day's weekday."""
    quarter = (written.month + 2) // 3 if written.month else written.quarter
    week, weekday = written.week, written.weekday
    if written.year and written.month and written.day:
        try:
            _, week, iso_weekday = date(written.year, written.month, written.day).isocalendar()
            weekday = iso_weekday - 1
        except ValueError:
            pass
    half = (quarter + 1) // 2 if quarter else written.half
    return replace(written, quarter=quarter, half=half, week=week, weekday=weekday)


@lru_cache(maxsize=8192)
def _text_as_date(text: str) -> WrittenDate | None:
    for form in _FORMS[text[:1].isdigit()]:
        if match := form.fullmatch(text):
            return next((completed(written) for written in _read(match, alone=True)), None)
    return None


def _read(match: re.Match[str], alone: bool = False) -> Iterator[WrittenDate]:
    given = {name: value for name, value in match.groupdict().items() if value}
    parts = _parts(given)
    before = _LAST_WORD.search(match.string, max(0, match.start() - 20), match.start())
    word_before = before[1].lower() if before else ""
    if not alone and _is_ordinary_word(given, word_before):
        return
    written = WrittenDate(
        match.start(),
        match.end(),
        fiscal="fiscal" in given or "fiscal_word" in given,
        doubtful=not alone
        and match[0].isdigit()
        and not _sounds_like_a_year(parts["year"], word_before)
        and not _spans_years(match),
        **parts,
    )
    if "last_day" in given and int(given["last_day"]) > parts["day"]:
        yield replace(written, end=match.end("day"))
        yield replace(written, start=match.start("last_day"), day=int(given["last_day"]))
    else:
        yield replace(written, end=match.end("day")) if "last_day" in given and "year" not in given else written


def _parts(given: dict[str, str]) -> dict[str, int]:
    parts = {part: int(given[part]) for part in PARTS if given.get(part, "").isdigit()}
    named = {
        "month": MONTHS.get(given.get("name", "").lower()),
        "weekday": WEEKDAYS.get(given.get("weekday", "").lower()),
        "quarter": _ORDINALS.get(given.get("ordinal", "").lower()),
        "half": _ORDINALS.get(given.get("half_ordinal", "").lower()),
    }
    parts |= {part: value for part, value in named.items() if value is not None}
    if year := given.get("fiscal_year") or given.get("short_year"):
        parts["year"] = int(year) + (2000 if len(year) == 2 else 0)
    if "noon" in given:
        parts["hour"] = parts["hour"] % 12 + (12 if given["noon"] in "pP" else 0)
    if "first" in given:
        # 01/02/2024 does not say which is the month, so it gives its year alone.
        low, high = sorted((int(given["first"]), int(given["second"])))
        if low <= 12 and (high > 12 or low == high):
            parts |= {"month": low, "day": high}
    return parts


def _is_ordinary_word(given: dict[str, str], word_before: str) -> bool:
    """As "may", "march" and "sat" usually are."""
    name = given.get("name") or given.get("weekday") or ""
    if name.lower() not in _ALSO_WORDS or not name.islower() or "year" in given:
        return False
    return "weekday" in given or ("day" not in given and word_before not in _BEFORE_A_DATE)


def _spans_years(match: re.Match[str]) -> bool:
    """Either end of "2008–2009"."""
    spans = _YEAR_SPAN.finditer(match.string, max(0, match.start() - 5), match.end() + 5)
    return any(0 < int(span[2]) - int(span[1]) < 30 for span in spans)


def _sounds_like_a_year(year: int, word_before: str) -> bool:
    if word_before in _BEFORE_AN_AMOUNT:
        return False
    return word_before in _BEFORE_A_DATE if year >= 1900 else word_before in ("in", "since", "until", "year")


def order_of(parts: dict[str, int]) -> tuple[int, ...]:
    """A key that sorts dates with the same parts."""
    return tuple(parts.get(part, 0) for part in ("year", "half", "quarter", "month", "day", "week", "weekday", "hour"))
