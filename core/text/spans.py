"""A short request cut into typed spans, as people type it into a search box: "2bd", "40-60k", "nov 3-9", "#5512"."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, time
from decimal import Decimal
from typing import Literal, TypeAlias

from groundrule import specs
from groundrule.calendar import Calendar
from groundrule.text.dates import MONTHS
from groundrule.text.figures import Figure, find_figures
from groundrule.text.periods import Period, find_periods
from groundrule.text.units import UNITS, Unit
from groundrule.text.words import any_of, fold, tokenize

Kind: TypeAlias = Literal["number", "range", "pair", "date", "time", "code", "word", "mark"]

_SHORTHAND: dict[str, str] = specs.words("spans")["shorthand"]
_MONTH_NAMES = {number: name.title() for name, number in reversed(MONTHS.items())}
_UNIT_WORD = any_of(word for word in UNITS if len(word) > 2)
_CLOCK = re.compile(
    r"(?<![\w:.])(?:(?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d))?"
    r"(?: ?(?P<half>[ap])\.?m\b|(?<=:\d\d)(?![\d:]))|noon\b)",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"(?<![\w.@/-])(?:[\w.+-]{1,64}@[\w.-]*\w|\w{1,12}://\S*[\w/]|\d+(?:\.\d+){2,}|\d+(?:-\d+){2,}"
    r"|(?!(?:x|top|sub|under|over|max|min)-?\d+k?\b)[^\W\d_]{1,24}(?:[-_][^\W\d_]{1,24}){0,3}[-_]?\d(?:[-_.]?\w)*"
    r"|\d+[^\W\d_]+\d\w{3,}|\d{6,}[^\W\d_]\b)",
    re.IGNORECASE,
)
_SLASHED = re.compile(r"(?<![\w/.$])(\d\d?)/(\d\d?)(?:/(\d\d))?(?![\w/]|\.\d)")
_Rewrite: TypeAlias = tuple[str | re.Pattern[str], str | Callable[[re.Match[str]], str]]
_NUMBER_REWRITES: tuple[_Rewrite, ...] = (
    (r"#(?=\d)|\bx(?=\d)|(?<=\d)x\b", " "),
    (r"(?<=[^\W\d_])(?<!sub)-(?=\$?\d)", " - "),
    (r"(?<=\d)(?=(?!(?:st|nd|rd|th|k|m|b|bn|mn|s)\b)[^\W\d_])|(?<=[^\W\d_])(?=\d)", " "),
    (rf"\ban? ({_UNIT_WORD}) and a half\b", r"1.5 \1"),
    (rf"\b(under|over|for|within|than|about|to|least|most|by|of|in) an? (?=(?:{_UNIT_WORD})\b)", r"\1 1 "),
    (r"(?<=\bhalf)(?= hour\b)", " an"),
    (rf"(?<=[\dk])\+(?= ?(?:{_UNIT_WORD})\b)", " "),
    (r"\ba couple(?: of)?\b", "2"),
)


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    kind: Kind
    """Its likeliest type. It may carry others: "3/2" is a pair and a day, and "last 30 days" a date and a length."""
    key: str
    """Equal for equal meanings: "80k+" and "at least 80,000"; "tmrw" and "tomorrow"."""
    numbers: tuple[Decimal, ...] = ()
    """Two for a range or a pair."""
    bound: Literal["min", "max"] | None = None
    unit: Unit | None = None
    measure: str = "plain"
    """A figure's kind, such as "money" or "percent"."""
    places: tuple[tuple[int, int], ...] = ()
    """Where each number stands, without its unit."""
    hedge: str = ""
    """The bound exactly: "over" and "at_least" are both a "min"."""
    lead: int | None = None
    """Where the words of a number's bound start."""
    currency: str | None = None
    period: Period | None = None
    clock: time | None = None

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end

    def in_unit(self, wanted: Unit | None) -> tuple[Decimal, ...] | None:
        """The numbers in another unit, or None if they measure something else."""
        if wanted is None or self.unit is None or self.unit is wanted:
            return self.numbers
        unit = UNITS["minutes"] if self.unit is UNITS["m"] and wanted.dimension == "time" else self.unit
        if unit.dimension != wanted.dimension or unit.dimension == "temperature":
            return None
        # People count 30 days to the month and 365 to the year.
        factor = unit.size / wanted.size
        factor = Decimal(int(factor)) if unit.size >= UNITS["month"].size and wanted is UNITS["days"] else factor
        return tuple(round(number * factor, 6) if factor % 1 else number * factor for number in self.numbers)


def read_spans(text: str, today: date | None, calendar: Calendar, locale: str = "en_US") -> list[Span]:
    """In order, and not overlapping. Every word and mark is in one."""
    plain = _Rewritten(text).sub(r"\b\w+\b(?!['’]t| (?:i|we)\b)", lambda word: _SHORTHAND.get(word[0].lower(), word[0]))
    numbers = list(_numbers(plain, locale))
    found = [
        *(Span(*match.span(), "time", str(_time(match)), clock=_time(match)) for match in _CLOCK.finditer(text)),
        *(Span(*match.span(), "code", fold(match[0])) for match in _CODE.finditer(text)),
        *(_with_its_number(span, numbers) for span in _dates(plain, today, calendar, locale)),
    ]
    # The longest reading of a place wins, and of two as long a date: "Q3" and "2027-01-04" are no codes.
    found.sort(key=lambda span: (span.start - span.end, span.kind == "code"))
    found += numbers
    found += [Span(token.start, token.end, "word" if token.is_word else "mark", token.key) for token in tokenize(text)]
    kept, taken = [], bytearray(len(text))
    for span in found:
        if span.kind == "word" and 0 < sum(taken[span.start : span.end]) < span.end - span.start:
            rest = re.search(r"[^\W\d_]+$", text[span.start : span.end])  # The "bd" of "2bd".
            span = Span(span.end - len(rest[0]), span.end, "word", fold(rest[0])) if rest else span
        if not any(taken[span.start : span.end]):
            kept.append(span)
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
    return sorted(kept, key=lambda span: span.start)


