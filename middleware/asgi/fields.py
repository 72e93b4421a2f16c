"""Where the host's JSON keeps the question, the answer and the rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import uuid4

from groundrule.grader.evidence.cells import load_json


@dataclass(frozen=True)
class Fields:
    """Each is a name, or a path with dots such as "data.text" or "messages.-1.content"."""

    question: str = "question"
    """In the request's JSON, or else in its query string."""
    history: str = "history"
    answer: str = "answer"
    results: str = "results"
    """In the response, or in any event of a stream. An event of this name holds nothing but results."""
    deltas: Sequence[str] = ("delta", "token", "text", "content", "choices.0.delta.content")
    """Where an event of a stream holds the next piece of the answer."""
    ignored: Sequence[str] = ()
    """Fields and query parameters of the request, such as its id, that are left out of the cache key."""


def parsed(text: str | bytes) -> Any:
    """None for what is not JSON."""
    try:
        return load_json(text if isinstance(text, str) else text.decode("utf-8-sig"))
    except (ValueError, RecursionError, ArithmeticError):
        return None


def dumped(value: Any) -> str:
    """A number with more digits than a float holds is written as it was read."""
    mark = uuid4().hex

    def marked(number: Decimal) -> str:
        return f"{mark}{number}{mark}"

    return json.dumps(value, separators=(",", ":"), default=marked).replace(f'"{mark}', "").replace(f'{mark}"', "")


def value_at(value: Any, path: str) -> Any:
    for step in path.split("."):
        place = _place(value, step)
        if place is None:
            return None
        value = value[place]
    return value


def text_at(value: Any, path: str) -> str | None:
    text = value_at(value, path)
    return text if isinstance(text, str) else None


def answer_at(value: Any, path: str) -> str | None:
    """An object or an array is an answer too, and is graded as JSON."""
    answer = value_at(value, path)
    return dumped(answer) if isinstance(answer, dict | list) else text_at(value, path)


def with_value(value: Any, path: str, new: Any) -> Any:
    """A copy with `new` at the path. Dicts are made where the path leads nowhere."""
    step, _, rest = path.partition(".")
    place = _place(value, step)
    inner = with_value(None if place is None else value[place], rest, new) if rest else new
    if isinstance(place, int):
        items = list(value)
        items[place] = inner
        return items
    return {**(value if isinstance(value, dict) else {}), step: inner}


def _place(value: Any, step: str) -> str | int | None:
    if isinstance(value, list) and step.removeprefix("-").isdecimal():
        return int(step) if -len(value) <= int(step) < len(value) else None
    return step if isinstance(value, dict) and step in value else None
