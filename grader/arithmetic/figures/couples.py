"""Two figures joined by a dash, which stand or fall together: a score ("3-1"), a record ("7-14") or a range."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, permutations

from groundrule.grader.arithmetic.data.columns import Column
from groundrule.grader.arithmetic.data.tables import Rows
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import Quantity, measured, of_column, row_values
from groundrule.grader.arithmetic.figures.search import Search

_MAX_ROWS = 40


@dataclass
class Couple:
    first: Quantity
    second: Quantity
    first_agrees: bool
    second_agrees: bool


def best_couple(first: Search, second: Search) -> Couple | None:
    """The pair of cells that both figures match; failing that, one that the words name and one figure matches."""
    best = None
    for binding in second.bindings:
        for one, other, named in _couples(binding):
            couple = Couple(one, other, _agrees(first, one), _agrees(second, other))
            if couple.first_agrees and couple.second_agrees:
                return couple
            if named and (couple.first_agrees or couple.second_agrees):
                best = best or couple
    return best


def _agrees(search: Search, quantity: Quantity) -> bool:
    return any(search.target.agrees(quantity, factor) for factor in search.target.factors(quantity)[:1])


def _couples(binding: Binding) -> Iterator[tuple[Quantity, Quantity, bool]]:
    table, owners = binding.table, binding.owners
    named = binding.columns if binding.naming.named else []
    sets: list[Rows] = [*owners.readings, *owners.hinted]
    if not owners.close:
        sets += [table.row(row) for row in owners.readings[0].indexes[:_MAX_ROWS]]
    side_by_side = [(a, b) for a, b in pairwise(table.measures) if not binding.naming.tight or a in named or b in named]
    for rows in sets:
        for a, b in side_by_side:
            yield from _measured((a, rows), (b, rows), rows is sets[0] and (a in named or not named))
            if a not in named:
                yield from _measured((b, rows), (a, rows), False)
    passage = binding.stated.passage
    sides = [rows for mention in passage.mentions for rows in mention.rows.values() if rows.table is table][:4]
    if len(table.rows) == 2:
        sides = [table.row(0), table.row(1)]
    for one, other in permutations(sides, 2):
        for column in table.measures:
            yield from _measured((column, one), (column, other), column in named)
        for a, b in pairwise(table.measures) if len(table.rows) == 2 else ():
            yield from _summed(a, b, one, other)


def _measured(
    one: tuple[Column, Rows], other: tuple[Column, Rows], named: bool
) -> Iterator[tuple[Quantity, Quantity, bool]]:
    first, second = measured(of_column(one[0]), one[1]), measured(of_column(other[0]), other[1])
    if first and second:
        yield first, second, named


def _summed(a: Column, b: Column, one: Rows, other: Rows) -> Iterator[tuple[Quantity, Quantity, bool]]:
    """Two parts of one measure, side by side, as two quarters make a half."""
    measure = of_column(a)._replace(recipe="sum", columns=(a, b))
    first, second = measured(measure, one), measured(measure, other)
    if first and second and a.words & b.words:
        yield first, second, False


def covers_most(low: Search, high: Search) -> Quantity | None:
    """A range holds if at least half of the rows lie in it: "typically 5–7 orders"."""
    for binding in high.bindings:
        for column in binding.columns[:4]:
            for rows in binding.rows_at(0):
                quantity = measured(of_column(column), rows)
                for factor in high.target.factors(quantity) if quantity else ():
                    values = [value * factor for value in row_values(of_column(column), rows)]
                    inside = [value for value in values if low.target.allowed[0] <= value <= high.target.allowed[1]]
                    claims_the_ends = (
                        "range" in high.target.phrasing.far_cues and low.target.stated.figure.link != "dash"
                    )
                    if len(inside) * 2 >= len(values) and not claims_the_ends and _is_snug(low, high, inside):
                        return Quantity(min(inside) / factor, "most of", "amount", rows, of_column(column))
    return None


def _is_snug(low: Search, high: Search, inside: list) -> bool:  # type: ignore[type-arg]
    """A range far wider than its values says nothing that we can call verified."""
    width = high.target.stated.figure.value - low.target.stated.figure.value
    return bool(len(inside) == 1 or (max(inside) - min(inside)) * 3 >= width)
