""" "Alder shipped more than Birch", "Q2 came in behind Q1"."""

from collections.abc import Iterator

from groundrule.grader.arithmetic.binding.groups import rest_of
from groundrule.grader.arithmetic.binding.owners import owners_of
from groundrule.grader.arithmetic.binding.picks import Spot
from groundrule.grader.arithmetic.comparisons.between_columns import rule_on_columns
from groundrule.grader.arithmetic.comparisons.subjects import Settled, is_asserted, judges_quality, measures_at, span_of
from groundrule.grader.arithmetic.comparisons.written import rule_on_written_sides
from groundrule.grader.arithmetic.figures.quantities import COUNT, Measure, Quantity, measured, of_column
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.claims.receipts import exact
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import Passage
from groundrule.grader.tables.table import Dimension, Rows, Table

_SIGNS = {"more": 1, "beats": 1, "less": -1, "loses": -1}
_OF_TIME = {"slower": 1, "faster": -1, "quicker": -1}
_RANKING = listed("ranking_words")
_MAX_GAP = 10


def check_comparatives(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    if passage.all_cues.isdisjoint((*_SIGNS, "differs")):
        return
    spoken_for = {ruling.direction_at for stated in passage.figures if (ruling := settled.get(stated))}
    for position, cues in enumerate(passage.cues):
        sign = next((_SIGNS[cue] for cue in cues if cue in _SIGNS), _OF_TIME.get(passage.key(position), 0))
        if not sign or position in spoken_for or not is_asserted(scene, passage, position):
            continue
        spot, start = Spot(passage, position, position), _start_of_the_object(passage, position)
        if start and start in passage.mention_at:
            yield from filter(None, [_rule(scene, spot, sign, passage.mention_at[start], settled)])
        elif start and passage.cues_in(range(start, min(start + 7, passage.clause(start - 1).stop))) >= {
            "rest",
            "total",
        }:
            yield from filter(None, [_against_the_rest(scene, spot, sign, settled)])
        elif not judges_quality(spot) and (written := rule_on_written_sides(scene, passage, position, sign, settled)):
            yield written
        elif start and passage.key(position) not in _OF_TIME:
            yield from filter(None, [rule_on_columns(scene, spot, sign, start)])


def _start_of_the_object(passage: Passage, position: int) -> int:
    """After "than", or straight after a word such as "behind" or "beat". 0 if it has none."""
    word, start = passage.key(position), position + 1
    if judges_quality(Spot(passage, position, position)):
        return 0
    if not passage.cues[position] & {"beats", "loses"} and word not in _RANKING | {"above", "below"}:
        start = next(
            (
                n + 1
                for n in range(start, min(start + _MAX_GAP, passage.clause(position).stop))
                if passage.key(n) == "than"
            ),
            0,
        )
    while start and passage.key(start) in listed("before_a_compared_name"):
        start += 1
    return start


def _rule(scene: ParsedAnswer, spot: Spot, sign: int, other: Mention, settled: Settled) -> Ruling | None:
    passage, position = spot.passage, spot.first
    gaps: list[Quantity] = []
    sure = True
    for dimension, rows in other.rows.items():
        measures = measures_at(scene, spot, rows.table, settled)
        found = [
            gap
            for pair in _sides(spot, rows.table, dimension, other)
            for m in measures.possible
            if (gap := _gap(m, *pair))
        ]
        if passage.key(position) in _OF_TIME:
            found = [
                gap for gap in found if gap.column and gap.column.is_a_time and gap.measure == of_column(gap.column)
            ]
        elif found and not measures.known:
            return None
        gaps += found
        sure = sure and (measures.sure or not found)
    return _ruling(scene, spot, sign, gaps, sure)


def _ruling(scene: ParsedAnswer, spot: Spot, sign: int, gaps: list[Quantity], sure: bool) -> Ruling | None:
    passage, position = spot.passage, spot.first
    if not gaps:
        return None
    start, end = span_of(passage, position, position)
    ranking = passage.key(position) in _RANKING or bool(passage.cues[position] & {"beats", "loses"})
    for gap in gaps:
        column = gap.column
        either_way = ranking and column is not None and (column.low_is_good or column.is_a_time)
        by_size = all(side.value < 0 for side in gap.operands)
        if gap.value * sign > 0 or (gap.value and (either_way or by_size)):
            return Ruling(start, end, "verified" if sure else "loose", gap)
    subject, compared = gaps[0].operands
    message = (
        f'"{scene.text[start:end]}" does not hold: {subject.words} is {exact(round(subject.value, 4))}, '
        f"and {compared.words} is {exact(round(compared.value, 4))}."
    )
    return Ruling(
        start, end, "wrong" if sure and len(gaps) == 1 else "review", gaps[0], kind="comparison", message=message
    )


def _against_the_rest(scene: ParsedAnswer, spot: Spot, sign: int, settled: Settled) -> Ruling | None:
    """ "More than the others combined"."""
    passage, gaps = spot.passage, []
    earlier = (settled.get(stated) for stated in passage.figures if stated.first < spot.first)
    given = [ruling.quantity for ruling in earlier if ruling and ruling.holds and ruling.quantity]
    for table in (table for table in scene.filled if len(table.labels) == 1 and not table.timelines):
        owners = owners_of(spot, table)
        own, others = owners.readings[0], rest_of(owners.readings[0])
        counts = [s.figure.value for s in passage.figures if s.first > spot.first and s.figure.spelled]
        if owners.named and counts in ([], [len(others)]) and len(own) == 1:
            measures = [
                *measures_at(scene, spot, table, settled).possible,
                *(q.measure for q in given if q.measure and q.rows and q.rows.table is table),
            ]
            gaps += [gap for measure in measures if measure != COUNT and (gap := _gap(measure, own, others))]
    return _ruling(scene, spot, sign, gaps, sure=False)


def _sides(spot: Spot, table: Table, dimension: Dimension, other: Mention) -> Iterator[tuple[Rows, Rows]]:
    owners = owners_of(spot, table, ignoring=other)
    pick = owners.picks.get(dimension)
    if pick is None or not pick.firm:
        return
    against = other.rows[dimension]
    if "total" in spot.passage.cues_in(range(other.last, len(spot.passage.tokens))):  # "than Birch and Cedar together"
        later = [m.rows[dimension] for m in spot.passage.mentions if m.first >= other.first and dimension in m.rows]
        against = table.some(
            {row for rows in later for row in rows.indexes}, " and ".join(rows.label for rows in later)
        )
    for rows in (*owners.readings, *owners.hinted):
        if dimension in rows.parts and rows.parts[dimension].members.isdisjoint(against.indexes):
            yield rows, table.overlap({**rows.parts, dimension: against})


def _gap(measure: Measure, subject: Rows, other: Rows) -> Quantity | None:
    one, two = measured(measure, subject), measured(measure, other) if other else None
    if one is None or two is None or (measure == COUNT and len(subject) == len(other) == 1):
        return None
    return Quantity(one.value - two.value, "{} - {}", "gap", subject, measure, (one, two), directed=True)
