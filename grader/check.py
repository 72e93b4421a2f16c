"""What every check is given, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeAlias

from groundrule.grader.evidence import Result
from groundrule.grader.house_rules import HouseRules
from groundrule.grader.report import Claim, Finding
from groundrule.judge import Answers, Judge, Question
from groundrule.settings import Settings


@dataclass(frozen=True)
class Case:
    answer: str
    results: Sequence[Result]
    """Failed queries included, so that a position here is the caller's own."""
    question: str | None
    today: date | None
    """The local day on which the question was asked."""
    settings: Settings
    rules: HouseRules
    judge: Judge | None
    """For its family alone: a check hands its questions back, and the grader asks them all in one call."""
    thresholds: Mapping[str, float]
    fail_unsupported: bool = False


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Inquiry:
    """A check part of the way through: what it would ask the judge, and how it concludes."""

    conclude: Callable[[Answers | None], Outcome]
    """Takes None when there is no judge, no question or no usable reply, and then goes by rules alone."""
    questions: Mapping[str, Question] = field(default_factory=dict)
    state: Mapping[str, Any] = field(default_factory=dict)
    """Merged with the other checks' states, so ids and keys start with the check's own word."""


Check: TypeAlias = Callable[[Case], Inquiry]
