"""The end of a response: the host's own, changed as the policy says, or one made without the host."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from starlette.types import Message

from groundrule.grader.json_answers import is_json
from groundrule.middleware.asgi.attempt import Attempt, without
from groundrule.middleware.asgi.events import Event, Splitter, Stream
from groundrule.middleware.asgi.fields import Fields, dumped, parsed, value_at, with_value
from groundrule.middleware.turn import Reply

OUR_NAME = "groundrule"
"""Of the field that we add to JSON, and of the event that we add to a stream."""

_ABOUT_THE_OLD_BODY = ("content-length", "content-encoding", "etag", "content-digest", "repr-digest", "content-md5")


@dataclass(frozen=True)
class Responder:
    fields: Fields
    reports: bool

    def messages(self, reply: Reply, wants_stream: bool) -> list[Message]:
        attempt: Attempt | None = reply.draft.source if reply.draft else None
        if attempt is None:
            return self._without_the_host(reply, wants_stream)
        if attempt.passed_on or attempt.start is None or not attempt.finished:
            return []
        if attempt.started:
            return [_body(self._rest_of_stream(reply, attempt))]
        if attempt.stream:
            unchanged = reply.answer == (attempt.stream.answer or "")
            events = attempt.stream.events if unchanged else attempt.stream.saying(reply.answer)
            return _whole(attempt.start, reply, self._with_verdict(events, reply) + attempt.unended * unchanged)
        if reply.draft and reply.draft.answer is not None and isinstance(attempt.json, dict):
            return _whole(attempt.start, reply, self._json(attempt.json, reply))
        if reply.action == "blocked":
            return self._without_the_host(reply, attempt.is_stream)
        return as_it_came(attempt)

    def _without_the_host(self, reply: Reply, wants_stream: bool) -> list[Message]:
        """A replay, a clarifying question, or a refusal. A replay carries none of the first caller's headers."""
        stored = reply.extra if reply.hit else None
        is_stream = stored["stream"] if stored else wants_stream
        if not is_stream:
            body = self._json(parsed(stored["body"]) if stored else {}, reply)
        elif stored:
            body = self._with_verdict(list(Splitter().feed(stored["body"].encode())), reply)
        else:
            body = self._with_verdict([Stream([], self.fields).piece(reply.answer)], reply)
        kind = b"text/event-stream; charset=utf-8" if is_stream else b"application/json"
        headers = [(b"content-type", kind), (b"cache-control", b"no-store")]
        return _whole({"type": "http.response.start", "status": 200, "headers": headers}, reply, body)

    def _json(self, body: Any, reply: Reply) -> bytes:
        payload = reply.to_dict(reports=self.reports)
        is_structure = isinstance(value_at(body, self.fields.answer), dict | list) and is_json(reply.answer)
        answer = parsed(reply.answer) if is_structure else reply.answer
        return dumped(with_value(body, self.fields.answer, answer) | {OUR_NAME: payload}).encode()

    def _rest_of_stream(self, reply: Reply, attempt: Attempt) -> bytes:
        stream = attempt.stream
        addition = reply.addition_to(stream.answer) if stream and stream.answer is not None else ""
        note = [stream.piece(addition)] if stream and addition else []
        return self._with_verdict([*note, *attempt.unsent], reply) + attempt.unended

    def _with_verdict(self, events: Sequence[Event], reply: Reply) -> bytes:
        last = next((number for number, event in enumerate(events) if event.closes), len(events))
        verdict = Event.of(dumped(reply.to_dict(reports=self.reports)), OUR_NAME)
        return b"".join(event.raw for event in (*events[:last], verdict, *events[last:]))


def as_it_came(attempt: Attempt) -> list[Message]:
    """What is still held of the host's response, unchanged."""
    if attempt.passed_on or attempt.start is None:
        return []
    if attempt.started:
        return [_body(b"".join(event.raw for event in attempt.unsent) + attempt.unended)]
    return [attempt.start, _body(attempt.raw)]


def _whole(start: Message, reply: Reply, body: bytes) -> list[Message]:
    start = without(start, *_ABOUT_THE_OLD_BODY)
    ours = reply.headers() | {"content-length": str(len(body))}
    start["headers"] += [(name.encode(), value.encode()) for name, value in ours.items()]
    return [start, _body(body)]


def _body(body: bytes) -> Message:
    return {"type": "http.response.body", "body": body}
