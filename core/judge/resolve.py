"""From what a caller names to a judge."""

import os
from typing import TypeAlias

from groundrule.errors import UsageError
from groundrule.judge.embedded import LocalJudge
from groundrule.judge.hosted import DEFAULT_JEV, ChatJudge, ClientJudge, JevJudge, SystemOneClient
from groundrule.judge.hosted.chat import PREFIX as CHAT_PREFIX
from groundrule.judge.questions import Judge
from groundrule.settings import Settings

JudgeLike: TypeAlias = Judge | SystemOneClient | str | None


def resolve_judge(judge: JudgeLike, settings: Settings | None = None) -> Judge | None:
    """The judge that `judge` names, or None for "none". Nothing is loaded or sent yet."""
    if isinstance(judge, Judge):
        return judge
    if isinstance(judge, SystemOneClient):
        return ClientJudge(judge, settings=settings)
    if not isinstance(judge, str | None):
        raise UsageError(f"A judge is a name, a judge object or a typesafe-sdk client, not {type(judge).__name__}.")
    settings = settings or Settings()
    default = DEFAULT_JEV if os.environ.get("TYPESAFE_API_KEY", "").strip() else "local"
    return _named((judge or settings.judge or default).strip(), settings)


def warm(judge: Judge | None) -> None:
    """Do now what a judge's first call would wait for: loading models or importing litellm. For a server's start."""
    getattr(judge, "warm", lambda: None)()


def _named(name: str, settings: Settings) -> Judge | None:
    match name.lower():
        case "none":
            return None
        case "local":
            return LocalJudge(settings)
        case "jev":
            return JevJudge(settings=settings)
    if name.startswith(CHAT_PREFIX) and (model := name.removeprefix(CHAT_PREFIX).strip()):
        return ChatJudge(model, settings=settings)
    if all(name.partition("/")):
        return JevJudge(name, settings=settings)
    raise UsageError(
        f"Unknown judge: {name!r:.80}. Use `none`, `local`, a decision model with its provider such as "
        f"`{DEFAULT_JEV}`, or `{CHAT_PREFIX}` and a chat model."
    )
