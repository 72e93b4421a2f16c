"""What a span's attributes say, under each convention for naming them."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from groundrule.evaluation.batch.paths import decoded
from groundrule.evaluation.batch.traces.messages import messages_in
from groundrule.evaluation.batch.traces.span import Step
from groundrule.grader.evidence.python_text import parse_python

Attributes = Mapping[str, Any]

_CHATS = ("chat", "text_completion", "generate_content")


def step_of(attributes: Attributes, name: Any) -> Step:
    """Libraries often follow two conventions at once, and fill in the content of only one."""
    steps = [step for read in _CONVENTIONS if (step := read(attributes, str(name)))]
    return next((step for step in steps if step.output is not None), steps[0] if steps else Step("other"))


def find(value: Any, path: str) -> Any:
    """The value under a dotted name, however it is nested or flattened. Flattened members come as an object."""
    if not isinstance(value, Mapping):
        return None
    if value.get(path) is not None:
        return value[path]
    for place in (place for place, letter in enumerate(path) if letter == "."):
        if (inner := find(value.get(path[:place]), path[place + 1 :])) is not None:
            return inner
    start = f"{path}."
    return {key.removeprefix(start): v for key, v in value.items() if key.startswith(start) and v is not None} or None


def _members(value: Any) -> list[Any]:
    """A list that was flattened to `0.role`, `1.role` and so on, or that a CSV file holds as printed Python."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = value if isinstance(value := decoded(value, "["), list) else parse_python(value, "attributes")
    if not isinstance(value, Mapping):
        return value if isinstance(value, list) else []
    members: dict[int, dict[str, Any]] = {}
    for key, member in value.items():
        place, _, name = key.partition(".")
        members.setdefault(int(place), {}).update({name: member} if name else member)
    return [members[place] for place in sorted(members)]


def _gen_ai(attributes: Attributes, name: str) -> Step | None:
    def get(path: str) -> Any:
        return find(attributes, f"gen_ai.{path}")

    operation = get("operation.name")
    if operation == "execute_tool":
        return Step("tool", get("tool.call.arguments"), get("tool.call.result"), get("tool.name"), get("tool.call.id"))
    if operation == "invoke_agent":
        return Step("agent", get("input.messages"), get("output.messages") or attributes.get("final_result"))
    if operation in _CHATS or get("output.messages"):
        return Step("model", get("input.messages"), get("output.messages"))
    return None


def _openinference(attributes: Attributes, name: str) -> Step | None:
    kind = find(attributes, "openinference.span.kind")
    given, returned = find(attributes, "input.value"), find(attributes, "output.value")
    if kind == "TOOL":
        return Step("tool", given, returned, find(attributes, "tool.name") or name, find(attributes, "tool.id"))
    if kind != "LLM":
        return Step("agent", given, returned) if kind in ("AGENT", "CHAIN") else None
    asked, said = (
        [_openinference_message(message) for message in _members(find(attributes, f"llm.{side}_messages"))]
        for side in ("input", "output")
    )
    # A span keeps 128 attributes by default, which a long conversation overruns. The raw request is one attribute.
    raw = messages_in(given, "user")
    is_short = len(raw) > len(asked) or not all(message["role"] for message in asked)
    return Step("model", raw if is_short else asked, said or returned)


def _openinference_message(message: Any) -> dict[str, Any]:
    pieces = [find(piece, "message_content.text") for piece in _members(find(message, "message.contents"))]
    calls = [
        {key: find(call, f"tool_call.function.{key}") for key in ("name", "arguments")}
        | {"id": find(call, "tool_call.id")}
        for call in _members(find(message, "message.tool_calls"))
    ]
    call_id = find(message, "message.tool_call_id")
    return {
        "role": "tool" if call_id else find(message, "message.role"),
        "content": find(message, "message.content") or "\n".join(filter(None, pieces)),
        "tool_calls": calls,
        "tool_call_id": call_id,
        "name": find(message, "message.name"),
    }


def _langfuse(attributes: Attributes, name: str) -> Step | None:
    kind, given, returned = (find(attributes, f"langfuse.observation.{key}") for key in ("type", "input", "output"))
    if kind in (None, "embedding"):
        return None
    return Step("model" if kind == "generation" else "tool" if kind == "tool" else "agent", given, returned, name)


def _vercel(attributes: Attributes, name: str) -> Step | None:
    def get(path: str) -> Any:
        return find(attributes, f"ai.{path}")

    if get("toolCall.name"):
        return Step("tool", get("toolCall.args"), get("toolCall.result"), get("toolCall.name"), get("toolCall.id"))
    said = get("response.text") or get("response.object")
    if not get("prompt.messages"):
        return Step("agent", get("prompt"), said) if said else None
    calls = [{"name": call.get("toolName"), "input": call.get("input")} for call in _members(get("response.toolCalls"))]
    return Step("model", get("prompt.messages"), [{"role": "assistant", "content": said, "tool_calls": calls}])


_CONVENTIONS: tuple[Callable[[Attributes, str], Step | None], ...] = (_gen_ai, _openinference, _langfuse, _vercel)
