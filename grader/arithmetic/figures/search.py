"""Trying a figure's readings, the plainest first, and stopping before one could agree by chance.

Among enough sums and ratios, some will match any figure. So each reading that is tried and lands near the figure
counts against the later ones, and a rough figure runs out of readings sooner than a precise one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from groundrule.grader.arithmetic.binding.naming import can_hold, naming_of
from groundrule.grader.arithmetic.binding.owners import Owners, Spot, owners_of, skip_back
from groundrule.grader.arithmetic.binding.phrasing import Phrasing
from groundrule.grader.arithmetic.figures.agreement import Target
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.operations import OPERATIONS, Operation
from groundrule.grader.arithmetic.figures.quantities import Quantity, measured
from groundrule.grader.arithmetic.figures.told import Told
from groundrule.grader.arithmetic.lexicon import listed
from groundrule.grader.arithmetic.reading.passages import Stated
from groundrule.grader.arithmetic.reading.scene import Scene

MAX_SLACK = 5
_IN_ANOTHER_SENTENCE = 500
MAX_READINGS = 1_200
_CHANCE_AGAINST_A_SURE_READING = 0.02
_CHANCE_OTHERWISE = 0.15
_NEAR = 3
"""A value is near the figure if it is within this factor of it."""
_NEAR_WIDTH = 2.2
"""ln(3 × 3): the width of that band, as a multiple of the figure."""


class Reading(NamedTuple):
    quantity: Quantity
    factor: Decimal
    slack: int
    binding: Binding | None


def bind(scene: Scene, stated: Stated, phrasing: Phrasing, told: Told) -> list[Binding]:
    """One binding a table, the table that the words point at first."""
    spot = Spot(stated.passage, stated.first, stated.last, stated, scene.question)
    naming = told.naming(naming_of(scene, spot, phrasing, lambda column: can_hold(column, stated.figure)))
    bindings = [Binding(scene, stated, phrasing, naming, told.owners(owners_of(spot, table))) for table in scene.filled]
    if len(bindings) > 1:
        ranks = {binding: _rank(binding, spot) for binding in bindings}
        bindings.sort(key=ranks.__getitem__)
        best = ranks[bindings[0]]
        for binding, rank in ranks.items():
            worse = rank != best and (rank.lacks_the_column or rank.distance >= _IN_ANOTHER_SENTENCE or rank.several)
            binding.slack = worse + (worse and naming.tight and rank.lacks_the_column)
    for binding in bindings:
        binding.siblings = bindings
    return bindings


class _Rank(NamedTuple):
    lacks_the_column: bool
    distance: int
    several: bool


def _rank(binding: Binding, spot: Spot) -> _Rank:
    owners = binding.owners
    has_the_column = binding.columns or (binding.naming.named and binding.other_columns and owners.close)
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
        if left < 0:
            continue
        if binding.operations is None:
            binding.operations = [(op, cost) for op in OPERATIONS if (cost := op.cost(binding)) is not None]
        for for_operation in range(left + 1):
            operations = [
                (op, for_operation - cost) for op, cost in binding.operations if 0 <= for_operation - cost <= op.reach
            ]
            for own in binding.borrowed if left - for_operation == 1 else ():
                yield from (
                    (q, binding) for op, more in operations if op.name != "value" for q in op.derive(binding, own, more)
                )
            for for_rows in range(min(left - for_operation, 2) + 1) if operations else ():
                yield from _derived(binding, operations, for_rows, left - for_operation - for_rows)


def _derived(
    binding: Binding, operations: list[tuple[Operation, int]], for_rows: int, for_measure: int
) -> Iterator[tuple[Quantity, Binding]]:
    measures = binding.measures_at(for_measure)
    for rows in binding.rows_at(for_rows) if measures else ():
        for measure in measures if len(rows) <= 2_000 or for_measure < 2 else ():
            if own := measured(measure, rows):
                for operation, slack in operations:
                    for quantity in operation.derive(binding, own, slack):
                        yield quantity, binding


@dataclass(eq=False)
class Search:
    target: Target
    bindings: list[Binding]
    plainest: list[Reading] = field(default_factory=list)
    """The readings with no slack, or failing that the first one of any."""
    _near: set[Decimal] = field(default_factory=set)
    _tried: int = 0
    _is_sure: bool = False

    def plain_match(self) -> Reading | None:
        for quantity, binding in readings_at(self.bindings, 0):
            factors = self.target.factors(quantity)
            if match := self._match(quantity, factors, 0, binding):
                return match
            if factors:
                self.plainest.append(Reading(quantity, self._likeliest(quantity, factors), 0, binding))
        return None

    def wider_match(self, from_other_figures: dict[int, list[Quantity]]) -> Reading | None:
        """Call it after `plain_match` has found nothing."""
        sure = self._is_sure = self.sure_reading is not None
        limit = _CHANCE_AGAINST_A_SURE_READING if sure else _CHANCE_OTHERWISE
        for slack in range(1, MAX_SLACK + 1):
            stated = ((quantity, None) for quantity in from_other_figures.get(slack, ()))
            for source in (stated, readings_at(self.bindings, slack)):
                for quantity, binding in source:
                    self._tried += 1
                    if self._tried > MAX_READINGS or (self._chance() > limit and (sure or slack > 1)):
                        return None
                    factors = self.target.factors(quantity)
                    if match := self._match(quantity, factors, slack, binding):
                        return match
                    if factors and not self.plainest:
                        self.plainest.append(Reading(quantity, self._likeliest(quantity, factors), slack, binding))
        return None

    @property
    def sure_reading(self) -> Reading | None:
        """The one value that the words ask for, if they ask for just one."""
        if not self.plainest or len({abs(reading.quantity.value) for reading in self.plainest}) > 1:
            return None
        reading = self.plainest[0]
        return reading if reading.slack == 0 and is_firm(reading) else None

    def _match(self, quantity: Quantity, factors: list[Decimal], slack: int, binding: Binding | None) -> Reading | None:
        size = abs(self.target.stated.figure.value)
        for factor in factors:
            if self.target.agrees(quantity, factor, strictly=slack > 1 or (slack == 1 and self._is_sure)):
                return Reading(quantity, factor, slack, binding)
            if size / _NEAR <= (value := abs(quantity.value * factor)) <= size * _NEAR:
                self._near.add(value)
        return None

    def _likeliest(self, quantity: Quantity, factors: list[Decimal]) -> Decimal:
        size = abs(self.target.stated.figure.value)
        column = quantity.column
        if column and (column.unit or column.kind == "rate"):
            return factors[0]
        return min(factors, key=lambda factor: abs(abs(quantity.value * factor) - size))

    def _chance(self) -> float:
        """That the next reading near the figure would agree with it, counting those already tried."""
        low, high = self.target.nearby
        size = max(abs(self.target.stated.figure.value), high - low)
        return (len(self._near) + 1) * float((high - low) / size) / _NEAR_WIDTH if size else 1.0


def is_firm(reading: Reading) -> bool:
    """Whether the words leave no doubt about the rows and the column."""
    binding, quantity = reading.binding, reading.quantity
    if binding is None:
        return False
    owners, naming, phrasing = binding.owners, binding.naming, binding.phrasing
    if owners.candidates or owners.missing or (phrasing.is_baseline and not owners.close):
        return False
    whole_is_meant = (
        len(binding.table.rows) == 1
        or bool(phrasing.cues & {"total", "whole", "mean", "median"})
        or binding.says_which_member
    )
    counted = quantity.form == "count" and binding.counts_rows
    if not (
        owners.named or (binding.described and len(binding.described) == 1) or (whole_is_meant and not owners.hinted)
    ):
        return False
    shares = phrasing.noun_is_base or "share" in phrasing.cues
    if quantity.form == "ratio" and not phrasing.is_gap and not shares and binding.stated.figure.kind != "multiple":
        return False
    if binding.stated.after == "of" and binding.stated.figure.kind == "plain" and not binding.stated.figure.link:
        return False  # "three of the last five" is a part of something else
    only_choice = (
        len(naming.best) == 1
        and not naming.strange_noun
        and (not naming.named or not naming.others or not phrasing.noun)
    )
    if not (naming.tight or counted or only_choice) or (naming.modified and not phrasing.is_gap):
        return False
    unexplained = phrasing.per or phrasing.cues & {"mean", "times", "periodic"}
    return not (
        unexplained
        and quantity.operation in ("", "sum")
        and quantity.form == "amount"
        and quantity.column
        and quantity.column.additive
    )
