"""The proxy's routes: an existing SQL agent changes its base URL, and its final answers are graded."""

import hashlib
import json
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from groundrule.errors import InputError
from groundrule.grader.evidence import read_transcript
from groundrule.grader.evidence.transcript import ANSWER_TOOLS
from groundrule.middleware.asgi.attempt import LIGHT_BYTES
from groundrule.middleware.conversation import texts_in
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.pipeline import Pipeline
from groundrule.middleware.service.chat import Chat, ChatExchange
from groundrule.middleware.service.messages_api import MessagesExchange, MessagesRequest
from groundrule.middleware.service.relay import Relay
from groundrule.middleware.service.responses_api import ResponsesExchange, ResponsesRequest
from groundrule.middleware.service.settings import ServiceSettings
from groundrule.middleware.service.stored_responses import StoredResponses
from groundrule.middleware.service.wire import HttpError, M, documented, json_response, read_model, scope_for
from groundrule.middleware.turn import Turn
from groundrule.middleware.upstream import NO_MODEL, Upstream

MAX_OPEN_TURNS = 10_000


class OpenTurns:
    """An agent's turn spans several requests. Its data version is the one that was read at the first."""

    def __init__(self) -> None:
        self._versions: OrderedDict[tuple[str, str], str | int | None] = OrderedDict()

    def note(self, opening: str, calls: list[str], version: str | int | None) -> None:
        for call in calls[:1]:
            self._versions[opening, call] = version
        while len(self._versions) > MAX_OPEN_TURNS:
            self._versions.popitem(last=False)

    def resume(self, turn: Turn, opening: str, since: list[dict[str, Any]]) -> None:
        calls = since[0].get("tool_calls")
        first = calls[0].get("id") if isinstance(calls, list) and calls and isinstance(calls[0], dict) else None
        if isinstance(first, str) and (opening, first) in self._versions:
            turn.resumed, turn.data_version = True, self._versions[opening, first]
        else:
            # We cannot know when these rows were read, so the answer is shared only with those who bring the same.
            turn.key = [turn.key, _digest(since)]


class Proxy:
    """The one path from a request, in any protocol, to a turn of the pipeline."""

    def __init__(self, pipeline: Pipeline, upstream: Upstream | None, settings: ServiceSettings) -> None:
        self._pipeline, self._upstream, self._shared_scope = pipeline, upstream, settings.scope
        self._answer_tools = (*ANSWER_TOOLS, *filter(None, map(str.strip, settings.answer_tools.split(","))))
        self._open_turns = OpenTurns()

    def _relay_for(self, request: Request, exchange: ChatExchange, upstream: Upstream) -> Relay:
        chat, dialect = exchange.chat, self._pipeline.grader.settings.dialect
        results: Any
        try:
            transcript = read_transcript(exchange.transcript, dialect, answer_tools=self._answer_tools)
            question, results = transcript.question, transcript.results
        except InputError:
            # Evidence past a limit must not cost the agent its answer. The grader will meet the same fault.
            question, results = None, exchange.transcript
        asked = max((n for n, message in enumerate(chat.messages) if message["role"] == "user"), default=None)
        turn = Turn(question, data_version=request.headers.get("x-groundrule-data-version"))
        turn.earlier_texts = list(texts_in(chat.messages[: asked or 0]))
        relay = Relay(self._pipeline, upstream, exchange, turn, results, self._answer_tools)
        if asked is None or not (scope := scope_for(request, None) or self._shared_scope):
            return relay
        before, since = chat.messages[:asked], chat.messages[asked + 1 :]
        instructions = [message for message in before if message["role"] in ("system", "developer")]
        turn.scope, turn.history = scope, [_digest(before)] if len(before) > len(instructions) else []
        turn.key = ["chat", _digest([upstream.model, instructions, chat.settings, _not_text(chat.messages[asked])])]
        turn.asker = _digest(instructions)
        opening = _digest([scope, turn.key, turn.history, question])
        if since:
            self._open_turns.resume(turn, opening, since)
        else:
            relay.on_tool_calls = lambda calls: self._open_turns.note(opening, calls, turn.data_version)
        return relay

    async def relayed(
        self, request: Request, model: type[M], exchange_of: Callable[[M, str], ChatExchange]
    ) -> Response:
        body, upstream = await read_model(request, model), self._upstream
        if upstream is None:
            raise HttpError(409, NO_MODEL)
        if len(request.state.body) > LIGHT_BYTES or model is not Chat:
            return await off_the_loop(lambda: self._relay_for(request, exchange_of(body, upstream.model), upstream))
        return self._relay_for(request, exchange_of(body, upstream.model), upstream)


def routes(pipeline: Pipeline, upstream: Upstream | None, settings: ServiceSettings) -> APIRouter:
    router, proxy, stored = APIRouter(), Proxy(pipeline, upstream, settings), StoredResponses()

    @router.post("/v1/chat/completions", **documented(Chat, dict[str, Any], 409, 429, 502, 504, streams=True))
    async def complete(request: Request) -> Response:
        """OpenAI's chat API, streaming or not. A final answer is graded against the conversation's tool results."""
        return await proxy.relayed(request, Chat, lambda chat, _: ChatExchange(chat))

    @router.post("/v1/responses", **documented(ResponsesRequest, dict[str, Any], 409, 429, 502, 504, streams=True))
    async def respond(request: Request) -> Response:
        """The same, in OpenAI's Responses API."""
        owner = scope_for(request, None)
        return await proxy.relayed(request, ResponsesRequest, partial(ResponsesExchange, stored=stored, owner=owner))

    @router.post("/v1/messages", **documented(MessagesRequest, dict[str, Any], 409, 429, 502, 504, streams=True))
    async def create_message(request: Request) -> Response:
        """The same, in Anthropic's Messages API."""
        return await proxy.relayed(request, MessagesRequest, MessagesExchange)

    @router.get("/v1/models", **documented(None, dict[str, Any]))
    async def models() -> Response:
        """The one model that the operator chose."""
        return json_response({"object": "list", "data": [_described(upstream)] if upstream else [], "has_more": False})

    @router.get("/v1/models/{name:path}", **documented(None, dict[str, Any], 409))
    async def model(name: str) -> Response:
        """That model again, since it answers to every name."""
        if upstream is None:
            raise HttpError(409, NO_MODEL)
        return json_response(_described(upstream))

    return router


def _described(upstream: Upstream) -> dict[str, Any]:
    """In OpenAI's fields and in Anthropic's."""
    anthropic = {"type": "model", "display_name": upstream.model, "created_at": "1970-01-01T00:00:00Z"}
    return {"id": upstream.model, "object": "model", "created": 0, "owned_by": "groundrule", **anthropic}


def _not_text(message: dict[str, Any]) -> list[Any]:
    """What a question carries besides its words: the asker's name, and any images."""
    parts = message["content"] if isinstance(message.get("content"), list) else []
    return [message.get("name"), *(part for part in parts if part["type"] != "text")]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
