"""Bodies in and out: strict JSON, one shape of error, and descriptions of both for the OpenAPI document."""

import json
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import AfterValidator, BaseModel, ValidationError, WithJsonSchema
from starlette.requests import Request
from starlette.responses import Response

from groundrule.errors import GroundruleError, InputError, describe_invalid
from groundrule.middleware.asgi.attempt import LIGHT_BYTES
from groundrule.middleware.jobs import off_the_loop
from groundrule.middleware.stages import logger
from groundrule.middleware.upstream import UpstreamError

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

MAX_NESTING = 64

_MOMENT_SCHEMA = {"anyOf": [{"type": "string", "format": "date"}, {"type": "string", "format": "date-time"}]}


def _is_a_moment(text: str) -> str:
    datetime.fromisoformat(text)
    return text


Moment: TypeAlias = Annotated[
    str,
    AfterValidator(_is_a_moment),
    WithJsonSchema(_MOMENT_SCHEMA),
]

_MEANINGS = {
    400: ("invalid_json", "The body is not JSON, or the chat model refused the request."),
    401: ("authentication_error", "The bearer key is missing or wrong."),
    403: ("permission_error", "The key does not own that scope, or a key is needed from this address."),
    408: ("request_timeout", "The body came too slowly."),
    409: ("not_configured", "The service was started without what this route needs."),
    413: ("request_too_large", "The body passes the size limit."),
    422: ("invalid_request_error", "A field is wrong. The message names it."),
    429: ("rate_limit_error", "The chat model's rate limit was reached."),
    502: ("upstream_error", "The judge, the chat model or the cache's store failed."),
    503: ("overloaded", "Too many requests at once. Try again after `Retry-After` seconds."),
    504: ("timeout", "The judge or the chat model took too long."),
}


class Fault(BaseModel):
    message: str
    type: str
    code: str | None = None


class Refused(BaseModel):
    """The shape of OpenAI's errors, so that its clients can show ours."""

    error: Fault


class HttpError(GroundruleError):
    kind: str | None = None
    """Left out, it follows from the status."""

    def __init__(
        self, status: int, message: str, headers: Mapping[str, str] | None = None, code: str | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.headers, self.code = status, headers, code

    @property
    def body(self) -> dict[str, Any]:
        kind = _MEANINGS.get(self.status, _MEANINGS[422 if self.status < 500 else 502])[0]
        return {"error": {"message": str(self), "type": self.kind or kind} | ({"code": self.code} if self.code else {})}

    def response(self, path: str) -> Response:
        """Anthropic's errors are OpenAI's with one more field."""
        around = {"type": "error"} if path.endswith("/v1/messages") else {}
        return json_response(around | self.body, self.status, self.headers)


class UpstreamHttpError(HttpError):
    """The chat model's own refusal, with its status, code and time to wait."""

    def __init__(self, error: UpstreamError) -> None:
        status, message = error.status if error.status and 400 <= error.status < 600 else 502, str(error)
        # Only a fault in the request is the client's to read. The rest may describe the operator's account.
        if status not in (400, 413, 422):
            logger.warning("%s", error)
            answered = f" with status {status}" if error.status else ""
            message = f"The chat model failed{answered}. The service's log has the cause."
        headers = error.headers or ({"retry-after": "1"} if status == 429 else {})
        super().__init__(status, message, headers, error.code)
        self.kind = "invalid_request_error" if status == 400 else None


def json_response(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """ASCII, because JSON can carry a lone surrogate that UTF-8 cannot."""
    return Response(json.dumps(content, separators=(",", ":"), allow_nan=False), status, headers, "application/json")


async def read_body(request: Request, read: Callable[[Any], T], load: Callable[[str], Any] = json.loads) -> T:
    """Whatever the content type says, since `curl -d` calls everything a form."""
    body: bytes = request.state.body

    def parse() -> T:
        try:
            value = load(body.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise HttpError(400, "The body is not UTF-8.") from None
        except RecursionError:
            raise HttpError(400, "The body is nested too deeply.") from None
        except (ValueError, ArithmeticError) as error:
            raise HttpError(400, f"The body is not JSON: {error!s:.200}.") from None
        return read(value)

    return parse() if len(body) <= LIGHT_BYTES else await off_the_loop(parse)


async def read_model(request: Request, model: type[M]) -> M:
    def validated(value: Any) -> M:
        if not isinstance(value, dict):
            raise InputError("The body must be a JSON object.")
        for name, field in value.items():
            _require_shallow(name, field)
        try:
            return model.model_validate(value)
        except ValidationError as error:
            raise InputError(f"{describe_invalid(error):.1000}") from None

    return await read_body(request, validated)


def _require_shallow(name: str, value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        holders = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [item for holder in holders for item in holder]):
            return
    raise InputError(f"`{name:.60}` has more than {MAX_NESTING} levels of nesting, which is the limit.")


def documented(takes: type[BaseModel] | None, gives: Any, *statuses: int, streams: bool = False) -> dict[str, Any]:
    """The arguments of a route that reads its own body, so that the OpenAPI document still describes it."""
    statuses = (401, 403, 422, 503, *statuses, *((400, 408, 413) if takes else ()))
    responses = {status: {"model": Refused, "description": _MEANINGS[status][1]} for status in sorted(statuses)}
    extra: dict[str, Any] = {"security": [{"bearer": []}]}
    if takes:
        extra["requestBody"] = {
            "required": True,
            "content": {"application/json": {"schema": takes.model_json_schema()}},
        }
    success: dict[str, Any] = {"model": gives} | ({"content": {"text/event-stream": {}}} if streams else {})
    return {"responses": {200: success, **responses}, "openapi_extra": extra, "response_model": None}


def scope_for(request: Request, named: str | None) -> str | None:
    """A key that owns a scope cannot leave it."""
    owned: str | None = request.state.owned_scope
    if owned is not None and named not in (None, owned):
        raise HttpError(403, "`scope` is not the one that this key owns. Leave it out.")
    return named if owned is None else owned
