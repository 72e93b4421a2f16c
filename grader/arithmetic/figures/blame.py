"""Saying what is wrong with a figure: whose it really is, or what it should have been."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from groundrule.grader.arithmetic.figures.agreement import Target
from groundrule.grader.arithmetic.figures.quantities import Measure, Quantity, measured, of_column
from groundrule.grader.arithmetic.figures.readings import Reading
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.claims.blame import SCALE_SLIPS
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.tables.table import Rows
from groundrule.text.rewriting import rewrite

_MAX_RIVALS = 500
_MAX_MARKED_TOKENS = 16


def accuse(scene: ParsedAnswer, target: Target, reading: Reading | None, sure: bool) -> Ruling:
    figure = target.stated.figure
    written = scene.quote(target.stated)
    ruling = Ruling(figure.start, figure.end, "wrong" if sure else "review")
    if reading is None:
        ruling.message = f"Nothing in the rows gives {written}."
        return ruling
    ruling.quantity, ruling.factor = reading.quantity, reading.factor
    right = in_writers_format(scene, target, reading)
    truth = f"{reading.quantity.words} is {right}"
    opening = truth[0].upper() + truth[1:] if sure else f"As read here, {truth}"
    ruling.message = f"{opening}, not {written}."
    through_the_noun = (figure.start, target.stated.passage.tokens[target.phrasing.noun_end].end)
    if not figure.is_bound and (other := _other_column(target, reading)):
        ruling.kind, ruling.marked = "unit", (_from_the_measure(scene, target), through_the_noun[1])
        ruling.message = f"{opening}; {written} is the figure for {other}."
    elif in_another_unit(target, reading):
        ruling.kind, ruling.marked = "unit", through_the_noun
        ruling.message = f"{opening}; {written} has the right digits in the wrong unit."
    elif figure.kind != "multiple" and (owner := other_owner(target, reading)) and owner[0].rows:
        ruling.kind, ruling.marked = "entity", _from_the_name(target, reading)
        ruling.message = f"{opening}; {written} is {owner[0].rows.label}'s."
    elif figure.is_bound:
        ruling.marked = _from_the_name(target, reading) or (figure.lead, figure.end)
    return ruling


def is_mixed_up(target: Target, sure: Reading) -> bool:
    """Its words name one column, and it is the next one's value, or its own in another unit. That is no chance."""
    figure, binding = target.stated.figure, sure.binding
    if binding is None or not binding.naming.tight or not (binding.is_plain or figure.kind == "percent"):
        return False
    if in_another_unit(target, sure):
        return abs(figure.value) >= 100 * figure.step or figure.kind == "percent" or figure.unit is not None
    return (
        figure.kind != "percent" and abs(figure.value) >= 10 * figure.step and _other_column(target, sure) is not None
    )


def explains(target: Target, reading: Reading) -> bool:
    """Whether the figure is this reading's value in another unit, or another row's."""
    return in_another_unit(target, reading) or other_owner(target, reading) is not None


def in_writers_format(scene: ParsedAnswer, target: Target, reading: Reading) -> str:
    figure, quantity = target.stated.figure, reading.quantity
    value = quantity.value * reading.factor
    words_carry_the_sign = quantity.operands or target.phrasing.direction
    if words_carry_the_sign and not (figure.signed and quantity.directed):
        value = abs(value).copy_sign(figure.value)
    return rewrite(scene.text[figure.start : figure.end], figure, value, scene.case.settings.locale)


def _fits(target: Target, quantity: Quantity | None) -> bool:
    return quantity is not None and any(target.agrees(quantity, f, strictly=True) for f in target.factors(quantity)[:1])


def _other_column(target: Target, reading: Reading) -> str | None:
    quantity = reading.quantity
    if quantity.operands or quantity.rows is None or quantity.column is None:
        return None
    others = (column for column in quantity.rows.table.measures if column is not quantity.column)
    rows = quantity.rows.table.row(quantity.rows.indexes[0]) if "each" in target.phrasing.cues else quantity.rows
    return next((column.name for column in others if _fits(target, measured(of_column(column), rows))), None)


