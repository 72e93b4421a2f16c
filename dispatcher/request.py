"""A request, and the values that code can find in it. The judge may pick one of these, and can write none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any

from groundrule.dispatcher import values
from groundrule.dispatcher.tools import Kind, Parameter
from groundrule.dispatcher.values import Value, Word
from groundrule.dispatcher.vocabulary import CUES, is_negation
from groundrule.settings import Settings
from groundrule.text.spans import Span, read_spans

_NEGATION_REACH = 3
_EXCEPTING = re.compile(
    r"\b(?:(?:any|every)(?:\w*| \w+) but|all but|(?:other|rather) than|(?:apart|aside) from|instead of|w/o)"
    r" (?:an? |the )?(?:\w+ n?or )?$",
    re.IGNORECASE,
)


@dataclass
class Request:
    text: str
    today: date
    settings: Settings
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)
    """What one step of routing keeps for the next."""

    def part(self, start: int, end: int) -> "Request":
        return Request(self.text[start:end], self.today, self.settings)

    def spans_for(self, parameter: Parameter) -> dict[str, Value]:
        """By the label that the judge sees."""
        if parameter.kind is Kind.PHRASE and not parameter.known:
            return self._phrases
        if parameter not in self.memo:
            self.memo[parameter] = values.labelled(self._values_for(parameter))
        found: dict[str, Value] = self.memo[parameter]
        return found

    def value_stated(self, parameter: Parameter, written: str | float) -> Value | None:
        """The request's own value that equals what a chat model wrote, or None."""
        if parameter.kind is Kind.PHRASE:
            return self._phrase_stated(parameter, str(written).strip())
        try:
            read = Decimal(str(written)) if parameter.kind is Kind.NUMBER else datetime.fromisoformat(str(written))
            wanted = read.date() if isinstance(read, datetime) and not parameter.timed else read
            offered = [*self.spans_for(parameter).values(), *(self._other_days() if type(wanted) is date else ())]
            return next((value for value in offered if value.value == wanted), None)
        except (ValueError, InvalidOperation):
            return None

    def negation_of(self, at: int) -> int:
        """How many words before the one at this place a negation stands in its clause, or 0."""
        word = self.words[at]
        if _EXCEPTING.search(self.text, max(0, word.start - 60), word.start):
            return 1
        for back, before in enumerate(reversed(self.words[max(0, at - _NEGATION_REACH) : at]), 1):
            if before.key in CUES["ends_a_negation"] or re.search(r"[,.;?!]", self.text[before.end : word.start]):
                break
            if is_negation(before.key):
                return back
        return 0

    @cached_property
    def spans(self) -> list[Span]:
        return read_spans(self.text, self.today, self.settings.calendar, self.settings.locale)

    @cached_property
    def words(self) -> list[Word]:
        return values.words_of(self.text, self.spans)

    @cached_property
    def _phrases(self) -> dict[str, Value]:
        return values.labelled(values.phrases(self.text, self.spans, self.words))

    def _values_for(self, parameter: Parameter) -> Iterator[Value]:
        if parameter.kind is Kind.DATE:
            days = list(values.days(self.text, self.spans, self.today))
            if parameter.side == "last" and not parameter.timed:
                days += list(values.stays(self.text, self.spans, days, self.today))
            yield from values.moments(self.text, self.spans, days) if parameter.timed else days
        elif parameter.is_year:
            yield from values.years(self.text, self.spans, self.today)
        elif parameter.known:
            for phrase in self._phrases.values():
                if known := parameter.known.match(phrase.value):
                    yield replace(phrase, value=known, form="known")
        else:
            yield from values.numbers(self.text, self.spans, parameter.unit)

    def _other_days(self) -> Iterator[Value]:
        """By every defensible reading: "the last 7 days" may or may not count today."""
        for span in self.spans:
            for day in (day for reading in (span.period.readings if span.period else ()) for day in reading):
                yield Value(span.start, span.end, "", day, "day", span)

    def _phrase_stated(self, parameter: Parameter, written: str) -> Value | None:
        found = re.search(rf"(?<!\w){re.escape(written)}(?!\w)", self.text, re.IGNORECASE)
        if parameter.known:
            meant = parameter.known.match(written)
            return next((value for value in self.spans_for(parameter).values() if value.value == meant), None)
        return Value(*found.span(), found[0], found[0], "words") if found and found[0] else None
