"""The stages of one turn: each is timed, traced, held to the deadline, and unable to take the answer down."""

import json
import logging
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, TypeAlias

from opentelemetry import trace

from groundrule.cache import Hit, Lookup, SemanticCache
from groundrule.dispatcher import Call, Dispatcher
from groundrule.errors import InputError
from groundrule.grader import Grader, Report
from groundrule.grader.records import Record
from groundrule.middleware import logs
from groundrule.middleware.conversation import History, Memory
from groundrule.middleware.grading import Grading
from groundrule.middleware.jobs import Job, Jobs
from groundrule.middleware.turn import Draft, Reply, Turn
from groundrule.version import __version__

Stage: TypeAlias = Literal["route", "cache", "grade", "policy", "store"]
Mode: TypeAlias = Literal["active", "shadow", "off"]

ENTRY_FORMAT = 1
# Shares of the deadline. Grading gets what is left, less what storing and logging may wait.
_ROUTE, _CACHE, _WRITE = 0.25, 0.25, 0.04

logger = logging.getLogger("groundrule")
tracer = trace.get_tracer("groundrule", __version__)


@dataclass(frozen=True)
class Parts:
    grader: Grader
    dispatcher: Dispatcher | None
    cache: SemanticCache | None
    modes: Mapping[Stage, Mode]
    deadline: float
    decision_sinks: list[logs.Sink]
    record_sinks: list[logs.Sink]
    listeners: list[logs.Sink] = field(default_factory=list)
    memory: Memory = field(default_factory=Memory)


