"""Finding the numbers, dates and short phrases of a request."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from itertools import groupby
from typing import Any, Literal, TypeAlias

from groundrule import specs
from groundrule.dispatcher.wording import WORDING
from groundrule.text.figures import find_figures
from groundrule.text.periods import Period
from groundrule.text.words import FUNCTION_WORDS, Token

MAX_SPANS = 64
"""Offered for one argument."""
MAX_PHRASE_WORDS = 6

FILLER: frozenset[str] = FUNCTION_WORDS | frozenset(specs.words("dispatcher")["filler"].split())
"""Words that ask, and say nothing of what is asked for."""

Form: TypeAlias = Literal[
    "number", "money", "percent", "day", "first", "last", "quoted", "code", "name", "time", "chunk", "words"
]

_LABELS = WORDING.questions["span_labels"]
_QUOTED = re.compile(
    r"""(?<!\w)(?:"([^"\n]{1,200})"|“([^”\n]{1,200})”|`([^`\n]{1,200})`"""
    r"""|['‘]([^\n]{1,200}?)['’])(?!\w)"""
)
_UNSPACED = re.compile(r"""[^\s,;"'“”‘’`()\[\]]+""")
_CODE = re.compile(r"\w[-_./@:\\]+\w|[^\W\d]\d|\d[^\W\d]|\d{3}")
_ISO_MOMENT = re.compile(r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?")
_CLOCK = re.compile(
    r"(?<![\w:.])(?:(?P<hour>[01]?\d|2[0-3])(?::(?P<minute>[0-5]\d))?"
    r"(?: ?(?P<half>[ap])\.?m\b|(?<=:\d\d)(?![\d:]))|noon\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    label: str
    value: Any
    form: Form
    """A period gives its "first" and its "last" day. A "chunk" is a whole run of words that are not filler."""
    tense: Literal["past", "future", "ambiguous"] | None = None
    """Set where the same words have another reading, as "Friday" and "01/02/2027" do."""

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


def labelled(spans: Iterable[Span]) -> dict[str, Span]:
    found: dict[str, Span] = {}
    for span in spans:
        found.setdefault(span.label, span)
        if len(found) == MAX_SPANS:
            break
    return found


def numbers(text: str, locale: str) -> Iterator[Span]:
    """Each mention is a span of its own: "2 beds and 2 baths" fills two arguments."""
    mentions: Counter[str] = Counter()
    for figure in find_figures(text, locale):
        written = text[figure.start : figure.end]
        mentions[written] += 1
        label = _LABELS["again"].format(words=written, count=mentions[written]) if mentions[written] > 1 else written
        value = int(figure.value) if figure.value == figure.value.to_integral_value() else figure.value
        form: Form = "money" if figure.kind == "money" else "percent" if figure.kind == "percent" else "number"
        yield Span(figure.start, figure.end, label, value, form)


def days(text: str, periods: Iterable[Period], today: date) -> Iterator[Span]:
    for period in periods:
        written, first_reading = text[period.start : period.end], period.readings[:1]
        # Readings that differ by a week's start or an inclusive bound are one meaning, and the likeliest stands for it.
        readings = [*first_reading, *(each for each in period.readings[1:2] if _is_another_meaning(period, today))]
        for place, reading in enumerate(readings):
            tense: Any = None if len(readings) == 1 else ("past", "future")[place] if period.relative else "ambiguous"
            ends: dict[Form, date | None] = {"first": reading.first, "last": reading.last}
            for form, day in ({"day": reading.first} if reading.first == reading.last else ends).items():
                if day is not None:
                    label = _LABELS[form].format(words=written, day=day) + _LABELS.get(tense, "")
                    yield Span(period.start, period.end, label, day, form, tense)  # type: ignore[arg-type]


def moments(text: str, days: Iterable[Span]) -> Iterator[Span]:
    """A day needs a time beside it, since midnight would be a guess. A period's two ends need none."""
    written = list(_ISO_MOMENT.finditer(text))
    for match in written:
        with suppress(ValueError):
            yield Span(*match.span(), match[0], datetime.fromisoformat(match[0]), "day")
    clocks = list(_CLOCK.finditer(text))
    for day in days:
        if any(day.overlaps(*match.span()) for match in written):
            continue
        if day.form != "day":
            edge = time.min if day.form == "first" else time(23, 59, 59)
            yield replace(day, value=datetime.combine(day.value, edge))
        for clock in clocks if day.form == "day" else ():
            if len(text[min(day.end, clock.end()) : max(day.start, clock.start())].split()) <= 1:
                label = _LABELS["moment"].format(day=day.label, time=clock[0])
                yield replace(day, label=label, value=datetime.combine(day.value, _time_of(clock)))


def phrases(text: str, tokens: Sequence[Token], periods: Iterable[Period]) -> Iterator[Span]:
    """The likeliest kinds first, so that a long request loses only its least likely spans."""

    def span(start: int, end: int, form: Form) -> Span:
        return Span(start, end, text[start:end], text[start:end], form)

    yield from (span(*match.span(match.lastindex or 0), "quoted") for match in _QUOTED.finditer(text))
    yield from (span(period.start, period.end, "time") for period in periods)
    yield from (span(*match.span(), "time") for match in _CLOCK.finditer(text))
    for match in _UNSPACED.finditer(text):
        if _CODE.search(word := match[0].rstrip(".!?:")):
            yield span(match.start(), match.start() + len(word), "code")
    yield from (span(start, end, "name") for start, end in _names(tokens))
    for is_content, group in groupby(tokens, lambda token: token.is_word and token.key not in FILLER):
        if is_content and len(run := list(group)) <= MAX_PHRASE_WORDS:
            yield span(run[0].start, run[-1].end, "chunk")
    for length in range(1, MAX_PHRASE_WORDS + 1):
        for run in (list(tokens[at : at + length]) for at in range(len(tokens) - length + 1)):
            ends_are_content = all(end.is_word and end.key not in FILLER for end in (run[0], run[-1]))
            if ends_are_content and not any(token.text in ".?!;" for token in run):
                yield span(run[0].start, run[-1].end, "words")


def _is_another_meaning(period: Period, today: date) -> bool:
    one, other = period.readings[:2]
    if not period.relative:
        return one.first == one.last and other.first == other.last
    return (one.first or one.last or today) <= today < (other.first or other.last or today)


def _names(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """Runs of capitalised words. A sentence's first word is capitalised anyway, so it does not count."""
    opening = {
        token.start
        for before, token in zip([None, *tokens], tokens, strict=False)
        if not before or before.text in ".?!"
    }
    for is_name, group in groupby(tokens, lambda token: token.text[0].isupper() and token.key not in FILLER):
        run = list(group)
        if is_name and run[0].start in opening:
            run = run[1:]
        if is_name and run:
            yield run[0].start, run[-1].end


def _time_of(clock: re.Match[str]) -> time:
    hour = int(clock["hour"] or 12)
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    return time(hour, int(clock["minute"] or 0))
