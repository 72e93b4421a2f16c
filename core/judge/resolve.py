"""From what a caller names to a judge."""

from typing import TypeAlias

from groundrule.errors import UsageError
from groundrule.judge.embedded import LocalJudge
from groundrule.judge.questions import Judge
from groundrule.settings import Settings

JudgeLike: TypeAlias = Judge | str | None


def resolve_judge(judge: JudgeLike, settings: Settings | None = None) -> Judge | None:
    """The judge that `judge` names, or None for "none", which means rules alone."""
    if isinstance(judge, Judge):
        return judge
    settings = settings or Settings()
    name = judge or settings.judge or "local"
    if name == "none":
        return None
    if name == "local":
        return LocalJudge(settings)
    raise UsageError(f"Unknown judge: {judge!r}")


def warm(judge: Judge | None) -> None:
    """Do now what a judge's first call would wait for: loading models or importing litellm. For a server's start."""
    getattr(judge, "warm", lambda: None)()
