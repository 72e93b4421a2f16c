"""Values worked out from cells, each remembering how."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple, TypeAlias

from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Rows

Form: TypeAlias = Literal["amount", "gap", "ratio", "quotient", "count", "rank", "days", "written"]
"""An amount or a gap is in its column's unit. A quotient of two columns may be a rate, or an amount per something."""


_ZERO = Decimal(0)
_MAX_DERIVED_ROWS = 500


class Measure(NamedTuple):
    """What can be measured of any set of rows."""

    recipe: str
    columns: tuple[Column, ...] = ()

    def __str__(self) -> str:
        names = [column.name for column in self.columns]
        return _RECIPES[self.recipe].formula.format(*names, all=" + ".join(names))


@dataclass(slots=True, eq=False)
class Quantity:
    value: Decimal
    operation: str
    """A formula with a place for each operand, or a function's name if there are none."""
    form: Form = "amount"
    rows: Rows | None = None
    measure: Measure | None = None
    operands: tuple["Quantity", ...] = ()
    directed: bool = False
    """Its sign says which way the subject moved, or how it compares."""
    against: str = ""
    """Which kind of partner it was compared with, so that parallel figures can be read alike."""

    @property
    def column(self) -> Column | None:
        """The one whose unit it is in."""
        return self.measure.columns[0] if self.measure and self.measure.columns else None

    @property
    def recipe(self) -> tuple[str, Measure | None, str]:
        return self.operation, self.measure, self.against

    @property
    def formula(self) -> str:
        if self.operands:
            return self.operation.format(*(operand.formula for operand in self.operands))
        if self.rows is None:
            return self.operation
        measure = f"({self.measure})" if self.measure and len(self.measure.columns) > 1 else self.measure
        inner = f"{measure}[{self.rows.label}]"
        return f"{self.operation}({inner})" if self.operation else inner

    @property
    def words(self) -> str:
        rows, measure = self.rows, self.measure
        if self.operands:
            return _spoken(self.operation).format(*(operand.words for operand in self.operands))
        if rows is None or measure is None:
            return self.operation
        of_whom, name = "" if rows.is_whole else f" for {rows.label}", _spoken(str(measure))
        if measure.recipe == "count":
            return f"the number of rows{of_whom}"
        return f"the {self.operation} of {name}{of_whom}" if self.operation else f"the {name} figure{of_whom}"

    def leaves(self) -> Iterator["Quantity"]:
        if self.operands:
            for operand in self.operands:
                yield from operand.leaves()
        elif self.rows is not None:
            yield self


def _spoken(formula: str) -> str:
    for sign, word in ((" - ", " minus "), (" + ", " plus "), (" / ", " divided by "), (" × ", " times ")):
        formula = formula.replace(sign, word)
    return formula


def place_in_time(quantity: Quantity) -> int:
    """Of its first row among the table's periods, or 0 if there are none."""
    rows = quantity.rows
    return rows.table.timelines[0].place.get(rows.indexes[0], 0) if rows and rows.table.timelines else 0


def known_values(column: Column, rows: Rows) -> list[Decimal]:
    """NULL is not zero, so it is left out."""
    if column not in rows.computed:
        rows.computed[column] = [value for value in column.values_at(rows.indexes) if value is not None]
    known: list[Decimal] = rows.computed[column]
    return known


def level(column: Column, rows: Rows) -> Decimal | None:
    """The cell; for several rows their sum, or their mean where a sum means nothing."""
    values = known_values(column, rows)
    if not values:
        return None
    total = sum(values, _ZERO) if len(values) > 1 else values[0]
    return total if column.additive else total / len(values)


def _of_levels(combine: Callable[..., Decimal | None]) -> Callable[[Sequence[Column], Rows], Decimal | None]:
    def compute(columns: Sequence[Column], rows: Rows) -> Decimal | None:
        levels = [level(column, rows) for column in columns]
        return None if None in levels else combine(*levels)

    return compute


def _sum_of_products(columns: Sequence[Column], rows: Rows) -> Decimal | None:
    pairs = zip(*(column.values_at(rows.indexes) for column in columns), strict=True)
    products = [amount * weight for amount, weight in pairs if amount is not None and weight is not None]
    return sum(products, _ZERO) if products else None


def _weighted_mean(columns: Sequence[Column], rows: Rows) -> Decimal | None:
    products, weight = _sum_of_products(columns, rows), level(columns[1], rows)
    return products / weight if products is not None and weight else None


class _Recipe(NamedTuple):
    formula: str
    form: Form
    compute: Callable[[Sequence[Column], Rows], Decimal | None]


_RECIPES = {
    "column": _Recipe("{0}", "amount", _of_levels(lambda a: a)),
    "count": _Recipe("count", "count", lambda _, rows: Decimal(len(rows))),
    "sum": _Recipe("{all}", "amount", _of_levels(lambda *levels: sum(levels, _ZERO))),
    "mean": _Recipe("mean of {all}", "amount", _of_levels(lambda *levels: sum(levels, _ZERO) / len(levels))),
    "difference": _Recipe("{0} - {1}", "amount", _of_levels(lambda a, b: a - b)),
    "quotient": _Recipe("{0} / {1}", "quotient", _of_levels(lambda a, b: a / b if b else None)),
    "part": _Recipe(
        "{0} / ({all})", "ratio", _of_levels(lambda *levels: levels[0] / sum(levels) if sum(levels) else None)
    ),
    "margin": _Recipe("({0} - {1}) / {0}", "ratio", _of_levels(lambda a, b: (a - b) / a if a else None)),
    "product": _Recipe("{0} × {1}", "amount", _sum_of_products),
    "weighted": _Recipe("{0} weighted by {1}", "amount", _weighted_mean),
}
COUNT = Measure("count")


def of_column(column: Column) -> Measure:
    return Measure("column", (column,))


def measured(measure: Measure, rows: Rows) -> Quantity | None:
    if measure not in rows.computed:
        recipe = _RECIPES[measure.recipe]
        value = recipe.compute(measure.columns, rows)
        operation = ""
        if len(rows) > 1 and measure.recipe == "column":
            operation = "sum" if measure.columns[0].additive else "mean"
        rows.computed[measure] = None if value is None else Quantity(value, operation, recipe.form, rows, measure)
    quantity: Quantity | None = rows.computed[measure]
    return quantity


def shared_value(measure: Measure, rows: Rows, form: Form = "amount") -> Quantity | None:
    """What each of the rows has, if they all have the same."""
    values = set(row_values(measure, rows))
    return Quantity(values.pop(), "each", form, rows, measure) if len(values) == 1 else None


def row_values(measure: Measure, rows: Rows) -> list[Decimal]:
    """The measure of each row by itself."""
    if measure.recipe == "column":
        return known_values(measure.columns[0], rows)
    singles = (measured(measure, rows.table.row(row)) for row in rows.indexes[:_MAX_DERIVED_ROWS])
    return [quantity.value for quantity in singles if quantity] if len(rows) <= _MAX_DERIVED_ROWS else []
