"""Limits that are stated before a run, and decide its exit code."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from groundrule.errors import UsageError
from groundrule.evaluation.shares import Measure


@dataclass(frozen=True)
class Gate:
    measure: str
    side: Literal["min", "max"]
    limit: float

    def breach(self, measures: Mapping[str, Measure]) -> str | None:
        """A measure that no case bears on does not pass."""
        found = measures.get(self.measure, Measure(None))
        stated = f"--{self.side} {self.measure}={self.limit:g}"
        if found.value is None:
            return f"{stated} is not met: no case measures it."
        # Without the rounding, 100 * 29 / 100 could miss a limit of 29.
        value = round(found.value, 9)
        is_met = value >= self.limit if self.side == "min" else value <= self.limit
        return None if is_met else f"{stated} is not met: it is {value:.4g}."


def read_gates(least: Iterable[str] | None, most: Iterable[str] | None, names: Collection[str]) -> list[Gate]:
    """From the command line's `--min caught=90 --max true_failed=1`."""
    return [*(_gate(text, "min", names) for text in least or ()), *(_gate(text, "max", names) for text in most or ())]


def breaches(gates: Sequence[Gate], measures: Mapping[str, Measure]) -> list[str]:
    return [breach for gate in gates if (breach := gate.breach(measures))]


def _gate(text: str, side: Literal["min", "max"], names: Collection[str]) -> Gate:
    name, _, written = (part.strip() for part in text.partition("="))
    try:
        limit = float(written.removesuffix("%"))
    except ValueError:
        limit = math.nan
    if name not in names or not math.isfinite(limit):
        raise UsageError(f"Write --{side} as NAME=NUMBER, not {text!r}, where NAME is one of {', '.join(names)}.")
    return Gate(name, side, limit)
