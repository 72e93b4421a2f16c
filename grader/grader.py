"""The grader: runs every check on an answer, with one call to the judge between them."""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Any

from groundrule import specs
from groundrule.calendar import read_moment
from groundrule.calibration import CalibrationLike, thresholds_for
from groundrule.errors import InputError
from groundrule.grader.check import Case, Check, Outcome
from groundrule.grader.claim_check import check_claims
from groundrule.grader.escalation import escalated, is_doubtful
from groundrule.grader.evidence import read_results
from groundrule.grader.evidence.transcript import lacks_its_own_rows
from groundrule.grader.house_rules import HouseRulesLike, load_house_rules
from groundrule.grader.json_answers import by_structure
from groundrule.grader.prose import check_prose
from groundrule.grader.query import check_query
from groundrule.grader.report import Report, Verdict
from groundrule.grader.running import run_checks
from groundrule.judge import Judge, JudgeLike, resolve_judge
from groundrule.judge.steps import Steps, arun, run
from groundrule.settings import Settings
from groundrule.version import __version__

MAX_ANSWER_CHARACTERS = 200_000
MAX_QUESTION_CHARACTERS = 20_000

CHECKS: tuple[Check, ...] = (check_claims, check_query, check_prose)


class Grader:
    """Checks an answer's figures, comparisons, prose and query against the rows it was written from.

    One grader serves any number of threads and tasks.
    """

    def __init__(
        self,
        judge: JudgeLike = None,
        *,
        rules: HouseRulesLike = None,
        settings: Settings | None = None,
        calibration: CalibrationLike = None,
        fail_unsupported: bool = False,
        checks: Sequence[Check] = CHECKS,
        escalate: JudgeLike = None,
    ) -> None:
        """`escalate` is a second judge, which grades only the answers that the first leaves in doubt."""
        self.settings = settings or Settings()
        self.judge = resolve_judge(judge, self.settings)
        self._rules = load_house_rules(rules)
        self._thresholds = thresholds_for(specs.wording("grader"), self.judge, calibration)
        self._fail_unsupported = fail_unsupported
        self._checks = tuple(checks)
        self.escalate = resolve_judge(escalate, self.settings) if escalate else None
        self._second = self.escalate and Grader(
            self.escalate, rules=self._rules, settings=self.settings, fail_unsupported=fail_unsupported, checks=checks
        )

    def grade(
        self, answer: str, results: Any, *, question: str | None = None, asked_at: date | str | None = None
    ) -> Report:
        """Grade one answer. Input that cannot be read gives the verdict "error", with the cause in `report.error`."""
        results = self._read_once(results)
        report = run(self._steps(answer, results, question, asked_at), self.judge)
        if self._second and is_doubtful(report, self._thresholds):
            return escalated(report, self._second.grade(answer, results, question=question, asked_at=asked_at))
        return report

    async def agrade(
        self, answer: str, results: Any, *, question: str | None = None, asked_at: date | str | None = None
    ) -> Report:
        results = self._read_once(results)
        report = await arun(self._steps(answer, results, question, asked_at), self.judge)
        if self._second and is_doubtful(report, self._thresholds):
            return escalated(report, await self._second.agrade(answer, results, question=question, asked_at=asked_at))
        return report

    def _with_judges(self, wrap: Callable[[Judge], Judge]) -> "Grader":
        """A copy that asks each of its judges through `wrap`, as the pipeline does to hold them to a deadline."""
        grader = copy.copy(self)
        grader.judge = self.judge and wrap(self.judge)
        grader._second = self._second and self._second._with_judges(wrap)
        return grader

    def _in_dialect(self, dialect: str) -> "Grader":
        grader = copy.copy(self)
        grader.settings = self.settings.model_copy(update={"dialect": Settings(dialect=dialect).dialect})
        grader._second = self._second and self._second._in_dialect(dialect)
        return grader

    def _read_once(self, results: Any) -> Any:
        """A cursor gives its rows only once, and a second judge needs them too."""
        with suppress(InputError):  # The grading reports it.
            return read_results(results, self.settings.dialect) if self._second else results
        return results

    def _steps(self, answer: str, results: Any, question: str | None, asked_at: date | str | None) -> Steps[Report]:
        grade = partial(self._prose_steps, results=results, question=question, asked_at=asked_at)
        return by_structure(answer, self.settings.locale, MAX_ANSWER_CHARACTERS, grade)

    def _prose_steps(
        self, answer: str, results: Any, question: str | None, asked_at: date | str | None
    ) -> Steps[Report]:
        try:
            case = self._case(answer, results, question, asked_at)
        except InputError as error:
            return Report(verdict="error", error=str(error), grader_version=__version__)
        whole, broken, use = yield from run_checks(self._checks, case)
        if broken and not whole.claims and not whole.findings:
            return Report(verdict="error", answer=answer, error=" ".join(broken), grader_version=__version__)
        if any(result.rerun for result in case.results) or lacks_its_own_rows(case.results):
            _only_doubt(whole)
        return Report(
            verdict=_verdict(case, whole),
            answer=answer,
            findings=sorted(whole.findings, key=lambda finding: (finding.start is None, finding.start)),
            claims=sorted(whole.claims, key=lambda claim: claim.start),
            skipped=[*whole.skipped, *broken],
            notes=whole.notes,
            judge=use,
            grader_version=__version__,
        )

    def _case(self, answer: str, results: Any, question: str | None, asked_at: date | str | None) -> Case:
        _require_text("answer", answer, MAX_ANSWER_CHARACTERS)
        if not answer.strip():
            raise InputError("`answer` is blank.")
        if question is not None:
            _require_text("question", question, MAX_QUESTION_CHARACTERS)
        return Case(
            answer=answer,
            results=read_results(results, self.settings.dialect),
            question=question,
            today=self.settings.calendar.day_of(read_moment(asked_at)) if asked_at else None,
            settings=self.settings,
            rules=self._rules,
            judge=self.judge,
            thresholds=self._thresholds,
            fail_unsupported=self._fail_unsupported,
            reads_prose=check_prose in self._checks,
            reads_query=check_query in self._checks,
        )


def _only_doubt(outcome: Outcome) -> None:
    """Rows that were fetched again may have changed since the answer was written. The query has not."""
    outcome.findings = [
        finding if finding.kind == "query" else finding.model_copy(update={"severity": "review", "right": None})
        for finding in outcome.findings
    ]
    outcome.claims = [
        claim.model_copy(update={"status": "review", "right": None}) if claim.status == "wrong" else claim
        for claim in outcome.claims
    ]


def _require_text(field: str, value: object, limit: int) -> None:
    if not isinstance(value, str):
        raise InputError(f"`{field}` must be text, not {type(value).__name__}.")
    if len(value) > limit:
        raise InputError(f"`{field}` has {len(value):,} characters; the limit is {limit:,}.")


def _verdict(case: Case, outcome: Outcome) -> Verdict:
    if outcome.findings and all(result.error is not None for result in case.results):
        return "no_evidence"
    if any(finding.severity == "fail" for finding in outcome.findings):
        return "fail"
    return "review" if outcome.findings else "pass"
