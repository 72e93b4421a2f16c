"""Computing formulas on one answer's results, in `Decimal`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Context, Decimal, localcontext

from groundrule.deadline import checkpoint
from groundrule.grader.formulas.operations import OPERATIONS
from groundrule.grader.formulas.tree import Apply, ColumnRef, Constant, FigureRef, Formula, FormulaError, Select, Span
from groundrule.grader.formulas.values import Value, as_item
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Table

MAX_STEPS = 3_000_000
"""Items read, over all of an answer's formulas. Larger results get more, in proportion."""

_PASSES_OVER_THE_ROWS = 60
_COSTLY = {"**": 100, "part": 30, "days": 10, **dict.fromkeys(("year", "quarter", "month", "day", "weekday"), 10)}
_CONTEXT = Context(prec=50, Emax=300, Emin=-300)


class Evaluator:
    """It remembers every value, so formulas that share a part compute it once."""

    def __init__(self, tables: Sequence[Table], figures: Mapping[int, Decimal] | None = None) -> None:
        self.tables = {table.position: table for table in tables}
        self.figures = figures or {}
        self._values: dict[Formula, Value] = {}
        self._steps_left = MAX_STEPS + _PASSES_OVER_THE_ROWS * sum(len(table.rows) for table in tables)

    def __call__(self, formula: Formula) -> Value:
        """Raises `FormulaError`, and nothing else."""
        try:
            with localcontext(_CONTEXT):
                return self._value(formula)
        except ArithmeticError:
            raise FormulaError("A number in it is too large.") from None

    def column(self, reference: ColumnRef) -> Column:
        table = self.tables.get(reference.result)
        if table is None:
            raise FormulaError(f"There is no result T{reference.result}.")
        alike = [column for column in table.columns if column.name.casefold() == reference.name.casefold()]
        if not alike:
            raise FormulaError(f"T{reference.result} has no such column.")
        return next((column for column in alike if column.name == reference.name), alike[0])

    def _value(self, formula: Formula) -> Value:
        if isinstance(formula, Constant):
            return Value([formula.value])
        if (value := self._values.get(formula)) is None:
            checkpoint()
            value = self._values[formula] = self._compute(formula)
        return value

    def _compute(self, formula: FigureRef | ColumnRef | Select | Apply) -> Value:
        if isinstance(formula, FigureRef):
            if formula.number not in self.figures:
                raise FormulaError(f"There is no figure {formula}.")
            return Value([self.figures[formula.number]])
        if isinstance(formula, ColumnRef):
            column = self.column(formula)
            self._spend(len(column.cells))
            rows = range(len(column.cells))
            return Value(list(map(as_item, column.cells)), column.table, rows, (column,), is_whole=True)
        if isinstance(formula, Select):
            return self._select(self._value(formula.source), formula.rows)
        operands = [self._value(operand) for operand in formula.operands]
        work = sum(len(operand.items) + len(operand.others) for operand in operands)
        self._spend(work * _COSTLY.get(formula.operation, 1))
        return OPERATIONS[formula.operation].compute(*operands)

    def _select(self, source: Value, rows: tuple[int, ...] | Span | Formula) -> Value:
        everything = range(len(source.items))
        if isinstance(rows, tuple):
            if not all(-len(everything) <= row < len(everything) for row in rows):
                raise FormulaError(f"It asks for a row that is not there: there are {len(everything)}, from 0.")
            return source.at(rows)
        self._spend(len(everything))
        if isinstance(rows, Span):
            return source.at(everything[rows.start : rows.stop])
        test = self._value(rows)
        if len(test.items) == 1 and isinstance(position := test.item, Decimal) and position == int(position):
            return self._select(source, (int(position),))
        if any(isinstance(item, Decimal | str) for item in test.items):
            raise FormulaError("Brackets take positions, or a test such as T0.kind == F1.")
        if test.table is not None and test.table is source.table:
            passing = {row for row, item in zip(test.rows, test.items, strict=True) if item}
            kept = source.at(n for n, row in enumerate(source.rows) if row in passing)
        elif len(test.items) == len(everything):
            kept = source.at(n for n, item in enumerate(test.items) if item)
        else:
            raise FormulaError("A test must be on the same result as the column that it selects from.")
        return replace(kept, caveat=kept.caveat or test.caveat)

    def _spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise FormulaError("The answer's formulas take too much work.")
