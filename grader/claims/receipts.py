"""How a value came about, for the report: its formula, its words and its cells."""

from decimal import Decimal
from itertools import islice

from groundrule.grader.claims.outcomes import Computed
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.tree import PRECEDENCE, Apply, ColumnRef, FigureRef, Formula, Select
from groundrule.grader.formulas.words import in_words, name_rows
from groundrule.grader.report import Cell, Receipt

MAX_RECEIPT_CELLS = 50
_SHOWN_PLACES = 10
_SHORT_NAMES = {"total": "sum", "least": "min", "greatest": "max", "*": "×", "negative": "-", "not": "not "}


def receipt_of(computed: Computed, evaluate: Evaluator) -> Receipt:
    read: dict[tuple[int, int], set[int]] = {}
    for column, rows in computed.value.sources:
        read.setdefault((column.table.position, column.index), set()).update(rows)
    cells = (
        Cell(result=result, row=row, column=column.name, value=None if cell is None else str(cell))
        for (result, index), rows in read.items()
        for column in [evaluate.tables[result].columns[index]]
        for row in sorted(rows)
        for cell in [column.cells[row]]
    )
    return Receipt(
        formula=_with_labels(computed.formula, evaluate),
        expression=str(computed.formula),
        words=in_words(computed.formula, evaluate),
        value=None if computed.number is None else exact(computed.number),
        cells=list(islice(cells, MAX_RECEIPT_CELLS)),
        cell_count=sum(map(len, read.values())),
    )


def exact(value: Decimal) -> str:
    """Plain decimal text. Only a quotient that never ends is cut."""
    whole, _, decimals = format(value, "f").partition(".")
    if len(decimals) > 2 * _SHOWN_PLACES and abs(value) > 1e-6:
        whole, _, decimals = format(value, f".{_SHOWN_PLACES}f").partition(".")
    return f"{whole}.{decimals.rstrip('0')}".rstrip(".")


def _with_labels(formula: Formula, evaluate: Evaluator, is_an_operand: bool = False) -> str:
    """For people: `crates[Birch]`, where the expression has `T0.crates[1]`."""
    match formula:
        case ColumnRef(name=name):
            return name if len(evaluate(formula).rows) == 1 else f"{name}[all rows]"
        case FigureRef(number):
            return exact(evaluate.figures[number])
        case Select(source) if (value := evaluate(formula)).table:
            inner = source.name if isinstance(source, ColumnRef) else _with_labels(source, evaluate, True)
            return f"{inner}[{name_rows(value)}]"
        case Apply(operation, operands):
            name = _SHORT_NAMES.get(operation, operation)
            parts = [_with_labels(operand, evaluate, operation in PRECEDENCE) for operand in operands]
            if operation not in PRECEDENCE:
                return f"{name}({', '.join(parts)})"
            text = f" {name} ".join(parts) if len(parts) > 1 else name + parts[0]
            return f"({text})" if is_an_operand else text
    return str(formula)
