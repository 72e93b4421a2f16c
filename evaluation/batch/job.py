"""What a worker does with an entry. A job can be sent to another process, which sets it up once."""

import hashlib
import json
import logging
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundrule import specs
from groundrule.calibration import CalibrationLike, load_calibration
from groundrule.errors import InputError
from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.rerun import MAX_RERUN_ROWS, rerun_missing, with_rerun_notes
from groundrule.evaluation.batch.reviewing import for_labelling
from groundrule.grader import Grader
from groundrule.grader.check import Check
from groundrule.grader.evidence import Result, read_results
from groundrule.grader.grader import CHECKS
from groundrule.grader.house_rules import HouseRulesLike, load_house_rules
from groundrule.grader.records import Record, read_record
from groundrule.grader.report import JudgeUse, Kind, Report, Verdict
from groundrule.judge import Judge, JudgeLike
from groundrule.settings import Settings
from groundrule.version import __version__

if TYPE_CHECKING:
    from groundrule.sandbox import Sandbox

logger = logging.getLogger("groundrule")


@dataclass(frozen=True)
class Graded:
    """One record's outcome. What totals need is at hand, so that the report is parsed only if it is shown."""

    where: str
    id: str | int | None
    question: str | None
    asked_at: str | None
    verdict: Verdict
    kinds: tuple[Kind, ...]
    skipped: bool
    judge: JudgeUse | None
    json: str
    """The report's fields."""
    card: str | None = None
    resumed: bool = False
    escalated: bool = False
    key: str | None = None
    stored: str | None = None
    """With `card`, what the HTML report needs to label it: a name that lasts from run to run, and the record."""

    @cached_property
    def report(self) -> Report:
        return Report.model_validate(json.loads(self.json))

    @property
    def title(self) -> str:
        return self.where if self.id is None else str(self.id)

    @property
    def day(self) -> str | None:
        try:
            return datetime.fromisoformat((self.asked_at or "").strip()).date().isoformat()
        except ValueError:
            return None


@dataclass(frozen=True)
class Job:
    """How to grade. The first six fields are the grader's own."""

    judge: JudgeLike = None
    rules: HouseRulesLike = None
    settings: Settings = field(default_factory=Settings)
    calibration: CalibrationLike = None
    fail_unsupported: bool = False
    checks: Sequence[Check] = CHECKS
    fields: Mapping[str, str] = field(default_factory=dict)
    """Where each of our fields is found in the user's records."""
    db: Path | None = None
    """Where to run again the queries whose rows were not stored."""
    cards: bool = False
    """Also render each report as HTML, while its results are at hand."""
    escalate: JudgeLike = None
    """The grader's second judge."""

    @cached_property
    def grader(self) -> Grader:
        return Grader(
            self.judge,
            rules=self.rules,
            settings=self.settings,
            calibration=self.calibration,
            fail_unsupported=self.fail_unsupported,
            checks=self.checks,
            escalate=self.escalate,
        )

    @property
    def judges(self) -> list[Judge]:
        return [judge for judge in (self.grader.judge, self.grader.escalate) if judge]

    @cached_property
    def sandbox(self) -> "Sandbox | None":
        if self.db is None:
            return None
        from groundrule.sandbox import Sandbox

        return Sandbox(self.db, max_rows=MAX_RERUN_ROWS, threads=1, date_order=self.settings.date_order)

    @cached_property
    def fingerprint(self) -> bytes:
        """Differs between jobs that could give one record different reports."""
        wording, judge, database = specs.wording("grader"), self.grader.judge, self.db and self.db.stat()
        unused = {"judge", "judge_timeout", "judge_deadline", "model_threads"}
        unused |= set() if self.settings.date_order else {"date_order"}  # As in checkpoints older than the setting.
        parts = (
            (__version__, wording.version, wording.digest, judge and judge.name, self.fail_unsupported),
            (load_house_rules(self.rules), load_calibration(self.calibration), sorted(self.fields.items())),
            self.settings.model_dump(exclude=unused),
            [getattr(check, "__qualname__", type(check).__qualname__) for check in self.checks],
            database and (database.st_size, database.st_mtime_ns),
            *([self.grader.escalate.name] if self.grader.escalate else ()),
        )
        return hashlib.sha256(repr(parts).encode()).digest()

    def check(self) -> None:
        """Raises `UsageError` now for a bad judge, rules, calibration or database, and not in every worker."""
        _ = self.grader, self.sandbox

    def close(self) -> None:
        if sandbox := vars(self).pop("sandbox", None):
            sandbox.close()

    def __call__(self, entries: Sequence[tuple[Entry, str | None]]) -> list[Graded]:
        """Grades each entry, unless its report is known from a checkpoint."""
        return [self._graded(entry, known) for entry, known in entries]

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self._as_sent,)

    @cached_property
    def _as_sent(self) -> bytes:
        """A worker may have another environment and other files, so what they would decide is decided here."""
        settled = replace(
            self,
            judge=self.judge or (self.grader.judge.name if self.grader.judge else "none"),
            rules=load_house_rules(self.rules),
            calibration=load_calibration(self.calibration),
            db=self.db and self.db.resolve(),
        )
        return pickle.dumps({option.name: getattr(settled, option.name) for option in fields(self)})

    def _graded(self, entry: Entry, known: str | None) -> Graded:
        found: Mapping[str, Any] = entry.content if isinstance(entry.content, Mapping) and entry.fault else {}
        record, results = None, []
        try:
            found = entry.fields(self.fields)
            record = read_record(found, self.settings.dialect)
            if not known or self.cards:
                results = read_results(record.results, self.settings.dialect)
                results = rerun_missing(results, self.sandbox) if self.sandbox else results
            report = Report.model_validate(json.loads(known)) if known else self._report(record, results)
            if report.error is not None:
                raise InputError(report.error)
        except InputError as error:
            report = _error(f"{entry.where}: {error}")
        except Exception as error:  # A fault of ours in one record must not cost the user the others.
            logger.debug("Grading %s failed", entry.where, exc_info=True)
            report = _error(f"{entry.where}: groundrule failed on this record ({type(error).__name__}: {error}).")
        name = record.id if record else found.get("id")
        graded = Graded(
            where=entry.where,
            id=name if isinstance(name, str | int) else None,
            question=record.question if record else None,
            asked_at=record.asked_at if record else None,
            verdict=report.verdict,
            kinds=tuple(finding.kind for finding in report.findings),
            skipped=bool(report.skipped),
            judge=report.judge,
            json=_as_json(report),
            resumed=bool(known),
            escalated=report.escalated,
        )
        if not self.cards:
            return graded
        key, stored = for_labelling(record, results) if record and report.error is None else (None, None)
        return replace(graded, card=_card(report, results, graded), key=key, stored=stored)

    def _report(self, record: Record, results: list[Result]) -> Report:
        report = self.grader.grade(record.answer, results, question=record.question, asked_at=record.asked_at)
        return with_rerun_notes(report, results)


@lru_cache(maxsize=2)
def _received(sent: bytes) -> Job:
    return Job(**pickle.loads(sent))


def _error(message: str) -> Report:
    return Report(verdict="error", error=message, grader_version=__version__)


def _as_json(report: Report) -> str:
    # As ASCII, no character can steer a terminal, and half a surrogate pair is still valid JSON.
    return json.dumps(report.model_dump(mode="json"), separators=(",", ":"))


def _card(report: Report, results: list[Result], graded: Graded) -> str:
    from groundrule.grader.render import render_card

    return render_card(report, results, question=graded.question, title=graded.where)
