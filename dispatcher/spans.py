"""A request, and the spans of it that could be an open argument's value."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from groundrule.dispatcher.tools import Parameter
from groundrule.settings import Settings


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    value: Any


@dataclass
class Request:
    text: str
    today: date
    settings: Settings

    def spans_for(self, parameter: Parameter) -> dict[str, Span]:
        return {}

    def value_stated(self, parameter: Parameter, written: Any) -> Any:
        return written if str(written) in self.text else None

    def shared_words(self, text: str) -> int:
        return len(set(text.lower().split()) & set(self.text.lower().split()))
