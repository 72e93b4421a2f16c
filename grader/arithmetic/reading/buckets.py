"""Rows labelled by a band of values, and the figures that name them: "under 30" for "<30 min", "65 and over" for "65+"."""

from collections.abc import Sequence
from decimal import Decimal

from groundrule.grader.arithmetic.data.columns import Column
from groundrule.grader.arithmetic.data.tables import Table
from groundrule.grader.arithmetic.reading.mentions import Mention
from groundrule.grader.arithmetic.reading.passages import Passage
from groundrule.text.figures import Figure, find_figures

_MAX_BANDS = 30

Band = tuple[Decimal | None, Decimal | None]


class Buckets:
    def __init__(self, tables: Sequence[Table]) -> None:
        self._bands: dict[Band, tuple[Column, str]] = {}
        for column in (column for table in tables for column in table.labels):
            first = str(column.sample[-1]) if column.sample else ""
            if any(map(str.isdigit, first)) and len(column.rows_by_cell) <= _MAX_BANDS:
                cells = [cell for cell in column.rows_by_cell if isinstance(cell, str) and len(cell) < 30]
                bands = {band: (column, cell) for cell in cells if (band := _band(*find_figures(cell, skip=())[:2]))}
                self._bands |= bands if len(bands) * 2 > len(cells) else {}

    def name_rows(self, passage: Passage) -> None:
        """Turns the figures that are a band's name into mentions."""
        for stated in list(passage.figures) if self._bands else ():
            following = stated.following if stated.figure.link in ("dash", "between", "to") else None
            band = _band(stated.figure, following and following.figure) or self._decade(
                stated.figure, passage.key(stated.last)
            )
            if band in self._bands and stated in passage.figures:
                column, cell = self._bands[band]
                rows = column.table.some(column.rows_by_cell[cell], cell)
                last = (following or stated).last
                passage.mentions = [m for m in passage.mentions if m.last < stated.first or m.first > last]
                passage.mentions.append(Mention(stated.first, last, {column: rows}))
                passage.mentions.sort(key=lambda mention: mention.first)
                passage.drop([stated, following] if following else [stated])

    def _decade(self, figure: Figure, written: str) -> Band | None:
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
    if first.hedge in ("over", "at_least"):
        return first.value, None
    return (None, first.value) if first.is_bound else None
