"""Evidence: the rows that an answer was written from, in whatever shape they arrive."""

from typing import Any

from groundrule.grader.evidence.result import Result

__all__ = ["Result", "read_results"]


def read_results(results: Any, dialect: str = "duckdb") -> list[Result]:
    """One result or a list of them, as a list of `Result`. Raises `InputError` naming the field and the cause."""
    listed = results if isinstance(results, list) else [] if results is None else [results]
    return [result if isinstance(result, Result) else Result(**result) for result in listed]
