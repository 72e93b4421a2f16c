"""Anthropic's Messages API, through litellm's bridge to chat."""

from collections.abc import AsyncIterator
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from groundrule.grader.evidence.limits import MAX_MESSAGES
from groundrule.middleware.service.bridges import Chunks, as_chat, as_response, bridge, require_types, verdict_in
from groundrule.middleware.service.chat import ChatExchange, event
from groundrule.middleware.service.wire import HttpError

_ADAPTERS = "llms.anthropic.messages.adapters"
_BLOCK_TYPES = ("text", "image", "tool_use", "tool_result", "thinking", "redacted_thinking")


class MessagesRequest(BaseModel):
    """Only these fields reach the model. Any other, `model` among them, is dropped: the operator chooses that."""

    model_config = ConfigDict(extra="ignore", strict=True, allow_inf_nan=False)

    messages: list[dict[str, Any]] = Field(min_length=1, max_length=MAX_MESSAGES)
    system: str | list[dict[str, Any]] | None = None
    stream: bool | None = None
    max_tokens: int | None = None
    tools: list[dict[str, Any]] | None = None
    tool_choice: dict[str, Any] | None = None
    output_config: dict[str, Any] | None = None
    output_format: dict[str, Any] | None = None
    thinking: dict[str, Any] | None = None
    temperature: float | None = None
    top_p: float | None = None
    stop_sequences: list[str] | None = None

    @field_validator("messages")
    @classmethod
    def _are_messages(cls, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        for number, message in enumerate(messages):
            content = message.get("content")
            if message.get("role") not in ("user", "assistant", "system") or not isinstance(content, str | list):
                raise ValueError(f"message {number} needs a `role` of user or assistant, and `content`")
            require_types(content if isinstance(content, list) else (), _BLOCK_TYPES, "a block")
        return messages

    @field_validator("tools")
    @classmethod
    def _run_on_the_client(cls, tools: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
        require_types(tools or (), (None, "custom"), "a tool")
        return tools


class MessagesExchange(ChatExchange):
    def __init__(self, request: MessagesRequest, model: str) -> None:
        self._model, self._adapter = model, bridge(f"{_ADAPTERS}.transformation").AnthropicAdapter()
        self._tool_names: dict[str, str] = {}

        def translate() -> Any:
            fields = request.model_dump(exclude_none=True) | {"model": model}
            chat, self._tool_names = self._adapter.translate_completion_input_params_with_tool_mapping(fields)
            return chat

        super().__init__(as_chat(translate, request.stream), request.messages)

    def whole(self, completion: dict[str, Any]) -> dict[str, Any]:
        message = self._adapter.translate_completion_output_params(as_response(completion), self._tool_names)
        return dict(message) | verdict_in(completion)

    async def events(self, chunks: AsyncIterator[dict[str, Any]]) -> AsyncIterator[bytes]:
        source = Chunks(chunks)
        translated = bridge(f"{_ADAPTERS}.streaming_iterator").AnthropicStreamWrapper
        async for each in translated(source, self._model, self._tool_names):
            yield event(each | source.verdict if each["type"] == "message_delta" else each, each["type"])

    def failure(self, refusal: HttpError) -> bytes:
        return event({"type": "error", **refusal.body}, "error")
