"""Rows labelled by a band of values, and the figures that name them: "under 30" for the row "<30 min"."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import chain

from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import Passage
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Table
from groundrule.text.figures import Figure, find_figures

_MAX_BANDS = 30

Band = tuple[Decimal | None, Decimal | None]


class Buckets:
    def __init__(self, tables: Sequence[Table]) -> None:
        self._bands: dict[Band, tuple[Column, str]] = {}
        for column in (column for table in tables for column in table.labels):
            first = str(column.sample[-1]) if column.sample else ""
            if any(map(str.isdigit, first)) and len(column.distinct) <= _MAX_BANDS:
                cells = [cell for cell in column.rows_by_cell if isinstance(cell, str) and len(cell) < 30]
                bands = {band: (column, cell) for cell in cells if (band := _band(*find_figures(cell, skip=())[:2]))}
                self._bands |= bands if len(bands) * 2 > len(cells) else {}

    def name_rows(self, passage: Passage) -> None:
        """Turns the figures that name a band, or several together, into mentions."""
        for stated in list(passage.figures) if self._bands else ():
            following = stated.following if stated.figure.link in ("dash", "between", "to") else None
            band = _band(stated.figure, following.figure if following else None) or _decade(
                stated.figure, passage.key(stated.last)
            )
            if band and stated in passage.figures and (cells := self._within(band)):
                column, last = cells[0][0], (following or stated).last
                rows = (row for _, cell in cells for row in column.rows_by_cell[cell])
                mention = Mention(
                    stated.first, last, {column: column.table.some(rows, " and ".join(c for _, c in cells))}
                )
                kept = [other for other in passage.mentions if other.last < stated.first or other.first > last]
                passage.mentions = sorted([*kept, mention], key=lambda other: other.first)
                passage.drop([stated, following] if following else [stated])

    def _within(self, band: Band) -> list[tuple[Column, str]]:
        """ "3 or more" is every band from the one that starts at 3."""
        low, high = band
        if band in self._bands or (low is not None and high is not None):
            return [self._bands[band]] if band in self._bands else []
        edge, ends = (low, [start for start, _ in self._bands]) if high is None else (high, [*chain(*self._bands)])
        if edge is None or edge not in ends:
            return []
        inside = [
            cell for (start, _), cell in self._bands.items() if (start is not None and start >= edge) == (high is None)
        ]
        return [cell for cell in inside if cell[0] is inside[0][0]]


def _decade(figure: Figure, written: str) -> Band | None:
    """ "Runners in their 30s"."""
    return (figure.value, figure.value + 9) if written.endswith("0s") else None


def _band(first: Figure | None = None, second: Figure | None = None) -> Band | None:
    if first is None:
        return None
    if second is not None:
        return (
            (first.value, abs(second.value))
            if first.link in ("dash", "between", "to") and first.value < abs(second.value)
            else None
        )
    if first.is_lower_bound:
        return first.value, None
    return (None, first.value) if first.is_bound else None
