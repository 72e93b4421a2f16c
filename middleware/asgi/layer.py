"""The ASGI middleware."""

import asyncio
import inspect
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any, TypeAlias

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from groundrule.errors import UsageError
from groundrule.middleware.asgi.attempt import LIGHT_BYTES, Attempt, Holding
from groundrule.middleware.asgi.fields import Fields, dumped, parsed, text_at, value_at, with_value
from groundrule.middleware.asgi.responses import Responder, as_it_came
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.pipeline import Pipeline
from groundrule.middleware.stages import logger
from groundrule.middleware.turn import Draft, Reply, Turn

ScopeOf: TypeAlias = Callable[[Request], str | Awaitable[str | None] | None]

MAX_BODY_BYTES = 16 * 2**20


class GroundruleMiddleware:
    """Runs the requests to `paths` through a pipeline. Every other request, and every error status, is left alone.

    `scope` is given the request and says who may share cached answers with its caller; None, or an error, keeps the
    request away from the cache, as does leaving `scope` out. A replay never reaches the handler, so this function must
    do the authentication, or stand behind middleware that does. With `reports=False`, clients get only the verdict.
    """

    def __init__(
        self,
        app: ASGIApp,
        *,
        paths: str | Sequence[str],
        pipeline: Pipeline | None = None,
        scope: ScopeOf | None = None,
        fields: Fields | None = None,
        reports: bool = True,
        max_body_bytes: int = MAX_BODY_BYTES,
    ) -> None:
        self._paths = [paths] if isinstance(paths, str) else list(paths)
        if not self._paths or not all(path.startswith(("/", "*")) for path in self._paths):
            raise UsageError(f'`paths` lists the routes that answer questions, such as ["/ask"]; not {paths!r}.')
        if scope is not None and not callable(scope):
            raise UsageError('`scope` is a function of the request. If all callers may share, use lambda _: "all".')
        self.app = app
        self.pipeline = pipeline or Pipeline()
        self._scope_of = scope if self.pipeline.modes["cache"] != "off" else None
        self._fields = fields or Fields()
        self._responder = Responder(self._fields, reports)
        self._max_bytes = max_body_bytes
        if scope is None and self.pipeline.modes["cache"] != "off":
            logger.warning("GroundruleMiddleware has no `scope` function, so it will cache nothing.")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._applies_to(scope):
            return await self.app(scope, receive, send)
        received, body = await self._read_request(receive)
        if body is None and received[-1]["type"] == "http.disconnect":
            return await self.app(scope, _replaying(received, receive), send)
        turn = await self._turn(scope, body or b"")
        attempts: list[Attempt] = []

        async def draft(turn: Turn) -> Draft:
            attempts.append(self._attempt(send, is_retry=bool(attempts)))
            if body is None and turn.feedback:
                return Draft(None)  # The rest of an outsize request has been used up.
            return await attempts[-1].run(self.app, scope, _replaying(received, receive), turn)

        try:
            reply = await self.pipeline.arun(draft, turn)
            wants_stream = "text/event-stream" in Request(scope).headers.get("accept", "")
            for message in await self._ending(reply, wants_stream):
                await send(message)
            await _finish(attempts, reply)
        finally:
            for attempt in attempts:
                attempt.cancel()
        return None

    def _applies_to(self, scope: Scope) -> bool:
        if scope["type"] != "http" or scope["method"] not in ("GET", "POST"):
            return False
        paths = {scope["path"], scope["path"].removeprefix(scope.get("root_path", ""))}
        return any(fnmatchcase(path, pattern) for path in paths for pattern in self._paths)

    def _attempt(self, send: Send, *, is_retry: bool) -> Attempt:
        pipeline = self.pipeline
        holds: Holding = "all" if pipeline.holds_streams else "json" if pipeline.reports else "nothing"
        return Attempt(send, self._fields, self._max_bytes, "even_errors" if is_retry else holds, pipeline.fails_closed)

    async def _read_request(self, receive: Receive) -> tuple[list[Message], bytes | None]:
        """The body is None if it was cut off or passes the limit. The handler gets all of it in any case."""
        received, size = [], 0
        while size <= self._max_bytes:
            received.append(await receive())
            size += len(received[-1].get("body", b""))
            if received[-1]["type"] != "http.request":
                break
            if not received[-1].get("more_body") and size <= self._max_bytes:
                return received, b"".join(message.get("body", b"") for message in received)
        return received, None

    async def _turn(self, scope: Scope, body: bytes) -> Turn:
        request = Request(scope)
        try:
            light = len(body) <= LIGHT_BYTES
            turn = self._asked(request, body) if light else await off_the_loop(lambda: self._asked(request, body))
        except RecursionError:
            return Turn(None)
        if self._scope_of and turn.key is not None:
            turn.scope = await self._scope(self._scope_of, request)
        return turn

    def _asked(self, request: Request, body: bytes) -> Turn:
        fields, sent = self._fields, parsed(body)
        in_body = text_at(sent, fields.question)
        turn = Turn(request.query_params.get(fields.question) if in_body is None else in_body)
        history = value_at(sent, fields.history)
        turn.history = history if isinstance(history, list) else ()
        # A body that we cannot read could change the answer, so such a request has no key.
        if self._scope_of is None or turn.question is None or (sent is None and request.method == "POST"):
            return turn
        for path in (*fields.ignored, *([] if in_body is None else [fields.question])):
            sent = sent if value_at(sent, path) is None else with_value(sent, path, None)
        left_out = (*fields.ignored, *([fields.question] if in_body is None else []))
        query = [pair for pair in request.query_params.multi_items() if pair[0] not in left_out]
        wants_stream = "text/event-stream" in request.headers.get("accept", "")
        turn.key = ["asgi", request.method, request.scope["path"], query, dumped(sent), wants_stream]
        return turn

    async def _scope(self, scope_of: ScopeOf, request: Request) -> str | None:
        try:
            is_async = inspect.iscoroutinefunction(scope_of)
            scope = scope_of(request) if is_async else await off_the_loop(lambda: scope_of(request))
            scope = await scope if inspect.isawaitable(scope) else scope
            if not isinstance(scope, str | None):
                raise UsageError(f"it must return text or None, not {type(scope).__name__}")
        except Exception as error:
            logger.warning("The `scope` function failed, so this request is kept away from the cache: %r", error)
            return None
        # An empty scope is most often a header that was not sent.
        return scope or None

    async def _ending(self, reply: Reply, wants_stream: bool) -> list[Message]:
        attempt: Attempt | None = reply.draft.source if reply.draft else None
        size = len(attempt.body) if attempt else len((reply.extra or {}).get("body", ""))
        try:
            if size > LIGHT_BYTES:
                return await off_the_loop(lambda: self._responder.messages(reply, wants_stream))
            return self._responder.messages(reply, wants_stream)
        except Exception:
            if attempt is None or self.pipeline.fails_closed:
                raise
            logger.exception("The verdict could not be added to turn %s, which goes out as it came.", reply.id)
            return as_it_came(attempt)


async def _finish(attempts: Sequence[Attempt], reply: Reply) -> None:
    """Lets the host's background tasks run. Only the attempt that was sent can still fail the request."""
    for attempt in attempts:
        if attempt.task and reply.draft and attempt is reply.draft.source:
            await attempt.task
        elif attempt.task:
            await asyncio.gather(attempt.task, return_exceptions=True)


def _replaying(received: Sequence[Message], receive: Receive) -> Receive:
    waiting = deque(received)

    async def replay() -> Any:
        return waiting.popleft() if waiting else await receive()

    return replay
