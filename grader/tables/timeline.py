"""The periods of a table's rows: which rows a date means, and which row comes before which."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from groundrule.grader.tables.cells import number
from groundrule.grader.tables.columns import Column
from groundrule.lazy import lazy
from groundrule.text.dates import PARTS, WrittenDate, as_date, order_of

if TYPE_CHECKING:
    from groundrule.grader.tables.table import Rows

Parts = dict[str, int]

_HOURLY_ROWS = 5_000


@dataclass(eq=False)
class Timeline:
    """One date column, or several that each hold a part, such as `year` and `month`."""

    columns: Sequence[Column]
    _stretches: "dict[tuple[int, int], Rows]" = field(default_factory=dict)

    @lazy
    def periods(self) -> list[tuple[Parts, list[int]]]:
        """Each period with its rows, earliest first."""
        rows_by_cells: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for position, key in enumerate(zip(*map(_keys, self.columns), strict=True)):
            rows_by_cells[key].append(position)
        periods = [(parts, found) for key, found in rows_by_cells.items() if (parts := self._parts(key))]
        _drop_padding([parts for parts, _ in periods])
        if all("year" in parts for parts, _ in periods):
            periods.sort(key=lambda period: order_of(period[0]))
        elif len(periods) > 2 and order_of(periods[0][0]) > order_of(periods[1][0]) > order_of(periods[2][0]):
            periods.reverse()  # With no year, December may come before January, so the rows' own order stands.
        return periods

    @lazy
    def place(self) -> dict[int, int]:
        """For each dated row, its period's position in `periods`."""
        return {row: position for position, (_, rows) in enumerate(self.periods) for row in rows}

    def matching(self, written: WrittenDate) -> list[int] | None:
        """The positions of the periods that a date means. None if it is not about this timeline's kind of period."""
        asked = written.parts()
        if not self.periods or not comparable(asked, self.periods[0][0]):
            return None
        return [position for position, (parts, _) in enumerate(self.periods) if agrees(asked, parts)]

    def rows_between(self, first: int, last: int) -> "Rows":
        """The rows of the periods at these positions and those in between."""
        if (first, last) not in self._stretches:
            rows = [row for _, found in self.periods[first : last + 1] for row in found]
            self._stretches[first, last] = self.columns[0].table.some(rows, self.label(first, last) if rows else "")
        return self._stretches[first, last]

    def label(self, first: int, last: int) -> str:
        rows = self.columns[0].table.rows
        ends = (rows[self.periods[min(position, len(self.periods) - 1)][1][0]] for position in (first, last))
        return " to ".join(dict.fromkeys(" ".join(str(row[column.index]) for column in self.columns) for row in ends))

    def a_year_before(self, position: int) -> int | None:
        parts = self.periods[position][0]
        wanted = {part: parts[part] for part in ("quarter", "month", "day") if part in parts} | {
            "year": parts.get("year", 0) - 1
        }
        earlier = range(position - 1, max(position - 400, -1), -1)
        return next((n for n in earlier if "year" in parts and agrees(wanted, self.periods[n][0])), None)

    def start_of_year(self, position: int) -> int:
        year = self.periods[position][0].get("year")
        return next(n for n, (parts, _) in enumerate(self.periods) if parts.get("year") == year)

    def day(self, row: int) -> date | None:
        parts = self.periods[self.place[row]][0] if row in self.place else {}
        try:
            return date(parts["year"], parts.get("month", 1), parts.get("day", 1))
        except (KeyError, ValueError):
            return None

    def _parts(self, cells: tuple[Any, ...]) -> Parts:
        parts: Parts = {}
        for column, cell in zip(self.columns, cells, strict=True):
            if not column.date_part:
                parts |= written.parts() if (written := as_date(cell)) else {}
            elif (value := number(cell)) is not None:
                parts[column.date_part] = int(value)
        if "month" in parts:
            parts.setdefault("quarter", (parts["month"] + 2) // 3)
        if "quarter" in parts:
            parts.setdefault("half", (parts["quarter"] + 1) // 2)
        return parts


def comparable(asked: Parts, parts: Parts) -> bool:
    """Whether a period is fine enough for the date, as a month is for "Q3" and is not for "July 4"."""
    return next(part for part in reversed(PARTS) if part in asked) in parts if asked else False


def agrees(asked: Parts, parts: Parts) -> bool:
    return all(parts.get(part, value) == value for part, value in asked.items())


def _keys(column: Column) -> Iterable[Any]:
    """Past a few thousand rows, the times of day are let go."""
    if len(column.cells) <= _HOURLY_ROWS:
        return map(str, column.cells)
    if set(map(type, column.cells)) == {datetime}:
        return map(datetime.date, column.cells)
    return map(str, column.cells) if len(column.distinct) <= _HOURLY_ROWS else map(_to_the_day, map(str, column.cells))


def _to_the_day(text: str) -> str:
    return text[:10] if text[10:11] in ("T", " ") and text[4] == "-" else text


def _drop_padding(periods: list[Parts]) -> None:
    """A month is stored as its first day, at midnight."""
    if all(parts.get("hour") == 0 for parts in periods):
        for parts in periods:
            del parts["hour"]
    if len(periods) > 1 and all(parts.get("day") == 1 and "hour" not in parts for parts in periods):
        for parts in periods:
            parts.pop("weekday", None)
            parts.pop("week", None)
