"""The route that picks a function for a request. It runs nothing."""

import asyncio
import json
from functools import lru_cache
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from groundrule.dispatcher import Dispatcher
from groundrule.errors import InputError, UsageError
from groundrule.grader import Grader
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.service.wire import HttpError, Moment, documented, json_response, read_model

MAX_TURNS = 20
MAX_TOOLS = 2_000
MAX_TOOLS_CHARACTERS = 2_000_000


class Routing(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    request: str = Field(description="The user's words.")
    tools: list[dict[str, Any]] | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_TOOLS,
        description="JSON Schema tools in the OpenAI, Anthropic or MCP shape. Left out, the service's own.",
    )
    earlier: list[str] = Field(
        default=[],
        max_length=MAX_TURNS,
        description="The user's earlier requests, oldest first. The words may refine their call or reply to it.",
    )
    asked_at: Moment | None = Field(default=None, description="An ISO date or time. Left out, now.")


def routes(own: Dispatcher | None, grader: Grader, deadline: float) -> APIRouter:
    router = APIRouter()

    @lru_cache(maxsize=16)
    def built(tools: str) -> Dispatcher:
        try:
            return Dispatcher.from_schemas(json.loads(tools), judge=grader.judge, settings=grader.settings)
        except UsageError as error:
            raise InputError(f"`tools`: {error!s:.2000}") from None

    def dispatcher_for(tools: list[dict[str, Any]] | None) -> Dispatcher:
        if tools is None and own is not None:
            return own
        if grader.judge is None:
            raise HttpError(409, "Routing needs a judge. Start the service with `--judge local`, which needs no key.")
        if tools is None:
            raise InputError("`tools` is missing, and the service was started without --tools.")
        text = json.dumps(tools)
        if len(text) > MAX_TOOLS_CHARACTERS:
            raise InputError(f"`tools` has more than {MAX_TOOLS_CHARACTERS:,} characters, which is the limit.")
        return built(text)

    @router.post("/v1/route", **documented(Routing, dict[str, Any], 409, 502, 504))
    async def route(request: Request) -> Response:
        """Pick a function and its arguments, or abstain. Gives the probabilities behind each."""
        body = await read_model(request, Routing)
        async with asyncio.timeout(deadline):
            dispatcher = await off_the_loop(lambda: dispatcher_for(body.tools))
            previous = None
            for words in body.earlier:
                previous = await dispatcher.acall(words, asked_at=body.asked_at, previous=previous)
            call = await dispatcher.acall(body.request, asked_at=body.asked_at, previous=previous)
        return json_response(call.to_dict() | {"call": str(call), "distribution": dict(call.tool.distribution)})

    return router
