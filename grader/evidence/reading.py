"""What a caller passes as `results`: one result, a list of them, a transcript or a recording."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.containers import names_and_rows
from groundrule.grader.evidence.data_text import json_or_python, tidied
from groundrule.grader.evidence.limits import MAX_RESULTS, require_within
from groundrule.grader.evidence.mcp import are_blocks
from groundrule.grader.evidence.messages import is_message
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.shapes import is_whole_result, read_each
from groundrule.grader.evidence.table import collected, name_columns
from groundrule.grader.evidence.transcript import Transcript, read_transcript
from groundrule.grader.evidence.wrapped import Wrapped


class Recording(ABC):
    """Something that kept the queries which an app ran."""

    @property
    @abstractmethod
    def results(self) -> list[Result]: ...


def read_results(results: Any, dialect: str = "duckdb") -> list[Result]:
    """One result or a list of them, as a list of `Result`. Raises `InputError` naming the field and the cause."""
    if isinstance(results, Recording | Transcript):
        results = results.results
    elif isinstance(results, str):
        results = _decoded(results)
    if results is None:
        return []
    items = results if isinstance(results, list | tuple) else [results]
    if _is_transcript(items):
        return read_transcript(items, dialect, "results").results
    if items is not results or (items and (names_and_rows(items) or are_blocks(items) or not _holds_results(items))):
        return [name_columns(result, dialect) for result in _read(results, "results")]

    require_within(len(items), MAX_RESULTS, "results", "results")
    read = (result for number, item in enumerate(_with_wren_sql(items)) for result in _read(item, f"results[{number}]"))
    return [name_columns(result, dialect) for result in collected(read, "results")]


def _decoded(text: str) -> Any:
    """A file or a table may hold a whole list of results, or a transcript, as text."""
    found = json_or_python(tidied(text, "results"), "results")
    # As text, an empty list is a tool's way to say zero rows.
    return (found.parts[0] or [[]]) if isinstance(found, Wrapped) else text


def _read(item: Any, where: str) -> list[Result]:
    results = read_each(item, where)
    is_plain_form = isinstance(item, Mapping) and "rows" in item
    if is_plain_form and any(result.rows and not result.columns and not result.sql for result in results):
        raise InputError(f"`{where}.columns` is missing, and there is no `sql` to take the names from.")
    return results


def _holds_results(items: Sequence[Any]) -> bool:
    # More than the first is tried, so that one malformed result is named and not read as a row of data.
    return is_whole_result(items[0]) or any(isinstance(i, Mapping) and is_whole_result(i) for i in items[1:10])


def _is_transcript(items: Sequence[Any]) -> bool:
    return bool(items) and is_message(items[0]) and is_message(items[-1])


def _with_wren_sql(items: Sequence[Any]) -> list[Any]:
    """WrenAI gives the SQL in one reply and the rows in the next."""
    joined: list[Any] = []
    for item in items:
        asked = joined[-1] if joined else None
        if isinstance(asked, Mapping) and {"sql", "summary"} <= asked.keys() and _is_wren_run(item):
            joined[-1] = {"sql": asked["sql"], **item}
        else:
            joined.append(item)
    return joined


def _is_wren_run(item: Any) -> bool:
    return isinstance(item, Mapping) and "records" in item
