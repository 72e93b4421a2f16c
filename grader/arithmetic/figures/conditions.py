"""Rows picked out by a figure in the same sentence: "four products are below 10 units"."""

from collections.abc import Iterator
from decimal import Decimal

from groundrule.grader.arithmetic.binding.naming import can_hold, naming_of
from groundrule.grader.arithmetic.binding.phrasing import phrasing_of
from groundrule.grader.arithmetic.binding.picks import Spot
from groundrule.grader.arithmetic.figures.agreement import Target
from groundrule.grader.arithmetic.figures.quantities import Quantity, of_column
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.parsing.precision import interval
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Rows

_MAX_COLUMNS = 4
_MAX_ROWS_BY_VALUE = 20_000


def meeting_conditions(scene: ParsedAnswer, stated: PlacedFigure, among: Rows, counting: bool) -> Iterator[Rows]:
    """For each threshold or range near a figure, the rows that meet it. A count may be of rows with one value, too."""
    passage = stated.passage
    near = [other for other in passage.figures if abs(other.first - stated.first) < 20 and other is not stated]
    for other in [*near, *(figure for cell in passage.beside[:1] if cell is not passage for figure in cell.figures)]:
        states_a_value = (
            counting
            and len(among) <= _MAX_ROWS_BY_VALUE
            and other.linked_from is None
            and other.figure.kind != "ordinal"
        )
        if other.figure.is_bound or is_range(other) or states_a_value:
            yield from (rows for _, rows in meeting(scene, other, among))


def own_condition(scene: ParsedAnswer, stated: PlacedFigure, among: Rows) -> Rows | None:
    """The rows that a count is plainly of: "three depots shipped over 500 crates"."""
    condition = stated.following.following if stated.following and stated.figure.link == "of" else stated.following
    if condition is None or condition.first not in stated.passage.clause(stated.first) or condition.linked_from:
        return None
    if stated.passage.cues_in(range(stated.first, condition.first)) & {
        "not",
        "total",
        "mean",
        "those",
        "gap",
        "up",
        "down",
    }:
        return None
    is_a_test = condition.figure.is_bound or is_range(condition) or condition.before in ("exactly", "with")
    found = list(meeting(scene, condition, among)) if is_a_test else []
    return (
        found[0][1]
        if len(found) == 1 and not phrasing_of(condition).is_gap and not phrasing_of(condition).per
        else None
    )


def is_range(stated: PlacedFigure) -> bool:
    following = stated.following
    return (
        stated.figure.link in ("dash", "between", "to")
        and following is not None
        and stated.figure.value < following.figure.value
    )


def meeting(scene: ParsedAnswer, condition: PlacedFigure, among: Rows) -> Iterator[tuple[Column, Rows]]:
    """The rows that meet a condition, for each column that it may be on."""
    figure, phrasing = condition.figure, phrasing_of(condition)
    spot = Spot(condition.passage, condition.first, condition.last, condition, scene.question)
    naming = naming_of(scene, spot, phrasing, lambda column: can_hold(column, figure))
    target = Target(condition, phrasing)
    columns = [column for column in (*naming.best, *among.table.keys) if column.table is among.table]
    usable = [(c, f[0]) for c in columns if (f := target.factors(Quantity(Decimal(1), "", measure=of_column(c))))]
    for column, factor in usable[:_MAX_COLUMNS]:
        key = ("meeting", figure.start, column)
        if key not in among.computed:
            values, (low, high) = column.values, sorted(end / factor for end in _ends(condition))
            left_out = figure.value / factor if figure.hedge in ("over", "under") else None
            rows = (
                row
                for row in among.indexes
                if (value := values[row]) is not None and low <= value <= high and value != left_out
            )
            among.computed[key] = among.table.some(rows, f"{column} {scene.quote(condition)}")
            among.computed[key].condition = condition
        yield column, among.computed[key]


def _ends(condition: PlacedFigure) -> tuple[Decimal, Decimal]:
    if condition.following and is_range(condition):
        low, high = condition.figure, condition.following.figure
        return (
            (low.value - low.step / 2, high.value + high.step / 2) if low.hedge == "about" else (low.value, high.value)
        )
    return interval(condition.figure)
