"""What was pasted into the page's boxes, and what is wrong with it in the page's own words."""

import json
import re
from contextlib import suppress
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence import read_results
from groundrule.grader.records import Record, read_record

_BOXES = {"results": "Rows", "answer": "Answer", "question": "Question", "asked_at": "Asked on"}
_FIELD = re.compile(rf"^`({'|'.join(_BOXES)})[^`]*`")
_ADVICE_FOR_CODE = re.compile(r" Pass (?:the|a list of) rows.*")


def read_pasted(fields: Any, dialect: str) -> Record:
    try:
        record = read_record(fields, dialect)
        return record.model_copy(update={"results": read_results(record.results, dialect)})
    except InputError as error:
        rows = fields.get("results") if isinstance(fields, dict) else None
        raise _json_fault(rows) or in_the_pages_words(error) from None


def in_the_pages_words(error: InputError) -> InputError:
    message = _FIELD.sub(lambda field: _BOXES[field[1]], str(error)).replace(
        " of the table has", " below the header has"
    )
    return InputError(
        _ADVICE_FOR_CODE.sub(" Paste CSV with a header, a Markdown table or a JSON list of rows.", message)
    )


def notice_on(record: Record) -> str | None:
    """Where the SQL box had no say, or less than its user may think."""
    if not (sql := record.extra.get("sql")):
        return None
    if all(result.sql != sql for result in record.results):
        return "The SQL box was not used, since Rows holds several results or has SQL of its own."
    if all(result.error is not None for result in record.results):
        return "This page does not run SQL. Paste the rows that it returned into Rows, to have the answer checked."
    return None


def _json_fault(rows: Any) -> InputError | None:
    if isinstance(rows, str) and re.match(r'\s*[\[{][\s\[{]*["\d]', rows):
        with suppress(RecursionError, ValueError):
            try:
                json.loads(rows)
            except json.JSONDecodeError as error:
                if not error.msg.startswith("Extra data"):  # JSON Lines, whose fault lies elsewhere.
                    return InputError(
                        f"Rows starts as JSON, and stops being JSON at line {error.lineno}, column {error.colno}. "
                        "Look there for a missing quote, comma or bracket."
                    )
    return None
