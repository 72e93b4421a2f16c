"""Fitting the thresholds of `decide()` from one grading, since each claim has told its probability of being wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise


@dataclass(frozen=True)
class Reach:
    """The thresholds below which an answer is flagged, caught and failed."""

    ok: bool
    weight: float
    flagged: float
    caught: float
    failed: float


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
