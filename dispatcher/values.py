"""The values that a request's spans could give a parameter: its numbers, days, moments and phrases."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import compress, groupby
from typing import Any, Literal, TypeAlias

from groundrule import specs
from groundrule.dispatcher.vocabulary import FILLER
from groundrule.dispatcher.wording import WORDING
from groundrule.text.periods import Period
from groundrule.text.spans import Span
from groundrule.text.units import UNITS, Unit

MAX_VALUES = 64
"""Offered for one argument."""
MAX_PHRASE_WORDS = 6

Form: TypeAlias = Literal["number", "implied", "day", "first", "last", "quoted", "typed", "chunk", "words", "known"]

_LABELS = WORDING.questions["span_labels"]
_IMPLIED: dict[str, int] = specs.words("dispatcher")["implied_numbers"]
_DECADE = re.compile(r"(?:19|20)?(\d0)['’]?s")
_COUNTED = re.compile(r"^in |(?:ago|from now|from today)$", re.IGNORECASE)
_NIGHTS = re.compile(r"\s*(?:nights?|nts?|nites?)\b", re.IGNORECASE)
_QUOTED = re.compile(
    r"""(?<!\w)(?:"([^"\n]{1,200})"|“([^”\n]{1,200})”|`([^`\n]{1,200})`"""
    r"""|['‘]([^\n]{1,200}?)['’])(?!\w)"""
)
_ISO_MOMENT = re.compile(r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?")
_ENDS_A_PHRASE = re.compile(r"[?!;<>=|]|: |(?<!\b\w)(?<!\b\w\w)\. ")


@dataclass(frozen=True)
class Value:
    start: int
    end: int
    label: str
    value: Any
    form: Form
    """A range or a period gives its "first" and its "last". A "chunk" is a whole run of words that are not filler."""
    span: Span | None = None
    tense: Literal["past", "future", "ambiguous"] | None = None
    """Set where the same words have another reading, as "Friday" and "01/02/2027" do."""

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


def labelled(values: Iterable[Value]) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for value in values:
        found.setdefault(value.label, value)
        if len(found) == MAX_VALUES:
            break
    return found


def numbers(text: str, spans: Iterable[Span], unit: Unit | None) -> Iterator[Value]:
    """In the parameter's unit. Each mention is a value of its own: "2 beds and 2 baths" fills two arguments."""
    mentions: Counter[str] = Counter()
    for span in spans:
        if span.kind == "word" and span.key in _IMPLIED:
            label = _LABELS["converted"].format(words=text[span.start : span.end], value=_IMPLIED[span.key])
            yield Value(span.start, span.end, label, _IMPLIED[span.key], "implied", span)
        converted = span.in_unit(unit) or ()
        if unit is None and span.unit is UNITS["m"]:
            converted = tuple(number * 10**6 for number in converted)
        elif unit is UNITS["cents"] and span.unit is None:
            converted = tuple(number * 100 for number in converted)
        forms: tuple[Form, ...] = ("first", "last") if len(converted) == 2 else ("number",)
        for number, (start, end), form in zip(converted, span.places, forms, strict=False):
            label, value = text[start:end], _plain(number)
            if converted != span.numbers:
                label = _LABELS["converted"].format(words=text[start : span.end], value=value)
            mentions[label] += 1
            if mentions[label] > 1:
                label = _LABELS["again"].format(words=label, count=mentions[label])
            yield Value(span.start, span.end, label, value, form, span)


def years(text: str, spans: Iterable[Span], today: date) -> Iterator[Value]:
    """For a calendar year: "2019", "'14", "the 90s", "last year"."""

    def in_full(year: int | Decimal) -> int:
        return int(year) if year > 99 else int(year) + (2000 if year <= today.year % 100 + 2 else 1900)

    for span in spans:
        written, found = text[span.start : span.end], []
        if decade := _DECADE.fullmatch(written):
            first = in_full(int(written.rstrip("s'’") if len(written) > 4 else decade[1]))
            found = [first, first + 9]
        elif span.numbers and not span.unit and all(n % 1 == 0 and 0 <= n < 3000 for n in span.numbers):
            found = list(map(in_full, span.numbers))
        elif span.period and "month=" not in span.key:
            found = list(dict.fromkeys(day.year for day in (span.period.first, span.period.last) if day))
        forms: tuple[Form, ...] = ("first", "last") if len(found) == 2 else ("number",)
        for year, form in zip(found, forms, strict=False):
            label = str(year) if str(year) in written else _LABELS["converted"].format(words=written, value=year)
            yield Value(span.start, span.end, label, year, form, span)


def stays(text: str, spans: Iterable[Span], days: Sequence[Value], today: date) -> Iterator[Value]:
    """The day on which a length of time ends: "Friday, for 2 nights", or with no day, "within a week"."""
    starts = [(each.value, each.tense) for each in days if each.form == "day"] or [(today, None)]
    for span in (span for span in spans if span.kind == "number"):
        is_a_length = span.unit or _NIGHTS.match(text, span.end)
        for length in (span.in_unit(UNITS["days"]) or ()) if is_a_length else ():
            for start, tense in starts if length % 1 == 0 and 0 < length < 1000 else ():
                with suppress(OverflowError):
                    day = start + timedelta(int(length))
                    label = _LABELS["last"].format(words=text[span.start : span.end], day=day)
                    yield Value(span.start, span.end, label, day, "last", span, tense)


def days(text: str, spans: Iterable[Span], today: date) -> Iterator[Value]:
    for span, period in ((span, span.period) for span in spans if span.period):
        # Readings that differ by a week's start or an inclusive bound are one meaning, and the likeliest stands for it.
        counted = _COUNTED.search(text[span.start : span.end])
        other = [] if counted else _other_meaning(period, today)
        for place, reading in enumerate([*period.readings[-1:]] if counted else [*period.readings[:1], *other]):
            is_later = (reading.first or reading.last or today) > today or (place and not period.readings[0].first)
            tense: Any = None if not other else ("past", "future")[bool(is_later)] if period.relative else "ambiguous"
            ends: dict[Form, date | None] = {"first": reading.first, "last": reading.last}
            for form, day in ({"day": reading.first} if reading.first == reading.last else ends).items():
                if day is not None:
                    label = _LABELS[form].format(words=text[span.start : span.end], day=day) + _LABELS.get(tense, "")
                    yield Value(span.start, span.end, label, day, form, span, tense)  # type: ignore[arg-type]


def moments(text: str, spans: Sequence[Span], days: Iterable[Value]) -> Iterator[Value]:
    """A day needs a time beside it, since midnight would be a guess. A period's two ends need none."""
    written = list(_ISO_MOMENT.finditer(text))
    for match in written:
        with suppress(ValueError):
            yield Value(*match.span(), match[0], datetime.fromisoformat(match[0]), "day")
    for day in days:
        if any(day.overlaps(*match.span()) for match in written):
            continue
        if day.form != "day":
            yield replace(day, value=datetime.combine(day.value, time.min if day.form == "first" else time(23, 59, 59)))
        for span in spans if day.form == "day" else ():
            if span.clock and len(text[min(day.end, span.end) : max(day.start, span.start)].split()) <= 1:
                label = _LABELS["moment"].format(day=day.label, time=text[span.start : span.end])
                start, end = min(day.start, span.start), max(day.end, span.end)
                yield replace(day, start=start, end=end, label=label, value=datetime.combine(day.value, span.clock))


def phrases(text: str, spans: Iterable[Span], words: Sequence["Word"]) -> Iterator[Value]:
    """The likeliest kinds first, so that a long request loses only its least likely phrases."""

    def value(start: int, end: int, form: Form, span: Span | None = None) -> Value:
        return Value(start, end, text[start:end], text[start:end], form, span)

    yield from (value(*match.span(match.lastindex or 0), "quoted") for match in _QUOTED.finditer(text))
    for span in (span for span in spans if span.kind not in ("word", "mark")):
        yield value(span.start + text.startswith("#", span.start), span.end, "typed", span)
    for is_content, group in groupby(words, lambda word: word.is_content):
        run = list(group)
        if is_content and len(run) <= MAX_PHRASE_WORDS and not _ENDS_A_PHRASE.search(text, run[0].start, run[-1].end):
            yield value(run[0].start, run[-1].end, "chunk")
    for length in range(1, MAX_PHRASE_WORDS + 1):
        for first, last in zip(words, words[length - 1 :], strict=False):
            opens = first.is_content or (length > 1 and first.key == "the")
            if opens and last.is_content and not _ENDS_A_PHRASE.search(text, first.start, last.end):
                yield value(first.start, last.end, "words")
                if text.startswith(("'s", "’s"), last.end):
                    yield value(first.start, last.end + 2, "words")


@dataclass(frozen=True)
class Word:
    """A word, or a whole span of another type."""

    start: int
    end: int
    key: str
    span: Span
    is_name: bool
    """It has a capital that no sentence's start explains."""
    is_content: bool
    """It is no filler, or is part of a name: "328i", "search-indexer"."""


def words_of(text: str, spans: Iterable[Span]) -> list[Word]:
    words, opens = [], True
    for span in spans:
        written = text[span.start : span.end]
        if span.kind != "mark":
            is_name = written[0].isupper() and not opens and not re.fullmatch(r"I(?:['’]\w+)?", written)
            key = span.key if span.kind == "word" else written.lower()
            is_glued = text[max(span.start - 1, 0) : span.start].isdigit() or text.startswith("-", span.end)
            words.append(Word(span.start, span.end, key, span, is_name, key not in FILLER or is_name or is_glued))
        opens = written in ".?!"
    return words


def _plain(number: Decimal) -> int | Decimal:
    return int(number) if number == number.to_integral_value() else number


def _other_meaning(period: Period, today: date) -> list[Any]:
    """The reading on the other side of today, or with day and month swapped."""
    if len(period.readings) < 2:
        return []
    one, *others = period.readings
    if not period.relative:
        return [other for other in others[:1] if one.first == one.last and other.first == other.last]
    if period.key.startswith(("week", "+", "-")) and "=" not in period.key:
        return []
    own, *days = (each.first or each.last or today for each in period.readings)
    # Readings a day apart differ only in whether a bound counts.
    across = [(day > today) != (own > today) and abs((day - own).days) > 1 for day in days]
    return list(compress(others, across))[:1]
