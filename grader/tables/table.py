"""A result with its columns understood, and sets of its rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from groundrule.grader.evidence import Result
from groundrule.grader.grain import Additivity, additivity, has_rollup, is_cut
from groundrule.grader.house_rules import HouseRules
from groundrule.grader.lexicon import listed
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.profiling import profile
from groundrule.grader.tables.timeline import Timeline
from groundrule.lazy import lazy
from groundrule.text.dates import as_date
from groundrule.text.words import identifier_words

if TYPE_CHECKING:
    from groundrule.grader.tables.outline import Outline

Dimension = Column | Timeline
"""A way to tell rows apart."""

_TOTAL_LABELS = frozenset(label.replace("_", " ") for label in listed("total_labels"))


@dataclass(eq=False)
class Rows:
    table: "Table"
    indexes: Sequence[int]
    label: str
    parts: "Mapping[Dimension, Rows]" = field(default_factory=dict)
    """The sets whose overlap this is, so that one can be swapped for another: Alder in March, Birch in March."""
    computed: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    condition: Hashable = None
    """The figure that picked them out, as "over 500" does."""

    def __len__(self) -> int:
        return len(self.indexes)

    @lazy
    def members(self) -> frozenset[int]:
        return frozenset(self.indexes)

    @property
    def is_whole(self) -> bool:
        return len(self) >= len(self.table.whole)


class Table:
    def __init__(self, result: Result, position: int, rules: HouseRules, dialect: str) -> None:
        self.result, self.position, self.rows = result, position, result.rows
        self._dialect = dialect
        self.outline: Outline | None = None
        if result.sql:
            from groundrule.grader.tables.outline import outline  # sqlglot is slow to import

            self.outline = outline(result.sql, dialect)
        expressions = self.outline.expressions if self.outline else []
        self.columns = [Column(self, index, name) for index, name in enumerate(result.columns)]
        caption = f"{result.name or ''} {result.columns[0] if result.columns and not result.sql else ''}"
        for column in self.columns:
            rule = rules.columns.get(column.name) or rules.columns.get(column.name.lower())
            profile(
                column,
                result.descriptions.get(column.name) or (rule and rule.meaning) or "",
                (rule and rule.unit) or "",
                expressions[column.index] if len(expressions) == len(self.columns) else None,
                caption,
            )
        if _numbers_its_rows(self.columns):
            self.columns[0].role = "key"
        self.measures = [column for column in self.columns if column.role == "measure"]
        self.keys = [column for column in self.columns if column.role == "key"]
        self.labels = [column for column in self.columns if column.role == "label"]
        self.timelines = _timelines([column for column in self.columns if column.role == "date"])
        self.dated_measures = [column for column in self.measures if column.heading_date]
        self._singles: dict[int, Rows] = {}

    @lazy
    def capped(self) -> bool:
        """Rows may have been left out."""
        only_totals = not self.labels and not self.keys and not self.timelines and len(self.rows) == 1
        return self.result.truncated or (not only_totals and is_cut(self.result, self._dialect))

    @lazy
    def additivity(self) -> dict[str, Additivity]:
        return additivity(self.result, self._dialect)

    @lazy
    def total_rows(self) -> frozenset[int]:
        """Rows that sum others: the SQL rolls them up, or they stand first or last and say so."""
        named = [column for column in self.columns if column.role != "measure"][:2]
        ends = {0, len(self.rows) - 1} if len(self.rows) > 2 else ()
        found = {row for row in ends for c in named if str(c.cells[row]).strip().lower() in _TOTAL_LABELS}
        if any(None in column.cells for column in named) and has_rollup(self.result, self._dialect):
            found.update(row for column in named for row in column.rows_by_cell.get(None, ()))
        return frozenset(found)

    @lazy
    def suspected_total_rows(self) -> list[int]:
        """A first or last row that holds the sum of the others, whatever it is called."""

        def sums_the_others(row: int, column: Column) -> bool:
            own = column.values[row]
            return bool(own) and own is not None and 2 * own == sum(filter(None, column.values))

        ends = {0, len(self.rows) - 1} - self.total_rows if len(self.rows) > 2 else ()
        unnamed = (row for row in ends if any(c.cells[row] in (None, "") for c in self.columns if c.role != "measure"))
        return [row for row in unnamed if any(sums_the_others(row, column) for column in self.measures)]

    @lazy
    def whole(self) -> Rows:
        everything = range(len(self.rows))
        body = [row for row in everything if row not in self.total_rows] if self.total_rows else everything
        return Rows(self, body, "all rows")

    @lazy
    def nouns(self) -> list[str]:
        """What one of its rows may be called. Once rows are grouped, they are no longer those of the SQL's table."""
        names = [column.name for column in self.columns if column.role != "measure"]
        sources = self.outline.tables if self.outline and not self.outline.grouped else []
        return [*identifier_words(" ".join([*names, self.result.name or ""])), *sources]

    def row(self, index: int) -> Rows:
        if index not in self._singles:
            self._singles[index] = Rows(self, (index,), self._label(index))
        return self._singles[index]

    def some(self, indexes: Iterable[int], label: str) -> Rows:
        return Rows(self, sorted(indexes), label)

    def overlap(self, parts: Mapping[Dimension, Rows]) -> Rows:
        if not parts:
            return self.whole
        smallest, *others = sorted(parts.values(), key=len)
        shared = smallest.indexes
        for other in others:
            shared = [row for row in shared if row in other.members]
        label = ", ".join(part.label for part in parts.values())
        return Rows(self, shared, label, parts, {} if others else smallest.computed)

    def _label(self, index: int) -> str:
        naming = [column for column in self.columns if column.role != "measure"]
        varied = [column for column in naming if len(set(map(str, column.sample))) > 1] or naming
        unique = next(([column] for column in varied if len(set(map(str, column.sample))) == len(column.sample)), None)
        cells = [self.rows[index][column.index] for column in unique or varied[:2]]
        return ", ".join(str(cell) for cell in cells if cell is not None) or f"row {index + 1}"


def _numbers_its_rows(columns: list[Column]) -> bool:
    """Small whole numbers that climb down the first column name the rows, where nothing else does."""
    if len(columns) < 2 or any(column.role != "measure" for column in columns) or len(columns[0].numbers) < 3:
        return False
    first = columns[0]
    return (
        first.whole_numbers
        and first.kind is None
        and first.numbers == sorted(set(first.numbers))
        and first.numbers[-1] < 1000
    )


def _timelines(columns: list[Column]) -> list[Timeline]:
    def is_part(column: Column) -> bool:
        first = as_date(column.sample[0])
        return column.date_part is not None or (first is not None and first.year is None)

    parts = [column for column in columns if is_part(column)]
    alone = [Timeline([column]) for column in columns if column not in parts]
    if len({column.date_part or column.name for column in parts}) < len(parts):
        return [*alone, *(Timeline([column]) for column in parts)]
    return [*alone, Timeline(parts)] if parts else alone
