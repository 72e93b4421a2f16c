"""From the text of a table's cells to typed columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from groundrule.errors import InputError
from groundrule.grader.evidence.cells import exact_number
from groundrule.grader.evidence.headers import are_headings, are_years, from_columns
from groundrule.grader.evidence.limits import MAX_COLUMNS, MAX_TABLE_TEXT_CHARACTERS, require_within
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import build_result
from groundrule.text.notation import Amount, read_amount

Rows = Sequence[Sequence[str]]

# A leading zero or plus marks a code or a telephone number, which stays text.
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,99})(?P<fraction>(?:\.\d+)?(?:[eE][+-]?\d{1,3})?)", re.ASCII)
_NOT_PLAIN = re.compile(r"\d[,'’ \xa0\u202f\u2009]\d+(?![\d:])|\d-$|−", re.MULTILINE)
_NULLS = frozenset({"", "NULL", "null", "nan", "NaN", "NaT", "<NA>"})
_NULLS_AMONG_NUMBERS = _NULLS | {"None"}
_NO_VALUE = frozenset({*(word.lower() for word in _NULLS_AMONG_NUMBERS), "n/a", "na", "-", "–", "—"})
_ELLIPSES = frozenset({"..", "...", "…", "·", "⋮"})
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?(?:[-/.]\d{1,4})?(?:[ T]\d\d?:[\d:.+Z-]+)?")
_ISO_DAY = re.compile(r"^\d{4}-\d\d-\d\d (?!\d\d:)| \d{4}-\d\d-\d\d$")
_ROWS_SAMPLED = 50


def lines_of(text: str, where: str) -> list[str]:
    require_within(len(text), MAX_TABLE_TEXT_CHARACTERS, "characters of a printed table", where)
    return text.split("\n")


def is_figure(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()) or read_amount(cell.strip()))


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in _NO_VALUE)


def is_value(cell: str) -> bool:
    """A figure or a date, which prose is not and a name seldom is."""
    return is_figure(cell) or bool(_DATE.fullmatch(cell.strip()))


def is_several_values(cell: str) -> bool:
    """As where only a space parts two columns. pandas puts no more than that before a date."""
    return " " in cell and not is_value(cell) and (all(map(is_value, cell.split())) or bool(_ISO_DAY.search(cell)))


def value_columns(rows: Rows) -> list[int]:
    """The places of the columns that hold only figures or dates."""
    columns = ([c for c in column if not is_blank(c) and c not in _ELLIPSES] for column in _sample(rows))
    return [place for place, cells in enumerate(columns) if cells and all(map(is_value, cells))]


def _sample(rows: Rows) -> list[Sequence[str]]:
    return list(zip(*rows[:_ROWS_SAMPLED], strict=False))


def is_a_header(first: Sequence[str], rows: Rows) -> bool:
    """For layouts in which nothing sets the first line apart. A figure there is data, unless it heads a pivot."""
    figures = [name.strip() for name in first if is_figure(name)]
    if figures:
        return are_headings(figures) or (len(first) > 1 and not first[0].strip() and all(map(str.isdecimal, figures)))
    below = rows[0] if rows else ()
    return not any(is_value(name) and _DATE.fullmatch(cell.strip()) for name, cell in zip(first, below, strict=False))


def require_one_header(first: Sequence[str], rows: Rows, where: str) -> None:
    if not is_a_header(first, rows):
        doubt = "could be a header or a row" if are_years(filter(is_figure, first)) else "is a row, not a header"
        raise InputError(f"`{where}`: the first line, {list(first)!r:.80}, {doubt}. Print the columns' names in words.")
    over_values = [rows[0][place] for place in value_columns(rows[1:])] if len(rows) > 2 else []
    are_words = not all(map(is_blank, over_values)) and not any(map(str.isdigit, "".join(over_values)))
    if are_words and (len(over_values) > 1 or "" in (*first, *rows[0])):
        raise InputError(f"`{where}`: the second line, {list(rows[0])!r:.80}, is a header too. Keep only one.")


def typed_table(header: Sequence[str] | None, rows: Rows, where: str, *, semicolons: bool = False) -> Result:
    """Rows and columns of dots stand for those left out. With no header, the query may still name the columns."""
    width = len(rows[0] if header is None else header)
    require_within(width, MAX_COLUMNS, "columns", where)
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(f"`{where}`: row {number} of the table has {len(row)} cells, under {width} names.")
    kept = [row for row in rows if _ELLIPSES.isdisjoint(row) or not _ELLIPSES.issuperset(filter(None, row))]
    shown = [place for place in range(width) if header is None or header[place] not in _ELLIPSES]
    texts = _in_point_notation([[row[place] for row in kept] for place in shown], where, semicolons)
    columns = list(map(_typed_column, texts))
    if header is None:
        result = build_result(None, list(zip(*columns, strict=True)), where)
    else:
        result = from_columns([header[place].strip() for place in shown], columns, where)
    return replace(result, truncated=len(kept) < len(rows))


def _in_point_notation(columns: list[list[str]], where: str, semicolons: bool) -> list[list[str]]:
    """`1,200` is read as the table's other figures are written. Alone it is 1200, but semicolons leave it open."""
    if not semicolons and not any(_NOT_PLAIN.search("\n".join(column)) for column in columns):
        return columns
    amounts = list(map(_amounts, columns))
    found = {text: amount for column in amounts for text, amount in column.items()}
    sure_point = next((text for text, amount in found.items() if amount.with_comma is None), None)
    sure_comma = next((text for text, amount in found.items() if amount.with_point is None), None)
    either = next((text for text, amount in found.items() if all(amount) and len(set(amount)) == 2), None)
    if either and ((sure_point and sure_comma) or (semicolons and not sure_point and not sure_comma)):
        point, comma = found[either]
        raise InputError(f"`{where}`: {either!r} could be {point} or {comma}. Pass the figures as JSON numbers.")
    plain = {text: (a.with_comma or a.with_point if sure_comma else a.with_point) or text for text, a in found.items()}
    # With a unit, a cell stays text, and so keeps a notation that needs no change.
    plain = {text: new for text, new in plain.items() if _NUMBER.fullmatch(new) or new != text.replace(",", "")}
    return [
        [plain.get(text, text) for text in column] if own else column
        for column, own in zip(columns, amounts, strict=True)
    ]


def _amounts(column: Sequence[str]) -> dict[str, Amount]:
    """None, unless most of the column is figures. Plain integers read alike in every notation, and are left out."""
    texts = {text for text in column if not is_blank(text)}
    others = [text for text in dict.fromkeys(column) if text in texts and not text.isdecimal()]
    amounts = {text: amount for text in others if (amount := read_amount(text))}
    return amounts if (len(others) - len(amounts)) * 2 <= len(texts) else {}


def _typed_column(texts: Sequence[str]) -> Sequence[Any]:
    """Numbers if all its cells are, and otherwise text."""
    matches = {text: _NUMBER.fullmatch(text) for text in texts if text not in _NULLS_AMONG_NUMBERS}
    numbers = {text: exact_number(text) if m["fraction"] else int(text) for text, m in matches.items() if m}
    if len(numbers) < len(matches):
        return [None if text in _NULLS else text for text in texts]
    return [numbers.get(text) for text in texts]
