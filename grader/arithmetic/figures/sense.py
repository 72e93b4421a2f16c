"""Whether anyone would do this arithmetic. Nobody adds wins to goals per game, or divides latency by sessions."""

from collections.abc import Sequence
from itertools import combinations

from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import Quantity, place_in_time
from groundrule.grader.lexicon import COMPARING_CUES
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.tables.columns import Column


def makes_sense(formula: str, operands: Sequence[Quantity], binding: Binding) -> bool:
    """Only plain cells and their sums are held to this, as we know what those are."""
    if _undoes_itself(operands) or _mixes_a_rate_in(formula, operands):
        return False
    if not (_is_of_what_it_counts(operands, binding) and takes_in_what_is_named(operands, binding)):
        return False
    cells = [(quantity, column) for quantity in operands if (column := _column_of(quantity))]
    for (one, first), (other, second) in combinations(cells, 2):
        if first is second:
            fits = _fits_down_a_column(formula, one, other, binding)
        else:
            fits = _fits_across_columns(formula, first, second, binding) and _share_rows(one, other)
        if not fits:
            return False
    return True


def takes_in_what_is_named(operands: Sequence[Quantity], binding: Binding) -> bool:
    """ "18% in August" is worked out from August's rows, and "20 more than Birch" from Birch's."""
    if binding.phrasing.cues & {"running", "total", "whole", "rest"} or binding.phrasing.is_whole:
        return True
    leaves = [leaf for quantity in operands for leaf in quantity.leaves()]
    named = filter(None, (binding.attached, binding.compared_with))
    return not leaves or all(any(_is_within(leaf, mention) for leaf in leaves) for mention in named)


def _is_within(leaf: Quantity, mention: Mention) -> bool:
    """Of a result that does not know the name, anything may be."""
    assert leaf.rows is not None
    sets = [rows for rows in mention.rows.values() if rows and rows.table is leaf.rows.table]
    columns = {column for column in mention.columns if column.table is leaf.rows.table}
    if columns and leaf.measure:
        return not columns.isdisjoint(leaf.measure.columns)
    in_a_list = len(leaf.rows) < len(leaf.rows.table.whole)
    return not sets or any(
        leaf.rows.members <= rows.members or (in_a_list and rows.members <= leaf.rows.members) for rows in sets
    )


def _undoes_itself(operands: Sequence[Quantity]) -> bool:
    """A total times a share of it is only the part again."""
    shares = (
        quantity.operands[1] for quantity in operands if quantity.form == "ratio" and quantity.operation == "{} / {}"
    )
    return any(whole is not other and whole.value == other.value for whole in shares for other in operands)


def _mixes_a_rate_in(formula: str, operands: Sequence[Quantity]) -> bool:
    """One row's amount is not scaled by another row's share, nor is a rise by a rise."""
    if "×" not in formula or len(operands) != 2:
        return False
    amount, rate = operands
    if amount.rows is None or rate.rows is None or not rate.operands:
        return False
    return bool(amount.operands) or not _share_rows(amount, rate)


def _column_of(quantity: Quantity) -> Column | None:
    is_plain = quantity.measure is not None and quantity.measure.recipe == "column" and not quantity.operands
    return quantity.column if is_plain and quantity.form == "amount" else None


def _is_of_what_it_counts(operands: Sequence[Quantity], binding: Binding) -> bool:
    """ "49 goals" takes in some goals, and a figure in seconds some time."""
    leaves = [leaf for quantity in operands for leaf in quantity.leaves()]
    columns = {column for leaf in leaves if leaf.measure for column in leaf.measure.columns}
    naming, unit = binding.naming, binding.stated.figure.unit
    if not columns:
        return True
    if naming.tight and binding.phrasing.noun and columns.isdisjoint((*naming.best, *naming.others)):
        return False
    in_that_unit = {c for c in binding.table.measures if unit and c.unit and c.unit.dimension == unit.dimension}
    if in_that_unit:
        is_converted = any(quantity.form == "written" or quantity.operands for quantity in operands)
        return any(column in in_that_unit and (column.unit is unit or is_converted) for column in columns)
    return unit is None or any(column.unit is None or column.unit.dimension == unit.dimension for column in columns)


def _fits_down_a_column(formula: str, one: Quantity, other: Quantity, binding: Binding) -> bool:
    assert one.rows is not None and other.rows is not None
    if "×" in formula or one.rows.indexes == other.rows.indexes:
        return False
    overlap = not one.rows.members.isdisjoint(other.rows.members)
    phrasing, stated = binding.phrasing, binding.stated
    is_of_one_row = binding.keeps_to_its_names and binding.owners.close and len(binding.owners.readings[0]) == 1
    if "+" in formula and "/" in formula:  # Two rows make a whole only if there are no others.
        return not overlap and len(one.rows) + len(other.rows) == len(one.rows.table.whole)
    if "+" in formula:
        return not overlap and not (is_of_one_row and not phrasing.far_cues & {"total", "those"})
    takes_away = phrasing.far_cues & (COMPARING_CUES | {"rest", "not"}) or "between" in phrasing.clause
    if "-" in formula and not (phrasing.is_gap or takes_away):
        return False
    if phrasing.cues & {"up", "down"} and "- {1}) /" in formula and _runs_back_in_time(formula, one, other):
        return False
    compares = phrasing.is_gap or phrasing.far_cues & COMPARING_CUES or stated.after in ("of", "as")
    if "/" in formula and not binding.is_a_proportion:
        return "-" in formula or bool(phrasing.per or phrasing.far_cues & {"ratio"}) or not (phrasing.noun or overlap)
    return bool(overlap or compares or stated.figure.kind != "percent")


def _runs_back_in_time(formula: str, larger: Quantity, smaller: Quantity) -> bool:
    """A rise or a fall is measured against the earlier value."""
    base, moved = (larger, smaller) if formula.endswith("{0}") else (smaller, larger)
    return place_in_time(base) > place_in_time(moved)


def _fits_across_columns(formula: str, first: Column, second: Column, binding: Binding) -> bool:
    are_alike = first.is_like(second) and first.additive == second.additive
    if "×" in formula:
        return not all(
            column.whole_numbers and column.additive and column.kind != "money" for column in (first, second)
        )
    if "+" in formula or "-" in formula:
        return are_alike
    return not binding.is_a_proportion or (are_alike and first.unit is second.unit)


def _share_rows(one: Quantity, other: Quantity) -> bool:
    assert one.rows is not None and other.rows is not None
    return one.rows.table is not other.rows.table or not one.rows.members.isdisjoint(other.rows.members)
