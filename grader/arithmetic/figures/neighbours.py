"""Arithmetic between the answer's own figures, once those are settled: "540 of 1,495 (36%)"."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import combinations, islice

from groundrule.grader.arithmetic.figures.agreement import HUNDRED, Target
from groundrule.grader.arithmetic.figures.quantities import Quantity
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.parsing.passages import PlacedFigure

_MAX_OPERANDS = 8
_MAX_REPEATS = 60
_REACH = 7

Operand = tuple[PlacedFigure, Quantity]


def from_neighbours(target: Target, rulings: dict[PlacedFigure, Ruling], slack: int) -> Iterator[Quantity]:
    """At a slack of 1, a step from the figures beside it; at 2, their sum, or a figure that was given before."""
    stated, passage = target.stated, target.stated.passage
    same_place = [other for cell in passage.beside or [passage] for other in cell.figures if other is not stated]
    same_place.sort(key=lambda other: abs(other.figure.start - stated.figure.start))
    near = _operands(same_place[:_MAX_OPERANDS], rulings)
    if slack == 1:
        yield from _combined(target, list(combinations(near[:3], 2)))
        yield from _as_a_percentage(target, rulings)
        return
    before = [other for earlier in (*passage.earlier(2), *passage.above[:1]) for other in earlier.figures]
    yield from _sum_of_all(target, near)
    yield from _sum_of_all(target, _operands(before[:_MAX_OPERANDS], rulings))
    said = (other for other in islice(reversed(rulings), _MAX_REPEATS) if other.figure.start < stated.figure.start)
    yield from (quantity for _, quantity in _operands([other for other in said if _alike(other, stated)], rulings))


def _operands(figures: list[PlacedFigure], rulings: Mapping[PlacedFigure, Ruling]) -> list[Operand]:
    """Each at its exact value in the unit that it is written in."""
    found = []
    for stated in figures:
        ruling, figure = rulings.get(stated), stated.figure
        if ruling is None or ruling.is_flagged or figure.kind == "ordinal":
            continue
        if ruling.quantity and not figure.is_bound:
            source = ruling.quantity
            value = abs(source.value * ruling.factor).copy_sign(figure.value)
            formula = "({})" if source.operands else "{}"
            found.append((stated, Quantity(value, formula, "written", source.rows, source.measure, (source,))))
        else:
            found.append((stated, Quantity(figure.value, f"{figure.value:f}", "written")))
    return found


def _alike(one: PlacedFigure, other: PlacedFigure) -> bool:
    return one.figure.kind == other.figure.kind and one.figure.unit is other.figure.unit


def _combined(target: Target, pairs: list[tuple[Operand, Operand]]) -> Iterator[Quantity]:
    for pair in pairs:
        (first, a), (second, b) = sorted(pair, key=lambda operand: operand[0].figure.start)
        for value, formula, directed in _results(target, first, second, a.value, b.value):
            yield Quantity(value, formula, "written", a.rows, a.measure, (a, b), directed)


def _results(
    target: Target, first: PlacedFigure, second: PlacedFigure, a: Decimal, b: Decimal
) -> Iterator[tuple[Decimal, str, bool]]:
    kind, alike, is_gap = target.stated.figure.kind, _alike(first, second), target.phrasing.is_gap
    runs_forward = first.figure.link == "to" and first.following is second
    if kind in ("percent", "fraction", "multiple") and a and b:
        scale, times = (HUNDRED, " × 100") if kind == "percent" else (Decimal(1), "")
        if kind != "multiple" and alike and (is_gap or runs_forward):
            if second.before != "from" and (runs_forward or (b - a) * target.phrasing.direction >= 0):
                yield (b - a) / abs(a) * scale, "({1} - {0}) / {0}" + times, runs_forward
            if not runs_forward and ((a - b) * target.phrasing.direction >= 0 or second.before == "from"):
                yield (a - b) / abs(b) * scale, "({0} - {1}) / {1}" + times, second.before == "from"
        if kind == "multiple" and target.stated.is_a_verb:
            yield (a / b, "{0} / {1}", False) if second.before == "from" else (b / a, "{1} / {0}", False)
        elif kind == "multiple" or not is_gap:
            yield a / b * scale, "{0} / {1}" + times, False
            yield b / a * scale, "{1} / {0}" + times, False
            if alike and kind != "multiple" and first.figure.link != "of":
                yield a / (a + b or 1) * scale, "{0} / ({0} + {1})" + times, False
    in_points = first.figure.kind == "percent" and kind in ("points", "plain")
    if alike and (kind == first.figure.kind or in_points):
        if is_gap == (kind != "percent") or kind != "percent":
            yield b - a, "{1} - {0}", runs_forward
        if not is_gap and (kind != "percent" or target.phrasing.far_cues & {"total", "those"}):
            yield a + b, "{0} + {1}", False
    if kind in ("plain", "money") and not is_gap and a and b and not target.stated.figure.spelled:
        yield from _scaled(first, second, a, b)


def _scaled(first: PlacedFigure, second: PlacedFigure, a: Decimal, b: Decimal) -> Iterator[tuple[Decimal, str, bool]]:
    if (first.figure.kind == "percent") != (second.figure.kind == "percent"):
        yield a * b / HUNDRED, "{0} × {1} / 100", False
    elif "plain" in (first.figure.kind, second.figure.kind):
        yield a / b, "{0} / {1}", False
        yield b / a, "{1} / {0}", False
        if not (first.figure.unit and first.figure.unit is second.figure.unit):
            yield a * b, "{0} × {1}", False


def _sum_of_all(target: Target, operands: list[Operand]) -> Iterator[Quantity]:
    alike = tuple(quantity for other, quantity in operands if _alike(other, target.stated))
    if len(alike) > 2:
        total = sum((quantity.value for quantity in alike), Decimal(0))
        yield Quantity(total, " + ".join("{}" for _ in alike), "written", operands=alike)


def _as_a_percentage(target: Target, rulings: Mapping[PlacedFigure, Ruling]) -> Iterator[Quantity]:
    """ "4.2 kg, or 12%": the gap just given, against where it started."""
    stated = target.stated
    ruling = rulings.get(stated.previous) if stated.previous and stated.figure.kind == "percent" else None
    gap = ruling.quantity if ruling and ruling.holds else None
    if gap and gap.form == "gap" and gap.operation == "{} - {}" and gap.directed and (base := gap.operands[1].value):
        yield Quantity(
            gap.value / abs(base) * HUNDRED, "({0} - {1}) / {1} × 100", "written", gap.rows, gap.measure, gap.operands
        )


def ratio_that_is_spelled_out(target: Target, rulings: Mapping[PlacedFigure, Ruling]) -> Quantity | None:
    """The sentence gives both of its terms: "18 of 88, about a fifth", or "120, twice Birch's 60"."""
    stated = target.stated
    settled = [(s, q) for s, q in _operands(stated.passage.figures, rulings) if q.measure and s is not stated]
    earlier = [(other, quantity) for other, quantity in settled if other.first < stated.first]
    if stated.figure.kind == "multiple" and stated.is_a_verb:  # "was 60, then doubled to 120"
        ends = [q for other, q in settled if other is stated.following and other.before == "to"]
        pairs = [(end, start) for end in ends for _, start in earlier[-1:] if end.measure == start.measure]
    elif stated.figure.kind == "multiple":
        before = stated.passage.previous if not earlier and stated.passage.key(0) in ("it", "that") else None
        earlier += _operands(before.figures[:1], rulings) if before else []
        bases = [q for other, q in settled if other is stated.following and other.first - stated.last < _REACH]
        pairs = [(top, base) for base in bases for _, top in earlier[::-1] if top.measure == base.measure]
    else:
        is_of_it = stated.after != "of" and not target.phrasing.is_gap
        parts = zip(earlier[-2:-1], earlier[-1:], strict=False)
        pairs = [(top, whole) for (part, top), (_, whole) in parts if is_of_it and part.figure.link == "of"]
    ratios = (Quantity(a.value / b.value, "{} / {}", "written", a.rows, a.measure, (a, b)) for a, b in pairs if b.value)
    ratio = next(ratios, None)
    if ratio is None or target.agrees(ratio, Decimal(1)):
        return None
    return None if ratio.value < 1 < stated.figure.value and not stated.is_a_verb else ratio
