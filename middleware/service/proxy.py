"""The OpenAI-compatible routes: an existing SQL agent changes its base URL, and its final answers are graded."""

import hashlib
import json
from collections import OrderedDict
from typing import Any

from fastapi import APIRouter, Request, Response

from groundrule.errors import InputError
from groundrule.grader.evidence import read_transcript
from groundrule.middleware.asgi.attempt import LIGHT_BYTES
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.pipeline import Pipeline
from groundrule.middleware.service.chat import Chat
from groundrule.middleware.service.relay import Relay
from groundrule.middleware.service.wire import Refusal, documented, json_response, read_model, scope_for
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


def routes(pipeline: Pipeline, upstream: Upstream | None, shared_scope: str | None) -> APIRouter:
    router, open_turns = APIRouter(), OpenTurns()

    def relay_for(request: Request, chat: Chat, upstream: Upstream) -> Relay:
        results: Any
        try:
            transcript = read_transcript(chat.messages, pipeline.grader.settings.dialect)
            question, results = transcript.question, transcript.results
        except InputError:
            # Evidence past a limit must not cost the agent its answer. The grader will meet the same fault.
            question, results = None, chat.messages
        asked = max((n for n, message in enumerate(chat.messages) if message["role"] == "user"), default=None)
        turn = Turn(question, data_version=request.headers.get("x-groundrule-data-version"))
        if asked is None or not (scope := scope_for(request, None) or shared_scope):
            return Relay(pipeline, upstream, chat, turn, results, lambda _: None)
        before, since = chat.messages[:asked], chat.messages[asked + 1 :]
        instructions = [message for message in before if message["role"] in ("system", "developer")]
        turn.scope, turn.history = scope, [_digest(before)] if len(before) > len(instructions) else []
        turn.key = ["chat", _digest([upstream.model, instructions, chat.settings, _not_text(chat.messages[asked])])]
        opening = _digest([scope, turn.key, turn.history, question])
        if since:
            open_turns.resume(turn, opening, since)

        def on_tool_calls(calls: list[str]) -> None:
            if not since:
                open_turns.note(opening, calls, turn.data_version)

        return Relay(pipeline, upstream, chat, turn, results, on_tool_calls)

    @router.post("/v1/chat/completions", **documented(Chat, dict[str, Any], 409, 429, 502, 504, streams=True))
    async def complete(request: Request) -> Response:
        """OpenAI's chat API, streaming or not. A final answer is graded against the conversation's tool results."""
        chat = await read_model(request, Chat)
        if upstream is None:
            raise Refusal(409, NO_MODEL)
        if len(request.state.body) > LIGHT_BYTES:
            return await off_the_loop(lambda: relay_for(request, chat, upstream))
        return relay_for(request, chat, upstream)

    @router.get("/v1/models", **documented(None, dict[str, Any]))
    async def models() -> Response:
        """The one model that the operator chose."""
        listed = [{"id": upstream.model, "object": "model", "created": 0, "owned_by": "groundrule"}] if upstream else []
        return json_response({"object": "list", "data": listed})

    return router


def _not_text(message: dict[str, Any]) -> list[Any]:
    """What a question carries besides its words: the asker's name, and any images."""
    parts = message["content"] if isinstance(message.get("content"), list) else []
    return [message.get("name"), *(part for part in parts if part["type"] != "text")]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
