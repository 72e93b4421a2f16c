"""One chat request on its way to the model, and the answer on its way back."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from groundrule.middleware.pipeline import Pipeline
from groundrule.middleware.service import chat
from groundrule.middleware.service.chat import Chat
from groundrule.middleware.service.wire import Refusal, json_response
from groundrule.middleware.stages import logger
from groundrule.middleware.turn import Draft, Reply, Turn
from groundrule.middleware.upstream import Upstream, UpstreamError, cost_of


@dataclass
class Said:
    """One reply of the model."""

    whole: dict[str, Any] | None = None
    unsent: list[dict[str, Any]] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    calls: list[str] | None = None
    """The ids of its tool calls, if it made any."""
    finish_reason: str | None = None
    cost: float = 0.0

    def hear(self, choice: dict[str, Any]) -> None:
        part = choice.get("message") or choice.get("delta") or {}
        self.pieces += [part["content"]] if isinstance(part.get("content"), str) else []
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        if part.get("tool_calls") or part.get("function_call"):
            self.calls = [*(self.calls or ()), *(call["id"] for call in part.get("tool_calls") or () if call.get("id"))]


class Relay(Response):
    """A response that runs the pipeline itself, because a stream starts before the pipeline ends."""

    def __init__(
        self,
        pipeline: Pipeline,
        upstream: Upstream,
        request: Chat,
        turn: Turn,
        results: Any,
        on_tool_calls: Callable[[list[str]], None],
    ) -> None:
        super().__init__()
        self._pipeline, self._upstream, self._request = pipeline, upstream, request
        self._turn, self._results, self._on_tool_calls = turn, results, on_tool_calls
        self._usages: list[dict[str, Any]] = []
        self._around = chat.envelope(upstream.model)
        self._started = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """If the client leaves, the model is stopped, and nothing is stored."""
        self._send = send
        work, gone = asyncio.ensure_future(self._respond(scope, receive)), asyncio.ensure_future(receive())
        try:
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
        finally:
            work.cancel()
            gone.cancel()

    async def _respond(self, scope: Scope, receive: Receive) -> None:
        try:
            reply = await self._pipeline.arun(self._draft, self._turn)
        except UpstreamError as error:
            refusal = refusal_for(error)
            if self._started:
                return await self._write([refusal.body], last=True)
            return await refusal.response()(scope, receive, self._send)
        said: Said | None = reply.draft.source if reply.draft else None
        is_ours = reply.report is not None or said is None
        headers = reply.headers() if is_ours else {}
        if self._request.stream:
            chunks = self._last_chunks(reply, said) if is_ours or said is None else said.unsent
            return await self._write([*chunks, "[DONE]"], headers, last=True)
        body = self._completion(reply, said) if is_ours or said is None else said.whole
        return await json_response(body, headers=headers)(scope, receive, self._send)

    async def _draft(self, turn: Turn) -> Draft:
        arguments = self._request.arguments
        if turn.feedback:
            again = [{"role": "assistant", "content": turn.previous}, {"role": "user", "content": turn.feedback}]
            arguments["messages"] = [*self._request.messages, *again]
            # The client never sees this exchange, so a tool call made in it would start a loop without end.
            arguments |= {"tool_choice": "none"} if self._request.tools else {}
        response = await self._upstream.acomplete(**arguments)
        said = Said()
        if self._request.stream:
            await self._listen(response, said, is_retry=bool(turn.feedback))
        else:
            said.whole = self._noted(response, said)
        if said.calls is not None:
            self._on_tool_calls(said.calls)
        answer = "".join(said.pieces) if said.calls is None else ""
        return Draft(answer or None, self._results, complete=said.finish_reason == "stop", cost=said.cost, source=said)

    async def _listen(self, stream: Any, said: Said, *, is_retry: bool) -> None:
        try:
            async with aclosing(stream):
                async for piece in stream:
                    said.unsent.append(self._noted(piece, said))
                    may_pass = said.calls is not None or not self._pipeline.holds_streams
                    # The closing chunks wait for the verdict.
                    if may_pass and not is_retry and said.finish_reason is None:
                        ready, said.unsent = said.unsent, []
                        await self._write(ready)
        except Exception as error:
            raise self._upstream.failure(error) from error

    def _noted(self, response: Any, said: Said) -> dict[str, Any]:
        plain: dict[str, Any] = response.model_dump(mode="json", exclude_none=True, warnings=False)
        self._around |= {name: plain[name] for name in self._around if name in plain}
        for choice in plain.get("choices", [])[:1]:
            said.hear(choice)
            choice.setdefault("finish_reason", None)
            choice.get("message", {}).setdefault("content", None)
        if plain.get("usage"):
            self._usages.append(plain["usage"])
            said.cost = cost_of(response)
        return plain

    def _text(self, reply: Reply) -> str:
        """Words of ours would break the JSON that the client asked for, so it gets only the verdict."""
        if self._request.wants_json and reply.report and reply.action in ("annotated", "clarified"):
            return reply.report.answer
        return reply.answer

    def _completion(self, reply: Reply, said: Said | None) -> dict[str, Any]:
        body = said.whole if said and said.whole else chat.completion(self._around, "")
        choice, text = body["choices"][0], self._text(reply)
        if text != choice["message"]["content"]:
            choice["message"] = {"role": "assistant", "content": text}
        return body | {"usage": chat.usage_of(self._usages), "groundrule": reply.to_dict()}

    def _last_chunks(self, reply: Reply, said: Said | None) -> list[dict[str, Any]]:
        """The verdict rides on the chunk that finishes the answer, as clients expect a choice in every chunk."""
        text, heard = self._text(reply), "".join(said.pieces) if said else ""
        chunks = [_unfinished(each) for each in (said.unsent if said else ()) if _says_something(each)]
        if self._started and text != heard:
            chunks.append(chat.chunk(self._around, {"content": reply.addition_to(heard)}))
        elif text != heard or said is None:
            chunks = [chat.chunk(self._around, {"role": "assistant", "content": text})]
        finish_reason = (said and said.finish_reason) or "stop"
        chunks.append(chat.chunk(self._around, {}, finish_reason) | {"groundrule": reply.to_dict()})
        if (self._request.stream_options or {}).get("include_usage"):
            chunks.append(chat.chunk(self._around, {}) | {"choices": [], "usage": chat.usage_of(self._usages)})
        return chunks

    async def _write(self, chunks: list[Any], headers: dict[str, str] | None = None, *, last: bool = False) -> None:
        if not self._started:
            self._started = True
            ours = {"content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache", **(headers or {})}
            raw = [(name.encode(), value.encode()) for name, value in ours.items()]
            await self._send({"type": "http.response.start", "status": 200, "headers": raw})
        await self._send(
            {"type": "http.response.body", "body": b"".join(map(chat.event, chunks)), "more_body": not last}
        )


def refusal_for(error: UpstreamError) -> Refusal:
    """Only a fault in the request is the client's to read. The rest may describe the operator's account."""
    if error.status in (400, 413, 422):
        return Refusal(422, str(error))
    logger.warning("%s", error)
    if error.status == 429:
        return Refusal(429, "The chat model's rate limit was reached.", {"retry-after": "1"})
    return Refusal(504 if error.status == 408 else 502, "The chat model failed. The service's log has the cause.")


def _says_something(chunk: dict[str, Any]) -> bool:
    return any(choice.get("delta") for choice in chunk.get("choices", ()))


def _unfinished(chunk: dict[str, Any]) -> dict[str, Any]:
    choices = [choice | {"finish_reason": None} for choice in chunk["choices"]]
    return {name: value for name, value in chunk.items() if name != "usage"} | {"choices": choices}