def in_another_unit(target: Target, reading: Reading) -> bool:
    figure = target.stated.figure
    slips = SCALE_SLIPS if len(figure.value.normalize().as_tuple().digits) > 1 else ()
    factors = (
        ()
        if figure.is_bound or abs(figure.value) < 10 * figure.step
        else (Decimal(1), *(reading.factor * slip for slip in slips))
    )
    return any(target.agrees(reading.quantity, factor) for factor in factors)


def other_owner(target: Target, reading: Reading) -> tuple[Quantity, Decimal] | None:
    """The same measure of other rows, if that is the figure, and what turns it into the figure's unit."""
    quantity = reading.quantity
    if quantity.form == "gap" and quantity.against.startswith("column") and quantity.rows:
        columns = tuple(side.column for side in quantity.operands if side.column)
        quantity = measured(Measure("difference", columns), quantity.rows) or quantity
    own = quantity.operands[0] if quantity.operation == "{} / {}" and quantity.form == "ratio" else quantity
    if own.operands or own.rows is None or own.measure is None or own.rows.is_whole or not reading.factor:
        return None
    factor = reading.factor if own is quantity else reading.factor / quantity.operands[1].value
    rivals = (measured(own.measure, rows) for rows in _rivals(own, target, factor))
    return next(((rival, factor) for rival in rivals if rival and target.agrees(rival, factor, strictly=True)), None)


def _rivals(own: Quantity, target: Target, factor: Decimal) -> Iterator[Rows]:
    """The sets of rows that could have been meant in place of these."""
    rows, column = own.rows, own.column
    assert rows is not None
    table = rows.table
    if len(rows) == 1 and column and own.measure == of_column(column):
        low, high = sorted(float(end / factor) for end in target.nearby)
        cells = (row[column.index] for row in table.rows)
        near = (n for n, cell in enumerate(cells) if not isinstance(cell, int | float) or low <= abs(cell) <= high)
        yield from (table.row(n) for n, _ in zip(near, range(_MAX_RIVALS), strict=False))
        return
    if len(rows) == 1 and column:
        yield from map(table.row, islice(table.whole.indexes, _MAX_RIVALS))
        return
    for dimension in (label for label in table.labels if label in rows.parts):
        for name, found in islice(dimension.rows_by_cell.items(), _MAX_RIVALS):
            yield table.overlap({**rows.parts, dimension: table.some(found, str(name))})


def _from_the_measure(scene: ParsedAnswer, target: Target) -> int:
    """Either the figure is wrong or the words that say what it measures, so the mark starts at those."""
    stated, passage = target.stated, target.stated.passage
    floor = max(stated.first - _MAX_MARKED_TOKENS // 2, stated.previous.last + 1 if stated.previous else 0)
    lead = range(max(floor, passage.clause(stated.first).start), stated.first) if not target.phrasing.noun else ()
    naming = (n for n in lead if scene.vocabulary.scores([passage.key(n)]))
    return next((passage.tokens[n].start for n in naming), stated.figure.start)


def _from_the_name(target: Target, reading: Reading) -> tuple[int, int] | None:
    """Either the name or the figure is wrong, so the mark covers both, if they stand near each other."""
    stated, passage = target.stated, target.stated.passage
    picks = reading.binding.owners.picks.values() if reading.binding else ()
    names = [m for pick in picks if pick.firm and pick.passage is passage for m in pick.choices[0]]
    if not names:
        return None
    first, last = min(stated.first, *(m.first for m in names)), max(stated.last, *(m.last for m in names))
    if last - first > _MAX_MARKED_TOKENS:
        return None
    return passage.tokens[first].start, passage.tokens[last].end
