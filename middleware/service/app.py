"""Puts the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from os import PathLike

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from groundrule.cache import StoreError
from groundrule.dispatcher import Dispatcher
from groundrule.errors import GroundruleError, JudgeError
from groundrule.judge import load_litellm
from groundrule.middleware.ask import DataApp
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.pipeline import Pipeline
from groundrule.middleware.service import answering, caching, page, proxy, routing
from groundrule.middleware.service.guard import Guard
from groundrule.middleware.service.metrics import Metrics
from groundrule.middleware.service.settings import ServiceSettings
from groundrule.middleware.service.wire import HttpError, UpstreamHttpError
from groundrule.middleware.stages import logger
from groundrule.middleware.upstream import Upstream, UpstreamError
from groundrule.version import __version__

_ABOUT = "Check an LLM's figures against its rows, route requests to functions, and cache only true rephrases."


def create_app(
    pipeline: Pipeline,
    settings: ServiceSettings | None = None,
    *,
    dispatcher: Dispatcher | None = None,
    database: str | PathLike[str] | None = None,
) -> FastAPI:
    """`dispatcher` serves `/v1/route`, and `database` serves `/v1/ask`. The cache's routes use the pipeline's."""
    settings = settings or ServiceSettings()
    keys, metrics = settings.keys(), Metrics()
    upstream = Upstream.of(settings) if settings.model or database else None
    data = DataApp(database, upstream, settings.calendar) if database and upstream else None
    pipeline.observe(metrics.note_decision)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await off_the_loop(lambda: _warm(pipeline, upstream))
        yield
        await off_the_loop(lambda: pipeline.flush(pipeline.deadline))
        if data:
            data.sandbox.close()

    app = FastAPI(title="groundrule", summary=_ABOUT, version=__version__, lifespan=lifespan, redoc_url=None)
    app.include_router(answering.routes(pipeline, data, settings.scope), tags=["grade"])
    app.include_router(proxy.routes(pipeline, upstream, settings), tags=["chat"])
    app.include_router(routing.routes(dispatcher, pipeline.grader, pipeline.deadline), tags=["route"])
    if pipeline.cache:
        app.include_router(caching.routes(pipeline.cache), tags=["cache"])
    app.include_router(page.routes(pipeline, data, dispatcher, settings), include_in_schema=False)

    @app.get("/healthz", tags=["operate"])
    async def health() -> dict[str, str]:
        """Answers as long as the service does. It does not call the judge."""
        return {"status": "ok", "version": __version__}

    @app.get("/metrics", tags=["operate"], response_class=Response)
    def scrape() -> Response:
        """For Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    for kind in (GroundruleError, TimeoutError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard, settings=settings, keys=keys, metrics=metrics)
    app.openapi()["components"]["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
    return app


def _warm(pipeline: Pipeline, upstream: Upstream | None) -> None:
    if upstream:
        load_litellm()
    pipeline.warm()


async def _refuse(request: Request, error: Exception) -> Response:
    return _refusal(error).response(request.scope["path"])


def _refusal(error: Exception) -> HttpError:
    match error:
        case HttpError():
            return error
        case UpstreamError():
            # The caller of `/v1/ask` did not write the request that failed, so the model's status would mislead.
            refusal = UpstreamHttpError(error)
            status = {400: 422, 413: 422, 422: 422, 429: 429, 408: 504, 504: 504}.get(refusal.status, 502)
            return HttpError(status, str(refusal), refusal.headers, refusal.code)
        case JudgeError() | StoreError():
            logger.warning("%s", error)
            part = "judge" if isinstance(error, JudgeError) else "cache's store"
            return HttpError(502, f"The {part} failed. The service's log has the cause.")
        case TimeoutError():
            return HttpError(504, "The judge did not answer within the deadline.")
        case HTTPException():
            return HttpError(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return HttpError(422, "; ".join(f"`{fault['loc'][-1]}`: {fault['msg']}" for fault in error.errors()))
    return HttpError(422, str(error))
