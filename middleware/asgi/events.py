"""Server-sent events: cutting a stream into them, and finding or replacing the answer that they spell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from groundrule.middleware.asgi.fields import Fields, dumped, parsed, text_at, value_at, with_value

_LINE_END = re.compile(r"\r\n|\r|\n")
_BLANK_LINE = re.compile(rb"(?>\r\n|\r|\n){2}")
_CLOSING = ("done", "end", "close")
_SPOKEN = ("message", "token", "delta", "text", "chunk", "content", "answer")


@dataclass(frozen=True)
class Event:
    raw: bytes

    @classmethod
    def of(cls, data: str, name: str = "message") -> "Event":
        lines = [] if name == "message" else [f"event: {name}"]
        lines += [f"data: {line}" for line in _LINE_END.split(data)]
        return cls("\n".join([*lines, "", ""]).encode(errors="replace"))

    @cached_property
    def _fields(self) -> list[tuple[str, str]]:
        lines = (line.partition(":") for line in _LINE_END.split(self.raw.decode("utf-8-sig", "replace")))
        return [(name, value.removeprefix(" ")) for name, _, value in lines]

    @cached_property
    def name(self) -> str:
        return dict(self._fields).get("event") or "message"

    @cached_property
    def data(self) -> str | None:
        lines = [value for name, value in self._fields if name == "data"]
        return "\n".join(lines) if lines else None

    @cached_property
    def json(self) -> Any:
        return parsed(self.data or "")

    @property
    def kind(self) -> str:
        """Many apps leave events unnamed, and say what each is in its JSON."""
        inner = self.name == "message" and (text_at(self.json, "type") or text_at(self.json, "event"))
        return (inner or self.name).lower()

    @property
    def closes(self) -> bool:
        """A client stops reading at one of these, so the verdict has to go before it."""
        return self.data == "[DONE]" or self.kind in _CLOSING

    @property
    def failed(self) -> bool:
        return self.kind == "error" or bool(value_at(self.json, "error"))


class Splitter:
    """Gives whole events, however the bytes were cut."""

    def __init__(self) -> None:
        self._rest = bytearray()

    def feed(self, chunk: bytes) -> Iterator[Event]:
        searched = max(0, len(self._rest) - 3)
        self._rest += chunk
        start = 0
        for end in [match.end() for match in _BLANK_LINE.finditer(self._rest, searched)]:
            yield Event(bytes(self._rest[start:end]))
            start = end
        del self._rest[:start]

    @property
    def rest(self) -> bytes:
        return bytes(self._rest)


class Stream:
    """A finished stream. Its answer is in pieces, or whole in one event, or both."""

    def __init__(self, events: Sequence[Event], fields: Fields) -> None:
        self.events, self._fields = events, fields
        spoken = {n: event for n, event in enumerate(events) if event.data is not None and _is_spoken(event)}
        plain = [n for n, event in spoken.items() if not isinstance(event.json, dict)]
        # A piece such as `1200` or `"Alder"` is JSON by accident, so the stream as a whole decides.
        self._quoted = all(isinstance(events[n].json, str) for n in plain)
        pieces = {n: path for n, event in spoken.items() if (path := _path_to_text(event, fields.deltas))}
        whole = {n: fields.answer for n, event in enumerate(events) if text_at(event.json, fields.answer) is not None}
        self._pieces: dict[int, str] = pieces or dict.fromkeys(plain, "") or whole
        self._whole = {n: path for n, path in whole.items() if n not in self._pieces}

    @property
    def answer(self) -> str | None:
        """What a reader watched being written."""
        return "".join(self._text(n, path) for n, path in self._pieces.items()) if self._pieces else None

    @property
    def results(self) -> Any:
        name = self._fields.results
        found = [results for event in self.events if (results := _results_in(event, name)) is not None]
        if len(found) <= 1:
            return found[0] if found else None
        return [result for each in found for result in (each if _lists_results(each) else [each])]

    def saying(self, answer: str) -> list[Event]:
        """The same stream, with `answer` in its first piece and nothing in the others."""
        if not self._pieces:
            return [self.piece(answer), *self.events]
        texts = dict.fromkeys(self._pieces, "") | dict.fromkeys([next(iter(self._pieces)), *self._whole], answer)
        paths = self._pieces | self._whole
        return [
            self._holding(n, paths[n], texts[n]) if n in texts else event
            for n, event in enumerate(self.events)
            if texts.get(n, True) or paths[n]
        ]

    def piece(self, text: str) -> Event:
        """One more piece, in the shape of the first."""
        if not self._pieces:
            return Event.of(dumped(with_value({}, self._fields.answer, text)))
        return self._holding(*next(iter(self._pieces.items())), text)

    def _text(self, number: int, path: str) -> str:
        event = self.events[number]
        return (text_at(event.json, path) if path else event.json if self._quoted else event.data) or ""

    def _holding(self, number: int, path: str, text: str) -> Event:
        event = self.events[number]
        data = dumped(with_value(event.json, path, text)) if path else dumped(text) if self._quoted else text
        return Event.of(data, event.name)


def _is_spoken(event: Event) -> bool:
    """Status lines, reasoning and SQL travel in events of other kinds."""
    words = re.split(r"[^a-z]+", event.kind)
    return not event.closes and words[-1] in _SPOKEN and not {"reasoning", "thinking", "tool", "input"} & set(words)


def _path_to_text(event: Event, paths: Sequence[str]) -> str | None:
    return next((path for path in paths if text_at(event.json, path) is not None), None)


def _results_in(event: Event, name: str) -> Any:
    inner = value_at(event.json, name)
    return event.json if inner is None and event.name == name else inner


def _lists_results(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) and "rows" in item for item in value)
