"""Trying a figure's readings, the plainest first, and stopping before one could agree by chance.

Among enough sums and ratios, some will match any figure. So each reading that is tried and lands near the figure
counts against the later ones, and a rough figure runs out of readings sooner than a precise one.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import chain, islice

from groundrule.grader.arithmetic.binding.naming import is_strange
from groundrule.grader.arithmetic.figures.agreement import Target
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.firmness import is_firm
from groundrule.grader.arithmetic.figures.quantities import Quantity, measured, of_column
from groundrule.grader.arithmetic.figures.readings import Reading, from_the_borrowed, readings_at
from groundrule.grader.arithmetic.figures.sense import takes_in_what_is_named
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.passages import PlacedFigure

MAX_SLACK = 2
MAX_READINGS = 1_200
_CHANCE_AGAINST_A_SURE_READING = 0.05
_CHANCE_BY_SLACK = (math.inf, math.inf, 0.2)
_FAR = 3
"""A slip stays within this factor of the truth. Past it, the figure is likely about something else."""
_NEAR = 3
"""A value is near the figure if it is within this factor of it."""
_NEAR_WIDTH = 2.2
"""ln(3 × 3): the width of that band, as a multiple of the figure."""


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

    def loosen(self, beside: Mapping[PlacedFigure, Quantity]) -> None:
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
            may_be_anothers = self.spent or (first.is_a_proportion and not _follows_its_subject(first))
            free_rows = may_be_anothers and not first.attached and not _has_a_name_to_itself(first)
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
        for quantity, lender in from_the_borrowed(self.bindings):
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
        if not self.bindings or len(quantity.operands) != 1 or quantity.measure is None or quantity.rows is None:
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


def _follows_its_subject(binding: Binding) -> bool:
    """ "Porto is at 3%"."""
    stated, passage = binding.stated, binding.stated.passage
    verb = stated.first - 1 - (stated.before == "at")
    return binding.owners.close and passage.key(verb) in ("is", "was", "at") and verb - 1 in passage.mention_at


def _has_a_name_to_itself(binding: Binding) -> bool:
    """ "Porto (3%)", "Porto 3%" or "3% (Porto)", where no other figure can have taken that name."""
    stated, passage = binding.stated, binding.stated.passage
    before = passage.mention_at.get(stated.first - 1 - (stated.before in ("(", ":", "'s", "had", "has")))
    is_in_brackets = stated.after == "(" and passage.key(stated.last + 3) == ")"
    name = passage.mention_at.get(stated.last + 2) if is_in_brackets else before
    if name is None or not any(pick.choices[0] == [name] for pick in binding.owners.picks.values()):
        return False
    return is_in_brackets or passage.key(name.first - 1) not in listed("attaching_prepositions")


def _has_another_owner(binding: Binding, beside: Mapping[PlacedFigure, Quantity]) -> bool:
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
