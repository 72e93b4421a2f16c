"""One step of a trace, whichever tool recorded it."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["model", "tool", "agent", "other"]


@dataclass(frozen=True)
class Step:
    kind: Kind
    input: Any = None
    output: Any = None
    tool: str | None = None
    call_id: str | None = None


@dataclass(frozen=True)
class Span:
    trace_id: str
    id: str
    is_root: bool
    start: float | None
    """In seconds from 1970."""
    end: float | None
    error: str | None
    step: Step
