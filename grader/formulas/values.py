"""What a formula evaluates to: items, with the cells that they came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, Literal, NamedTuple, TypeAlias

from groundrule.grader.formulas.tree import FormulaError
from groundrule.grader.tables.cells import number
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Table

Item: TypeAlias = Decimal | str | bool | None
"""None is NULL, or whatever follows from one. It is never zero."""


class Source(NamedTuple):
    column: Column
    rows: Sequence[int]


class Caveat(NamedTuple):
    """Why the rows cannot tell a value, though the arithmetic can be done."""

    kind: Literal["cut", "not_additive"]
    reason: str


@dataclass(frozen=True, slots=True)
class Value:
    items: Sequence[Item]
    table: Table | None = None
    rows: Sequence[int] = ()
    """The row of `table` that each item belongs to."""
    columns: tuple[Column, ...] = ()
    """Those that were read row by row, so that selecting rows selects their cells too."""
    others: tuple[Source, ...] = ()
    caveat: Caveat | None = None
    is_whole: bool = False
    """It stands for everything that the query matched, and not for some rows that were picked."""

    @property
    def sources(self) -> tuple[Source, ...]:
        return (*(Source(column, self.rows) for column in self.columns), *self.others)

    @property
    def item(self) -> Item:
        """Several rows stand for one item if they all hold the same."""
        if len(set(self.items)) > 1:
            raise FormulaError(f"It gives {len(self.items)} values where one is needed.")
        return self.items[0] if self.items else None

    @property
    def numbers(self) -> list[Decimal]:
        return [found for found in map(as_number, self.items) if found is not None]

    def at(self, positions: Iterable[int]) -> "Value":
        kept = list(positions)
        rows = [self.rows[position] for position in kept] if self.table else ()
        return Value([self.items[n] for n in kept], self.table, rows, self.columns, self.others, self.caveat)


def derived(items: Sequence[Item], operands: Sequence[Value], rows_of: Value | None = None) -> Value:
    """A value worked out from others. `rows_of` is the operand whose rows its items follow, if they follow any."""
    table, rows = (rows_of.table, rows_of.rows) if rows_of else (None, ())
    columns: list[Column] = []
    others: list[Source] = []
    for operand in operands:
        is_aligned = table is not None and operand.table is table and same_rows(operand.rows, rows)
        columns += operand.columns if is_aligned else ()
        others += operand.others if is_aligned else operand.sources
    caveat = next((operand.caveat for operand in operands if operand.caveat), None)
    is_whole = rows_of is not None and rows_of.is_whole
    return Value(items, table, rows, tuple(dict.fromkeys(columns)), tuple(others), caveat, is_whole)


def same_rows(one: Sequence[int], other: Sequence[int]) -> bool:
    return one is other or (len(one) == len(other) and list(one) == list(other))


def as_item(cell: Any) -> Item:
    if cell is None or isinstance(cell, str | bool):
        return cell
    if isinstance(cell, datetime):
        return cell.date().isoformat() if cell.time() == time() else cell.isoformat(" ")
    if isinstance(cell, date):
        return cell.isoformat()
    found = number(cell)
    return found if found is not None or isinstance(cell, int | float | Decimal) else str(cell)


def as_number(item: Item) -> Decimal | None:
    if item is None or type(item) is Decimal:
        return item
    return Decimal(item) if isinstance(item, bool) else number(item)
