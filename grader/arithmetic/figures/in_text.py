"""Figures that stand inside text cells: "Boozer (20)", "93-82", "route 66"."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, product

from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import Quantity, of_column
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.tables.table import Dimension, Rows
from groundrule.text.figures import Figure, find_figures

_MAX_ROWS = 300
_FEW_ROWS = 8
_DIGITS = re.compile(r"\d[\d,.]*\d|\d")


def in_a_text_cell(figure: Figure, written: str, bindings: Sequence[Binding]) -> Quantity | None:
    for binding in bindings:
        table = binding.table
        columns = [c for c in table.columns if c.role != "date" and any(isinstance(cell, str) for cell in c.sample)]
        if abs(figure.value) < 10:  # The digit in a name that the answer has used is no value.
            used = {*binding.owners.picks, *(_named_in_full(binding) if table.measures else ())}
            columns = [column for column in columns if column not in used or not column.holds_short_names]
        rows = (row for found in _where_to_look(figure, binding) for row in found.indexes)
        for row, column in product(islice(rows, _MAX_ROWS if columns else 0), columns):
            cell = table.rows[row][column.index]
            is_text = isinstance(cell, str) and (column.role != "measure" or column.value(row) is None)
            if is_text and _holds(cell[:2000], figure, written) and not _is_a_name_elsewhere(cell, binding):
                return Quantity(figure.value, "in the text of", "written", table.row(row), of_column(column))
    return None


def in_two_cells(stated: PlacedFigure, bindings: Sequence[Binding]) -> Quantity | None:
    """Either half of "40+3", a base and what is added to it, where one row holds both."""
    passage = stated.passage
    for one, other in ((stated, stated.following), (stated.previous, stated)):
        if not (
            one
            and other
            and passage.tokens[one.last].end + 1 >= other.figure.start >= one.figure.end
            and passage.key(one.last + 1) == "+"
        ):
            continue
        for table in (binding.table for binding in bindings):
            for row in range(min(len(table.rows), _MAX_ROWS)):
                cells = {column.value(row): column for column in table.measures}
                if one.figure.value in cells and other.figure.value in cells:
                    return Quantity(
                        stated.figure.value, "", "written", table.row(row), of_column(cells[stated.figure.value])
                    )
    return None


def _is_a_name_elsewhere(cell: str, binding: Binding) -> bool:
    """The answer spells the cell out in another place, and its small number belongs to that name."""
    figure = binding.stated.figure
    if abs(figure.value) >= 10 or not cell[0].isalpha() or not binding.table.measures:
        return False
    start = binding.scene.text.find(cell)
    return start >= 0 and not start <= figure.start < start + len(cell)


def _named_in_full(binding: Binding) -> set[Dimension]:
    mentions = (mention for passage in binding.scene.passages[:_MAX_ROWS] for mention in passage.mentions)
    return {dimension for mention in mentions if mention.in_full for dimension in mention.rows}


def _where_to_look(figure: Figure, binding: Binding) -> list[Rows]:
    """In the rows that the figure is about. A small whole number stands somewhere in any long stretch of text."""
    owners, table = binding.owners, binding.table
    is_common = (
        figure.kind in ("plain", "multiple") and figure.step >= 1 and abs(figure.value) < 100 and not figure.unit
    )
    narrow = owners.close and (table.measures or len(owners.readings[0]) == 1)
    sets = owners.readings if narrow or (is_common and owners.named) else [*owners.readings, table.whole]
    return [rows for rows in sets if len(rows) <= _FEW_ROWS or not is_common]


def _holds(cell: str, figure: Figure, written: str) -> bool:
    values, digits = _numbers_in(cell)
    return abs(figure.value) in values or written in digits or (not figure.spelled and str(abs(figure.value)) in digits)


@lru_cache(maxsize=4096)
def _numbers_in(cell: str) -> tuple[frozenset[object], frozenset[str]]:
    values = frozenset(abs(figure.value) for figure in find_figures(cell, skip=()))
    return values, frozenset(_DIGITS.findall(cell))
