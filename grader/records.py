"""The stored record: one answer with its evidence, as the CLI, the service and the middleware pass it."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_serializer, field_validator

from groundrule.errors import InputError, describe_invalid
from groundrule.grader.evidence import dump_result, read_results, read_transcript
from groundrule.grader.evidence.cells import load_json
from groundrule.grader.evidence.stored import json_cell

FORMAT = 1


class Record(BaseModel):
    """Fields that are not ours, such as `labels`, are kept in `extra`."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format: Literal[1] = 1
    id: str | int | None = None
    question: str | None = None
    asked_at: str | None = Field(default=None, description="An ISO date or time.")
    answer: str
    results: Any = Field(description="One result or a list of them, each with `columns`, `rows` and perhaps `sql`.")

    @property
    def extra(self) -> dict[str, Any]:
        return self.model_extra or {}

    @field_validator("asked_at", mode="before")
    @classmethod
    def _as_iso_text(cls, moment: Any) -> Any:
        return moment.isoformat() if isinstance(moment, date) else moment

    @field_validator("id", mode="before")
    @classmethod
    def _as_plain_id(cls, name: Any) -> Any:
        return name if name is None or type(name) in (str, int) else str(name)

    @field_serializer("results", when_used="json")
    def _as_plain_form(self, results: Any) -> list[dict[str, Any]]:
        return [dump_result(result) for result in read_results(results)]

    def to_json(self) -> str:
        """One line of strict JSON, from which every cell comes back as it was."""
        fields = {name: json_cell(value) for name, value in self if value is not None and name != "results"}
        return json.dumps(fields | {"results": self._as_plain_form(self.results)}, allow_nan=False)


def read_record(stored: Any, dialect: str = "duckdb") -> Record:
    """`messages` may stand for the question, answer and results, and `sql`, `columns` and `rows` for the results."""
    if not isinstance(stored, Mapping):
        raise InputError(f"A record must be an object with `answer` and `results`, not {type(stored).__name__}.")
    fields = dict(stored)
    if fields.get("answer") is None:  # An empty cell of a table.
        fields.pop("answer", None)
    version = fields.pop("format", None)
    if type(version) is int and version > FORMAT:
        raise InputError(f"`format` is {version}, but this groundrule reads up to {FORMAT}. Upgrade it.")
    if fields.get("results") is None:
        fields |= _from_other_fields(fields, dialect)
    elif isinstance(fields.get("sql"), str):
        fields["results"] = _with_sql(fields["results"], fields["sql"], dialect)
    try:
        return Record.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{describe_invalid(error).replace(': Field required', ' is missing')}.") from None


def _from_other_fields(fields: Mapping[str, Any], dialect: str) -> dict[str, Any]:
    if fields.get("messages") is not None:
        transcript = read_transcript(_decoded(fields["messages"]), dialect)
        answer = fields.get("answer", transcript.answer)
        if answer is None:
            raise InputError("`messages` does not end with the assistant's answer.")
        question = fields.get("question") or transcript.question
        return {"question": question, "answer": answer, "results": transcript.results}
    result = {key: _decoded(fields[key], key) for key in ("columns", "rows") if fields.get(key) is not None}
    if fields.get("sql"):
        result["sql"] = fields["sql"]
    return {"results": [result]} if result else {}


def _with_sql(results: Any, sql: str, dialect: str) -> Any:
    """A log often keeps the query in one field and its rows in another."""
    read = read_results(results, dialect)
    if len(read) > 1 or (read and read[0].sql):
        return read
    if not read:
        return [{"sql": sql}]
    unnamed = list(read[0].columns) == [f"column_{n + 1}" for n in range(len(read[0].columns))]
    return [{"sql": sql, "rows": read[0].rows if unnamed and read[0].error is None else read[0]}]


def _decoded(value: Any, field: str = "messages") -> Any:
    """CSV files and tables hold JSON as text."""
    try:
        return load_json(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        if field == "rows":
            return value
        raise InputError(f"`{field}` is not JSON: {error}.") from None
