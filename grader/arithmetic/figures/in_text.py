"""Figures that stand inside text cells: "Boozer (20)", "93-82", "route 66"."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import Measure, Quantity
from groundrule.text.figures import Figure, find_figures

_MAX_ROWS = 300
_DIGITS = re.compile(r"\d[\d,.]*\d|\d")


def in_a_text_cell(figure: Figure, written: str, bindings: Sequence[Binding]) -> Quantity | None:
    """Looks in the rows that the figure is about, and no others."""
    for binding in bindings:
        table = binding.table
        columns = [c for c in table.columns if c.role != "date" and any(isinstance(cell, str) for cell in c.sample)]
        narrow = binding.owners.close and (table.measures or len(binding.owners.readings[0]) == 1)
        sets = binding.owners.readings if narrow else [*binding.owners.readings, table.whole]
        for row in islice((row for rows in sets for row in rows.indexes), _MAX_ROWS if columns else 0):
            for column in columns:
                cell = table.rows[row][column.index]
                if isinstance(cell, str) and (column.role != "measure" or column.value(row) is None) and _holds(cell[:2000], figure, written):
                    return Quantity(
                        figure.value, "in the text of", "written", table.row(row), Measure("column", (column,))
                    )
    return None


def _holds(cell: str, figure: Figure, written: str) -> bool:
    values, digits = _numbers_in(cell)
    return abs(figure.value) in values or written in digits or (not figure.spelled and str(abs(figure.value)) in digits)


@lru_cache(maxsize=4096)
def _numbers_in(cell: str) -> tuple[frozenset[object], frozenset[str]]:
    values = frozenset(abs(figure.value) for figure in find_figures(cell, skip=()))
    return values, frozenset(_DIGITS.findall(cell))
