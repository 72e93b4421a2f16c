"""Two figures that stand or fall together: a score ("3-1"), a tally ("7-of-14") or a range ("5–7")."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise, permutations

from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import Measure, Quantity, measured, of_column, row_values
from groundrule.grader.arithmetic.figures.row_choices import rows_at
from groundrule.grader.arithmetic.figures.search import Search
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Rows

_MAX_ROWS = 40
_ONE_HALF_RIGHT = 6
"""How much further off a pair may be, and still be the likelier, if one of its halves is right."""


@dataclass
class Couple:
    halves: tuple[Quantity, Quantity]
    meant: bool
    """The words point at these cells, so a half that differs from its cell is wrong."""


def is_a_score(first: PlacedFigure) -> bool:
    figure = first.figure
    hyphened = figure.link == "dash" or (figure.link == "of" and first.after == "-")
    return hyphened and figure.kind == "plain" and not figure.unit and figure.step == 1


def nearest_couple(first: Search, second: Search) -> Couple | None:
    """The pair of cells that both figures match; failing that, the nearest of those that the words point at."""
    written = [search.target.stated.figure.value for search in (first, second)]

    def distance(couple: Couple) -> tuple[bool, Decimal]:
        gaps = [abs(abs(half.value) - value) for half, value in zip(couple.halves, written, strict=True)]
        return any(gaps), gaps[0] + gaps[1] + (_ONE_HALF_RIGHT if all(gaps) else 0)

    couples = [couple for binding in second.bindings for couple in _couples(binding)]
    return min((couple for couple in couples if couple.meant or not distance(couple)[0]), key=distance, default=None)


def _couples(binding: Binding) -> Iterator[Couple]:
    table, owners = binding.table, binding.owners
    named = binding.columns if binding.naming.named else []
    sets: list[Rows] = [*owners.readings, *owners.hinted]
    if not owners.close:
        sets += [table.row(row) for row in owners.readings[0].indexes[:_MAX_ROWS]]
    for a, b in pairwise(table.measures):
        if binding.naming.tight and a not in named and b not in named:
            continue
        related = a.additive and b.additive and (bool(a.words & b.words) or a in named)
        for rows in sets:
            meant = related and rows is sets[0] and owners.named and len(rows) == 1
            yield from _couple((of_column(a), rows), (of_column(b), rows), meant)
            yield from _couple((of_column(b), rows), (of_column(a), rows), False)
    mentioned = (rows for mention in binding.stated.passage.mentions for rows in mention.rows.values())
    sides = [table.row(0), table.row(1)] if len(table.rows) == 2 else [r for r in mentioned if r.table is table][:4]
    for one, other in permutations(sides, 2):
        for measure in _of_each_side(table.measures):
            meant = len(table.rows) == 2 and (not named or measure.columns[0] in named)
            yield from _couple((measure, one), (measure, other), meant)


def _of_each_side(columns: list[Column]) -> Iterator[Measure]:
    """Each column, and two parts of one measure side by side, as two quarters make a half."""
    yield from map(of_column, columns)
    yield from (Measure("sum", (a, b)) for a, b in pairwise(columns) if len(a.words & b.words) > 1 and a.additive)


def _couple(one: tuple[Measure, Rows], other: tuple[Measure, Rows], meant: bool) -> Iterator[Couple]:
    first, second = measured(*one), measured(*other)
    if first and second:
        yield Couple((first, second), meant)


def covers_most(low: Search, high: Search) -> Quantity | None:
    """A range holds if at least half of the rows lie in it: "typically 5–7 orders"."""
    first, last = low.target, high.target
    if "range" in last.phrasing.far_cues and first.stated.figure.link != "dash":
        return None  # It claims the two ends.
    for binding in high.bindings:
        sets = [
            rows
            for rows in rows_at(binding, 0)
            if not is_a_score(first.stated) or (len(rows) > 1 and (binding.naming.named or len(binding.columns) < 4))
        ]
        for measure, rows in ((of_column(column), rows) for column in binding.columns[:4] for rows in sets):
            quantity = measured(measure, rows)
            for factor in last.factors(quantity) if quantity else ():
                values = [value * factor for value in row_values(measure, rows)]
                inside = [value for value in values if first.allowed[0] <= value <= last.allowed[1]]
                if len(inside) * 2 >= len(values) and _is_snug(first.stated, last.stated, inside):
                    return Quantity(min(inside) / factor, "most of", "amount", rows, measure)
    return None


def _is_snug(low: PlacedFigure, high: PlacedFigure, inside: list[Decimal]) -> bool:
    """A range far wider than its values says nothing that we can call verified."""
    return len(inside) == 1 or (max(inside) - min(inside)) * 3 >= high.figure.value - low.figure.value
