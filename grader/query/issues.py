"""What a rule holds against a query, and how a judge's reading settles it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeAlias

from groundrule.grader.query.queries import Query
from groundrule.grader.report import Severity


class Fit(Enum):
    FITS = "fits"
    UNKNOWN = "unknown"
    """The SQL may well do what was asked, in a way that we cannot read."""
    SILENT = "silent"
    """This query has no bearing on the matter."""


@dataclass(frozen=True)
class JudgeQuestion:
    """A question for the judge, by its name among the wordings."""

    wording: str
    problem: str
    """The option that would mean the query is wrong."""
    blanks: Mapping[str, str] = field(default_factory=dict)
    can_fail: bool = True
    """False if the SQL's side is unsure, however sure the judge is of the question's."""


@dataclass(frozen=True)
class Issue:
    message: str
    severity: Severity | None
    """By rules alone. None is too weak to report without a judge."""
    for_judge: JudgeQuestion | None = None
    by_keywords: bool = False
    """It rests on how our rules read the question, and not on the SQL alone."""


Judgement: TypeAlias = Fit | Issue
_WEIGHTS = {"fail": 2, "review": 1, None: 0}


def unless_one_fits(queries: Iterable[Query], examine: Callable[[Query], Judgement]) -> list[Issue]:
    """The gravest doubt, or none if any one query fits or may fit."""
    issues = []
    for query in queries:
        judgement = examine(query)
        if isinstance(judgement, Issue):
            issues.append(judgement)
        elif judgement is not Fit.SILENT:
            return []
    return sorted(issues, key=lambda issue: -_WEIGHTS[issue.severity])[:1]
