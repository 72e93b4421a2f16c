"""A cell as a number."""

import re
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache
from math import isnan
from typing import Any

from groundrule.text.figures import Figure, find_figures
from groundrule.text.notation import read_amount

_MAX_EXPONENT = 100
_LARGE = Decimal(10) ** 30
_MAY_BE_A_FIGURE = re.compile(r"[-+−(\s]*[A-Z]{0,3}[$€£¥₹]?[-−(\s]*\.?\d")


def number(cell: Any) -> Decimal | None:
    """None for NULL, NaN, infinity and anything that is not a number. Text counts if it is a figure and no more."""
    if type(cell) is int and abs(cell) < _LARGE:
        return Decimal(cell)
    if isinstance(cell, str):
        figure = written_number(cell)
        return figure.value if figure else None
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, bool) or not isinstance(cell, int | float | Decimal):
        return None
    # A float's shortest spelling is the decimal that it was meant to be.
    value = Decimal(repr(cell)) if isinstance(cell, float) else Decimal(cell)
    return value if value.is_finite() and abs(value.adjusted()) < _MAX_EXPONENT else None


@lru_cache(maxsize=4096)
def written_number(cell: str) -> Figure | None:
    """The figure that a text cell such as "(2,329)" or "70%" is."""
    if len(cell) > 44 or not _MAY_BE_A_FIGURE.match(cell):
        return None
    if amount := read_amount(cell):
        cell = amount.with_point or amount.with_comma or cell
    bare = re.sub(r"[()]", "", cell).strip().rstrip(".")
    figures = find_figures(bare, skip=())
    if len(figures) != 1 or (figures[0].start, figures[0].unit_end) != (0, len(bare)):
        return None
    if "(" in cell[:2] and figures[0].value > 0:
        figures[0].value = -figures[0].value
    return figures[0]


def numbers(cells: list[Any]) -> list[Decimal | None]:
    """`number` of each, several times as fast for a column that is all of one ordinary type."""
    kinds = set(map(type, cells))
    if kinds and kinds <= {int, float} and min(cells) > -1e30 and max(cells) < 1e30 and not isnan(sum(cells)):
        return list(map(Decimal, map(repr, cells) if float in kinds else cells))
    if kinds == {Decimal} and all(map(Decimal.is_finite, cells)) and max(map(abs, cells)) < _LARGE:
        return cells
    return list(map(number, cells))
