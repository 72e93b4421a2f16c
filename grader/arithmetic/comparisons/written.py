"""A comparison whose two sides the sentence gives as figures: "a higher rate, 45% against 55%"."""

from groundrule.grader.arithmetic.binding.phrasing import phrasing_of
from groundrule.grader.arithmetic.comparisons.subjects import Settled, span_of
from groundrule.grader.arithmetic.figures.quantities import Quantity
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage, PlacedFigure

_REACH = 7
_COMPARING = frozenset(["more", "less", "differs", "beats", "loses", "up", "down"])


def rule_on_written_sides(
    scene: ParsedAnswer, passage: Passage, position: int, sign: int, settled: Settled
) -> Ruling | None:
    if passage.key(position) in listed("ranking_words") or passage.cues[position] & {"beats", "loses", "differs"}:
        return None
    sides = _either_side(passage, position) or _pair_after(passage, position)
    if sides is None or not _can_be_compared(*sides, settled):
        return None
    one, other = (Quantity(stated.figure.value, scene.quote(stated), "written") for stated in sides)
    gap = Quantity(one.value - other.value, "{} - {}", "gap", operands=(one, other), directed=True)
    start, end = span_of(passage, position, position)
    if gap.value * sign > 0:
        return Ruling(start, end, "loose", gap)
    message = f'"{scene.text[start:end]}" does not fit {one.words} against {other.words}.'
    return Ruling(start, end, "review", gap, kind="comparison", message=message)


def _either_side(passage: Passage, position: int) -> tuple[PlacedFigure, PlacedFigure] | None:
    """ "Its 86% is above the team's 91%"."""
    clause = passage.clause(position)
    if passage.key(position) not in ("above", "below") and passage.key(position + 1) != "than":
        return None
    before = [stated for stated in passage.figures if clause.start <= stated.first < position]
    is_its_predicate = not {"is", "was", "are", "were"}.isdisjoint(map(passage.key, range(position - 2, position)))
    following = before[0].following if len(before) == 1 and is_its_predicate else None
    return (before[0], following) if following and following.first < min(clause.stop, position + _REACH) else None


def _pair_after(passage: Passage, position: int) -> tuple[PlacedFigure, PlacedFigure] | None:
    """ "More refunds (158 vs 125)"."""
    one = next((stated for stated in passage.figures if stated.first > position), None)
    if one is None or one.following is None or one.first - position > _REACH or one.following.first - one.last > _REACH:
        return None
    lead_in, between = range(position + 1, one.first), range(one.last + 1, one.following.first)
    goes_elsewhere = passage.cues_in(lead_in) & _COMPARING or any(
        n in passage.mention_at or passage.key(n) in ("than", "and", "but", "while", ";") for n in lead_in
    )
    is_a_pair = "versus" in passage.cues_in(between) and not passage.cues_in(between) & _COMPARING
    return (one, one.following) if is_a_pair and not goes_elsewhere else None


def _can_be_compared(one: PlacedFigure, other: PlacedFigure, settled: Settled) -> bool:
    units = {stated.figure.unit for stated in (one, other) if stated.figure.unit}
    alike = one.figure.kind == other.figure.kind and len(units) < 2
    rulings = [settled.get(stated) for stated in (one, other)]
    columns = [ruling.quantity.column for ruling in rulings if ruling and ruling.holds and ruling.quantity]
    are_levels = not any(s.figure.is_bound or s.figure.value < 0 or phrasing_of(s).is_gap for s in (one, other))
    is_a_place = one.figure.kind == "ordinal" or any(column and column.holds_ordinals for column in columns)
    return alike and len(columns) == 2 and are_levels and not is_a_place and one.figure.value != other.figure.value
