"""Which readings of a figure are open, and the real candidates for each."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.exemptions import SPECULATIVE
from groundrule.grader.arithmetic.figures.verify import FigureChecker
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Rows

MAX_CANDIDATES = 100


@dataclass
class Doubt:
    binding: Binding
    ruling: Ruling
    role: bool = False
    operation: bool = False
    rows: dict[str, Rows] = field(default_factory=dict)
    columns: dict[str, Column] = field(default_factory=dict)

    @property
    def stated(self) -> PlacedFigure:
        return self.binding.stated


def doubts_of(checker: FigureChecker) -> Iterator[Doubt]:
    """Only where a reading could change the outcome. Figures that stand accused come first."""
    searches = sorted(checker.searches.items(), key=lambda item: not checker.rulings[item[0]].is_flagged)
    for stated, search in searches:
        ruling = checker.rulings[stated]
        if not search.bindings or ruling.status == "verified":
            continue
        doubt = Doubt(search.bindings[0], ruling, role=ruling.is_flagged or ruling.reason == SPECULATIVE)
        if ruling.status in ("review", "loose", "unchecked") and stated.figure.kind != "ordinal":
            doubt.rows, doubt.columns = _rows(doubt.binding), _columns(doubt.binding)
            doubt.operation = ruling.status == "review"
        if doubt.role or doubt.rows or doubt.columns:
            yield doubt


def _rows(binding: Binding) -> dict[str, Rows]:
    """A name that fits two rows is the asker's to settle, and never the judge's."""
    table, owners = binding.table, binding.owners
    open_labels = [label for label in table.labels if not (label in owners.picks and owners.picks[label].firm)]
    if len(open_labels) < len(table.labels) or not open_labels or owners.candidates or not binding.phrasing.lead:
        return {}
    label = max(open_labels, key=lambda column: len(column.distinct))
    if not 1 < len(label.distinct) <= MAX_CANDIDATES:
        return {}
    named = {str(cell): found for cell, found in label.rows_by_cell.items() if cell is not None}
    return {name: table.overlap({label: table.some(found, name)}) for name, found in named.items()}


def _columns(binding: Binding) -> dict[str, Column]:
    naming = binding.naming
    if naming.tight or not binding.phrasing.clause or not 1 < len(naming.possible) <= MAX_CANDIDATES:
        return {}
    several = len(binding.siblings) > 1
    return {
        f"{column} (result {column.table.position + 1})" if several else column.name: column
        for column in naming.possible
    }
