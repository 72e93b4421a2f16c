"""The chat messages in a span's input or output, which is whatever its SDK was given or gave back."""

from collections.abc import Mapping
from typing import Any

from groundrule.evaluation.batch.paths import decoded
from groundrule.grader.evidence.messages import is_message

# Of several choices or generations, an app shows the first.
_ALTERNATIVES = ("choices", "generations")
_HOLDERS = ("messages", "message", "output", "input", "prompt", "text")


def messages_in(value: Any, role: str) -> list[Any]:
    """Bare text is one message, by `role`."""
    found = _found(decoded(value, "{", "[", '"'), role)
    # An answer may itself be JSON.
    return found or ([{"role": role, "content": value}] if isinstance(value, str) and role == "assistant" else [])


def _found(value: Any, role: str) -> list[Any]:
    if isinstance(value, str):
        return [{"role": role, "content": value}] if value else []
    if isinstance(value, list):
        if len(value) == 2 and value[0] in ("user", "human", "assistant", "ai", "system"):
            return [{"role": value[0], "content": value[1]}]
        return [message for item in value if not isinstance(item, str) for message in _found(item, role)]
    if not isinstance(value, Mapping):
        return []
    if is_message(value):
        return [] if _defines_a_tool(value) else [value]
    if value.get("type") == "text" and isinstance(value.get("text"), str):
        return _found(value["text"], role)
    first = (value[key][:1] for key in _ALTERNATIVES if isinstance(value.get(key), list))
    held = (value[key] for key in _HOLDERS if value.get(key))
    return next(filter(None, (_found(inner, role) for inner in (*first, *held))), [])


def _defines_a_tool(message: Mapping[str, Any]) -> bool:
    """Langfuse lists the tools on offer among the messages."""
    content = message.get("content")
    return isinstance(content, Mapping) and content.get("type") == "function" and "tool_call_id" not in message
