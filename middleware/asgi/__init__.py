"""The pipeline as plain ASGI middleware, for JSON and server-sent events."""

from groundrule.middleware.asgi.fields import Fields
from groundrule.middleware.asgi.layer import GroundruleMiddleware

__all__ = ["Fields", "GroundruleMiddleware"]
