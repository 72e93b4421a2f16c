"""From the spans of one trace to the record of its answer."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from groundrule.errors import InputError
from groundrule.evaluation.batch.paths import decoded
from groundrule.evaluation.batch.traces.messages import messages_in
from groundrule.evaluation.batch.traces.span import Span
from groundrule.grader.evidence.messages import Event, TextEvent, ToolCall, ToolResult, events_of, is_message
from groundrule.grader.evidence.transcript import is_answer_tool


def record_of(spans: Sequence[Span]) -> dict[str, Any] | None:
    """None for a trace in which no model took part, such as a health check."""
    spans = sorted(spans, key=lambda span: span.end or span.start or 0)
    agents = [span for span in spans if span.step.kind == "agent"]
    root = next(
        (span for span in reversed(agents) if span.is_root and span.step.output), agents[-1] if agents else None
    )
    last = _answering([span for span in spans if span.step.kind == "model"], root)
    if last is None:
        return None
    if any(map(_is_cut, (last.step.input, last.step.output))):
        raise InputError("The messages are cut short. Raise the exporter's limit on the length of an attribute.")
    asked, said = messages_in(last.step.input, "user"), messages_in(last.step.output, "assistant")
    if not said:
        raise InputError(
            f"The last call to a model failed: {last.error:.200}"
            if last.error
            else "The trace holds no answer. Turn on the capture of inputs and outputs in your instrumentation."
        )
    # An agent's output may be the whole conversation.
    asked, said = (said[:-1], said[-1:]) if _has_a_question(said) else (asked, said)
    tools = [span for span in spans if span.step.kind == "tool" and (span.start or 0) <= (last.end or float("inf"))]
    unseen = [item for span in _not_in(asked, tools) for item in _as_items(span)]
    if last is root and not unseen and not any(isinstance(event, ToolResult) for event in _events(asked)):
        raise InputError("The trace has no call to a model or a tool. Export its spans or observations with it.")
    record: dict[str, Any] = {"id": last.trace_id, "messages": [*asked, *unseen, *said]}
    if starts := [span.start for span in spans if span.start]:
        record["asked_at"] = datetime.fromtimestamp(min(starts), UTC).isoformat()
    # An app that runs the query itself pastes the rows into its prompt, which is then not the user's question.
    if root and unseen and not any(isinstance(event, ToolCall) for event in _events(asked)):
        record["question"] = _only_text(root.step.input)
    return record


def _answering(calls: Sequence[Span], root: Span | None) -> Span | None:
    """The call whose words the app returned, or else the last. A later call may only have written a title."""
    returned = root and (_last_words(root.step.output) or _only_text(root.step.output))
    matching = (span for span in reversed(calls) if returned and _last_words(span.step.output) == returned)
    return next(matching, calls[-1] if calls else root)


def _is_cut(messages: Any) -> bool:
    return isinstance(text := decoded(messages, "[{"), str) and text.startswith("[{")


def _events(messages: Sequence[Any]) -> list[Event]:
    return [event for message in messages for event in events_of(message, "messages")]


def _has_a_question(messages: Sequence[Any]) -> bool:
    return any(isinstance(event, TextEvent) and event.by_user for event in _events(messages))


def _last_words(output: Any) -> str | None:
    said = [event.text.strip() for event in _events(messages_in(output, "assistant")) if isinstance(event, TextEvent)]
    return said[-1] if said else None


def _only_text(value: Any) -> str | None:
    value = _arguments(value)
    texts = [text for text in (value.values() if isinstance(value, Mapping) else [value]) if isinstance(text, str)]
    return texts[0].strip() if len(texts) == 1 else None


def _arguments(given: Any) -> Any:
    """Langfuse keeps a function's arguments as `args` and `kwargs`."""
    given = decoded(given, "{", '"')
    if isinstance(given, Mapping) and given.keys() == {"args", "kwargs"}:
        return {**{str(place): value for place, value in enumerate(given["args"])}, **given["kwargs"]}
    return given


def _not_in(messages: Sequence[Any], tools: Sequence[Span]) -> list[Span]:
    """The tools' spans that the model's input does not repeat: a sub-agent's, or those kept on the model's server."""
    calls: list[ToolCall] = []
    for event in _events(messages):
        if isinstance(event, ToolCall):
            calls.append(event)
        elif isinstance(event, TextEvent) and event.by_user:
            calls.clear()
    ids, names = {call.id for call in calls}, Counter(call.name for call in calls)
    unseen = []
    # Not every tool records the call's id. The latest spans of a name are then taken to be the ones repeated.
    for span in reversed(tools):
        names[span.step.tool] -= 1
        is_repeated = span.step.call_id in ids if span.step.call_id else names[span.step.tool] >= 0
        if not is_repeated and not is_answer_tool(span.step.tool):
            unseen.append(span)
    return unseen[::-1]


def _as_items(span: Span) -> Iterator[dict[str, Any]]:
    about = {"call_id": f"span {span.id}", "name": span.step.tool}
    arguments = _arguments(span.step.input)
    yield {"type": "function_call", **about, "arguments": arguments}
    output, has_failed = span.error or span.step.output, span.error is not None
    if is_message(message := decoded(output, "{")):  # LangChain's tools return one.
        for event in _events([message]):
            if isinstance(event, ToolResult):
                output, has_failed = event.output, event.is_error
    yield {"type": "function_call_output", **about, "output": output, "is_error": has_failed}
