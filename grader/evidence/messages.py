"""Chat messages of each maker, as one stream of events."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from groundrule.errors import InputError
from groundrule.grader.evidence.cells import fields_of, load_json
from groundrule.grader.evidence.parts import has_parts, plain_messages


@dataclass(frozen=True)
class TextEvent:
    by_user: bool
    text: str
    beside_results: bool = False
    """Anthropic's tool results sit in a user turn, and may have text beside them."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str | None
    arguments: Any
    written: str | None = None
    """The arguments as the model wrote them, where they came as text."""

    @property
    def arguments_text(self) -> str:
        return self.written or json.dumps(self.arguments, ensure_ascii=False, default=str)


@dataclass(frozen=True)
class ToolResult:
    id: str
    name: str | None
    output: Any
    is_error: bool
    where: str


Event: TypeAlias = TextEvent | ToolCall | ToolResult

_ROLES = {
    **dict.fromkeys(("user", "human", "HumanMessage"), "user"),
    **dict.fromkeys(("assistant", "ai", "AIMessage", "AIMessageChunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "ToolMessage", "FunctionMessage"), "tool"),
    **dict.fromkeys(("system", "developer", "SystemMessage"), "system"),
}
_CALL_TYPES = ("function_call", "custom_tool_call", "tool_use", "mcp_tool_use", "mcp_call")
_OUTPUT_TYPES = ("function_call_output", "custom_tool_call_output", "tool_result", "mcp_tool_result", "mcp_call")
TEXT_TYPES = ("text", "input_text", "output_text")


def is_message(value: Any) -> bool:
    if not isinstance(value, Mapping):
        return bool(fields := fields_of(value)) and is_message(fields)
    message = _as_mapping(value)
    if has_parts(message):
        return True
    if message.get("type") in (*_CALL_TYPES, *_OUTPUT_TYPES):
        return any(key in message for key in ("call_id", "tool_use_id", "input", "arguments", "output"))
    return _role(message) is not None and ("content" in message or "tool_calls" in message)


def events_of(value: Any, where: str) -> Iterator[Event]:
    if isinstance(value, list | tuple) and len(value) == 2:
        value = {"role": value[0], "content": value[1]}
    message = _as_mapping(value)
    role = _role(message)
    if has_parts(message):
        yield from (event for plain in plain_messages(message) for event in events_of(plain, where))
    elif role is None:
        if "type" not in message and "role" not in message:
            raise InputError(f"`{where}` is not a chat message: it has no `role` or `type`.")
        yield from _tool_events(message, where)
    elif role == "tool":
        yield _returned(message, where)
    elif role != "system":
        yield from _spoken(message, role == "user", where)


def _spoken(message: Mapping[str, Any], by_user: bool, where: str) -> Iterator[Event]:
    content = message.get("content")
    tools = [event for block in _listed(content) for event in _tool_events(_as_mapping(block), where)]
    said = [TextEvent(by_user, text, by_user and bool(tools))] if (text := _text(content)).strip() else []
    yield from [*tools, *said] if by_user else [*said, *tools]
    extra = _as_mapping(message.get("additional_kwargs"))
    for call in _listed(message.get("tool_calls") or extra.get("tool_calls")):
        yield _called(_as_mapping(call))
    if message.get("function_call"):
        yield _called(_as_mapping(message["function_call"]))


def _tool_events(item: Mapping[str, Any], where: str) -> Iterator[Event]:
    if item.get("type") in _CALL_TYPES:
        yield _called(item)
    if item.get("type") in _OUTPUT_TYPES:
        yield _returned(item, where)


def _called(call: Mapping[str, Any]) -> ToolCall:
    function = _as_mapping(call.get("function")) or call
    arguments = next((function[key] for key in ("arguments", "args", "input") if key in function), None)
    written = arguments if isinstance(arguments, str) else None
    if isinstance(arguments, str):
        try:
            arguments = load_json(arguments)
        except (ValueError, RecursionError):
            arguments = {"input": arguments}
    return ToolCall(str(call.get("call_id") or call.get("id") or ""), _name(function), arguments, written)


def _returned(item: Mapping[str, Any], where: str) -> ToolResult:
    call_id = next((item[key] for key in ("tool_call_id", "call_id", "tool_use_id", "id") if item.get(key)), "")
    output = item.get("output", item.get("content"))
    is_error = bool(item.get("is_error") or item.get("error")) or item.get("status") in ("error", "failed")
    output = (_text(output) or output) if is_error else output
    return ToolResult(str(call_id), _name(item), item.get("error") or output, is_error, where)


def _as_mapping(value: Any) -> Mapping[str, Any]:
    """Unwraps SDK objects and LangChain's two stored forms."""
    if not isinstance(value, Mapping):
        return fields_of(value)
    if value.get("lc") and isinstance(value.get("kwargs"), Mapping) and _listed(value.get("id")):
        return {"type": value["id"][-1], **value["kwargs"]}
    if isinstance(value.get("data"), Mapping) and _role(value):
        return {"type": value.get("type"), **value["data"]}
    return value


def _role(message: Mapping[str, Any]) -> str | None:
    role = message.get("role") or message.get("type")
    return _ROLES.get(role) if isinstance(role, str) else None


def _name(item: Mapping[str, Any]) -> str | None:
    return item["name"] if isinstance(item.get("name"), str) else None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    blocks = ({"type": "text", "text": b} if isinstance(b, str) else _as_mapping(b) for b in _listed(content))
    return "\n".join(b["text"] for b in blocks if b.get("type") in TEXT_TYPES and isinstance(b.get("text"), str))
