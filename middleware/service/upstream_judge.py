"""The proxy's own chat model as a judge."""

from functools import lru_cache

from groundrule.errors import UsageError
from groundrule.judge.hosted import ChatJudge
from groundrule.middleware.upstream import NO_MODEL, ModelSettings

NAME = "upstream"
MAX_SCOPES = 256
_CALLS_REMEMBERED = 32


class UpstreamJudge(ChatJudge):
    """At the upstream's address, with its model and its key.

    Each scope has a judge of its own, so that one tenant's remembered calls and failures never reach another.
    """

    def __init__(self, settings: ModelSettings, *, remember: int = 0) -> None:
        if not settings.model:
            raise UsageError(f"The judge `{NAME}` is the service's own chat model. {NO_MODEL}")
        # That address is another server's, which must not be sent the upstream's key.
        own: dict[str, object] = {"judge_api_base": None}
        own |= {} if "judge_timeout" in settings.model_fields_set else {"judge_timeout": settings.model_timeout}
        super().__init__(
            settings.model,
            api_key=settings.model_api_key.get_secret_value() if settings.model_api_key else None,
            api_base=settings.model_api_base,
            settings=settings.model_copy(update=own),
            remember=remember,
        )
        self.for_scope = lru_cache(MAX_SCOPES)(lambda _: UpstreamJudge(settings, remember=_CALLS_REMEMBERED))


def or_upstream(name: str | None, settings: ModelSettings) -> UpstreamJudge | str | None:
    """From a command line, where `upstream` is one more name of a judge."""
    return UpstreamJudge(settings) if (name or "").strip().lower() == NAME else name
