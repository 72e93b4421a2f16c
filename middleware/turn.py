"""What goes to the app, what comes back from it, and what the caller gets."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, date, datetime
from typing import Any, Literal, TypeAlias

from groundrule.cache import Hit
from groundrule.dispatcher import Call
from groundrule.grader.report import Report, Verdict

Action: TypeAlias = Literal["none", "annotated", "corrected", "retried", "blocked", "clarified", "custom"]


@dataclass
class Turn:
    """One question on its way through the pipeline."""

    question: str | None
    scope: str | None = None
    """Who shares cached answers with this caller. None keeps the turn away from the cache."""
    history: Sequence[Any] = ()
    key: Any = None
    """Any JSON besides the question that changes the answer."""
    asked_at: date = field(default_factory=lambda: datetime.now(UTC))
    data_version: str | int | None = None
    """Left out, it is read from the cache's `data_version` before the app runs."""
    resumed: bool = False
    """The app began this turn in an earlier request, so it is too late to look it up or to read the data version."""
    call: Call | None = None
    """The routed call, which may be an abstention."""
    feedback: str | None = None
    """On a retry, what was wrong with `previous`."""
    previous: str | None = None
    results: Any = None
    """Where a web handler can leave its evidence."""
    asker: Any = None
    """What tells callers within one scope apart, so that one's earlier rows are not another's evidence."""
    earlier_texts: Sequence[str] | None = None
    """What was said in the earlier turns, where `history` only stands for it."""


@dataclass(frozen=True)
class Draft:
    """The app's answer, before it is graded."""

    answer: str | None
    """None where the app gave something else, such as an error status or a tool call. That is passed on as it is."""
    results: Any = None
    extra: Any = None
    """JSON that is cached and replayed with the answer."""
    complete: bool = True
    """False for an answer that was cut short, which is graded but never cached."""
    unreadable: str | None = None
    """Why no answer could be found where there should have been one."""
    cost: float = 0.0
    source: Any = None
    """The entry point's own response, which it gets back if this is the draft that stands."""
    fits: Callable[[str], bool] | None = None
    """Given where the client asked for JSON: whether a text is valid under its schema."""


@dataclass(frozen=True)
class Correction:
    was: str
    now: str
    start: int
    """Of `now`, in the corrected answer."""
    end: int


@dataclass(frozen=True)
class Reply:
    """The answer to show, and how it came about."""

    answer: str
    report: Report | None = None
    """On the answer that stands, without any note. None if grading is off or in shadow, or nothing was answered."""
    action: Action = "none"
    """What the policy did."""
    first_report: Report | None = None
    """On the app's first answer, if that was retried or corrected."""
    clarification: str | None = None
    """A question for the user: which function, or which of two rows with one name."""
    call: Call | None = None
    hit: Hit | None = None
    results: Any = None
    extra: Any = None
    attempts: int = 0
    """How often the app ran."""
    faults: tuple[str, ...] = ()
    """The stages that broke or ran out of time, as "stage: ErrorName"."""
    id: str = ""
    """The same in the decision log and the record log."""
    draft: Draft | None = field(default=None, repr=False)
    corrections: tuple[Correction, ...] = ()
    """The figures that were replaced."""
    note: str | None = None
    """The note on an answer that is JSON, and so cannot hold it."""

    @property
    def verdict(self) -> Verdict | None:
        return self.report.verdict if self.report else None

    def to_dict(self, *, reports: bool = True) -> dict[str, Any]:
        """Ready for `json.dumps`, without the answer. A report quotes the answer, so a blocked one has none here."""
        payload: dict[str, Any] = {"id": self.id, "verdict": self.verdict, "action": self.action}
        if self.report and self.report.skipped:
            payload["skipped"] = len(self.report.skipped)
        if self.clarification:
            payload["clarification"] = self.clarification
        if self.corrections:
            payload["corrections"] = list(map(asdict, self.corrections))
        if self.note:
            payload["note"] = self.note
        if self.hit:
            payload["cache"] = {"entry": self.hit.id} | self.hit.model_dump(include={"question", "probability", "age"})
        if self.call:
            route = self.call.to_dict()
            payload["route"] = {name: route[name] for name in ("name", "kwargs", "status", "confidence")}
        if self.faults:
            payload["faults"] = list(self.faults)
        if reports and self.action != "blocked":
            both = {"report": self.report, "first_report": self.first_report}
            payload |= {name: report.model_dump() for name, report in both.items() if report}
        return payload

    def headers(self) -> dict[str, str]:
        """For an HTTP response. No value holds a user's text."""
        values = {
            "id": self.id,
            "verdict": self.verdict,
            "skipped": str(len(self.report.skipped)) if self.report and self.report.skipped else None,
            "action": self.action,
            "cache-entry": self.hit.id if self.hit else None,
        }
        return {f"x-groundrule-{name}": value for name, value in values.items() if value}

    def addition_to(self, sent: str) -> str:
        """What is left to say to someone who has already been streamed `sent`."""
        return self.answer[len(sent) :] if self.answer.startswith(sent) else f"\n\n{self.answer}"

    def __str__(self) -> str:
        return self.answer
