"""Helpers for the tests of programs that use groundrule."""

from datetime import date
from typing import Any

from groundrule.grader import Grader, Report
from groundrule.judge.replay import ReplayJudge
from groundrule.judge.scripted import ScriptedJudge, UnscriptedQuestion

__all__ = ["ReplayJudge", "ScriptedJudge", "UnscriptedQuestion", "assert_grounded"]


def assert_grounded(
    answer: str,
    results: Any,
    *,
    question: str | None = None,
    asked_at: date | str | None = None,
    allow_review: bool = False,
    **grader_options: Any,
) -> Report:
    """Fail the test unless the answer passes with no check skipped. Other options, such as `judge`, go to `Grader`."""
    __tracebackhide__ = True  # pytest then points at the caller's line.
    report = Grader(**grader_options).grade(answer, results, question=question, asked_at=asked_at)
    if report.skipped or report.verdict not in (("pass", "review") if allow_review else ("pass",)):
        raise AssertionError(
            "\n  ".join([f"The answer is not shown to be grounded ({report.verdict}):", *_faults(report)])
        )
    return report


def _faults(report: Report) -> list[str]:
    lines = [report.error] if report.error else []
    for finding in report.findings:
        where = "the query" if finding.start is None else repr(report.answer[finding.start : finding.end])
        lines.append(f"{finding.severity}, {finding.kind}, {where}: {finding.message}")
    return lines + [f"skipped: {reason}" for reason in report.skipped]
