"""What was decided about one claim, and how that becomes a part of the report."""

from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice

from groundrule.grader.arithmetic.figures.quantities import Quantity
from groundrule.grader.arithmetic.formulas import formula_of
from groundrule.grader.candidates.units import converted
from groundrule.grader.claims.decision import Decision
from groundrule.grader.claims.receipts import exact
from groundrule.grader.report import Cell, Kind, Receipt, Status
from groundrule.text.figures import Figure

MAX_RECEIPT_CELLS = 50
_PROBABILITIES = {"wrong": 0.97, "review": 0.85, "loose": 0.02}
"""About how often such a ruling is an error in a short answer. Where the network leads, it is only a signal."""


@dataclass(eq=False)
class Ruling:
    start: int
    end: int
    status: Status
    quantity: Quantity | None = None
    factor: Decimal = Decimal(1)
    """Turns the quantity into the unit that the answer used."""
    reason: str | None = None
    candidates: list[str] = field(default_factory=list)
    kind: Kind = "number"
    message: str = ""
    right: str | None = None
    marked: tuple[int, int] | None = None
    """The finding's span, where the fault may lie in a word beside the claim: a name or a unit."""
    direction_at: int | None = None
    """The position of the word, such as "rose", whose truth this ruling has already settled."""

    @property
    def holds(self) -> bool:
        return self.status in ("verified", "loose")

    @property
    def is_flagged(self) -> bool:
        return self.status in ("wrong", "review")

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
            self.reason,
            self.candidates,
            self.kind,
            self.message,
            self.marked,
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
