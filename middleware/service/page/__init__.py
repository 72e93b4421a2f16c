"""The page at `/`, and the routes that only it calls. It loads nothing from anywhere else."""

import base64
import hashlib
import json
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup
from pydantic import BaseModel, ConfigDict, Field
from sqlglot.dialects import DIALECT_MODULE_NAMES

from groundrule.cache import Lookup, SemanticCache
from groundrule.dispatcher import Dispatcher
from groundrule.errors import InputError
from groundrule.grader import Grader, Report
from groundrule.grader.evidence.cells import load_json
from groundrule.grader.render import render_card, script, stylesheet
from groundrule.grader.render.html import template
from groundrule.middleware.ask import DataApp
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.pipeline import Pipeline
from groundrule.middleware.service.answering import asked
from groundrule.middleware.service.page.pasted import in_the_pages_words, notice_on, read_pasted
from groundrule.middleware.service.settings import ServiceSettings
from groundrule.middleware.service.wire import json_response, read_body, read_model, scope_for
from groundrule.settings import Settings
from groundrule.version import __version__

MAX_TRIED_QUESTIONS = 50


class CacheTrial(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    stored: list[str] = Field(max_length=MAX_TRIED_QUESTIONS)
    question: str


def routes(pipeline: Pipeline, data: DataApp | None, own: Dispatcher | None, settings: ServiceSettings) -> APIRouter:
    router = APIRouter()
    html, headers = _page(pipeline.grader, data, own, needs_key=bool(settings.keys()))

    @router.get("/")
    async def page() -> Response:
        return HTMLResponse(html, headers=headers)

    @router.post("/v1/page/grade")
    async def grade(request: Request, dialect: str | None = None) -> Response:
        dialect = Settings(dialect=dialect).dialect if dialect else pipeline.grader.settings.dialect
        record = await read_body(request, lambda fields: read_pasted(fields, dialect), load_json)
        try:
            report = await pipeline.agrade(record, scope_for(request, None), dialect=dialect)
        except InputError as error:
            raise in_the_pages_words(error) from None
        shown = await off_the_loop(lambda: _shown(report, record.results, record.question))
        return json_response(shown | {"notice": notice_on(record)})

    @router.post("/v1/page/ask")
    async def ask(request: Request) -> Response:
        question, reply = await asked(pipeline, data, settings.scope, request)
        payload = {"answer": reply.answer, "action": reply.action, "replayed": reply.hit is not None}
        if (report := reply.report) and reply.action != "blocked":
            payload |= await off_the_loop(lambda: _shown(report, reply.results or reply.extra, question))
        return json_response(payload)

    @router.post("/v1/page/cache")
    async def try_the_cache(request: Request) -> Response:
        trial = await read_model(request, CacheTrial)
        return json_response((await off_the_loop(lambda: _tried(pipeline.grader, trial))).model_dump())

    return router


def _shown(report: Report, results: Any, question: str | None) -> dict[str, Any]:
    corrected = report.corrected()
    return {
        "card": render_card(report, results, question=question),
        "corrected": None if corrected == report.answer else corrected,
    }


def _tried(grader: Grader, trial: CacheTrial) -> Lookup:
    """On a cache of its own, so that trying things leaves nothing in the real one."""
    with SemanticCache(grader.judge or "none", settings=grader.settings) as cache:
        for question in trial.stored:
            cache.put(question, None)
        return cache.explain(trial.question)


def _page(grader: Grader, data: DataApp | None, own: Dispatcher | None, needs_key: bool) -> tuple[str, dict[str, str]]:
    """Anyone can load the page, so it says nothing of the database or the tools but that they are there."""
    style, code = stylesheet() + _asset("page.css"), script() + _asset("page.js")
    html = template(_asset("page.html")).render(
        style=Markup(style),
        script=Markup(code),
        samples=json.loads(_asset("samples.json")),
        judge=grader.judge.name if grader.judge else "none",
        dialects=sorted(DIALECT_MODULE_NAMES),
        dialect=grader.settings.dialect,
        can_ask=data is not None,
        has_tools=own is not None,
        needs_key=needs_key,
        version=__version__,
    )
    policy = (
        f"default-src 'none'; script-src {_hash(code)}; style-src {_hash(style)}; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return html, {"content-security-policy": policy, "x-content-type-options": "nosniff"}


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
