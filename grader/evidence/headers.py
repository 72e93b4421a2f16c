"""Telling a header from a row of data, and an index from a column of labels."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import build_result

_YEARS = frozenset(spelling for year in range(1900, 2101) for spelling in (year, str(year)))


def is_year(cell: Any) -> bool:
    return type(cell) in (int, str) and cell in _YEARS


def are_years(cells: Iterable[Any]) -> bool:
    return set(map(is_year, cells)) == {True}


def are_headings(numbers: Sequence[Any]) -> bool:
    """Numbers head a pivot's columns if they count along, as years and months do."""
    if len(numbers) < (2 if are_years(numbers) else 3) or not all(str(n).isdecimal() for n in numbers):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    return steps in ({1}, {-1}) or (are_years(numbers) and min(steps) > 0)


def from_columns(names: Sequence[Any], columns: Sequence[Sequence[Any]], where: str) -> Result:
    """pandas prints its index first, with no name. Positions are dropped there, and labels kept."""
    if len(names) > 1 and names[0] in ("", None) and all(type(cell) is int for cell in columns[0]):
        if are_years(columns[0]):
            names = ["year", *names[1:]]
        elif not columns[0] or 0 in columns[0] or any(isinstance(c, str) for cells in columns[1:] for c in cells):
            names, columns = names[1:], columns[1:]
        else:
            names = ["id", *names[1:]]
    return build_result(names, list(zip(*columns, strict=True)), where)
