"""From what a caller names to a judge."""

from typing import TypeAlias

from groundrule.errors import UsageError
from groundrule.judge.questions import Judge
from groundrule.settings import Settings

JudgeLike: TypeAlias = Judge | str | None


def resolve_judge(judge: JudgeLike, settings: Settings | None = None) -> Judge | None:
    """The judge that `judge` names, or None for "none", which means rules alone."""
    if isinstance(judge, Judge):
        return judge
    if (judge or (settings or Settings()).judge) == "none":
        return None
    raise UsageError(f"Unknown judge: {judge!r}")
