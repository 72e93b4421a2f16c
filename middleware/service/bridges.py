"""What the two translated protocols share: the way into a chat request, and chunks as litellm's bridges take them."""

from collections.abc import AsyncIterator, Callable, Collection, Iterable
from importlib import import_module
from typing import Any, Self

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from groundrule.errors import InputError, describe_invalid
from groundrule.judge import load_litellm
from groundrule.middleware.service.chat import Chat


def bridge(module: str) -> Any:
    load_litellm()
    return import_module(f"litellm.{module}")


def as_chat(translate: Callable[[], Any], stream: bool | None) -> Chat:
    """A translated request meets every rule that a chat request does."""
    try:
        fields = to_jsonable_python(translate())
    except Exception as error:  # The bridges trust their input, and raise whatever a malformed one leads to.
        raise InputError(f"The request could not be translated for the chat model: {error!s:.300}") from None
    if isinstance(effort := fields.get("reasoning_effort"), dict):
        fields["reasoning_effort"] = effort.get("effort")
    streaming = {"stream": True, "stream_options": {"include_usage": True}} if stream else {"stream": None}
    try:
        return Chat.model_validate(fields | streaming)
    except ValidationError as error:
        raise InputError(f"As a chat request, {describe_invalid(error):.1000}") from None


def require_types(items: Iterable[Any], allowed: Collection[str | None], what: str) -> None:
    """A bridge drops some of what it does not know, and would have litellm run the rest on a server."""
    for item in items:
        kind = item.get("type") if isinstance(item, dict) else type(item).__name__
        if not isinstance(kind, str | None) or kind not in allowed:
            raise ValueError(f"{what} of type {kind!r:.60} is not supported; use {', '.join(filter(None, allowed))}")


def as_response(completion: dict[str, Any]) -> Any:
    return load_litellm().ModelResponse(**_without_ours(completion, "message"))


class Chunks:
    """Our chunks in the place of litellm's own stream. The verdict is set aside, since a bridge would drop it."""

    logging_obj = None

    def __init__(self, chunks: AsyncIterator[dict[str, Any]]) -> None:
        self._chunks = chunks
        self.verdict: dict[str, Any] = {}

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        chunk = await anext(self._chunks)
        self.verdict = verdict_in(chunk) or self.verdict
        return load_litellm().ModelResponseStream(**_without_ours(chunk, "delta"))


def verdict_in(body: dict[str, Any]) -> dict[str, Any]:
    return {"groundrule": body["groundrule"]} if "groundrule" in body else {}


def _without_ours(body: dict[str, Any], part: str) -> dict[str, Any]:
    def plain(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name != "groundrule"}

    return plain(body) | {"choices": [each | {part: plain(each.get(part, {}))} for each in body.get("choices", ())]}
