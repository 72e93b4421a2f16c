"""What the reader of one shape hands back. It is given a value and its place, and returns None for any other shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from groundrule.errors import InputError
from groundrule.grader.evidence.result import Result


@dataclass(frozen=True)
class Wrapped:
    """What a wrapper holds, to be read in turn. Among several parts, those that are only prose are passed over."""

    parts: Sequence[Any]
    key: str | None = None
    """Where in the wrapper they were, for messages."""
    finish: Callable[[Result], Result] | None = None
    """Adds what the wrapper says about each result."""
    otherwise: Any = None
    """Read instead, if every part is prose."""


Found: TypeAlias = Result | Wrapped | None
Shape: TypeAlias = Callable[[Any, str], Found]


class NoTableError(InputError):
    """Text that shows no sign of rows, such as a tool's own wording of a failure."""
