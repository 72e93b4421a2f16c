"""Measures and sets of rows by name, for a judge that chooses among them. No name gives away a value."""

from collections.abc import Iterable

from groundrule.grader.candidates.grid import Grid
from groundrule.grader.candidates.operands import Measure, RowSet
from groundrule.grader.formulas.tree import Apply, ColumnRef, Constant, FigureRef, Formula, walk
from groundrule.grader.tables.table import Table
from groundrule.text.figures import find_figures

_MAX_NAME_CHARACTERS = 120
_MAX_ROWS_NAMED = 5
_TESTS = {">": "above", ">=": "at least", "<": "below", "<=": "at most", "==": "equal to"}


def measure_options(grid: Grid) -> dict[str, int]:
    return _unique((_in_result(_measure_name(m), m.table, grid), n) for n, m in enumerate(grid.measures) if m.table)


def row_options(grid: Grid) -> dict[str, int]:
    named = ((_rows_name(row_set, grid), row_set.table, n) for n, row_set in enumerate(grid.row_sets))
    return _unique((_in_result(name, table, grid), n) for name, table, n in named if name)


def _measure_name(measure: Measure) -> str:
    table, column = measure
    if table is None or column is None:
        return "the number of rows"
    described = " ".join(column.phrases[1][0]) if len(column.phrases) > 1 and column.phrases[1][1] == 1 else ""
    return f"column {column.name}" + (f" ({described})" if described else "")


def _rows_name(row_set: RowSet, grid: Grid) -> str | None:
    table, rows = row_set.table, row_set.rows
    if table is None:
        if (number := row_set.figure and grid.answer.figure_numbers.get(row_set.figure)) is None:
            return f"the question's figure {row_set.test}"
        return f"the figure [#{number}]"
    if len(rows) == 1:
        return _row_name(table, rows[0], grid) + "".join(f", the one {name}" for name in _test_name(row_set))
    if "listed" in row_set.origins:
        return "the rows shown, which were cut short"
    if "whole" in row_set.origins:
        return "everything, with the rows that were cut off" if table.capped else "all rows"
    if row_set.test is not None:
        return "".join(f"rows {name}" for name in _test_name(row_set))
    if not row_set.origins:
        # Its size is that of a figure, which must stay hidden.
        numbers = [
            grid.answer.figure_numbers.get(placed)
            for n in sorted(row_set.words)
            if (placed := grid.window.words[n].figure)
        ]
        return (
            f"the {'first' if rows[0] == table.whole.indexes[0] else 'last'} [#{numbers[0]}] rows"
            if numbers and numbers[0]
            else None
        )
    others = sorted(table.whole.members - set(rows))
    if len(rows) <= _MAX_ROWS_NAMED and len(rows) <= len(others) + 2:
        return " + ".join(table.row(row).label for row in rows)
    if len(others) <= _MAX_ROWS_NAMED and "rest" in row_set.origins:
        return "all but " + " and ".join(table.row(row).label for row in others)
    is_a_run = rows[-1] - rows[0] == len(rows) - 1
    return (
        f"{table.row(rows[0]).label} {'through' if is_a_run else 'and others like it, to'} {table.row(rows[-1]).label}"
    )


def _row_name(table: Table, row: int, grid: Grid) -> str:
    """A number that labels a row is masked like any other, so the name says which blanks hold it."""
    if len(table.rows) == 1:
        return "the one row"
    name = f"row {row + 1}: {table.row(row).label}".removesuffix(f": row {row + 1}")
    labels = {abs(figure.value) for figure in find_figures(table.row(row).label, skip=())} if ":" in name else ()
    numbers = (
        grid.answer.figure_numbers.get(w.figure)
        for w in grid.window.words
        if w.figure and w.figure.figure.value in labels
    )
    blanks = ", ".join(f"[#{number}]" for number in filter(None, numbers))
    return f"{name} (a number in this label equals {blanks})" if blanks else name


def _test_name(row_set: RowSet) -> list[str]:
    test = row_set.test
    if not isinstance(test, Apply) or not isinstance(column := test.operands[0], ColumnRef):
        return []
    if test.operation == "missing":
        return [f"with no {column.name}"]
    return [f"whose {column.name} is {_TESTS[test.operation]} {_limit_name(test.operands[1])}"]


def _limit_name(limit: Formula) -> str:
    leaf = next(node for node in walk(limit) if isinstance(node, ColumnRef | Constant | FigureRef))
    return (
        f"[#{leaf.number}]" if isinstance(leaf, FigureRef) else leaf.name if isinstance(leaf, ColumnRef) else str(leaf)
    )


def _in_result(name: str, table: Table | None, grid: Grid) -> str:
    where = f" in result {table.position + 1}" if table and len(grid.members) > 1 else ""
    return name[:_MAX_NAME_CHARACTERS] + where


def _unique(named: Iterable[tuple[str, int]]) -> dict[str, int]:
    options: dict[str, int] = {}
    for name, place in named:
        options[name if name not in options else f"{name} ({place})"] = place
    return options
