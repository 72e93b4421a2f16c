"""What stands before every `/v1` route: the key, the limit on requests at once, and the limit on a body."""

import asyncio
import hmac
import time
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from groundrule.middleware.jobs import watching_threads
from groundrule.middleware.service.metrics import Metrics
from groundrule.middleware.service.settings import ServiceSettings, is_loopback
from groundrule.middleware.service.wire import HttpError


class Guard:
    def __init__(
        self, app: ASGIApp, settings: ServiceSettings, keys: dict[bytes, str | None], metrics: Metrics
    ) -> None:
        self._app, self._settings, self._keys, self._metrics = app, settings, keys, metrics
        self._serving = 0
        self._overrunning: list[list[Future[Any]]] = []
        metrics.in_flight.set_function(self._busy)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "/v1/" not in scope["path"]:
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._admit(scope, receive, noting)
        except HttpError as refusal:
            await refusal.response(scope["path"])(scope, receive, noting)
        except ClientDisconnect:
            pass
        finally:
            self._metrics.note_request(getattr(scope.get("route"), "path", ""), status, time.perf_counter() - started)
        return None

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if self._keys:
            request.state.owned_scope = self._scope_owned_by(request.headers)
        else:
            _require_this_machine(request)
            request.state.owned_scope = None
        if self._busy() >= self._settings.max_concurrent:
            limit = self._settings.max_concurrent
            raise HttpError(503, f"The service is at its limit of {limit} requests at once.", {"retry-after": "1"})
        self._serving += 1
        with watching_threads() as threads:
            try:
                request.state.body = await self._body(request)
                await self._app(scope, receive, send)
            finally:
                self._overrunning = list(filter(_any_runs, [*self._overrunning, list(threads)]))
                self._serving -= 1

    def _busy(self) -> int:
        """A request that was answered at its deadline, or abandoned, counts until its work has stopped."""
        return self._serving + sum(map(_any_runs, self._overrunning))

    def _scope_owned_by(self, headers: Headers) -> str | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        # Anthropic's clients send their key in a header of its own.
        offered = (given if scheme.lower() == "bearer" else headers.get("x-api-key", "")).strip().encode("latin-1")
        owners = [scope for key, scope in self._keys.items() if hmac.compare_digest(key, offered)]
        if not owners:
            raise HttpError(
                401, "Send the service's key as `Authorization: Bearer KEY`.", {"www-authenticate": "Bearer"}
            )
        return owners[0]

    async def _body(self, request: Request) -> bytes:
        limit, declared = self._settings.max_body_bytes, request.headers.get("content-length", "")
        body = bytearray()
        if declared.isdecimal() and int(declared[:20]) > limit:
            raise _too_large(limit)
        try:
            async with asyncio.timeout(self._settings.body_timeout):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > limit:
                        raise _too_large(limit)
        except TimeoutError:
            waited = self._settings.body_timeout
            raise HttpError(
                408, f"The body did not arrive within {waited:g} seconds.", {"connection": "close"}
            ) from None
        return bytes(body)


def _any_runs(threads: list[Future[Any]]) -> bool:
    return not all(thread.done() for thread in threads)


def _too_large(limit: int) -> HttpError:
    return HttpError(413, f"The body is larger than the limit of {limit:,} bytes.")


def _require_this_machine(request: Request) -> None:
    """A web page can make a browser call loopback, under that page's own origin or host name."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        named = urlsplit(f"//{host}").hostname
    except ValueError:
        named = None
    local = (request.client is None or is_loopback(request.client.host)) and is_loopback(named)
    if not local or (origin is not None and origin.partition("://")[2] != host):
        raise HttpError(403, "With no key set, only this machine is served, at localhost. Set GROUNDRULE_API_KEY.")
