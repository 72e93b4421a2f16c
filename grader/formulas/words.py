"""A formula in plain words: "the total of crates over all four depots"."""

from decimal import Decimal

from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.operations import OPERATIONS
from groundrule.grader.formulas.totals import without_rollups
from groundrule.grader.formulas.tree import Apply, ColumnRef, Constant, FigureRef, Formula, Select, children
from groundrule.grader.formulas.values import Value
from groundrule.grader.tables.table import Table
from groundrule.text.number_words import CARDINALS
from groundrule.text.words import identifier_words

_MAX_ROWS_NAMED = 4
_MAX_LABEL_CHARACTERS = 60
_ARITHMETIC = ("+", "-", "*", "/", "**")
_AGGREGATES = ("total", "mean", "median", "least", "greatest", "distinct", "rank", "rank_low")
_SCALES = {("*", 100): "as a percentage"} | {
    ("/", 10**power): f"in {name}" for power, name in ((3, "thousands"), (6, "millions"), (9, "billions"))
}
_SMALL_NUMBERS = {value: word for word, value in CARDINALS.items() if value <= 12}


def in_words(formula: Formula, evaluate: Evaluator) -> str:
    """Of a formula that has been evaluated without error."""
    match formula:
        case Constant(Decimal() as item):
            return format(item, ",f" if abs(item) >= 10_000 else "f")
        case Constant(item):
            return "empty" if item is None else str(item).lower() if isinstance(item, bool) else f"“{item}”"
        case FigureRef(number):
            return format(evaluate.figures[number], ",f")
        case ColumnRef():
            return _measure(formula, evaluate)
        case Select(source, rows):
            value, measure = evaluate(formula), in_words(source, evaluate)
            if value.table is None:
                return f"part of {measure}"
            if isinstance(rows, Formula) and not 0 < len(value.rows) <= _MAX_ROWS_NAMED:
                return f"{measure} where {in_words(rows, evaluate)}"
            if len(value.rows) == 1 and isinstance(source, ColumnRef):
                return _cell(value, measure)
            return f"{_grouped(source, evaluate)} for {name_rows(value)}"
    assert isinstance(formula, Apply)
    return _operation(formula, evaluate)


def name_rows(value: Value) -> str:
    table, rows = value.table, value.rows
    assert table is not None
    if len(rows) >= len(table.whole) > 1:
        size = _SMALL_NUMBERS.get(len(rows), f"{len(rows):,}")
        return f"both {_row_noun(table)}" if len(rows) == 2 else f"all {size} {_row_noun(table)}"
    if len(rows) <= _MAX_ROWS_NAMED:
        return _listed([table.row(row).label[:_MAX_LABEL_CHARACTERS] for row in rows]) or "no rows"
    if list(rows) == list(range(rows[0], rows[-1] + 1)):
        return " to ".join(table.row(row).label[:_MAX_LABEL_CHARACTERS] for row in (rows[0], rows[-1]))
    return f"{len(rows):,} of the {_row_noun(table)}"


def _operation(formula: Apply, evaluate: Evaluator) -> str:
    name, operands = formula.operation, formula.operands
    if len(operands) == 2 and isinstance(last := operands[1], Constant) and (name, last.value) in _SCALES:
        return f"{in_words(operands[0], evaluate)}, {_SCALES[name, last.value]}"
    if name == "count" and len(operands) == 1 and (counted := evaluate(operands[0])).table:
        noun = _row_noun(counted.table)
        if isinstance(operands[0], Apply):
            return f"the number of {noun} where {in_words(operands[0], evaluate)}"
        return f"the number of {noun}" + ("" if counted.is_whole else f" among {name_rows(counted)}")
    if name == "abs" and isinstance(inner := operands[0], Apply) and inner.operation == "-":
        return "the gap between " + " and ".join(_grouped(side, evaluate) for side in inner.operands)
    parts = [_grouped(o, evaluate) if name in _ARITHMETIC else in_words(o, evaluate) for o in operands]
    if name in _AGGREGATES and (last_value := evaluate(operands[-1])).is_whole and len(last_value.rows) > 1:
        parts[-1] += f" over {name_rows(without_rollups(last_value))}"
    return OPERATIONS[name].words.format(*parts, all=_listed(parts))


def _grouped(formula: Formula, evaluate: Evaluator) -> str:
    words = in_words(formula, evaluate)
    return (
        f"({words})" if isinstance(formula, Apply) and formula.operation in _ARITHMETIC and children(formula) else words
    )


def _measure(reference: ColumnRef, evaluate: Evaluator) -> str:
    name = evaluate.column(reference).name
    return "count" if name.lower() in ("count_star()", "count(*)") else name


def _cell(value: Value, measure: str) -> str:
    assert value.table is not None
    what = f"the {measure} figure" if value.columns[0].role == "measure" else f"the {measure}"
    label = name_rows(value)
    return what if label in ("row 1", str(value.item)) and len(value.table.rows) == 1 else f"{what} for {label}"


def _row_noun(table: Table) -> str:
    """ "Depots", where one column called `depot` tells the rows apart."""
    naming = [column for column in table.columns if column.role != "measure"]
    words = identifier_words(naming[0].name) if len(naming) == 1 else []
    if (
        len(words) != 1
        or len(words[0]) < 3
        or not words[0].isalpha()
        or words[0].endswith(("s", "x", "ch", "sh", "ed"))
    ):
        return "rows"
    return words[0][:-1] + "ies" if words[0][-1] == "y" and words[0][-2] not in "aeou" else words[0] + "s"


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
