"""The grader on answers that are labelled true or wrong."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from os import PathLike
from typing import Any, Literal, Self, get_args

from pydantic import Field, FiniteFloat, model_validator

from groundrule.calibration import CalibrationLike
from groundrule.errors import InputError
from groundrule.evaluation.labelled.claim_thresholds import Reach
from groundrule.evaluation.labelled.judges import JudgeProxy, Metered
from groundrule.evaluation.labelled.reading import Line, name_of, read_lines
from groundrule.evaluation.labelled.task import Case, Outcome, Task, mark
from groundrule.evaluation.shares import Share
from groundrule.grader import Grader, Result
from groundrule.grader.evidence import dump_result, read_results
from groundrule.grader.house_rules import HouseRulesLike, load_house_rules
from groundrule.grader.records import Record, read_record
from groundrule.grader.render.marks import marks_of
from groundrule.grader.report import Finding, Kind, Report
from groundrule.judge import Choice, Judge, Noul, Question, Score
from groundrule.judge.scripted import ScriptedJudge
from groundrule.settings import Settings
from groundrule.text.figures import find_figures

MAX_ORACLE_TRIES = 400
_ABOUT_FIGURES = ("number", "entity", "unit", "comparison")
_ABOUT_THE_QUERY = ("query", "truncated")
_SUSPICION = {"pass": 0.0, "review": 0.5, "fail": 1.0, "no_evidence": 1.0}


class LabelledError(Line):
    """An error that the labeller marked."""

    kind: str = "unspecified"
    start: int | None = Field(default=None, ge=0)
    end: int | None = None

    @model_validator(mode="after")
    def _is_a_span(self) -> Self:
        if (self.start is None) != (self.end is None) or (self.end or 0) < (self.start or 0):
            raise ValueError("needs both `start` and `end`, in that order, or neither")
        return self

    def is_found_by(self, finding: Finding) -> bool:
        if self.kind in _ABOUT_THE_QUERY and finding.kind == self.kind:
            return True
        if self.start is None or self.end is None:
            return self.kind not in _ABOUT_THE_QUERY
        return finding.start is not None and max(self.start, finding.start) < min(self.end, finding.end or 0)


class Review(Line):
    """What the HTML report adds to the labels that it exports."""

    format: Literal[1] = 1
    false_alarms: list[LabelledError] = []  # noqa: RUF012


class Labels(Line):
    ok: bool
    errors: list[LabelledError] | None = None
    weight: FiniteFloat = Field(default=1.0, gt=0)
    """How many answers it stands for, where flagged ones were likelier to be labelled."""
    review: Review = Review()


class _Labelled(Line):
    labels: Labels


@dataclass(frozen=True)
class GradingCase(Case):
    record: Record
    results: Sequence[Result]
    ok: bool
    errors: Sequence[LabelledError]
    false_alarms: Sequence[LabelledError] = ()


class GradingTask(Task[GradingCase]):
    job, part, benefit = "grading", "grader", "caught"
    measures = (
        *("caught", "caught_failed", "true_flagged", "true_failed", "balanced"),
        *("recall", "precision", "figure_precision", *(f"recall_{kind}" for kind in get_args(Kind))),
    )
    slices = ("kind",)
    harms = {"true_flagged": 5.0, "true_failed": 1.0}  # noqa: RUF012

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        rules: HouseRulesLike = None,
        settings: Settings | None = None,
        fields: Mapping[str, str] | None = None,
        table: str | None = None,
    ) -> None:
        self.rules, self.settings = load_house_rules(rules), settings or Settings()
        read = read_lines(path, self._read, fields, table)
        self.cases = [case for _, case in read if case]
        if passed_over := [where for where, case in read if not case]:
            warnings.warn(
                f"Left out: {len(passed_over):,} whose review is unfinished, or whose rows were too many for the "
                f"report to keep. The first is {passed_over[0]}.",
                stacklevel=2,
            )
        self.setting = repr(self.rules)
        self._has_spans = any(case.errors for case in self.cases)

    def runner(self, judge: Metered | None, calibration: CalibrationLike) -> Callable[[GradingCase], Outcome]:
        grader = self._grader(judge, calibration)
        thresholds = grader._thresholds

        def run(case: GradingCase) -> Outcome:
            report = grade_case(grader, case)
            # The grader rides out a failed call by its rules, and that is not the judge's score.
            failure = (judge and judge.take_failure()) or report.error
            if failure:
                return Outcome(failure=failure)
            scored = self._scored(case, report.verdict, report.findings)
            return replace(scored, was_judged=report.judge is not None, reach=_reach_of(case, report, thresholds))

        return run

    def oracle(self, like: Judge | None, calibration: CalibrationLike) -> Callable[[GradingCase], Outcome]:
        """Labels do not say which row a figure means, so it looks for the readings that bring the report nearest."""

        def run(case: GradingCase) -> Outcome:
            replies: dict[str, Any] = {}
            script = ScriptedJudge(lambda state, name, question: replies.get(name))
            grader = self._grader(JudgeProxy(script, like), calibration)
            best = grade_case(grader, case)
            if best.error:
                return Outcome(failure=best.error)
            asked = [pair for call in script.calls for pair in call.questions.items()]
            tries = [(name, reply) for name, question in asked for reply in _sure_replies(question)]
            for name, reply in tries[:MAX_ORACLE_TRIES]:
                if self._distance(case, best) == (False, 0):
                    break
                kept, replies[name] = replies.get(name), reply
                report = grade_case(grader, case)
                if not report.error and self._distance(case, report) < self._distance(case, best):
                    best = report
                else:
                    replies[name] = kept
            return self._scored(case, best.verdict, best.findings)

        return run

    def baselines(self, cases: Sequence[GradingCase], judge: Judge | None) -> dict[str, list[Outcome]]:
        mostly_true = 2 * sum(case.ok for case in cases) >= len(cases)
        whole = [[] if mostly_true else [_doubt(0, len(case.record.answer))] for case in cases]
        absent = [list(_figures_in_no_cell(case, self.settings.locale)) for case in cases]

        def flagging(flags: list[list[Finding]]) -> list[Outcome]:
            return [self._scored(c, "review" if each else "pass", each) for c, each in zip(cases, flags, strict=True)]

        by_rules = {"rules alone": list(map(self.runner(None, None), cases))} if judge else {}
        return {"majority": flagging(whole), **by_rules, "similarity alone": flagging(absent)}

    def _read(self, where: str, fields: dict[str, Any]) -> GradingCase | None:
        # A spreadsheet has a column for the verdict, and no nested object.
        flat = next(({"ok": value} for name, value in fields.items() if name.strip().lower() == "ok"), None)
        given = next((value for name, value in fields.items() if name.strip().lower() == "labels"), flat)
        if isinstance(given, dict) and "review" in given and (given.get("ok") is None or "results" not in fields):
            return None
        labels = _Labelled.model_validate({} if given is None else {"labels": given}).labels
        record = read_record(fields, self.settings.dialect)
        results, errors = read_results(record.results, self.settings.dialect), labels.errors or []
        if any((error.end or 0) > len(record.answer) for error in errors):
            raise InputError("An error in `labels` ends past the end of the answer.")
        kind = "true" if labels.ok else errors[0].kind if len({error.kind for error in errors}) == 1 else "wrong"
        return GradingCase(
            name=name_of(where, fields),
            shown=[record.question, record.asked_at, record.answer, [dump_result(result) for result in results]],
            label=[labels.ok, [[error.kind, error.start, error.end] for error in errors]],
            fields={"kind": kind, **record.extra, **(labels.model_extra or {})},
            record=record,
            results=results,
            ok=labels.ok,
            errors=errors,
            false_alarms=labels.review.false_alarms,
            weight=labels.weight,
        )

    def _grader(self, judge: Judge | None, calibration: CalibrationLike) -> Grader:
        return Grader(judge or "none", rules=self.rules, settings=self.settings, calibration=calibration)

    def _scored(self, case: GradingCase, verdict: str, findings: Sequence[Finding]) -> Outcome:
        on_target = [each for each in findings if any(error.is_found_by(each) for error in case.errors)]
        counted = on_target if case.errors else findings
        if case.ok:
            truth, predicted = "true", "true" if verdict == "pass" else "wrong"
            marks = mark(true_flagged=verdict != "pass", true_failed=verdict == "fail")
        else:
            truth, predicted = "wrong", "wrong" if counted else "flagged elsewhere" if findings else "true"
            marks = mark(caught=bool(counted), caught_failed=any(each.severity == "fail" for each in counted))
        if self._has_spans:
            marks |= _span_marks(case.errors, findings, on_target)
        flags = [each.model_dump(include={"kind", "severity", "start", "end"}) for each in findings]
        return Outcome(
            truth,
            predicted,
            marks | mark(accuracy=truth == predicted),
            detail={"verdict": verdict, "findings": flags},
            missed=None if truth == predicted else _what_went_wrong(case, verdict, findings),
            rank=(_SUSPICION[verdict], not case.ok),
            weight=case.weight,
        )

    def _distance(self, case: GradingCase, report: Report) -> tuple[bool, int]:
        outcome = self._scored(case, report.verdict, report.findings)
        if case.ok:
            return not outcome.right, len(report.findings)
        shares = [outcome.marks[name] for name in ("recall", "precision") if case.errors]
        return not outcome.right, sum(share.n - share.hits for share in shares)


def grade_case(grader: Grader, case: GradingCase) -> Report:
    return grader.grade(case.record.answer, case.results, question=case.record.question, asked_at=case.record.asked_at)


def _reach_of(case: GradingCase, report: Report, thresholds: Mapping[str, float]) -> Reach:
    """A finding that no probability stands behind, such as one about the query, is there at any threshold."""
    chances: dict[Finding, float] = dict.fromkeys(report.findings, inf)
    for span in marks_of(report):
        chance = span.claim.probability_wrong if span.claim else None
        if chance is None or (span.findings and chance < thresholds["claim_review"]):
            continue
        unraised = Finding(kind="number", severity="review", message="", start=span.start, end=span.end)
        chances |= dict.fromkeys(span.findings or [unraised], chance)
    on_target = [p for each, p in chances.items() if not case.errors or any(e.is_found_by(each) for e in case.errors)]
    failing = [p if p >= thresholds["claim_fail"] else inf for each, p in chances.items() if each.severity == "fail"]
    return Reach(case.ok, case.weight, *(max(each, default=0.0) for each in (chances.values(), on_target, failing)))


def _span_marks(
    errors: Sequence[LabelledError], findings: Sequence[Finding], on_target: Sequence[Finding]
) -> dict[str, Share]:
    """A finding answers for one error, and the narrowest go first, so that flagging a paragraph earns little."""
    unused = dict(enumerate(sorted(findings, key=lambda each: (each.end or 0) - (each.start or 0))))
    found: dict[str, list[bool]] = {"recall": []}
    for error in errors:
        place = next((place for place, each in unused.items() if error.is_found_by(each)), -1)
        is_found = unused.pop(place, None) is not None
        for name in ("recall", f"recall_{error.kind}"):
            found.setdefault(name, []).append(is_found)
    return {name: Share.of(outcomes) for name, outcomes in found.items()} | {
        "precision": Share(len(on_target), len(findings)),
        "figure_precision": Share.of(each in on_target for each in findings if each.kind in _ABOUT_FIGURES),
    }


def _what_went_wrong(case: GradingCase, verdict: str, findings: Sequence[Finding]) -> str:
    answer = case.record.answer
    if case.ok and findings:
        first = findings[0]
        quoted = "" if first.start is None else f"“{answer[first.start : first.end]:.60}”: "
        return f"true, but got {verdict}. {quoted}{first.message}"
    marked = (
        each.kind if each.start is None else f"{each.kind} “{answer[each.start : each.end]:.60}”"
        for each in case.errors
    )
    return f"wrong, but got {verdict}{' elsewhere' * bool(findings)}: {', '.join(marked) or answer:.200}"


def _sure_replies(question: Question) -> Sequence[Any]:
    if isinstance(question, Choice):
        return list(question.options)
    return range(len(question.levels)) if isinstance(question, Score) else (True, False) * isinstance(question, Noul)


def _figures_in_no_cell(case: GradingCase, locale: str) -> Iterator[Finding]:
    cells = " ; ".join(str(cell) for result in case.results for row in result.rows for cell in row)
    held = {abs(figure.value) for figure in find_figures(cells, skip=())}
    for figure in find_figures(case.record.answer, locale):
        if not figure.spelled and abs(figure.value) not in held:
            yield _doubt(figure.start, figure.end)


def _doubt(start: int, end: int) -> Finding:
    return Finding(kind="number", severity="review", message="", start=start, end=end)
