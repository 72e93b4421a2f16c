"""OpenAI's Responses API, through litellm's bridge to chat."""

from collections.abc import AsyncIterator
from typing import Any, Literal
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field, field_validator

from groundrule.errors import InputError
from groundrule.grader.evidence.limits import MAX_MESSAGES, require_within
from groundrule.middleware.service.bridges import Chunks, as_chat, as_response, bridge, require_types, verdict_in
from groundrule.middleware.service.chat import ChatExchange, event
from groundrule.middleware.service.stored_responses import MAX_BYTES, StoredResponses
from groundrule.middleware.service.wire import HttpError

_BRIDGE = "responses.litellm_completion_transformation"
_CALLS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_ITEM_TYPES = (None, "message", "reasoning", "item_reference", *_CALLS, *_OUTPUTS)
_NOT_FOR_THE_BRIDGE = {"input", "stream", "previous_response_id", "conversation", "prompt", "background"}
_SEND_IT_ALL = "Send the whole conversation in `input`."


class ResponsesRequest(BaseModel):
    """Only these fields reach the model. Any other, `model` among them, is dropped: the operator chooses that."""

    model_config = ConfigDict(extra="ignore", strict=True, allow_inf_nan=False)

    input: str | list[dict[str, Any]]
    instructions: str | None = None
    stream: bool | None = None
    store: bool | None = None
    previous_response_id: str | None = None
    conversation: None = Field(default=None, description="Stored conversations are not supported.")
    prompt: None = Field(default=None, description="Stored prompts are not supported.")
    background: Literal[False] | None = None
    tools: list[dict[str, Any]] | None = None
    tool_choice: str | dict[str, Any] | None = None
    parallel_tool_calls: bool | None = None
    text: dict[str, Any] | None = None
    reasoning: dict[str, Any] | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_output_tokens: int | None = None
    user: str | None = None

    @field_validator("conversation", "prompt", mode="before")
    @classmethod
    def _is_not_used(cls, value: Any) -> None:
        if value is not None:
            raise ValueError(f"this service cannot read what OpenAI stores. {_SEND_IT_ALL}")

    @field_validator("input")
    @classmethod
    def _are_items(cls, given: str | list[dict[str, Any]]) -> str | list[dict[str, Any]]:
        require_types(given if isinstance(given, list) else (), _ITEM_TYPES, "an item")
        return given

    @field_validator("tools")
    @classmethod
    def _run_on_the_client(cls, tools: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
        require_types(tools or (), ("function", "custom"), "a tool")
        return tools


class ResponsesExchange(ChatExchange):
    def __init__(self, request: ResponsesRequest, model: str, stored: StoredResponses, owner: str | None) -> None:
        self._request, self._model, self._stored, self._owner = request, model, stored, owner
        self._options = request.model_dump(exclude_none=True, exclude=_NOT_FOR_THE_BRIDGE)
        self._config = bridge(f"{_BRIDGE}.transformation").LiteLLMCompletionResponsesConfig
        self._id, self._item_ids = f"resp_{uuid4().hex}", dict[str, str]()
        self._events_sent = 0
        items = self._conversation()
        translate = self._config.transform_responses_api_request_to_chat_completion_request
        super().__init__(as_chat(lambda: translate(model, items, self._options), request.stream), items)

    def whole(self, completion: dict[str, Any]) -> dict[str, Any]:
        translate = self._config.transform_chat_completion_response_to_responses_api_response
        response = self._ours(_plain(translate(self.transcript, self._options, as_response(completion))))
        self._store(response["output"])
        return response | verdict_in(completion)

    async def events(self, chunks: AsyncIterator[dict[str, Any]]) -> AsyncIterator[bytes]:
        source = Chunks(chunks)
        translated = bridge(f"{_BRIDGE}.streaming_iterator").LiteLLMCompletionStreamingIterator
        async for each in translated(self._model, source, self.transcript, self._options):
            data = _plain(each)
            if "item_id" in data:
                data["item_id"] = self._item_id(data["item_id"])
            if "item" in data:
                data["item"]["id"] = self._item_id(data["item"]["id"])
            if "response" in data:
                data["response"] = self._ours(data["response"])
            if data["type"] in ("response.completed", "response.incomplete"):
                self._store(data["response"]["output"])
                data["response"] |= source.verdict
            self._events_sent += 1
            yield event(data, data["type"])

    def failure(self, refusal: HttpError) -> bytes:
        """The API's own fields, and `error`, on which the SDK raises."""
        fields = {"type": "error", "code": refusal.code, "message": str(refusal), "param": None}
        return event(fields | {"sequence_number": self._events_sent} | refusal.body, "error")

    def _conversation(self) -> list[dict[str, Any]]:
        """All of it or an error, since an answer must never be graded against part of its evidence."""
        given, previous = self._request.input, self._request.previous_response_id
        items = self._recalled(previous, "previous_response_not_found") if previous else []
        room = MAX_BYTES
        for item in [{"role": "user", "content": given}] if isinstance(given, str) else given:
            is_reference = item.get("type") in (None, "item_reference") and "role" not in item and "id" in item
            items += self._recalled(str(item["id"]), "item_not_found") if is_reference else [item]
            require_within(len(items), MAX_MESSAGES, "items", "input")
            if is_reference and (room := room - len(str(items[-1]))) < 0:
                raise InputError(f"The items that `input` refers to pass the limit of {MAX_BYTES:,} bytes.")
        called = set()
        for item in items:
            # The bridge would look for the missing call among those of every other caller.
            if item.get("type") in _OUTPUTS and str(item.get("call_id")) not in called:
                raise InputError(f"`input` has the output of the call {item.get('call_id')!r:.60}, but not the call.")
            called |= {str(item.get("call_id"))} if item.get("type") in _CALLS else set()
        return items

    def _recalled(self, name: str, code: str) -> list[dict[str, Any]]:
        if (items := self._stored.get(self._owner, name)) is None:
            cause = "This process keeps only its own recent responses, each for the key that made it."
            raise HttpError(404, f"{name!r:.80} was not found. {cause} {_SEND_IT_ALL}", code=code)
        return items

    def _store(self, output: list[dict[str, Any]]) -> None:
        if self._request.store is not False:
            self._stored.put(self._owner, self._id, [*self.transcript, *output])
            for item in output:
                self._stored.put(self._owner, item["id"], [item])

    def _ours(self, response: dict[str, Any]) -> dict[str, Any]:
        output = [item | {"id": self._item_id(item["id"])} for item in response.get("output", ())]
        return response | {"id": self._id, "output": output, "previous_response_id": self._request.previous_response_id}

    def _item_id(self, theirs: str) -> str:
        """An id opens what is stored under it, and the model's own may be guessed or repeated."""
        return self._item_ids.setdefault(theirs, f"{theirs.partition('_')[0]:.4}_{uuid4().hex}")


def _plain(model: Any) -> dict[str, Any]:
    plain: dict[str, Any] = model.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    return plain
