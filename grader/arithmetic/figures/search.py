"""Trying a figure's readings, the plainest first, and stopping before one could agree by chance.

Among enough sums and ratios, some will match any figure. So each reading that is tried and lands near the figure
counts against the later ones, and a rough figure runs out of readings sooner than a precise one.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import chain, islice, product
from typing import NamedTuple

from groundrule.grader.arithmetic.binding.naming import can_hold, is_strange, naming_of
from groundrule.grader.arithmetic.binding.owners import Owners, Spot, owners_of, skip_back
from groundrule.grader.arithmetic.binding.phrasing import Phrasing
from groundrule.grader.arithmetic.figures.agreement import Target
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.measure_choices import measures_at
from groundrule.grader.arithmetic.figures.operations import OPERATIONS, Operation
from groundrule.grader.arithmetic.figures.quantities import Measure, Quantity, measured, of_column
from groundrule.grader.arithmetic.figures.row_choices import rows_at
from groundrule.grader.arithmetic.figures.sense import takes_in_what_is_named
from groundrule.grader.arithmetic.figures.told import Told
from groundrule.grader.arithmetic.lexicon import listed
from groundrule.grader.arithmetic.reading.passages import Stated
from groundrule.grader.arithmetic.reading.scene import Scene

MAX_SLACK = 2
_ON_ANY_FORMULA = frozenset(["value", "each", "one of the rows", "maximum", "minimum"])
_IN_ANOTHER_SENTENCE = 500
MAX_READINGS = 1_200
_CHANCE_AGAINST_A_SURE_READING = 0.05
_CHANCE_BY_SLACK = (math.inf, math.inf, 0.2)
_FAR = 3
"""A slip stays within this factor of the truth. Past it, the figure is likely about something else."""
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
        for for_operation in range(left + 1):
            operations = _operations_at(binding, for_operation)
            for own in binding.borrowed if left == for_operation > 0 else ():
                derived = (q for op, more in operations if op.name != "value" for q in op.derive(binding, own, more))
                yield from ((quantity, binding) for quantity in derived)
            for for_rows in range(min(left - for_operation, 2) + 1) if operations else ():
                yield from _derived(binding, operations, for_rows, left - for_operation - for_rows)


def _from_the_borrowed(bindings: Sequence[Binding]) -> Iterator[tuple[Quantity, Binding]]:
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


@dataclass(eq=False)
class Search:
    target: Target
    bindings: list[Binding]
    plainest: list[Reading] = field(default_factory=list)
    """The readings with no slack."""
    closest: Reading | None = None
    """Of those with little slack, the one that comes nearest the figure."""
    too_rough: bool = False
    """It ran out of readings that could be told from chance."""
    spent: bool = False
    """Another figure in the sentence has stated the plain reading."""
    _near: set[Decimal] = field(default_factory=set)
    _last_slack: int = MAX_SLACK

    def plain_match(self) -> Reading | None:
        """Of two matches, the one that points the way that the words do."""
        if match := self._own_cell():
            return match
        contrary = None
        for quantity, binding in readings_at(self.bindings, 0):
            if factors := self.target.factors(quantity):
                match = self._match(quantity, factors, 0, binding)
                if match is None:
                    self.plainest.append(Reading(quantity, self._likeliest(quantity, factors), 0, binding))
                elif not self._is_contrary(quantity):
                    return match
                contrary = contrary or match
        return contrary

    def _is_contrary(self, quantity: Quantity) -> bool:
        return quantity.directed and quantity.value * self.target.phrasing.direction < 0

    def _own_cell(self) -> Reading | None:
        """Most figures are simply a cell of the row that they name, and need none of the search."""
        binding = self.bindings[0] if self.bindings else None
        phrasing = self.target.phrasing
        if binding is None or phrasing.cues or phrasing.is_gap or phrasing.per or len(binding.owners.readings[0]) != 1:
            return None
        for column in binding.columns if binding.owners.named else ():
            cell = measured(of_column(column), binding.owners.readings[0])
            for factor in self.target.factors(cell) if cell else ():
                if cell and self.target.agrees(cell, factor):
                    return Reading(cell, factor, 0, binding)
        return None

    def loosen(self, beside: Mapping[Stated, Quantity]) -> None:
        """Call it after `plain_match` has found nothing, with what the figures beside this one were found to be."""
        if not self.bindings:
            return
        known = {(abs(quantity.value), quantity.measure) for quantity in beside.values()}
        used = [(abs(reading.quantity.value), reading.quantity.measure) in known for reading in self.plainest]
        first = self.bindings[0]
        self.spent = (bool(used) and all(used)) or _has_another_owner(first, beside)
        hints_at_a_rate = first.phrasing.per or first.phrasing.cues & {"each", "mean", "ratio"} or first.is_a_proportion
        hints_at_a_rate = hints_at_a_rate or _is_left_over(first.stated.passage.key(first.phrasing.noun_end + 1))
        is_a_remark = first.stated.previous is not None and not first.phrasing.noun
        names_its_column = first.naming.tight and not hints_at_a_rate and not is_a_remark
        far = not (names_its_column and first.stated.figure.step >= 1 and abs(first.stated.figure.value) < 100) and all(
            self.is_far(r) for r, is_used in zip(self.plainest, used, strict=True) if not is_used
        )
        if self.spent or (far and (self.plainest or not first.naming.tight)):
            free_rows = (self.spent or first.is_a_proportion) and not first.attached
            self.bindings = [replace(b, free_rows=free_rows, free_measure=True, choices={}) for b in self.bindings]
            for binding in self.bindings:
                binding.siblings = self.bindings

    def wider_match(self, from_other_figures: Callable[[int], Iterable[Quantity]]) -> Reading | None:
        """Within one slack, a value that is the figure exactly outranks one that rounds to it."""
        matches = self._matches(from_other_figures)
        first = next(matches, None)
        figure = self.target.stated.figure
        if first is None:
            return None
        self._last_slack = first.slack
        if self._is_contrary(first.quantity):
            return next((match for match in matches if not self._is_contrary(match.quantity)), first)
        if figure.kind != "plain" or figure.step != 1 or figure.hedge:
            return first
        return next(
            (m for m in chain([first], matches) if abs(m.quantity.value * m.factor) == abs(figure.value)), first
        )

    def _matches(self, from_other_figures: Callable[[int], Iterable[Quantity]]) -> Iterator[Reading]:
        sure = None if self.bindings and self.bindings[0].free_measure else self.sure_reading
        for quantity, lender in _from_the_borrowed(self.bindings):
            yield from filter(None, [self._match(quantity, self.target.factors(quantity), 1, lender)])
        for quantity, binding, slack in islice(self._wider(from_other_figures, sure), MAX_READINGS):
            if slack > self._last_slack:
                return
            if self._chance() > (_CHANCE_AGAINST_A_SURE_READING if sure else _CHANCE_BY_SLACK[slack]):
                self.too_rough = True
                return
            if (factors := self.target.factors(quantity)) and (match := self._match(quantity, factors, slack, binding)):
                yield match

    def _wider(
        self, from_other_figures: Callable[[int], Iterable[Quantity]], sure: Reading | None
    ) -> Iterator[tuple[Quantity, Binding | None, int]]:
        """Slips are mostly other true values, so a sure reading gives way only to the same sum of other rows."""
        first = self.bindings[0] if sure else None
        rows_are_said = first is not None and (first.owners.close or first.described or first.says_which_member)
        for slack in range(1, (1 if rows_are_said else 2 if sure else MAX_SLACK) + 1):
            if slack == 1:
                yield from ((quantity, None, 1) for quantity in from_other_figures(1))
            for quantity, binding in readings_at(self.bindings, slack):
                if sure is None or binding is not sure.binding or _is_alike(quantity, sure.quantity):
                    yield quantity, binding, slack
            if slack > 1:
                further = (q for q in from_other_figures(slack) if not self._repeats_something_else(q, sure))
                yield from ((quantity, None, slack) for quantity in further)

    def _repeats_something_else(self, quantity: Quantity, sure: Reading | None) -> bool:
        """That a value was given earlier as the mean, or as Birch's, does not make it the median or Alder's now."""
        if len(quantity.operands) != 1 or quantity.measure is None or quantity.rows is None:
            return False
        binding, (source,) = self.bindings[0], quantity.operands
        if sure and binding.naming.tight and quantity.measure != sure.quantity.measure:
            return True
        is_elsewhere = all(quantity.rows.members.isdisjoint(rows.indexes) for rows in binding.owners.readings)
        return (
            binding.stays_with_its_owner
            and quantity.rows.table is binding.table
            and is_elsewhere
            and not source.operands
        )

    @property
    def sure_reading(self) -> Reading | None:
        """The one value that the words ask for, if they ask for just one."""
        if self.spent or len({abs(reading.quantity.value) for reading in self.plainest}) != 1:
            return None
        return self.plainest[0] if is_firm(self.plainest[0]) else None

    def is_far(self, reading: Reading) -> bool:
        figure = self.target.stated.figure
        low, high = sorted((abs(figure.value), abs(reading.quantity.value * reading.factor)))
        return high > _FAR * low and high - low > _FAR * figure.step

    def _match(self, quantity: Quantity, factors: list[Decimal], slack: int, binding: Binding | None) -> Reading | None:
        size = abs(self.target.stated.figure.value)
        for factor in factors:
            if self.target.agrees(quantity, factor, strictly=slack > 0):
                if slack and self.bindings and not takes_in_what_is_named([quantity], self.bindings[0]):
                    continue
                return Reading(quantity, factor, slack, binding)
            if size / _NEAR <= (value := abs(quantity.value * factor)) <= size * _NEAR:
                self._near.add(value)
                closest = self.closest
                if slack < 2 and (
                    closest is None or abs(value - size) < abs(abs(closest.quantity.value * closest.factor) - size)
                ):
                    self.closest = Reading(quantity, factor, slack, binding)
        return None

    def _likeliest(self, quantity: Quantity, factors: list[Decimal]) -> Decimal:
        size = abs(self.target.stated.figure.value)
        column = quantity.column
        if column and column.kind == "rate":
            return factors[0]
        return min(factors, key=lambda factor: abs(abs(quantity.value * factor) - size))

    def _chance(self) -> float:
        """That the next reading near the figure would agree with it, counting those already tried."""
        low, high = self.target.nearby
        size = max(abs(self.target.stated.figure.value), high - low)
        return (len(self._near) + 1) * float((high - low) / size) / _NEAR_WIDTH if size else 1.0


def _is_left_over(word: str) -> bool:
    """ "62 seats unused" is one column less another."""
    return word in listed("left_over") or (word.startswith("un") and word.endswith(("ed", "sold", "paid", "spent")))


def _is_alike(quantity: Quantity, sure: Quantity) -> bool:
    """The same measure and the same arithmetic, or a gap told the other way: in points, or in percent."""
    if sure.operands or quantity.operands:
        return quantity.measure == sure.measure and bool(sure.operands and quantity.operands)
    same_sum = quantity.operation == sure.operation or {quantity.operation, sure.operation} <= {"", "sum"}
    weighted = quantity.measure is not None and quantity.measure.recipe == "weighted" and quantity.column is sure.column
    return weighted or (same_sum and quantity.measure == sure.measure)


def _has_another_owner(binding: Binding, beside: Mapping[Stated, Quantity]) -> bool:
    """Its owner has a like figure already, and it comes with words that we do not know: "and 26% in high school"."""
    stated, previous = binding.stated, binding.stated.previous
    if (
        previous is None
        or previous not in beside
        or previous.figure.kind != stated.figure.kind
        or (binding.naming.tight and binding.phrasing.noun)
    ):
        return False
    rows = beside[previous].rows
    same_owner = rows is not None and not rows.is_whole and rows.indexes == binding.owners.readings[0].indexes
    return same_owner and any(is_strange(binding.scene, word) for word in binding.phrasing.clause)


def is_firm(reading: Reading) -> bool:
    """Whether the words leave no doubt about the rows, the column and the arithmetic."""
    binding = reading.binding
    return binding is not None and all(
        test(binding, reading.quantity) for test in (_firm_rows, _firm_column, _firm_arithmetic)
    )


def _firm_rows(binding: Binding, quantity: Quantity) -> bool:
    owners, phrasing, stated = binding.owners, binding.phrasing, binding.stated
    if owners.named and len(owners.readings[0]) == 1 and {"those", "total"} <= phrasing.cues:
        return False
    if any(binding.compared_with in pick.choices[0] for pick in owners.picks.values()):
        return False
    if owners.candidates or owners.missing or (phrasing.is_baseline and not owners.close):
        return False
    if (
        stated.after in ("of", "out")
        and stated.figure.kind == "plain"
        and not (stated.figure.link and binding.naming.named)
    ):
        return len(binding.described) == 1 and binding.described[0].condition is not None  # It is a part, but which?
    whole_is_meant = len(binding.table.rows) == 1 or bool(phrasing.cues & {"total", "whole", "mean", "median"})
    whole_is_meant = (whole_is_meant or binding.says_which_member) and all(len(rows) == 1 for rows in owners.hinted)
    is_described = (
        len(binding.described) == 1
        and quantity.rows is not None
        and quantity.rows.indexes == binding.described[0].indexes
    )
    return owners.named or is_described or whole_is_meant


def _firm_column(binding: Binding, quantity: Quantity) -> bool:
    naming, phrasing = binding.naming, binding.phrasing
    if (naming.modified and not phrasing.is_gap) or (phrasing.is_whole and len(binding.table.measures) > 1):
        return False
    only_choice = (
        len(naming.best) == 1
        and (not naming.strange_noun or phrasing.noun_is_base)
        and not (naming.others and phrasing.noun and not phrasing.noun_is_base)
    )
    return (
        naming.tight
        or only_choice
        or (quantity.form == "count" and binding.counts_rows and not binding.stated.figure.unit)
    )


def _firm_arithmetic(binding: Binding, quantity: Quantity) -> bool:
    phrasing, column = binding.phrasing, quantity.column
    if quantity.form == "ratio" and not phrasing.is_gap and binding.stated.figure.kind != "multiple":
        passage = binding.stated.passage
        if any(
            binding.stated.last < mention.first <= phrasing.noun_end + 1
            for mention in passage.mentions
            if not mention.date
        ):
            return False  # It may be a share of those rows.
        says_share = phrasing.noun_is_base or "share" in phrasing.cues
        return says_share and (
            len(binding.table.measures) == 1 or "whole" in phrasing.cues or "share" in phrasing.clause
        )
    in_its_clause = (
        m for m in binding.stated.passage.mentions if m.first in binding.stated.passage.clause(binding.stated.first)
    )
    partner_is_said = binding.compared_with is not None or len(list(in_its_clause)) > 1
    if binding.compares_with_a_stranger or (quantity.against == "named" and not partner_is_said):
        return False
    if quantity.operands or quantity.form != "amount" or column is None:
        return True
    if binding.is_a_proportion:
        return column.kind == "rate" and not phrasing.is_gap
    unexplained = phrasing.per or phrasing.cues & {"mean", "times", "periodic", "each"}
    return not (unexplained and quantity.operation in ("", "sum") and column.additive)
