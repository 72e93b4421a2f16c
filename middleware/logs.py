"""The decision log, which holds no user's text, and the record log, which holds all of it."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from groundrule.cache import Lookup
from groundrule.dispatcher import Call
from groundrule.errors import UsageError
from groundrule.grader import Report

Sink: TypeAlias = Callable[[dict[str, Any]], object]
LogLike: TypeAlias = str | PathLike[str] | Sink | None

DECISION_FORMAT = 1


class LogFile:
    """JSON Lines. Each line is one append to a file opened afresh, so workers can share it and it can be rotated."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._path = Path(path).absolute()
        try:
            self._append(b"")
        except OSError as error:
            raise UsageError(f"The log {path} cannot be written: {error.strerror}.") from None

    def __call__(self, entry: dict[str, Any]) -> None:
        self._append(json.dumps(entry, allow_nan=False).encode() + b"\n")

    def _append(self, line: bytes) -> None:
        with open(self._path, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(line)


def sinks_of(log: LogLike) -> list[Sink]:
    return [] if log is None else [log] if callable(log) else [LogFile(log)]


def digest_of(scope: str) -> str:
    """A scope is often a user's name."""
    return hashlib.sha256(scope.encode(errors="backslashreplace")).hexdigest()[:16]


def about_route(call: Call) -> dict[str, Any]:
    """The arguments' values may be the user's own words, so only their probabilities are kept."""
    return {
        "function": call.name,
        "status": call.status,
        "reason": call.reason,
        "confidence": call.confidence,
        "candidates": dict(call.candidates),
        "arguments": {name: argument.probability for name, argument in call.arguments.items()},
        "model": call.model,
    }


def about_lookup(lookup: Lookup) -> dict[str, Any]:
    return {
        "hit": lookup.hit is not None,
        "entry": lookup.hit.id if lookup.hit else None,
        "reason": lookup.reason,
        "probability": lookup.probability,
        "gate": lookup.gate,
    }


def about_reports(reports: Sequence[Report]) -> list[dict[str, Any]]:
    return [
        {
            "verdict": report.verdict,
            "findings": dict(Counter(f"{finding.kind}:{finding.severity}" for finding in report.findings)),
            "claims": report.counts,
            "skipped": len(report.skipped),
            "escalated": report.escalated,
            "grader_version": report.grader_version,
            "judge": report.judge.model_dump() if report.judge else None,
        }
        for report in reports
    ]
