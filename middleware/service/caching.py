"""The cache's routes, for programs that are not written in Python."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from groundrule.cache import EntryInfo, Lookup, SemanticCache, Stats
from groundrule.cache.request import storable
from groundrule.errors import InputError
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.service.wire import HttpError, Moment, documented, json_response, read_model, scope_for


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Asking(_Strict):
    question: str
    scope: str | None = Field(default=None, description="Required, unless the key owns a scope.")
    key: Any = Field(default=None, description="Any JSON that must also match exactly.")
    history: list[Any] = Field(default=[], description="The earlier turns, which must match exactly.")
    data_version: str | int | None = None
    asked_at: Moment | None = None


class Storing(Asking):
    answer: Any
    metadata: Any = None
    ttl: float | None = Field(default=None, ge=0, description="Seconds. Left out, the cache's own; null, for ever.")
    tags: list[str] = Field(default=[], max_length=100)
    sql: str | list[str] | None = Field(default=None, description="The tables that it reads become tags.")


class Invalidating(_Strict):
    """At least one of these must be given."""

    model_config = ConfigDict(json_schema_extra={"minProperties": 1})

    id: str | None = None
    scope: str | None = None
    tag: str | None = None
    data_version: str | int | None = None


class Reporting(_Strict):
    id: str = Field(description="The entry that was wrongly replayed.")
    question: str = Field(description="The question that it was replayed for.")


class Stored(BaseModel):
    id: str | None = Field(description="Null if it was not stored.")


class Removed(BaseModel):
    removed: int


class Reported(BaseModel):
    reported: bool


def routes(cache: SemanticCache) -> APIRouter:
    router = APIRouter(prefix="/v1/cache")

    @router.post("/get", **documented(Asking, Lookup))
    async def get(request: Request) -> Response:
        """Look a question up. `hit` is null on a miss, and `reason` says why."""
        body = await read_model(request, Asking)
        return json_response((await cache.alookup(body.question, **_options(request, body))).model_dump())

    @router.post("/explain", **documented(Asking, Lookup))
    async def explain(request: Request) -> Response:
        """What a lookup would do, without counting as one."""
        body = await read_model(request, Asking)
        return json_response((await cache.aexplain(body.question, **_options(request, body))).model_dump())

    @router.post("/put", **documented(Storing, Stored))
    async def put(request: Request) -> Response:
        """Store an answer. It is not graded: call `/v1/grade` first."""
        body = await read_model(request, Storing)
        return json_response({"id": await cache.aput(body.question, body.answer, **_options(request, body))})

    @router.post("/invalidate", **documented(Invalidating, Removed, 502))
    async def invalidate(request: Request) -> Response:
        """Remove the entries that match all that is given."""
        body = await read_model(request, Invalidating)
        if not (named := body.model_dump(exclude_none=True)):
            raise InputError("Give at least one of `id`, `scope`, `tag` and `data_version`.")
        named["scope"] = scope_for(request, body.scope)
        return json_response({"removed": await off_the_loop(lambda: cache.invalidate(**named))})

    @router.post("/report", **documented(Reporting, Reported, 502))
    async def report(request: Request) -> Response:
        """Never replay this entry for that question again."""
        body, scope = await read_model(request, Reporting), scope_for(request, None)
        return json_response({"reported": await off_the_loop(lambda: _report(cache, body, scope))})

    @router.get("/entries", **documented(None, list[EntryInfo], 502))
    async def entries(
        request: Request,
        scope: str | None = None,
        tag: str | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> Response:
        """The newest entries first."""
        scope = scope_for(request, scope)
        found = await off_the_loop(lambda: cache.entries(scope=scope, tag=tag, limit=limit))
        return json_response([entry.model_dump() for entry in found])

    @router.get("/stats", **documented(None, Stats, 502))
    async def stats(request: Request) -> Response:
        """Hits, misses by reason and time saved, over all scopes."""
        if scope_for(request, None) is not None:
            raise HttpError(403, "The counters cover every scope, so they need the operator's key.")
        return json_response((await off_the_loop(cache.stats)).model_dump())

    return router


def _options(request: Request, body: Asking) -> dict[str, Any]:
    scope = scope_for(request, body.scope)
    if scope is None:
        raise InputError("`scope` is missing. It says who may share answers; any text will do if everyone may.")
    given = {name: getattr(body, name) for name in body.model_fields_set - {"question", "answer"}}
    # Kept apart from the pipeline's entries, which are trusted to have passed.
    return given | {"scope": scope, "key": None if body.key is None else {"key": body.key}}


def _report(cache: SemanticCache, body: Reporting, scope: str | None) -> bool:
    held = cache.store.fetch([storable(body.id)])
    return any(scope in (None, entry.scope) for entry in held) and cache.report_wrong(body.id, body.question)
