"""OpenAI's chat format: what a client may ask for, and the shapes of what it gets."""

import json
import time
from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal, TypeAlias
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema, field_validator

from groundrule.grader.evidence.limits import MAX_MESSAGES
from groundrule.middleware.service.wire import HttpError

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_TOOL_TYPES = ("function", "custom")
_NO_BEARING_ON_THE_ANSWER = {"messages", "stream", "stream_options"}


def _object_with(name: str, values: tuple[str, ...], **others: Any) -> WithJsonSchema:
    """For the OpenAPI document. The validators below do the checking, and let unknown fields through."""
    return WithJsonSchema({"type": "object", "required": [name], "properties": {name: {"enum": [*values]}, **others}})


Message: TypeAlias = Annotated[
    dict[str, Any], _object_with("role", _ROLES, content={"type": ["string", "array", "null"]})
]
Tool: TypeAlias = Annotated[dict[str, Any], _object_with("type", _TOOL_TYPES)]


class Chat(BaseModel):
    """Only these fields reach the model. Any other, `model` among them, is dropped: the operator chooses that."""

    model_config = ConfigDict(extra="ignore", strict=True, allow_inf_nan=False)

    messages: list[Message] = Field(min_length=1, max_length=MAX_MESSAGES)
    stream: bool | None = None
    stream_options: dict[str, bool] | None = None
    n: Literal[1] | None = Field(default=None, description="One answer is graded, so one is made.")
    tools: list[Tool] | None = None
    tool_choice: str | dict[str, Any] | None = None
    parallel_tool_calls: bool | None = None
    functions: list[dict[str, Any]] | None = None
    function_call: str | dict[str, Any] | None = None
    response_format: dict[str, Any] | None = None
    temperature: float | None = None
    top_p: float | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    logit_bias: dict[str, float] | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    reasoning_effort: str | None = None
    verbosity: str | None = None
    thinking: dict[str, Any] | None = None
    seed: int | None = None
    stop: str | list[str] | None = None
    user: str | None = None

    @field_validator("messages")
    @classmethod
    def _are_messages(cls, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        for number, message in enumerate(messages):
            content = message.get("content")
            if message.get("role") not in _ROLES:
                raise ValueError(f"the `role` of message {number} must be one of {', '.join(_ROLES)}")
            if content is None and message["role"] != "assistant":
                raise ValueError(f"message {number} has no `content`")
            if not isinstance(content, str | None) and not (isinstance(content, list) and all(map(_inline, content))):
                raise ValueError(f"the `content` of message {number} must be text, or parts of text and data: images")
        # Clients send our verdict back with the message that carried it.
        return [{name: value for name, value in message.items() if name != "groundrule"} for message in messages]

    @field_validator("tools")
    @classmethod
    def _run_on_the_client(cls, tools: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
        """litellm would itself connect to the server that an MCP tool names."""
        if any(tool.get("type") not in _TOOL_TYPES for tool in tools or ()):
            raise ValueError("the `type` of each must be function or custom")
        return tools

    @property
    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self if value is not None}

    @property
    def settings(self) -> dict[str, Any]:
        """All but the conversation: the tools, and whatever else shapes the answer."""
        return {name: value for name, value in self.arguments.items() if name not in _NO_BEARING_ON_THE_ANSWER}

    def schema_of(self, tool: str | None) -> Any:
        """What an answer must be valid under, as that tool's arguments or as content. None if it is prose."""
        if tool:
            return next((each.get("parameters") or {} for each in self.functions_offered if each["name"] == tool), {})
        wanted = self.response_format or {}
        if wanted.get("type") in (None, "text"):
            return None
        named = wanted.get("json_schema")
        return named.get("schema") or {} if isinstance(named, dict) else {"type": "object"}

    @property
    def functions_offered(self) -> list[dict[str, Any]]:
        functions = (tool.get("function") for tool in self.tools or ())
        return [each for each in functions if isinstance(each, dict) and isinstance(each.get("name"), str)]


def _inline(part: Any) -> bool:
    """For some providers litellm fetches a linked image or file itself, from wherever the client points it."""
    if not isinstance(part, dict) or part.get("type") != "image_url":
        return isinstance(part, dict) and part.get("type") in ("text", "refusal")
    image = part.get("image_url")
    return isinstance(image, dict) and str(image.get("url")).startswith("data:")


class ChatExchange:
    """A request in some protocol, as a chat request, and the way back. For chat itself there is nothing to change."""

    def __init__(self, chat: Chat, transcript: list[Any] | None = None) -> None:
        self.chat = chat
        self.transcript = chat.messages if transcript is None else transcript
        """As the client wrote it, since a translation loses such things as a tool's error flag."""

    def whole(self, completion: dict[str, Any]) -> dict[str, Any]:
        return completion

    async def events(self, chunks: AsyncIterator[dict[str, Any]]) -> AsyncIterator[bytes]:
        async for each in chunks:
            yield event(each)
        yield event("[DONE]")

    def failure(self, refusal: HttpError) -> bytes:
        """The last event of a stream that broke."""
        return event(refusal.body)


def envelope(model: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": model}


def chunk(around: dict[str, Any], delta: dict[str, Any], finish_reason: str | None = None) -> dict[str, Any]:
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {name: around.get(name) for name in ("id", "created", "model")} | {
        "object": "chat.completion.chunk",
        "choices": [choice],
    }


def usage_of(usages: list[dict[str, Any]]) -> dict[str, Any]:
    """A retry is paid for too."""
    if len(usages) == 1:
        return usages[0]
    names = ("prompt_tokens", "completion_tokens", "total_tokens")
    return {name: sum(usage.get(name) or 0 for usage in usages) for name in names}


def event(data: Any, name: str | None = None) -> bytes:
    text = data if isinstance(data, str) else json.dumps(data, separators=(",", ":"))
    return (f"event: {name}\ndata: {text}\n\n" if name else f"data: {text}\n\n").encode()
