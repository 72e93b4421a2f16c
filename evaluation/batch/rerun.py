"""Fetching again the rows that a record did not store. The data may have changed since, so they prove no error."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from groundrule.errors import InputError
from groundrule.grader.databases import PROBE_SECONDS, DuckDB
from groundrule.grader.evidence import Result, read_results
from groundrule.grader.evidence.table import NO_ROWS_STORED
from groundrule.grader.report import Report

if TYPE_CHECKING:
    from groundrule.sandbox import Sandbox

MAX_RERUN_ROWS = 100_000
NOTE = "The rows were not stored, so the query was re-run. The data may have changed since, so no figure can fail."


def rerun_missing(results: Sequence[Result], sandbox: "Sandbox") -> list[Result]:
    """A query that failed at the time stays failed: the answer was not written from its rows."""
    return [_rerun(result, sandbox) if result.error == NO_ROWS_STORED else result for result in results]


def with_rerun_notes(report: Report, results: Sequence[Result]) -> Report:
    """Says that rows were re-run, or why they could not be."""
    notes = dict.fromkeys(result.error or NOTE for result in results if result.rerun)
    return report.model_copy(update={"notes": [*report.notes, *notes]}) if notes else report


def _rerun(stored: Result, sandbox: "Sandbox") -> Result:
    try:
        (fresh,) = read_results(sandbox.query(stored.sql or "", stored.parameters))
    except InputError as error:
        return replace(stored, error=f"The query could not be re-run: {error}", rerun=True)
    rerun = replace(stored, columns=fresh.columns, rows=fresh.rows, truncated=fresh.truncated, error=None, rerun=True)
    return replace(rerun, database=_database(sandbox))


@lru_cache(maxsize=1)
def _database(sandbox: "Sandbox") -> DuckDB:
    return DuckDB(sandbox.cursor, PROBE_SECONDS)
