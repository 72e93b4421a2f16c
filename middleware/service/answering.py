"""The routes that grade an answer, and that ask the reference app for one."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from groundrule.grader import Report
from groundrule.grader.evidence.cells import load_json
from groundrule.grader.grader import MAX_QUESTION_CHARACTERS
from groundrule.grader.records import Record, read_record
from groundrule.middleware.ask import DataApp, as_dict
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.pipeline import Pipeline
from groundrule.middleware.service.wire import HttpError, documented, json_response, read_body, read_model, scope_for
from groundrule.middleware.turn import Reply


class Graded(Report):
    id: str | int | None = None


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    question: str = Field(json_schema_extra={"pattern": r"\S", "maxLength": MAX_QUESTION_CHARACTERS})


class Answered(BaseModel):
    answer: str
    results: list[dict[str, Any]]
    groundrule: dict[str, Any]


def routes(pipeline: Pipeline, data: DataApp | None, shared_scope: str | None) -> APIRouter:
    router = APIRouter()

    @router.post("/v1/grade", **documented(Record, Graded))
    async def grade(request: Request) -> Response:
        """Check one answer against its results. `messages`, a chat transcript, may stand for all three."""
        record, report = await graded(pipeline, request)
        return json_response({"id": record.id} | report.model_dump())

    @router.post("/v1/ask", **documented(Question, Answered, 409, 429, 502, 504))
    async def ask(request: Request) -> Response:
        """Answer a question from the service's database, and grade the answer."""
        _, reply = await asked(pipeline, data, shared_scope, request)
        return json_response(as_dict(reply), headers=reply.headers())

    return router


async def graded(pipeline: Pipeline, request: Request) -> tuple[Record, Report]:
    dialect = pipeline.grader.settings.dialect
    record = await read_body(request, lambda fields: read_record(fields, dialect), load_json)
    return record, await pipeline.agrade(record, scope_for(request, None))


async def asked(
    pipeline: Pipeline, data: DataApp | None, shared_scope: str | None, request: Request
) -> tuple[str, Reply]:
    question = (await read_model(request, Question)).question
    if data is None:
        raise HttpError(409, "There is no database to ask. Start the service with --db FILE and --model MODEL.")
    turn = data.turn(question, scope_for(request, None) or shared_scope)
    return question, await pipeline.arun(lambda turn: off_the_loop(lambda: data.draft(turn)), turn)
