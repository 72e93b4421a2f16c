"""A request, and the values that code can find in it. The judge may pick one of these, and can write none."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any

from groundrule.dispatcher import spans
from groundrule.dispatcher.spans import Span
from groundrule.dispatcher.tools import Kind, Parameter
from groundrule.settings import Settings
from groundrule.text.periods import Period, find_periods
from groundrule.text.words import Token, tokenize

# In "the 13th of this month", the month alone is not what the user said.
_DAY_OF = re.compile(r"\d(?:st|nd|rd|th) of $")


@dataclass
class Request:
    text: str
    today: date
    settings: Settings

    def spans_for(self, parameter: Parameter) -> dict[str, Span]:
        """By the label that the judge sees."""
        if parameter.kind is Kind.NUMBER:
            return self.numbers
        if parameter.kind is Kind.DATE:
            return self._moments if parameter.timed else self._days
        return self._phrases

    def value_stated(self, parameter: Parameter, written: str | float) -> Any:
        """The request's own value that equals what a chat model wrote, or None."""
        if parameter.kind is Kind.PHRASE:
            found = re.search(rf"(?<!\w){re.escape(str(written).strip())}(?!\w)", self.text, re.IGNORECASE)
            return found[0] or None if found else None
        try:
            read = Decimal(str(written)) if parameter.kind is Kind.NUMBER else datetime.fromisoformat(str(written))
            value = read.date() if isinstance(read, datetime) and not parameter.timed else read
            return next((span.value for span in self.spans_for(parameter).values() if span.value == value), None)
        except (ValueError, InvalidOperation):
            return None

    @cached_property
    def tokens(self) -> list[Token]:
        return tokenize(self.text)

    @cached_property
    def periods(self) -> list[Period]:
        found = find_periods(self.text, self.today, self.settings.calendar)
        return [period for period in found if not _DAY_OF.search(self.text[: period.start])]

    @cached_property
    def numbers(self) -> dict[str, Span]:
        return spans.labelled(spans.numbers(self.text, self.settings.locale))

    @cached_property
    def _days(self) -> dict[str, Span]:
        return spans.labelled(spans.days(self.text, self.periods, self.today))

    @cached_property
    def _moments(self) -> dict[str, Span]:
        return spans.labelled(spans.moments(self.text, self._days.values()))

    @cached_property
    def _phrases(self) -> dict[str, Span]:
        return spans.labelled(spans.phrases(self.text, self.tokens, self.periods))
