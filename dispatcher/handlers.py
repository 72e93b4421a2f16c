"""FastAPI handlers as plain functions: what FastAPI injects is never an argument, and FastAPI still injects it."""

import asyncio
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, get_args, get_origin

from groundrule.dispatcher.tools import Tool

_OF_THE_CALLERS_OWN_MESSAGE = {"host", "content-length", "content-type", "content-encoding", "transfer-encoding"}
_running: ContextVar[tuple[dict[str, Any], list[Any]]] = ContextVar("running")
"""A call's arguments, and a place for its result. Neither goes through HTTP, so they may be any objects."""


def forwarded(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() not in _OF_THE_CALLERS_OWN_MESSAGE}


def is_injected(annotation: Any, default: Any) -> bool:
    """A dependency, a header, a cookie or the request itself."""
    if (fastapi := sys.modules.get("fastapi")) is None:
        return False
    base, *marks = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
    given = (fastapi.params.Depends, fastapi.params.Header, fastapi.params.Cookie)
    passed = (fastapi.requests.HTTPConnection, fastapi.Response, fastapi.BackgroundTasks)
    is_passed = inspect.isclass(base) and get_origin(base) is None and issubclass(base, passed)
    return is_passed or any(isinstance(mark, given) for mark in (*marks, default))


def with_injection(tool: Tool, injected: Sequence[inspect.Parameter], call: Callable[..., Any]) -> Tool:
    """`call` takes all of the handler's arguments. It runs inside a request that carries the caller's headers."""

    async def endpoint(**given: Any) -> None:
        arguments, results = _running.get()
        result = await asyncio.to_thread(call, arguments | given)
        results.append(await result if inspect.isawaitable(result) else result)

    @cache
    def app() -> Any:
        from fastapi import FastAPI

        endpoint.__signature__ = inspect.Signature(injected)  # type: ignore[attr-defined]
        made = FastAPI(openapi_url=None)
        made.post("/")(endpoint)
        return made

    def with_headers(headers: Mapping[str, str]) -> Tool:
        async def run(**arguments: Any) -> Any:
            import httpx

            results: list[Any] = []
            token = _running.set((arguments, results))
            try:
                async with httpx.AsyncClient(transport=httpx.ASGITransport(app()), base_url="http://localhost") as own:
                    (await own.post("/", headers=forwarded(headers))).raise_for_status()
            finally:
                _running.reset(token)
            return results[0]

        fn = run if inspect.iscoroutinefunction(tool.fn) else lambda **arguments: asyncio.run(run(**arguments))
        return replace(tool, fn=fn, async_fn=run, with_headers=with_headers)

    return with_headers({})
