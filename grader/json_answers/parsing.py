"""JSON as a tree whose values know where they stand in the text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_DEPTH = 64

_FENCE = re.compile(r"\s*```(?i:json)?[ \t]*\r?\n(.*)```\s*", re.DOTALL)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}"]+')


@dataclass(frozen=True, eq=False)
class Value:
    key: str
    """Empty at the top and in an array."""
    start: int
    end: int
    text: str = ""
    """Of a string, or the literal of a number or a boolean."""
    is_string: bool = False
    members: tuple["Value", ...] | None = None
    """Of an object or an array."""
    is_array: bool = False

    @property
    def is_number(self) -> bool:
        return not self.is_string and self.text[-1:].isdigit()


def is_json(answer: str) -> bool:
    """Whether a program is its reader, so that no words can be added to it. A bare number may as well be prose."""
    return answer.lstrip().startswith(("{", "[", '"')) and _is_valid(answer)


def parse(answer: str) -> Value | None:
    fenced = _FENCE.fullmatch(answer)
    start, end = fenced.span(1) if fenced else (0, len(answer))
    if not _is_valid(answer[start:end]):
        return None
    tokens = _TOKEN.finditer(answer, start, end)
    try:
        return _value("", next(tokens), tokens, 0)
    except RecursionError:
        return None


def _is_valid(text: str) -> bool:
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def _value(key: str, token: re.Match[str], tokens: Iterator[re.Match[str]], depth: int) -> Value:
    """The text is known to be valid, so commas and colons need no reading."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if token[0].startswith('"'):
        return Value(key, *token.span(), json.loads(token[0]), is_string=True)
    if token[0] not in "[{":
        return Value(key, *token.span(), "" if token[0] == "null" else token[0])
    members, is_array = [], token[0] == "["
    while (inner := next(tokens))[0] not in "]}":
        name, first = ("", inner) if is_array else (json.loads(inner[0]), next(tokens))
        members.append(_value(name, first, tokens, depth + 1))
    return Value(key, token.start(), inner.end(), members=tuple(members), is_array=is_array)
