"""What the keyword rules made of one claim, and how that becomes a decision."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from groundrule.grader.arithmetic.figures.quantities import Quantity
from groundrule.grader.arithmetic.formulas import formula_of
from groundrule.grader.candidates.units import converted
from groundrule.grader.claims.decision import Decision, Standing
from groundrule.grader.claims.receipts import MAX_RECEIPT_CELLS, exact
from groundrule.grader.report import Cell, Receipt
from groundrule.text.figures import Figure

_PROBABILITIES = {"wrong": 0.97, "review": 0.85, "loose": 0.02}
"""About how often such a ruling is an error in a short answer. Where the network leads, it is only a signal."""


@dataclass(eq=False)
class Ruling(Standing):
    quantity: Quantity | None = None
    factor: Decimal = Decimal(1)
    """Turns the quantity into the unit that the answer used."""
    direction_at: int | None = None
    """The position of the word, such as "rose", whose truth this ruling has already settled."""

    def decision(self, figure: Figure | None = None) -> Decision:
        receipt = _receipt(self.quantity, self.factor) if self.quantity else None
        formula = formula_of(self.quantity) if self.quantity and figure and self.factor else None
        if formula and figure and receipt:
            formula = converted(formula, self.factor, figure)
            receipt = receipt.model_copy(update={"expression": str(formula)})
        return Decision(
            self.start,
            self.end,
            self.status,
            _PROBABILITIES.get(self.status, 0.0),
            receipt,
            reason=self.reason,
            candidates=self.candidates,
            kind=self.kind,
            message=self.message,
            marked=self.marked,
            formula=formula,
        )


def _receipt(quantity: Quantity, factor: Decimal) -> Receipt:
    read = [
        (leaf.rows, leaf.measure.columns or leaf.rows.table.columns[:1])
        for leaf in quantity.leaves()
        if leaf.rows is not None and leaf.measure is not None
    ]
    cells = (
        Cell(result=rows.table.position, row=row, column=column.name, value=_text(rows.table.rows[row][column.index]))
        for rows, columns in read
        for row in rows.indexes
        for column in columns
    )
    formula = quantity.formula
    if factor != 1:
        formula = f"({formula}) × {exact(factor)}" if quantity.operands else f"{formula} × {exact(factor)}"
    return Receipt(
        formula=formula,
        words=quantity.words + (f", times {exact(factor)}" if factor != 1 else ""),
        value=exact(quantity.value * factor),
        cells=list(islice(cells, MAX_RECEIPT_CELLS)),
        cell_count=sum(len(rows) * len(columns) for rows, columns in read),
    )


def _text(cell: object) -> str | None:
    return None if cell is None else str(cell)
