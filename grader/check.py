"""What every check is given, and what it hands back."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeAlias, TypeVar, cast

from groundrule.grader.evidence import Result
from groundrule.grader.house_rules import HouseRules
from groundrule.grader.report import Claim, Finding, Kind
from groundrule.judge import Answers, Judge, Question
from groundrule.judge.steps import Ask
from groundrule.settings import Settings

T = TypeVar("T")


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
    reads_prose: bool = True
    """Whether the prose check runs. Without it, a hosted judge is sent the rows' labels and none of their values."""
    reads_query: bool = True
    _shared: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def once(self, work: "Callable[[Case], T]") -> T:
        """The result of work that several checks need."""
        if work not in self._shared:
            self._shared[work] = work(self)
        return cast(T, self._shared[work])

    @property
    def judge_writes(self) -> bool:
        """A chat model reads claims, prose and query in one call, so the checks ask it nothing else."""
        return bool(getattr(self.judge, "fills_forms", False))


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    by_keywords: list[Finding] = field(default_factory=list)
    """Those of the findings that rest on keyword rules for English, which are only the fallback."""
    fallbacks: list[Finding] = field(default_factory=list)
    """Findings that stand only where no check has one like them."""
    outranks_keywords: set[Kind] = field(default_factory=set)
    """The kinds of finding that a model read the whole answer for, and settled."""


@dataclass(frozen=True)
class Inquiry:
    """A check part of the way through: what it would ask the judge, and how it concludes."""

    conclude: "Callable[[Answers | None], Outcome | Inquiry]"
    """Takes None when there is no judge, no question or no usable reply, and then does without.

    It returns another inquiry only for what depends on the answers.
    """
    questions: Mapping[str, Question] = field(default_factory=dict)
    state: Mapping[str, Any] = field(default_factory=dict)
    """Merged with the other checks' states, so ids and keys start with the check's own word."""


Check: TypeAlias = Callable[[Case], Inquiry]


def inquiry_of(steps: Generator[Ask, Answers | None, Outcome], answers: Answers | None = None) -> Inquiry:
    """For a check that is written as a generator: `answers = yield Ask(state, questions)`."""
    try:
        ask = steps.send(answers)
    except StopIteration as done:
        outcome = done.value
        return Inquiry(lambda _: outcome)
    return Inquiry(lambda answers: inquiry_of(steps, answers), ask.questions, cast(Mapping[str, Any], ask.state))


def repeats(one: Finding, other: Finding) -> bool:
    """They are of one kind, about the same words."""
    return one.kind == other.kind and (one.start or 0) < (other.end or 0) and (other.start or 0) < (one.end or 0)
