"""The layouts in which tools export spans. Each function takes one object of a file, and gives None for another's."""

import base64
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from groundrule.evaluation.batch.traces.attributes import find, step_of
from groundrule.evaluation.batch.traces.span import Kind, Span, Step

Found = Mapping[str, Any]

_KINDS: dict[str, Kind] = {"generation": "model", "llm": "model", "tool": "tool", "embedding": "other"}
_HOLDERS = ("data", "spans", "runs", "observations", "child_runs")


def spans_in(found: Found) -> list[Span]:
    """Its own span, and those that it holds: an API's page, a trace's observations, or a run's children."""
    spans = next(filter(None, (read(found) for read in _LAYOUTS)), [])
    for key in _HOLDERS:
        held = found.get(key)
        for inner in held if isinstance(held, list) else ():
            spans += spans_in(inner) if isinstance(inner, Mapping) else ()
    return spans


def _otlp(found: Found) -> list[Span] | None:
    """What the collector's file exporter writes."""
    if "resourceSpans" not in found:
        return None
    scopes = (scope for resource in found["resourceSpans"] for scope in resource.get("scopeSpans", ()))
    return [
        Span(
            _hex(span["traceId"]),
            _hex(span["spanId"]),
            not span.get("parentSpanId"),
            _seconds(span.get("startTimeUnixNano")),
            _seconds(span.get("endTimeUnixNano")),
            _error(find(span, "status.code") in (2, "STATUS_CODE_ERROR"), find(span, "status.message")),
            step_of(dict(_otlp_pairs(span.get("attributes", ()))), span.get("name")),
        )
        for scope in scopes
        for span in scope.get("spans", ())
    ]


def _otlp_pairs(pairs: Any) -> Iterator[tuple[str, Any]]:
    return ((pair["key"], _otlp_value(pair.get("value", {}))) for pair in pairs)


def _otlp_value(value: Found) -> Any:
    if "arrayValue" in value:
        return [_otlp_value(item) for item in value["arrayValue"].get("values", ())]
    if "kvlistValue" in value:
        return dict(_otlp_pairs(value["kvlistValue"].get("values", ())))
    return int(value["intValue"]) if "intValue" in value else next(iter(value.values()), None)


def _hex(identifier: str) -> str:
    """Protobuf's own JSON has ids in base64."""
    return base64.b64decode(identifier).hex() if identifier.endswith("=") else identifier


def _sdk_span(found: Found) -> list[Span] | None:
    """The Python SDK's `to_json`. Phoenix follows it, and its data frame has a column for each dotted name."""
    trace_id = find(found, "context.trace_id")
    if not trace_id or "start_time" not in found:
        return None
    has_failed = (find(found, "status.status_code") or found.get("status_code")) == "ERROR"
    return [
        Span(
            trace_id.removeprefix("0x"),
            str(find(found, "context.span_id")),
            not found.get("parent_id"),
            _seconds(found["start_time"]),
            _seconds(found.get("end_time")),
            _error(has_failed, find(found, "status.description") or found.get("status_message")),
            step_of({"openinference.span.kind": found.get("span_kind"), **_attributes(found)}, found.get("name")),
        )
    ]


def _attributes(found: Found) -> Found:
    attributes = find(found, "attributes")
    return attributes if isinstance(attributes, Mapping) else {}


def _langsmith_run(found: Found) -> list[Span] | None:
    if not found.get("run_type") or not found.get("trace_id"):
        return None
    outputs = found.get("outputs")
    # It wraps whatever is not an object.
    output = outputs["output"] if isinstance(outputs, Mapping) and list(outputs) == ["output"] else outputs
    return [
        Span(
            str(found["trace_id"]),
            str(found.get("id")),
            not found.get("parent_run_id"),
            _seconds(found.get("start_time")),
            _seconds(found.get("end_time")),
            _error(bool(found.get("error")), found.get("error")),
            Step(_KINDS.get(found["run_type"], "agent"), found.get("inputs"), output, found.get("name")),
        )
    ]


def _langfuse_observation(found: Found) -> list[Span] | None:
    """Its API spells names as `traceId`, and its exports to storage as `trace_id`."""
    fields = {key.replace("_", "").lower(): value for key, value in found.items()}
    if not (fields.get("traceid") and fields.get("starttime") and isinstance(fields.get("type"), str)):
        return None
    kind = _KINDS.get(fields["type"].lower(), "agent")
    return [
        Span(
            str(fields["traceid"]),
            str(fields.get("id")),
            not fields.get("parentobservationid"),
            _seconds(fields["starttime"]),
            _seconds(fields.get("endtime")),
            _error(fields.get("level") == "ERROR", fields.get("statusmessage")),
            Step(kind, fields.get("input"), fields.get("output"), fields.get("name")),
        )
    ]


def _langfuse_trace(found: Found) -> list[Span] | None:
    is_a_trace = {"id", "timestamp", "input", "output"} <= found.keys()
    if not is_a_trace or found.keys().isdisjoint(("observations", "sessionId", "session_id")):
        return None
    step = Step("agent", found["input"], found["output"])
    return [Span(str(found["id"]), "", True, _seconds(found["timestamp"]), None, None, step)]


def _error(has_failed: bool, message: Any) -> str | None:
    return str(message or "The step failed.") if has_failed else None


def _seconds(moment: Any) -> float | None:
    """From ISO, or from a count since 1970 in any unit down to nanoseconds."""
    if not moment:
        return None
    if isinstance(moment, str) and not moment.isdecimal():
        moment = datetime.fromisoformat(moment)
    if isinstance(moment, datetime):
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return float(moment) / next(unit for unit in (1, 1e3, 1e6, 1e9, float("inf")) if int(moment) / unit < 1e11)


_LAYOUTS: tuple[Callable[[Found], list[Span] | None], ...] = (
    _otlp,
    _sdk_span,
    _langsmith_run,
    _langfuse_observation,
    _langfuse_trace,
)
