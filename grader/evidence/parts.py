"""Messages made of parts, as OpenTelemetry, pydantic-ai and the Vercel AI SDK write them, put in OpenAI's terms."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from groundrule.grader.evidence.cells import fields_of

Message = Mapping[str, Any]

_PYDANTIC_AI_ROLES = {"request": "user", "response": "assistant"}
_ROLES = ("user", "assistant", "system", "developer", "tool")
_CALLS = ("tool_call", "tool-call", "builtin-tool-call", "server_tool_call")
_RETURNS = ("tool_call_response", "tool-result", "tool-return", "builtin-tool-return", "tool-error", "retry-prompt")
_TEXTS = ("text", "user-prompt")


def has_parts(message: Message) -> bool:
    if isinstance(message.get("parts"), list | tuple):
        return message.get("role") in _ROLES or message.get("kind") in tuple(_PYDANTIC_AI_ROLES)
    content = message.get("content")
    return isinstance(content, list) and any("toolCallId" in fields_of(part) for part in content[:100])


def plain_messages(message: Message) -> Iterator[Message]:
    """In order, since one message may hold a remark, a call, its result and the answer."""
    role = message.get("role") or _PYDANTIC_AI_ROLES.get(str(message.get("kind")))
    parts = [fields_of(part) for part in _parts(message)]
    has_results = any(_kind(part) in _RETURNS for part in parts)
    for is_text, run in groupby(parts, lambda part: _kind(part) in _TEXTS):
        if not is_text:
            yield from (item for part in run for item in _tool_items(part))
        # As with Anthropic, text beside a tool's result is no new question.
        elif said := [part for part in run if role != "user" or not has_results or _kind(part) == "user-prompt"]:
            texts = (_first(part, "text", "content") for part in said)
            yield {"role": role, "content": [piece for text in texts for piece in _pieces(text)]}


def _parts(message: Message) -> Any:
    return message["parts"] if isinstance(message.get("parts"), list | tuple) else message["content"]


def _pieces(text: Any) -> list[str]:
    """A prompt may be a list that mixes text with images."""
    return [piece for piece in (text if isinstance(text, list) else [text]) if isinstance(piece, str)]


def _tool_items(part: Message) -> Iterator[Message]:
    kind = _kind(part)
    # In a UI message, one part is both the call and its result.
    is_both = kind == "dynamic-tool" or (kind.startswith("tool-") and "state" in part)
    name = _first(part, "tool_name", "toolName", "name") or (kind.removeprefix("tool-") if is_both else None)
    about = {"call_id": _first(part, "tool_call_id", "toolCallId", "id"), "name": name}
    if is_both or kind in _CALLS:
        yield {"type": "function_call", **about, "arguments": _first(part, "arguments", "args", "input")}
    if kind in _RETURNS or (is_both and str(part.get("state")).startswith("output-")):
        output = _first(part, "response", "result", "output", "content", "errorText", "error")
        has_failed = kind in ("tool-error", "retry-prompt") or part.get("state") in ("output-error", "output-denied")
        has_failed = has_failed or part.get("outcome") not in (None, "success") or bool(part.get("isError"))
        if name or kind != "retry-prompt":
            yield {"type": "function_call_output", **about, "output": output, "is_error": has_failed}


def _kind(part: Message) -> str:
    return str(part.get("part_kind") or part.get("type"))


def _first(part: Message, *keys: str) -> Any:
    return next((part[key] for key in keys if part.get(key) is not None), None)
