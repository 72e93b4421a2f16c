"""Listening, and running the service there."""

import socket
import sys

import uvicorn
from starlette.types import ASGIApp

from groundrule.errors import UsageError
from groundrule.middleware.service.settings import ServiceSettings


def listen(host: str, port: int, settings: ServiceSettings) -> socket.socket:
    """Before any model is loaded, so that a refused or busy address is reported at once."""
    settings.require_key_for(host)
    # asyncio turns Nagle's delay off only where the protocol is named.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        if sys.platform != "win32":  # There it would let two servers share the port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.listen()
    except OSError as error:
        listener.close()
        raise UsageError(f"Cannot listen on {host}:{port}: {error.strerror}. Pass another --host or --port.") from None
    return listener


def serve(app: ASGIApp, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    print(f"groundrule is starting at http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
    # The access log would hold query strings, and with them the names of scopes.
    config = uvicorn.Config(app, access_log=False, ws="none", timeout_graceful_shutdown=30)
    uvicorn.Server(config).run([listener])
