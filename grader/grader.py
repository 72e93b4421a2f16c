"""The grader: runs every check on an answer, with one call to the judge between them."""

import logging
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import partial
from typing import Any, TypeVar

from groundrule import specs
from groundrule.calibration import CalibrationLike, thresholds_for
from groundrule.errors import InputError, JudgeError, UsageError
from groundrule.grader.arithmetic import check_arithmetic
from groundrule.grader.check import Case, Check, Inquiry, Outcome
from groundrule.grader.evidence import read_results
from groundrule.grader.evidence.transcript import lacks_its_own_rows
from groundrule.grader.house_rules import HouseRulesLike, load_house_rules
from groundrule.grader.json_answers import by_structure
from groundrule.grader.prose import check_prose
from groundrule.grader.query import check_query
from groundrule.grader.report import JudgeUse, Report, Verdict
from groundrule.judge import Answers, JudgeLike, resolve_judge
from groundrule.judge.steps import Ask, Steps, arun, run
from groundrule.settings import Settings
from groundrule.version import __version__

MAX_ANSWER_CHARACTERS = 200_000
MAX_QUESTION_CHARACTERS = 20_000

CHECKS: tuple[Check, ...] = (check_arithmetic, check_query, check_prose)

logger = logging.getLogger("groundrule")
T = TypeVar("T")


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
    ) -> None:
        self.settings = settings or Settings()
        self.judge = resolve_judge(judge, self.settings)
        self._rules = load_house_rules(rules)
        self._wording = specs.wording("grader")
        self._thresholds = thresholds_for(self._wording, self.judge, calibration) if self.judge else {}
        self._fail_unsupported = fail_unsupported
        self._checks = tuple(checks)

    def grade(
        self, answer: str, results: Any, *, question: str | None = None, asked_at: date | str | None = None
    ) -> Report:
        """Grade one answer. Input that cannot be read gives the verdict "error", with the cause in `report.error`."""
        return run(self._steps(answer, results, question, asked_at), self.judge)

    async def agrade(
        self, answer: str, results: Any, *, question: str | None = None, asked_at: date | str | None = None
    ) -> Report:
        return await arun(self._steps(answer, results, question, asked_at), self.judge)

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
        whole = Outcome()
        broken: list[str] = []
        started = [(check, _guarded(check, partial(check, case), broken)) for check in self._checks]
        inquiries = [(check, inquiry) for check, inquiry in started if inquiry]
        answers, use = yield from self._consult([inquiry for _, inquiry in inquiries], whole.skipped)
        for check, inquiry in inquiries:
            conclude = partial(inquiry.conclude, answers if inquiry.questions else None)
            outcome = _guarded(check, conclude, broken) or Outcome()
            whole.findings += outcome.findings
            whole.claims += outcome.claims
            whole.skipped += outcome.skipped
            whole.notes += outcome.notes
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
        if question is not None:
            _require_text("question", question, MAX_QUESTION_CHARACTERS)
        return Case(
            answer=answer,
            results=read_results(results, self.settings.dialect),
            question=question,
            today=self.settings.calendar.day_of(_moment(asked_at)) if asked_at else None,
            settings=self.settings,
            rules=self._rules,
            judge=self.judge,
            thresholds=self._thresholds,
            fail_unsupported=self._fail_unsupported,
        )

    def _consult(self, inquiries: list[Inquiry], skipped: list[str]) -> Steps[tuple[Answers | None, JudgeUse | None]]:
        questions = {name: question for inquiry in inquiries for name, question in inquiry.questions.items()}
        if self.judge is None or not questions:
            return None, None
        state = {key: value for inquiry in inquiries for key, value in inquiry.state.items()}
        try:
            answers = yield Ask(state, questions)
        except JudgeError as error:
            logger.warning("The judge failed, so the answer was graded by rules alone: %s", error)
            skipped.append(f"The judge's readings were skipped, and only the rules ran: {error}")
            return None, None
        return answers, JudgeUse(
            model=answers.model,
            question_version=self._wording.version,
            calibrated=self.judge.family != "chat",
            questions=len(questions),
            **vars(answers.usage),
        )


def _guarded(check: Check, step: Callable[[], T], broken: list[str]) -> T | None:
    """A check that breaks does not take the others down."""
    try:
        return step()
    except UsageError:
        raise
    except Exception as error:
        name = getattr(check, "__name__", type(check).__name__)
        logger.exception("The check %s broke", name)
        broken.append(f"The check {name} broke with {type(error).__name__}.")
        return None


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


def _moment(asked_at: date | str) -> date:
    if isinstance(asked_at, date):
        return asked_at
    try:
        return datetime.fromisoformat(asked_at.strip())
    except (AttributeError, ValueError):
        raise InputError(f"`asked_at` must be an ISO date or time such as 2031-06-02, not {asked_at!r:.60}.") from None


def _verdict(case: Case, outcome: Outcome) -> Verdict:
    if outcome.findings and all(result.error is not None for result in case.results):
        return "no_evidence"
    if any(finding.severity == "fail" for finding in outcome.findings):
        return "fail"
    return "review" if outcome.findings else "pass"
