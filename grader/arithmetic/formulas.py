"""What the keyword rules worked out, as a formula, so that it is held to the same as any reader's."""

from groundrule.grader.arithmetic.figures.quantities import Quantity
from groundrule.grader.formulas.tree import ColumnRef, Formula, Select, apply

_STATISTICS = {
    "sum": "total",
    "running total": "total",
    "mean": "mean",
    "median": "median",
    "max": "greatest",
    "min": "least",
}
_RECIPES = {"quotient": "/", "difference": "-"}
_OPERATORS = {"{} - {}": "-", "{} + {}": "+", "{} / {}": "/"}


def formula_of(quantity: Quantity) -> Formula | None:
    rows, measure, operands = quantity.rows, quantity.measure, [formula_of(each) for each in quantity.operands]
    if len(operands) == 2 and operands[0] and operands[1]:
        if quantity.operation in _OPERATORS:
            return apply(_OPERATORS[quantity.operation], operands[0], operands[1])
        return apply("change", operands[1], operands[0]) if quantity.form == "ratio" and quantity.directed else None
    if operands or rows is None or measure is None or not rows:
        return None
    table = rows.table
    columns = [ColumnRef(table.position, column.name) for column in measure.columns or table.columns[:1]]
    cells = [column if rows.is_whole and len(rows) > 1 else Select(column, tuple(rows.indexes)) for column in columns]
    if measure.recipe == "count":
        return None if quantity.operation else apply("count", cells[0])
    if measure.recipe in _RECIPES and not quantity.operation:
        return apply(_RECIPES[measure.recipe], *(each if len(rows) == 1 else apply("total", each) for each in cells))
    if measure.recipe != "column" or quantity.operation not in ("", *_STATISTICS):
        return None
    return apply(_STATISTICS[quantity.operation], cells[0]) if quantity.operation else cells[0]
