"""A percentage that comes with its own working: "18 of 90 (20%)", or "up 20%, from 50 to 60"."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import product

from groundrule.grader.arithmetic.binding.phrasing import phrasing_of
from groundrule.grader.arithmetic.comparisons.subjects import Settled
from groundrule.grader.arithmetic.figures.agreement import HUNDRED
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.grader.parsing.precision import interval

_JOINTS = frozenset(["(", ",", "or", "from", "up", "down", ":"])


def check_workings(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    """Each of the three may agree with some reading of the rows, and they still cannot all be right."""
    for first in passage.figures:
        second = first.following
        if second is None or first.figure.link not in ("of", "to") or not _are_amounts(first, second):
            continue
        beside = [p for p in (first.previous, second.following) if p and _goes_with(p, first, second)]
        if not beside or any(_fits(percent, first, second) for percent in beside):
            continue
        three = sorted((first, second, beside[0]), key=lambda stated: stated.first)
        if all(settled[stated].holds for stated in three) and any(settled[s].status == "loose" for s in three):
            working = passage.quote(first.first, second.last, scene.text)
            message = f"{working} does not make {scene.quote(beside[0])}."
            yield Ruling(three[0].figure.start, three[-1].figure.end, "review", message=message)


def _are_amounts(first: PlacedFigure, second: PlacedFigure) -> bool:
    one, other = first.figure, second.figure
    are_alike = one.kind == other.kind and one.kind in ("plain", "money") and one.unit in (None, other.unit)
    return are_alike and one.scale == other.scale and not (one.hedge or other.hedge) and min(one.value, other.value) > 0


def _goes_with(percent: PlacedFigure, first: PlacedFigure, second: PlacedFigure) -> bool:
    passage, phrasing = percent.passage, phrasing_of(percent)
    if percent.figure.kind != "percent" or phrasing.is_gap != (first.figure.link == "to") or percent.figure.is_bound:
        return False
    if percent.first < first.first:
        between = [passage.key(n) for n in range(percent.last + 1, first.first)]
        opens_the_working = "from" in between if phrasing.is_gap else between == ["("]
        return opens_the_working and _JOINTS.issuperset(between)
    between = [passage.key(n) for n in range(phrasing_of(second).noun_end + 1, percent.first)]
    return ("(" in between or "or" in between) and _JOINTS.issuperset(between) and percent.after in (")", ".", "")


def _fits(percent: PlacedFigure, first: PlacedFigure, second: PlacedFigure) -> bool:
    """For any values that the two amounts may have been rounded from."""
    ends = product(_rounded_from(first), _rounded_from(second))
    values = [HUNDRED * (abs(b - a) / a if first.figure.link == "to" else a / b) for a, b in ends]
    low, high = sorted(map(abs, interval(percent.figure)))
    slip = percent.figure.step / 2
    return min(values) <= high + slip and low - slip <= max(values)


def _rounded_from(stated: PlacedFigure) -> tuple[Decimal, Decimal]:
    figure = stated.figure
    is_a_small_count = figure.kind == "plain" and figure.step == 1 and not figure.unit and figure.link != "to"
    return (figure.value, figure.value) if is_a_small_count and figure.value < 100 else interval(figure)