class _Rewritten:
    """A text with its shorthand written out, which remembers where each character came from."""

    def __init__(self, text: str, origins: list[tuple[int, int]] | None = None, source: str = "") -> None:
        self.text, self.source = text, source or text
        self._origins = [(at, at + 1) for at in range(len(text))] if origins is None else origins

    def sub(self, pattern: str | re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> "_Rewritten":
        parts, origins, done = [], [], 0
        for match in re.finditer(pattern, self.text, re.IGNORECASE if isinstance(pattern, str) else 0):
            if (written := new(match) if callable(new) else match.expand(new)) != match[0]:
                parts += [self.text[done : match.start()], written]
                origins += self._origins[done : match.start()] + [self.origin(*match.span())] * len(written)
                done = match.end()
        return _Rewritten("".join(parts) + self.text[done:], origins + self._origins[done:], self.source)

    def origin(self, start: int, end: int) -> tuple[int, int]:
        return self._origins[start][0], self._origins[end - 1][1]


def _dates(plain: _Rewritten, today: date | None, calendar: Calendar, locale: str) -> Iterator[Span]:
    def named(match: re.Match[str]) -> str:
        month, day = (int(match[at]) for at in ((1, 2) if locale.endswith("US") else (2, 1)))
        month, day = (day, month) if month > 12 else (month, day)
        year = f" 20{match[3]}" if match[3] else ""
        return f"{_MONTH_NAMES[month]} {day}{year}" if month in _MONTH_NAMES and 0 < day < 32 else match[0]

    written = plain.sub(_SLASHED, named).sub(rf"\b({'|'.join(MONTHS)})(\d\d?)\b", r"\1 \2")
    for period in find_periods(written.text, today, calendar):
        start, end = written.origin(period.start, period.end)
        yield Span(start, end, "date", period.key, period=replace(period, start=start, end=end))


def _with_its_number(span: Span, numbers: list[Span]) -> Span:
    """A year, a length of time or a pair may be meant as a number. A day of the month is not."""
    assert span.period is not None
    inside = [each for each in numbers if each.overlaps(span.start, span.end)]
    if len(inside) != 1:
        return span
    (number,) = inside
    if number.kind == "pair" or (span.period.doubtful and not span.period.relative):
        return replace(number, start=min(span.start, number.start), end=max(span.end, number.end), period=span.period)
    is_year = number.numbers[0] > 999 and not re.search("month|quarter|half|week", span.key)
    if (number.unit and span.period.relative) or (is_year and not number.unit):
        return replace(span, numbers=number.numbers, unit=number.unit, bound=number.bound, places=number.places)
    return span


def _numbers(plain: _Rewritten, locale: str) -> Iterator[Span]:
    written = plain.sub(r"\b((?:19|20)\d\d)-(\d\d)\b(?!-)", lambda years: f"{years[1]}-{years[1][:2]}{years[2]}")
    for pattern, new in _NUMBER_REWRITES:
        written = written.sub(pattern, new)
    figures = find_figures(written.text, locale, skip=())
    while figures:
        first = last = figures.pop(0)
        kind: Kind = "number"
        if figures and first.link in ("dash", "to", "between") and _rises(first, figures[0]):
            kind, last = "range", figures.pop(0)
        elif figures and written.text[first.end : figures[0].start] == "/":
            kind, last = "pair", figures.pop(0)
        numbers = (last.value,) if kind == "number" else (_in_the_unit_of(first, last), last.value)
        bound = next((_bound(each) for each in (first, last) if each.is_bound), None)
        start, end = written.origin(first.start, max(last.end, last.unit_end))
        bound = "min" if "+" in written.source[start + 1 : end] else bound
        measure = last.kind if first.kind == "plain" else first.kind
        sizes = [f"{(number * (last.unit.size if last.unit else 1)).normalize():f}" for number in numbers]
        key = f"{bound or ''} {('/' if kind == 'pair' else '-').join(sizes)} {last.unit.dimension if last.unit else ''}"
        places = tuple(written.origin(each.start, each.end) for each in (first, last)[-len(numbers) :])
        key = key.strip() + "%" * (measure == "percent")
        hedge = next((str(each.hedge) for each in (first, last) if each.is_bound), "")
        lead, currency = written.origin(min(first.lead, first.start), first.end)[0], first.currency or last.currency
        yield Span(start, end, kind, key, numbers, bound, last.unit, measure, places, hedge, lead, currency)


def _bound(figure: Figure) -> Literal["min", "max"]:
    return "min" if figure.is_lower_bound else "max"


def _in_the_unit_of(first: Figure, last: Figure) -> Decimal:
    if first.unit and last.unit and first.unit.dimension == last.unit.dimension:
        return first.value * first.unit.size / last.unit.size
    shares_the_scale = first.scale == 1 and first.value * last.scale <= last.value
    return first.value * last.scale if shares_the_scale else first.value


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"] or 12)
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    return time(hour, int(clock["minute"] or 0))


def _rises(first: Figure, last: Figure) -> bool:
    return _in_the_unit_of(first, last) <= last.value
