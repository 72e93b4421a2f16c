"""Fitting the thresholds of `decide()` from one grading, since each claim has told its probability of being wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from groundrule.grader.render.marks import marks_of
from groundrule.grader.report import Finding, Report

if TYPE_CHECKING:
    from groundrule.evaluation.labelled.grading import Answered

ALWAYS = float("inf")


@dataclass(frozen=True)
class Reach:
    """The thresholds below which an answer is flagged, caught and failed."""

    ok: bool
    weight: float
    flagged: float
    caught: float
    failed: float


def reach_of(case: "Answered", report: Report, thresholds: Mapping[str, float]) -> Reach:
    """A finding that no probability stands behind, such as one about the query, is there at any threshold."""
    chances: dict[Finding, float] = dict.fromkeys(report.findings, ALWAYS)
    for mark in marks_of(report):
        chance = mark.claim.probability_wrong if mark.claim else None
        if chance is None or (mark.findings and chance < thresholds["claim_review"]):
            continue
        unraised = Finding(kind="number", severity="review", message="", start=mark.start, end=mark.end)
        chances |= dict.fromkeys(mark.findings or [unraised], chance)
    on_target = [p for each, p in chances.items() if not case.errors or any(e.is_found_by(each) for e in case.errors)]
    failing = [p if p >= thresholds["claim_fail"] else ALWAYS for each, p in chances.items() if each.severity == "fail"]
    return Reach(case.ok, case.weight, *(max(each, default=0.0) for each in (chances.values(), on_target, failing)))


def best_threshold(
    true: Sequence[tuple[float, float]], caught: Sequence[float], now: float, allowed: float, may_fall: bool
) -> float:
    """The threshold that leaves at most `allowed` of the true answers' weight above it, and then catches the most.

    `true` holds each true answer's reach and weight. Of thresholds that catch as many, the present one stays if it
    can, and else the highest is taken, which leaves the most room for the true answers that were not seen.
    """
    edges = sorted({0.0, 1.0, *(min(reach, 1.0) for reach in (*caught, *(reach for reach, _ in true)))})
    tried = sorted({now, *(round((low + high) / 2, 6) for low, high in pairwise(edges))}, reverse=True)
    tried = [threshold for threshold in tried if may_fall or threshold >= now]
    harms, catches = _weight_above(true, tried), _weight_above([(reach, 1.0) for reach in caught], tried)
    steps = zip(tried, harms, catches, strict=True)
    return min(steps, key=lambda step: (max(0.0, round(step[1] - allowed, 9)), -step[2], step[0] != now))[0]


def _weight_above(reaches: Sequence[tuple[float, float]], falling: Sequence[float]) -> list[float]:
    ordered = sorted(reaches, reverse=True)
    totals, place, found = [0.0, *accumulate(weight for _, weight in ordered)], 0, []
    for threshold in falling:
        while place < len(ordered) and ordered[place][0] > threshold:
            place += 1
        found.append(totals[place])
    return found
