"""Fetching again the rows that a record did not store. The data may have changed since, so they prove no error."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from groundrule.errors import InputError
from groundrule.grader.evidence import Result, read_results
from groundrule.grader.evidence.table import NO_ROWS_STORED
from groundrule.grader.report import Report

if TYPE_CHECKING:
    from groundrule.sandbox import Sandbox

MAX_RERUN_ROWS = 100_000
NOTE = "The rows were not stored, so the query was re-run. The data may have changed since, so nothing here can fail."


def rerun_missing(results: Sequence[Result], sandbox: "Sandbox") -> list[Result]:
    """A query that failed at the time stays failed: the answer was not written from its rows."""
    return [_rerun(result, sandbox) if result.error == NO_ROWS_STORED else result for result in results]


def softened(report: Report, results: Sequence[Result]) -> Report:
    """The report, with every failure turned into a request for review if any of its rows were re-run."""
    reruns = [result for result in results if result.rerun]
    notes = [*report.notes, *(result.error for result in reruns if result.error)]
    if all(result.error for result in reruns):
        return report.model_copy(update={"notes": notes}) if reruns else report
    return report.model_copy(
        update={
            "verdict": "review" if report.verdict == "fail" else report.verdict,
            "findings": [finding.model_copy(update={"severity": "review"}) for finding in report.findings],
            "claims": [c.model_copy(update={"status": "review"}) if c.status == "wrong" else c for c in report.claims],
            "notes": [*notes, NOTE],
        }
    )


def _rerun(stored: Result, sandbox: "Sandbox") -> Result:
    try:
        (fresh,) = read_results(sandbox.query(stored.sql or "", stored.parameters))
    except InputError as error:
        return replace(stored, error=f"The query could not be re-run: {error}", rerun=True)
    return replace(stored, columns=fresh.columns, rows=fresh.rows, truncated=fresh.truncated, error=None, rerun=True)
