"""FastAPI handlers as plain functions: what FastAPI injects is never an argument, and FastAPI still injects it."""

import asyncio
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, get_args, get_origin

from groundrule.dispatcher.tools import Tool

_OF_THE_CALLERS_OWN_MESSAGE = {"host", "content-length", "content-type", "content-encoding", "transfer-encoding"}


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


def with_injection(
    tool: Tool, injected: Sequence[inspect.Parameter], call: Callable[..., Any], headers: Mapping[str, str]
) -> Tool:
    """`call` takes all of the handler's arguments. It runs inside a request that carries the headers."""

    async def run(**arguments: Any) -> Any:
        import httpx
        from fastapi import FastAPI

        results = []

        async def endpoint(**given: Any) -> None:
            result = await asyncio.to_thread(call, arguments | given)
            results.append(await result if inspect.isawaitable(result) else result)

        endpoint.__signature__ = inspect.Signature(injected)  # type: ignore[attr-defined]
        app = FastAPI(openapi_url=None)
        app.post("/")(endpoint)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as in_process:
            (await in_process.post("/", headers=forwarded(headers))).raise_for_status()
        return results[0]

    is_async = inspect.iscoroutinefunction(tool.fn)
    return replace(
        tool,
        fn=run if is_async else lambda **arguments: asyncio.run(run(**arguments)),
        async_fn=run,
        with_headers=lambda headers: with_injection(tool, injected, call, headers),
    )
