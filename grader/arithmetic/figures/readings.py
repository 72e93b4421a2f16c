"""Binding a figure to each table, and listing the values that it may stand for at a given slack."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from groundrule.grader.arithmetic.binding.naming import can_hold, naming_of
from groundrule.grader.arithmetic.binding.owners import Owners, owners_of
from groundrule.grader.arithmetic.binding.phrasing import Phrasing
from groundrule.grader.arithmetic.binding.picks import Spot, skip_back
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.measure_choices import measures_at
from groundrule.grader.arithmetic.figures.operations import OPERATIONS, Operation
from groundrule.grader.arithmetic.figures.quantities import Measure, Quantity, measured, of_column
from groundrule.grader.arithmetic.figures.row_choices import rows_at
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import PlacedFigure

_ON_ANY_FORMULA = frozenset(["value", "each", "one of the rows", "maximum", "minimum"])
_IN_ANOTHER_SENTENCE = 500
_OUT_OF_REACH = 3


class Reading(NamedTuple):
    quantity: Quantity
    factor: Decimal
    slack: int
    binding: Binding | None


def bind(scene: ParsedAnswer, stated: PlacedFigure, phrasing: Phrasing) -> list[Binding]:
    """One binding a table, the table that the words point at first."""
    spot = Spot(stated.passage, stated.first, stated.last, stated, scene.question)
    naming = naming_of(scene, spot, phrasing, lambda column: can_hold(column, stated.figure))
    bindings = [Binding(scene, stated, phrasing, naming, owners_of(spot, table)) for table in scene.filled]
    if len(bindings) > 1:
        ranks = {binding: _rank(binding, spot) for binding in bindings}
        bindings.sort(key=ranks.__getitem__)
        best = ranks[bindings[0]]
        for binding, rank in ranks.items():
            worse = rank != best and (rank.lacks_the_column or rank.distance >= _IN_ANOTHER_SENTENCE or rank.several)
            binding.slack = worse + (worse and naming.tight and rank.lacks_the_column)
            if bindings[0].counts_a_kind and rank.distance > best.distance:
                binding.slack = _OUT_OF_REACH  # "Alder's Ann had two refunds" is not about Alder's total.
    for binding in bindings:
        binding.siblings = bindings
    return bindings


class _Rank(NamedTuple):
    lacks_the_column: bool
    distance: int
    several: bool


def _rank(binding: Binding, spot: Spot) -> _Rank:
    owners = binding.owners
    is_one_row = (
        len(binding.table.rows) == 1
        and bool(binding.columns or (binding.naming.tight and binding.other_columns))
        and binding.naming.named
    )
    if is_one_row:  # It is about everything, so a name in an earlier sentence does not turn a figure from it.
        return _Rank(False, min(_distance(owners, spot), _IN_ANOTHER_SENTENCE - 1), False)
    has_the_column = (
        binding.columns or binding.counts_a_kind or (binding.naming.named and binding.other_columns and owners.close)
    )
    return _Rank(not has_the_column, _distance(owners, spot), owners.named and len(owners.readings[0]) > 1)


def _distance(owners: Owners, spot: Spot) -> int:
    """From the claim to the nearest name that the table knows. In "Ann led for Alder with 20", Alder is an aside."""
    distances = [2 * _IN_ANOTHER_SENTENCE]
    for pick in (pick for pick in owners.picks.values() if pick.firm):
        if pick.passage is not spot.passage:
            distances.append(_IN_ANOTHER_SENTENCE)
            continue
        for mention in pick.choices[0]:
            opening = spot.passage.key(skip_back(spot.passage, mention.first - 1))
            aside = mention.last < spot.first - 1 and opening in listed("before_an_aside")
            after = abs(mention.first - spot.last) + 3 * (not pick.close)
            distances.append(min(after, abs(spot.first - mention.last)) + 100 * aside)
    return min(distances)


def readings_at(bindings: Sequence[Binding], slack: int) -> Iterator[tuple[Quantity, Binding]]:
    for binding in bindings:
        left = slack - binding.slack
        for for_operation in range(left + 1):
            operations = _operations_at(binding, for_operation)
            for own in binding.borrowed if left == for_operation > 0 else ():
                derived = (q for op, more in operations if op.name != "value" for q in op.derive(binding, own, more))
                yield from ((quantity, binding) for quantity in derived)
            for for_rows in range(min(left - for_operation, 2) + 1) if operations else ():
                yield from _derived(binding, operations, for_rows, left - for_operation - for_rows)


def from_the_borrowed(bindings: Sequence[Binding]) -> Iterator[tuple[Quantity, Binding]]:
    """What the words ask for, of what the figures beside this one measure. It is as plain as a reading can be."""
    for binding in (binding for binding in bindings if not binding.is_plain):
        for own, (operation, slack) in product(binding.borrowed, _operations_at(binding, 0)):
            if operation.name != "value" or own.measure != of_column(own.column or binding.table.columns[0]):
                yield from ((quantity, binding) for quantity in operation.derive(binding, own, slack))


def _operations_at(binding: Binding, slack: int) -> list[tuple[Operation, int]]:
    """Each with the slack that is left for its choice of a second operand."""
    if ("operations", 0) not in binding.choices:
        binding.choices["operations", 0] = [(op, cost) for op in OPERATIONS if (cost := op.cost(binding)) is not None]
    return [(op, slack - cost) for op, cost in binding.choices["operations", 0] if 0 <= slack - cost <= op.reach]


def _derived(
    binding: Binding, operations: list[tuple[Operation, int]], for_rows: int, for_measure: int
) -> Iterator[tuple[Quantity, Binding]]:
    measures = measures_at(binding, for_measure)
    for rows in rows_at(binding, for_rows) if measures else ():
        for measure in measures if len(rows) <= 2_000 or for_measure < 2 else ():
            if own := measured(measure, rows):
                for operation, slack in (
                    operations
                    if for_measure == 0 or len(measure.columns) < 2
                    else _on_a_guess(binding, measure, operations)
                ):
                    for quantity in operation.derive(binding, own, slack):
                        yield quantity, binding


def _on_a_guess(
    binding: Binding, measure: Measure, operations: list[tuple[Operation, int]]
) -> list[tuple[Operation, int]]:
    """A formula that the words only allow takes no more arithmetic on top, unless they speak of a rate."""
    phrasing = binding.phrasing
    speaks_of_a_rate = (
        phrasing.per or "ratio" in phrasing.far_cues or binding.stated.figure.kind in ("points", "multiple")
    )
    if (measure.recipe == "quotient" and speaks_of_a_rate) or measure.columns[0].heading_date:
        return operations
    return [(operation, slack) for operation, slack in operations if operation.name in _ON_ANY_FORMULA]
