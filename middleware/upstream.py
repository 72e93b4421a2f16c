"""The chat model that writes the answers. Only the operator chooses it, its address and its key."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import Field, SecretStr

from groundrule.errors import GroundruleError, UsageError
from groundrule.judge import load_litellm
from groundrule.middleware.jobs import off_the_loop
from groundrule.settings import Settings

NO_MODEL = (
    "No chat model is set. Pass --model or set GROUNDRULE_MODEL to any litellm chat model, such as "
    "openai/gpt-4o-mini (with OPENAI_API_KEY) or ollama/llama3.1. For a server of your own, also set "
    "GROUNDRULE_MODEL_API_BASE."
)
_CODE = re.compile(r"[A-Za-z][\w.-]{0,79}")


class ModelSettings(Settings):
    model: str | None = None
    model_api_base: str | None = None
    model_api_key: SecretStr | None = None
    """Left out, litellm reads the provider's own variable."""
    model_timeout: float = Field(default=120, gt=0)

    @classmethod
    def with_options(cls, **options: Any) -> Self:
        """An option that was left out gives way to the environment."""
        return cls(**{name: value for name, value in options.items() if value is not None})


class UpstreamError(GroundruleError):
    """The chat model gave no answer."""

    def __init__(
        self, message: str, status: int | None = None, code: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        """`status`, `code` and `headers` are those of the model's server, if it answered."""
        super().__init__(message)
        self.status, self.code, self.headers = status, code, dict(headers or {})


@dataclass(frozen=True)
class Upstream:
    model: str
    _arguments: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, settings: ModelSettings) -> "Upstream":
        if not settings.model:
            raise UsageError(NO_MODEL)
        key = settings.model_api_key.get_secret_value() if settings.model_api_key else None
        arguments = {"api_base": settings.model_api_base, "api_key": key, "timeout": settings.model_timeout}
        return cls(settings.model, {name: value for name, value in arguments.items() if value is not None})

    def complete(self, **request: Any) -> Any:
        try:
            return load_litellm().completion(**request, model=self.model, **self._arguments)
        except Exception as error:  # litellm's errors share no root of their own.
            raise self.failure(error) from error

    async def acomplete(self, **request: Any) -> Any:
        litellm = load_litellm() if load_litellm.cache_info().currsize else await off_the_loop(load_litellm)
        try:
            # Retrying is the client's business, and its SDK does so already.
            return await litellm.acompletion(**request, model=self.model, max_retries=0, **self._arguments)
        except Exception as error:
            raise self.failure(error) from error

    def failure(self, error: Exception) -> UpstreamError:
        cause = str(error).replace(self._arguments.get("api_key") or "\0", "[key]")
        sent = {name.lower(): value for name, value in (getattr(error, "litellm_response_headers", None) or {}).items()}
        waits = {name: sent[name] for name in ("retry-after", "retry-after-ms") if name in sent}
        status = _status_of(error, answered=bool(sent))
        return UpstreamError(f"The model `{self.model}` failed: {cause:.500}", status, _code_of(error), waits)


def _status_of(error: Exception, *, answered: bool) -> int | None:
    """litellm makes up a 500 where there was none. It changes some others, so the errors it wraps come first."""
    if not answered:
        own = getattr(error, "status_code", None)
        return {408: 504, 500: None}.get(own, own) if isinstance(own, int) else None
    statuses = [getattr(getattr(each, "response", None), "status_code", None) for each in _causes_of(error)]
    return next((each for each in reversed(statuses) if isinstance(each, int) and each >= 400), None)


def _code_of(error: Exception) -> str | None:
    codes = [getattr(each, "code", None) for each in _causes_of(error)]
    if code := next((each for each in reversed(codes) if isinstance(each, str) and _CODE.fullmatch(each)), None):
        return code
    return "context_length_exceeded" if type(error).__name__ == "ContextWindowExceededError" else None


def _causes_of(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def cost_of(response: Any) -> float:
    """In US dollars, where litellm knows the price."""
    stated = getattr(getattr(response, "usage", None), "cost", None)
    return float(getattr(response, "_hidden_params", {}).get("response_cost") or stated or 0.0)
