"""One request on its way to the model, and the answer on its way back. All of it is in chat's format."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from groundrule.grader.evidence.transcript import is_answer_tool
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.pipeline import Pipeline
from groundrule.middleware.service import chat
from groundrule.middleware.service.chat import ChatExchange
from groundrule.middleware.service.model_reply import ModelReply
from groundrule.middleware.service.schemas import is_valid
from groundrule.middleware.service.wire import UpstreamHttpError, json_response
from groundrule.middleware.turn import Draft, Reply, Turn
from groundrule.middleware.upstream import Upstream, UpstreamError, cost_of


class Relay(Response):
    """A response that runs the pipeline itself, because a stream starts before the pipeline ends."""

    def __init__(
        self,
        pipeline: Pipeline,
        upstream: Upstream,
        exchange: ChatExchange,
        turn: Turn,
        results: Any,
        answer_tools: Sequence[str],
    ) -> None:
        super().__init__()
        self.on_tool_calls: Callable[[list[str]], None] = lambda _: None
        self._pipeline, self._upstream, self._exchange, self._request = pipeline, upstream, exchange, exchange.chat
        self._turn, self._results = turn, results
        offered = (function["name"] for function in self._request.functions_offered)
        self._answer_tools = {name for name in offered if is_answer_tool(name, answer_tools)}
        self._first: ModelReply | None = None
        self._usages: list[dict[str, Any]] = []
        self._around = chat.envelope(upstream.model)
        self._live: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        self._is_live = False
        self._our_headers: dict[str, str] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """If the client leaves, the model is stopped, and nothing is stored."""
        work, gone = asyncio.ensure_future(self._respond(scope, receive, send)), asyncio.ensure_future(receive())
        try:
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                work.result()
        finally:
            work.cancel()
            gone.cancel()

    async def _respond(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if self._request.stream:
                return await self._stream(send)
            completion = await self._completion(await self._pipeline.arun(self._draft, self._turn))
            response = json_response(self._exchange.whole(completion), headers=self._our_headers)
        except UpstreamError as error:
            response = UpstreamHttpError(error).response(scope["path"])
        return await response(scope, receive, send)

    async def _stream(self, send: Send) -> None:
        """The status waits for the first chunk, so that a failure before it is an HTTP error."""
        async with aclosing(self._chunks()) as chunks:
            first = await anext(chunks)
            ours = {"content-type": "text/event-stream; charset=utf-8", "cache-control": "no-cache"}
            raw = [(name.encode(), value.encode()) for name, value in (ours | self._our_headers).items()]
            await send({"type": "http.response.start", "status": 200, "headers": raw})
            try:
                async for data in self._exchange.events(_after(first, chunks)):
                    await send({"type": "http.response.body", "body": data, "more_body": True})
                ending = b""
            except UpstreamError as error:
                ending = self._exchange.failure(UpstreamHttpError(error))
            await send({"type": "http.response.body", "body": ending})

    async def _chunks(self) -> AsyncGenerator[dict[str, Any], None]:
        running = asyncio.ensure_future(self._pipeline.arun(self._draft, self._turn))
        running.add_done_callback(lambda _: self._live.put_nowait(None))
        try:
            while (chunk := await self._live.get()) is not None:
                yield chunk
            for chunk in await self._last_chunks(running.result()):
                yield chunk
        finally:
            running.cancel()

    async def _draft(self, turn: Turn) -> Draft:
        output = ModelReply(self._answer_tools)
        self._first = self._first or output
        response = await self._upstream.acomplete(**self._arguments(turn, self._first))
        if self._request.stream:
            await self._listen(response, output, is_retry=bool(turn.feedback))
        else:
            output.whole = self._noted(response, output)
        # litellm makes an empty success of a 200 that holds no completion, such as a gateway's page.
        is_a_completion = output.whole.get("choices") if output.whole else response.received_finish_reason
        if not (is_a_completion or output.has_spoken):
            raise UpstreamError(f"The model `{self._upstream.model}` answered 200, but not with a completion.")
        if output.answer is None:
            self.on_tool_calls([call["id"] for call in output.calls.values() if call.get("id")])
        schema = self._request.schema_of(output.tool)
        return Draft(
            output.answer,
            self._results,
            extra={"tool": output.tool} if output.tool else None,
            complete=output.is_complete,
            cost=output.cost,
            source=output,
            fits=None if schema is None else partial(is_valid, schema),
        )

    def _arguments(self, turn: Turn, first: ModelReply) -> dict[str, Any]:
        arguments = self._request.arguments
        if turn.feedback:
            again = [{"role": "assistant", "content": turn.previous}, {"role": "user", "content": turn.feedback}]
            arguments["messages"] = [*self._request.messages, *again]
            # The client never sees this exchange, so any other call made in it would start a loop without end.
            choice = {"type": "function", "function": {"name": first.tool}} if first.tool else "none"
            arguments |= {"tool_choice": choice} if self._request.tools else {}
        return arguments

    async def _listen(self, stream: Any, output: ModelReply, *, is_retry: bool) -> None:
        try:
            async with aclosing(stream):
                async for piece in stream:
                    output.unsent.append(self._noted(piece, output))
                    is_no_answer = output.calls_tools and not self._answer_tools
                    # The closing chunks wait for the verdict.
                    if (is_no_answer or not self._pipeline.holds_streams) and not (is_retry or output.finish_reason):
                        self._is_live = True
                        while output.unsent:
                            self._live.put_nowait(output.unsent.pop(0))
        except Exception as error:
            raise self._upstream.failure(error) from error

    def _noted(self, response: Any, output: ModelReply) -> dict[str, Any]:
        plain: dict[str, Any] = response.model_dump(mode="json", exclude_none=True, warnings=False)
        self._around |= {name: plain[name] for name in self._around if name in plain}
        for choice in plain.get("choices", [])[:1]:
            output.add_choice(choice)
            choice.setdefault("finish_reason", None)
            choice.get("message", {}).setdefault("content", None)
        if plain.get("usage"):
            self._usages.append(plain["usage"])
            output.cost = cost_of(response)
        return plain

    async def _changed(self, reply: Reply, output: ModelReply | None) -> tuple[dict[str, Any] | None, str]:
        """The message to send if it is not the model's own, and the reason to finish with."""
        self._our_headers = reply.headers()
        finish_reason = (output and output.finish_reason) or "stop"
        if output and reply.answer == (output.answer or ""):
            return None, finish_reason
        tool = (reply.extra or {}).get("tool")
        schema = self._request.schema_of(tool)
        is_our_words = reply.action in ("blocked", "clarified", "custom")
        if schema is not None and is_our_words and not await off_the_loop(lambda: is_valid(schema, reply.answer)):
            # No content would be valid, and this is how a model that is held to a schema says no.
            return {"role": "assistant", "content": None, "refusal": reply.answer}, "stop"
        if tool:
            calls = (output or ModelReply({tool})).calls_answering(tool, reply.answer)
            return {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
        return {"role": "assistant", "content": reply.answer}, finish_reason

    async def _completion(self, reply: Reply) -> dict[str, Any]:
        output: ModelReply | None = reply.draft.source if reply.draft else None
        if output and output.whole and reply.report is None:
            return output.whole
        replayed: dict[str, Any] = self._around | {"object": "chat.completion", "choices": [{}]}
        body = output.whole if output and output.whole else replayed
        changed, finish_reason = await self._changed(reply, output)
        message = (changed or body["choices"][0]["message"]) | _brief(reply)
        choice = body["choices"][0] | {"index": 0, "message": message, "finish_reason": finish_reason}
        return body | {"choices": [choice], "usage": chat.usage_of(self._usages), "groundrule": reply.to_dict()}

    async def _last_chunks(self, reply: Reply) -> list[dict[str, Any]]:
        """The verdict rides on the chunk that finishes the answer, as clients expect a choice in every chunk."""
        output: ModelReply | None = reply.draft.source if reply.draft else None
        if output and reply.report is None:
            return output.unsent
        changed, finish_reason = await self._changed(reply, output)
        chunks = [_unfinished(each) for each in (output.unsent if output else ()) if _says_something(each)]
        if changed and self._is_live:
            chunks.append(chat.chunk(self._around, {"content": reply.addition_to((output and output.answer) or "")}))
        elif changed:
            chunks = [chat.chunk(self._around, changed)]
        # The `openai` SDK builds its final completion from the first chunk's fields, and the deltas of the rest.
        if chunks and not self._is_live:
            chunks[0]["groundrule"] = reply.to_dict()
        chunks.append(chat.chunk(self._around, _brief(reply), finish_reason) | {"groundrule": reply.to_dict()})
        if (self._request.stream_options or {}).get("include_usage"):
            chunks.append(chat.chunk(self._around, {}) | {"choices": [], "usage": chat.usage_of(self._usages)})
        return chunks


async def _after(first: dict[str, Any], rest: AsyncIterator[dict[str, Any]]) -> AsyncIterator[dict[str, Any]]:
    yield first
    async for chunk in rest:
        yield chunk


def _brief(reply: Reply) -> dict[str, Any]:
    """For the message itself, which clients keep in their history."""
    return {"groundrule": reply.to_dict(reports=False)}


def _says_something(chunk: dict[str, Any]) -> bool:
    return any(choice.get("delta") for choice in chunk.get("choices", ()))


def _unfinished(chunk: dict[str, Any]) -> dict[str, Any]:
    choices = [choice | {"finish_reason": None} for choice in chunk["choices"]]
    return {name: value for name, value in chunk.items() if name != "usage"} | {"choices": choices}
