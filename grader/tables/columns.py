"""A column of a result: its cells, their values, and what is known about it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Literal

from groundrule.grader.lexicon import listed
from groundrule.grader.tables.cells import number, numbers, written_number
from groundrule.lazy import lazy
from groundrule.text.dates import WrittenDate, order_of
from groundrule.text.units import Unit

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from groundrule.grader.tables.table import Table

_SAMPLE = 60
_FEW_ROWS = 8
_SEARCHES_BEFORE_AN_INDEX = 20


@dataclass(eq=False)
class Column:
    table: "Table"
    index: int
    name: str
    role: Literal["measure", "key", "date", "label"] = "label"
    """A key is a number that names its row: an id, a rank, a star rating that the rows are grouped by."""
    phrases: list[tuple[list[str], float]] = field(default_factory=list)
    """The words of its name, description and SQL, each with how far they can be trusted."""
    kind: Literal["money", "count", "rate"] | None = None
    unit: Unit | None = None
    scale: Decimal = Decimal(1)
    additive: bool = True
    whole_numbers: bool = False
    is_change: bool = False
    is_a_moment: bool = False
    """It says when, as the minute of a shift does."""
    low_is_good: bool = False
    high_is_good: bool = False
    in_hundredths: bool = False
    """A rate that is stored as a percentage."""
    in_basis_points: bool = False
    currency: str | None = None
    searches: int = 0
    date_part: str | None = None
    """What its integers are, in a date column."""
    heading_date: WrittenDate | None = None
    """The period in its name, where periods run across the table."""

    def __str__(self) -> str:
        return self.name

    def value(self, row: int) -> Decimal | None:
        return number(self.table.rows[row][self.index])

    def values_at(self, rows: Sequence[int]) -> list[Decimal | None]:
        """A small part of a long column is read without the rest."""
        if len(rows) < _FEW_ROWS:
            return list(map(self.value, rows))
        if len(rows) == len(self.cells):
            return self.values
        if len(rows) * 2 > len(self.cells) or "values" in vars(self):
            return list(map(self.values.__getitem__, rows))
        return numbers(list(map(self.cells.__getitem__, rows)))

    @lazy
    def values(self) -> list[Decimal | None]:
        return numbers(self.cells)

    @lazy
    def floats(self) -> "NDArray[np.float64]":
        """NaN for what is not a number."""
        import numpy as np

        is_plain = set(map(type, self.cells)) <= {int, float, type(None)} and self.role == "measure"
        return np.array(
            self.cells if is_plain and max(map(abs, filter(None, self.cells)), default=0) < 1e300 else self.values,
            np.float64,
        )

    @lazy
    def cells(self) -> list[Any]:
        return list(map(itemgetter(self.index), self.table.rows))

    @lazy
    def sample(self) -> list[Any]:
        cells = (row[self.index] for row in self.table.rows)
        return list(islice((cell for cell in cells if cell is not None and cell != ""), _SAMPLE))

    @lazy
    def numbers(self) -> list[Decimal]:
        """Those of the sample."""
        return [value for value in map(number, self.sample) if value is not None]

    @lazy
    def rows_by_cell(self) -> dict[Any, list[int]]:
        found: dict[Any, list[int]] = defaultdict(list)
        hashable = all(kind.__hash__ for kind in set(map(type, self.cells)))
        for position, cell in enumerate(self.cells if hashable else map(str, self.cells)):
            found[cell].append(position)
        return dict(found)

    @lazy
    def distinct(self) -> Collection[Any]:
        try:
            return dict.fromkeys(self.cells)
        except TypeError:  # Lists and structs have no hash.
            return self.rows_by_cell

    def rows_with(self, cell: Any) -> list[int]:
        """A column of distinct cells, as ids are, needs no index for a few searches."""
        self.searches += 1
        if (
            len(self.distinct) < len(self.cells)
            or "rows_by_cell" in vars(self)
            or self.searches > _SEARCHES_BEFORE_AN_INDEX
        ):
            return self.rows_by_cell.get(cell, [])
        return [self.cells.index(cell)] if cell in self.distinct else []

    @lazy
    def words(self) -> frozenset[str]:
        return frozenset(word for phrase, _ in self.phrases for word in phrase)

    def is_like(self, other: "Column") -> bool:
        """Whether the two could be added or subtracted."""
        is_money = "money" in (self.kind, other.kind)
        same_unit = self.unit is other.unit or (None in (self.unit, other.unit) and not is_money)
        return same_unit and (
            self.kind == other.kind or (None in (self.kind, other.kind) and "rate" not in (self.kind, other.kind))
        )

    @property
    def is_a_time(self) -> bool:
        return self.unit is not None and self.unit.dimension == "time"

    @property
    def is_earlier(self) -> bool:
        """As `prev_crates` is."""
        return bool(self.words & listed("earlier_columns"))

    @property
    def meaning(self) -> str:
        """In words, for a judge."""
        return " ".join(dict.fromkeys(word for phrase, _ in self.phrases for word in phrase))

    @property
    def is_a_tally(self) -> bool:
        """It counts things that come a few at a time."""
        return (
            self.whole_numbers and self.additive and self.kind in (None, "count") and min(self.numbers, default=9) <= 2
        )

    @lazy
    def holds_short_names(self) -> bool:
        """It is filled in every row, and holds no remarks."""
        return len(self.sample) == min(len(self.table.rows), _SAMPLE) and all(
            str(cell).count(" ") < 3 for cell in self.sample
        )

    @lazy
    def holds_ordinals(self) -> bool:
        """Its name speaks of a place, or its cells are written as places."""
        written = (written_number(cell) for cell in self.sample if isinstance(cell, str))
        return (
            self.is_a_moment
            or bool(self.words & listed("place_columns"))
            or any(figure and figure.kind == "ordinal" for figure in written)
        )

    @lazy
    def percent_factors(self) -> Sequence[Decimal]:
        """What turns its values into percentages."""
        if self.in_basis_points:
            return (Decimal("0.01"),)
        may_be_fractions = not self.in_hundredths and all(abs(value) <= 2 for value in self.numbers)
        return (Decimal(100), Decimal(1)) if may_be_fractions else (Decimal(1),)


def series(column: Column) -> list[Column]:
    """The columns that hold the same measure for different periods, earliest first."""
    rate = column.kind == "rate"
    dated = [other for other in column.table.dated_measures if (other.kind == "rate") == rate]
    shared = {other: len(other.words & column.words) for other in dated if other.heading_date != column.heading_date}
    alike = {other.heading_date: other for other in sorted(shared, key=shared.__getitem__)}
    found = sorted([column, *alike.values()], key=lambda other: other.index)
    dates = {other: other.heading_date.parts() for other in found if other.heading_date}
    # With no year, December may come before January, so the columns' own order stands.
    return (
        sorted(found, key=lambda other: order_of(dates[other]))
        if all("year" in parts for parts in dates.values())
        else found
    )
