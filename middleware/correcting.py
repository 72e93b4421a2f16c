"""A corrected answer and its report. The new figures are not graded again: the same reader would only agree."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import TypeVar

from groundrule import specs
from groundrule.grader.report import Claim, Finding, Report
from groundrule.middleware.turn import Correction

_MESSAGES = specs.words("middleware")
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")

Spanned = TypeVar("Spanned", Claim, Finding)


def corrected(report: Report, earlier_texts: Sequence[str]) -> tuple[Report, Report, tuple[Correction, ...]] | None:
    """The report on the corrected text, the same without the corrections' own findings, and what was replaced.

    None unless that mends every failure. A figure that the conversation has already stated is never replaced: it
    may come from rows that we no longer have.
    """
    replaced: list[Claim] = []
    for claim in sorted(report.claims, key=lambda claim: claim.start):
        if claim.right is not None and (not replaced or claim.start >= replaced[-1].end):
            replaced.append(claim)
    left = [finding for finding in report.findings if not any(_mends(claim, finding) for claim in replaced)]
    stated = {digits for text in earlier_texts for digits in _DIGITS.findall(text)}
    if not replaced or any(finding.severity == "fail" for finding in left):
        return None
    if any(stated.intersection(_DIGITS.findall(claim.text)) for claim in replaced):
        return None

    ends = [claim.end for claim in replaced]
    shifts = [0, *accumulate(len(claim.right or "") - (claim.end - claim.start) for claim in replaced)]
    answer = report.corrected()

    def moved(item: Spanned) -> Spanned:
        if item.start is None or item.end is None:
            return item
        start, end = (at + shifts[bisect_right(ends, at)] for at in (item.start, item.end))
        text: dict[str, str] = {"text": answer[start:end]} if isinstance(item, Claim) else {}
        return item.model_copy(update={"start": start, "end": end, **text})

    corrections, notices, claims = [], [], []
    for claim, now in ((claim, moved(claim)) for claim in report.claims):
        if claim.right is not None and claim in replaced:
            was = report.answer[claim.start : claim.end]
            message = _MESSAGES["not_checked_again"].format(was=was)
            corrections.append(Correction(was, now.text, now.start, now.end))
            notices.append(Finding(kind="number", severity="review", message=message, start=now.start, end=now.end))
            now = now.model_copy(
                update={"status": "review", "reason": message, "right": None, "probability_wrong": None}
            )
        claims.append(now)
    left = list(map(moved, left))
    rest = report.model_copy(
        update={"answer": answer, "claims": claims, "findings": left, "verdict": "review" if left else "pass"}
    )
    return rest.model_copy(update={"findings": notices + left, "verdict": "review"}), rest, tuple(corrections)


def _mends(claim: Claim, finding: Finding) -> bool:
    if finding.right is None or finding.start is None or finding.end is None:
        return False
    return finding.start < claim.end and claim.start < finding.end
