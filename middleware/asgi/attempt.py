"""One run of the host's app, with its response caught on the way out."""

import asyncio
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from groundrule.grader.recording import capture
from groundrule.middleware.asgi.events import Event, Splitter, Stream
from groundrule.middleware.asgi.fields import Fields, answer_at, parsed, value_at
from groundrule.middleware.grading import evidence_of
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.turn import Draft, Turn

Holding: TypeAlias = Literal["nothing", "json", "all", "even_errors"]
"""The last is for a retry, whose failure must not reach the client."""

LIGHT_BYTES = 64_000
"""More JSON than this is read and written off the event loop."""


@dataclass
class Attempt:
    """Holds back no more of the response than the verdict needs."""

    send: Send
    fields: Fields
    max_bytes: int
    holds: Holding
    fail_closed: bool = False

    start: Message | None = None
    started: bool = False
    """The status line has gone out."""
    passed_on: bool = False
    """The response goes out as it comes, and there is nothing left for the layer to send."""
    is_stream: bool = False
    body: bytes = b""
    json: Any = None
    stream: Stream | None = None
    sent_events: int = 0
    finished: bool = False
    task: asyncio.Future[None] | None = None

    def __post_init__(self) -> None:
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._chunks: list[bytes] = []
        self._events: list[Event] = []
        self._splitter = Splitter()
        self._size = 0
        self._ignored = False
        self._unreadable: str | None = None

    async def run(self, app: ASGIApp, scope: Scope, receive: Receive, turn: Turn) -> Draft:
        """Returns when the response is whole. The app may still be running its background tasks."""
        scope = {**scope, "state": {**scope.get("state", {}), "groundrule": turn}}
        with capture() as queries:
            self.task = asyncio.ensure_future(app(scope, receive, self._catch))
            self.task.add_done_callback(lambda _: self._end())
            await self._ended
        if not self.finished:
            await self.task
        if self._unreadable or self._ignored or not self.finished:
            return Draft(None, unreadable=self._unreadable, source=self)
        answer, results = await off_the_loop(self._read) if self._size > LIGHT_BYTES else self._read()
        if answer is None and self.stream and any(event.failed for event in self._events):
            return Draft(None, source=self)
        if answer is None:
            return Draft(None, unreadable=f"The response has no text at `{self.fields.answer}`.", source=self)
        return Draft(
            answer,
            evidence_of(turn.results if turn.results is not None else results, queries),
            extra={"stream": self.is_stream, "body": self.body.decode(errors="replace")},
            complete=not any(event.failed for event in self._events),
            source=self,
        )

    def cancel(self) -> None:
        if self.task:
            self.task.cancel()

    @property
    def unsent(self) -> Sequence[Event]:
        return self._events[self.sent_events :]

    @property
    def unended(self) -> bytes:
        """The bytes after a stream's last whole event."""
        return self._splitter.rest

    @property
    def raw(self) -> bytes:
        return b"".join(self._chunks)

    async def _catch(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            await self._begin(message)
        elif message["type"] == "http.response.body" and not self._ignored:
            await self._take(message)
        elif self.passed_on or message["type"] == "http.response.debug":
            await self.send(message)
        if message["type"] == "http.response.body" and not message.get("more_body"):
            self.finished = True
            self._end()

    async def _begin(self, start: Message) -> None:
        self.start = start
        kind = Headers(raw=list(start.get("headers", ()))).get("content-type", "").lower()
        self.is_stream = kind.startswith("text/event-stream")
        succeeded = 200 <= start["status"] < 300 and start["status"] != 204
        if succeeded and not self.is_stream and "json" not in kind:
            self._unreadable = "The response is neither JSON nor server-sent events."
        self._ignored = not succeeded or bool(self._unreadable)
        withheld = self.holds == "even_errors" or (succeeded and self.fail_closed)
        self.passed_on = self.holds == "nothing" or (self._ignored and not withheld)
        if self.passed_on:
            await self._open(start)
        elif self.is_stream and self.holds == "json":
            await self._open(without(start, "content-length"))

    async def _take(self, message: Message) -> None:
        chunk = message.get("body", b"")
        self._chunks.append(chunk)
        self._size += len(chunk)
        if self.passed_on:
            await self.send(message)
        elif self.is_stream:
            self._events += self._splitter.feed(chunk)
            await self._relay()
        if self._size > self.max_bytes:
            await self._give_up(message)

    async def _relay(self) -> None:
        ready = []
        while self.started and self.sent_events < len(self._events) and not self._events[self.sent_events].closes:
            ready.append(self._events[self.sent_events].raw)
            self.sent_events += 1
        if ready:
            await self.send({"type": "http.response.body", "body": b"".join(ready), "more_body": True})

    async def _give_up(self, message: Message) -> None:
        self._unreadable, self._ignored = f"The response is larger than the limit of {self.max_bytes:,} bytes.", True
        if not (self.passed_on or self.fail_closed or self.holds == "even_errors"):
            assert self.start is not None
            self.passed_on = True
            held = b"".join(event.raw for event in self.unsent) + self.unended if self.is_stream else self.raw
            if not self.started:
                await self._open(self.start)
            await self.send({**message, "body": held})
        self._chunks, self._events, self._splitter = [], [], Splitter()

    async def _open(self, start: Message) -> None:
        self.started = True
        await self.send(start)

    def _end(self) -> None:
        if not self._ended.done():
            self._ended.set_result(None)

    def _read(self) -> tuple[str | None, Any]:
        assert self.start is not None
        self.body = self.raw
        if Headers(raw=list(self.start.get("headers", ()))).get("content-encoding") == "gzip":
            try:
                self.body = zlib.decompressobj(wbits=31).decompress(self.body, self.max_bytes)
            except zlib.error:
                return None, None
        if not self.is_stream:
            self.json = parsed(self.body)
            return answer_at(self.json, self.fields.answer), value_at(self.json, self.fields.results)
        if self.passed_on:
            self._events = list(self._splitter.feed(self.body))
        self.stream = Stream(self._events, self.fields)
        return self.stream.answer, self.stream.results


def without(start: Message, *names: str) -> Message:
    return {
        **start,
        "headers": [(n, value) for n, value in start.get("headers", ()) if n.decode().lower() not in names],
    }