@dataclass
class Stages:
    parts: Parts
    turn: Turn
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    call: Call | None = None
    lookup: Lookup | None = None
    earlier: History | None = None
    """None until the history has been read, and if it could not be."""
    graded: list[tuple[Grading, Report]] = field(default_factory=list)
    stored: str | None = None
    faults: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    app_cost: float = 0.0
    _invalidations: int = 0

    @contextmanager
    def timed(self, name: str) -> Iterator[trace.Span]:
        """An error's message may quote the user, so a span gets only its type."""
        started = time.perf_counter()
        attributes = {"groundrule.mode": self.parts.modes.get(name, "active")}  # type: ignore[call-overload]
        with tracer.start_as_current_span(
            f"groundrule.{name}", attributes=attributes, record_exception=False, set_status_on_exception=False
        ) as span:
            try:
                yield span
            except BaseException as error:
                span.set_status(trace.StatusCode.ERROR, type(error).__name__)
                raise
            finally:
                self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - started

    @contextmanager
    def guarded(self, name: str) -> Iterator[trace.Span]:
        """A fault ends the block and is noted. The code after it runs."""
        try:
            with self.timed(name) as span:
                yield span
        except Exception as error:
            self.fault(name, error)

    def fault(self, name: str, error: BaseException) -> None:
        self.faults.append(f"{name}: {type(error).__name__}")
        logger.warning("The `%s` stage failed on turn %s: %r", name, self.id, error)

    def route(self) -> Jobs[None]:
        dispatcher, question, asked_at = self.parts.dispatcher, self.turn.question, self.turn.asked_at
        if dispatcher is None or question is None:
            return
        with self.guarded("route") as span:
            call = yield Job(
                lambda: dispatcher(question, asked_at=asked_at),
                lambda: dispatcher.acall(question, asked_at=asked_at),
                self.parts.deadline * _ROUTE,
            )
            self.call = call
            span.set_attributes({"groundrule.function": call.name or "", "groundrule.confidence": call.confidence})

    def look_up(self) -> Jobs[tuple[Hit, Report] | None]:
        cache, question = self._cache(), self.turn.question
        if cache is None or question is None:
            return None
        self._invalidations = cache._invalidations
        if self.turn.resumed:
            return None
        with self.guarded("cache") as span:
            if self.turn.data_version is None:
                version = cache.data_version
                self.turn.data_version = (yield Job(version)) if callable(version) else version
            context = self._context()
            lookup = yield Job(
                lambda: cache.lookup(question, **context),
                lambda: cache.alookup(question, **context),
                self.parts.deadline * _CACHE,
            )
            self.lookup = lookup
            span.set_attribute("groundrule.hit", lookup.hit is not None)
            if lookup.hit and lookup.hit.metadata["format"] == ENTRY_FORMAT:
                return lookup.hit, Report.model_validate(lookup.hit.metadata["report"])
        return None

    def recall(self) -> Jobs[None]:
        turn, memory, dialect = self.turn, self.parts.memory, self.parts.grader.settings.dialect
        if not (turn.history or turn.earlier_texts):
            self.earlier = History()
        elif self.earlier is None:
            with self.guarded("recall"):
                self.earlier = yield Job(lambda: memory.earlier(turn, dialect), seconds=self.parts.deadline * _CACHE)

    def remember(self, reply: Reply) -> None:
        try:
            self.parts.memory.remember(self.turn, reply)
        except Exception as error:
            logger.warning("The rows of turn %s will not be evidence for its follow-ups: %r", self.id, error)

    def grade(self, answer: str, evidence: Any, asked_at: date | str | None) -> Jobs[Report]:
        earlier = self.earlier.results if self.earlier else ()
        grading = Grading(self.parts.grader, answer, evidence, self.turn.question, asked_at, earlier, self.turn.scope)
        spent = sum(self.seconds.get(name, 0.0) for name in ("route", "cache", "recall", "grade"))
        left = max(self.parts.deadline * (1 - 2 * _WRITE) - spent, 0.0)
        try:
            with self.timed("grade") as span:
                report: Report = yield grading.job(left)
                span.set_attributes({"groundrule.verdict": report.verdict, "groundrule.findings": len(report.findings)})
            # The grader keeps the answer when its own checks broke, and not when the input was at fault.
            if report.error and report.answer:
                self.faults.append("grade: BrokenCheck")
        except InputError as error:
            report = ungraded(answer, str(error))
        except Exception as error:
            self.fault("grade", error)
            late = isinstance(error, TimeoutError)
            report = ungraded(answer, "Grading passed the deadline." if late else "The grader broke.")
        self.graded.append((grading, report))
        return report

    def store(self, draft: Draft) -> Jobs[None]:
        """Keeps the answer that was graded last, if it is the app's own, has a query behind it and passed in full."""
        cache, question = self._cache(), self.turn.question
        if cache is None or question is None or not self.graded or self.faults or not draft.complete:
            return
        grading, report = self.graded[-1]
        if report.verdict != "pass" or report.skipped or report.answer != draft.answer:
            return
        # An apology passes, whether its query failed or never ran. An invalidation may have been aimed at these rows.
        own = [result for result in grading.results if not result.earlier]
        if not own or own[-1].error is not None or cache._invalidations != self._invalidations:
            return
        if self.parts.modes["store"] == "shadow" and self.parts.modes["cache"] == "active":
            self.stored = "shadow"
            return
        options: dict[str, Any] = {
            **self._context(),
            "metadata": {"format": ENTRY_FORMAT, "report": report.model_dump(), "extra": draft.extra},
            "sql": [result.sql for result in grading.results if result.sql] or None,
            "seconds": self.seconds.get("app", 0.0) + self.seconds["grade"],
        }
        with self.guarded("store"):
            put = Job(lambda: cache.put(question, draft.answer, **options), seconds=self.parts.deadline * _WRITE)
            self.stored = yield put

    def log(self, **outcome: Any) -> Jobs[None]:
        try:
            for listener in self.parts.listeners:
                listener(self.decision(outcome))
            if self.parts.decision_sinks or self.parts.record_sinks:
                yield Job(lambda: self._write(outcome), seconds=self.parts.deadline * _WRITE)
        except Exception as error:
            logger.warning("Turn %s may be missing from the logs: %r", self.id, error)

    def decision(self, outcome: Mapping[str, Any]) -> dict[str, Any]:
        reports = [report for _, report in self.graded]
        costs = [self.app_cost, self.call.usage.cost if self.call else 0.0, *(r.judge.cost for r in reports if r.judge)]
        return {
            "format": logs.DECISION_FORMAT,
            "id": self.id,
            "at": self.turn.asked_at.isoformat(),
            "version": __version__,
            "scope": None if self.turn.scope is None else logs.digest_of(self.turn.scope),
            "modes": dict(self.parts.modes),
            **outcome,
            "route": logs.about_route(self.call) if self.call else None,
            "cache": logs.about_lookup(self.lookup) if self.lookup else None,
            "grades": logs.about_reports(reports),
            "stored": self.stored,
            "faults": self.faults,
            "seconds": {name: round(seconds, 6) for name, seconds in self.seconds.items()},
            "cost": sum(costs),
        }

    def _write(self, outcome: Mapping[str, Any]) -> None:
        decision = self.decision(outcome)
        for sink in self.parts.decision_sinks:
            sink(decision)
        for number, (grading, report) in enumerate(self.graded if self.parts.record_sinks else ()):
            fields = {
                "id": f"{self.id}-{number + 1}" if number else self.id,
                "question": grading.question,
                "asked_at": grading.asked_at,
                "answer": grading.answer,
                "results": grading.results,
                "live_verdict": report.verdict,
            }
            record = json.loads(Record.model_validate(fields).to_json())
            for sink in self.parts.record_sinks:
                sink(record)

    def _cache(self) -> SemanticCache | None:
        """None where the key is not whole, or a replay would skip something that the app must do."""
        routed = self.parts.modes["route"] == "active"
        if self.turn.scope is None or (routed and (self.call is None or self.call.needs_confirmation)):
            return None
        return self.parts.cache

    def _context(self) -> dict[str, Any]:
        # A cache in shadow reads the data version late, so its entries are kept where no active cache looks.
        key = ["pipeline", self.parts.modes["cache"], self.turn.key, _key_of(self.turn.call)]
        return {
            "scope": self.turn.scope,
            "key": key,
            "history": self.turn.history,
            "asked_at": self.turn.asked_at,
            # Given None, the cache would read the version again, after the app has run.
            "data_version": "" if self.turn.data_version is None else self.turn.data_version,
        }


def _key_of(call: Call | None) -> Any:
    """Without an argument that only repeats the request, or no rephrase could ever hit."""
    if call is None:
        return None
    return [call.name, {name: value for name, value in call.to_dict()["kwargs"].items() if value != call.request}]


def ungraded(answer: str, cause: str) -> Report:
    return Report(verdict="error", answer=answer, error=cause, grader_version=__version__)
