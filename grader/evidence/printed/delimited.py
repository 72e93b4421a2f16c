"""CSV and its kin, and a single column."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from groundrule.errors import InputError
from groundrule.grader.evidence.headers import is_year
from groundrule.grader.evidence.printed.cells import (
    Rows,
    is_a_header,
    is_blank,
    is_figure,
    is_several_values,
    is_value,
    lines_of,
    require_one_header,
    typed_table,
    value_columns,
)
from groundrule.grader.evidence.printed.lines import is_rule
from groundrule.grader.evidence.printed.notices import CUT
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.wrapped import Found, Wrapped

_DELIMITERS = "\t;|,"
_VANNA_FOOTER = "\nResults saved to file"
_VANNA_PREVIEW_CHARACTERS = 1_000
_LINES_ABOVE_A_HEADER = 5
_NOT_ONE_CELL = re.compile(r"\S {2,}\S|[\t|<>{}\u2500-\u257f]|^[-=*#+`]+(?: |$)|^\"[^\"]*$")


def delimited(text: str, where: str) -> Found:
    body, cut = _body(text)
    head = lines_of(body, where)[:_LINES_ABOVE_A_HEADER]
    if is_rule(head[0]) or _is_a_column_of_figures(body):
        return None
    fault = None
    for delimiter in dict.fromkeys(d for line in head for d in _DELIMITERS if d in line):
        try:
            tables = list(_tables(body, delimiter, where))
        except csv.Error:
            continue
        except InputError as error:
            fault = fault or error
            continue
        if tables:
            return Wrapped([replace(table, truncated=table.truncated or cut) for table in tables])
    if fault:
        raise fault
    return None


def _body(text: str) -> tuple[str, bool]:
    """The text without a tool's footer, and whether it was cut. A cut can fall inside a number, so that line goes."""
    body, footer, _ = text.partition(_VANNA_FOOTER)
    notice = CUT.search(body)
    if notice and not body[: notice.start()].strip():
        return body.partition("\n")[2], True
    body = body[: notice.start() if notice else None].rstrip("\n")
    if notice or (footer and len(body) == _VANNA_PREVIEW_CHARACTERS):
        return body.rpartition("\n")[0], True
    return body, False


def _is_a_column_of_figures(body: str) -> bool:
    """Under "Sales, USD", the comma of 12,500 parts no cells."""
    name, *cells = body.split("\n", 50)[:50]
    return not re.search(r"[\t;|]|,(?! )", name) and bool(cells) and all(is_figure(c) or not c.strip() for c in cells)


def _tables(body: str, delimiter: str, where: str) -> Iterator[Result]:
    """After a blank line come more rows, another table with a header of its own, or a closing remark."""
    lines = csv.reader(io.StringIO(body, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = ([cell.strip() for cell in line] for line in lines)
    table: list[list[str]] = []
    for has_cells, group in groupby(rows, lambda row: len(row) > 1 or any(row)):
        block = list(group) if has_cells else []
        is_new = not table or _has_its_own_header(block := _without_remarks(block))
        if is_new and (block := _without_titles(block)):
            if len(table) > 1:
                yield from _table(table, delimiter, body, where)
            table = block
        else:
            table += block
    if table:
        yield from _table(table, delimiter, body, where)


def _without_titles(block: list[list[str]]) -> list[list[str]]:
    """Spreadsheets put a title above the header. It takes figures below to tell one from a single column's name."""
    if all(len(row) == 1 for row in block):
        return block if value_columns(block[1:]) else []
    start = next((n for n, row in enumerate(block) if any(row[1:])), 0)
    return block[start:] if start < _LINES_ABOVE_A_HEADER and value_columns(block[start + 1 :]) else block


def _without_remarks(block: list[list[str]]) -> list[list[str]]:
    def is_a_remark(row: Sequence[str]) -> bool:
        is_a_sentence = row[-1].endswith((".", ":")) and " " in row[-1]
        return (len(row) == 1 or is_a_sentence) and not any(map(is_figure, row))

    return [] if all(map(is_a_remark, block)) else block


def _has_its_own_header(block: Rows) -> bool:
    rows = _without_titles([list(row) for row in block[:50]])
    places = value_columns(rows[1:])
    return any(p < len(rows[0]) and not is_blank(rows[0][p]) and not is_value(rows[0][p]) for p in places)


def _table(lines: list[list[str]], delimiter: str, body: str, where: str) -> Iterator[Result]:
    # Spreadsheets save the empty rows and columns after the last cell too.
    while len(lines) > 2 and not any(lines[-1]):
        lines.pop()
    if len(lines[0]) > 1 and not any(line[-1] for line in lines):
        lines = [line[:-1] for line in lines]
    header, *rows = lines
    rows = [row for row in rows if row != header and (len(row) == len(header) or any(row))]
    even = [row for row in rows if len(row) == len(header)]
    # Prose has commas too, but with a space after each, and no column of figures.
    is_prose = delimiter in ",;" and f"{header[0]}{delimiter} " in body and not all(map(_could_be_a_name, header))
    is_one_column = any(len(row) != len(header) for row in rows) and 1 in (len(header), max(map(len, rows)))
    is_aligned = delimiter == "," and any("  " in name for name in header)
    if (is_prose and not value_columns(even)) or is_one_column or is_aligned:
        return
    if not rows and (f"{delimiter} " in body or not all(name.isidentifier() for name in header if name)):
        return
    if delimiter == "|" and not is_a_header(header, rows) and not any(map(is_year, header)):
        yield typed_table(None, lines, where)  # As `psql -At` and sqlite3 print.
        return
    require_one_header(header, even, where)
    yield typed_table(header, rows, where, semicolons=delimiter == ";")


def _could_be_a_name(name: str) -> bool:
    return len(name.split()) <= 3 and not name.endswith((".", ":", "!", "?")) and name.count("(") == name.count(")")


def one_column(text: str, where: str) -> Found:
    """A name over figures or dates, or a short name over short labels."""
    body, cut = _body(text)
    lines = [line.strip() for line in lines_of(body, where)]
    if len(lines) < 2 or any(map(_NOT_ONE_CELL.search, lines)):
        return None
    name, *cells = (_unquoted(line) for line in lines if line)
    filled = [cell for cell in cells if not is_blank(cell)]
    if not all(map(is_value, filled)) and not (_could_be_a_name(name) and _are_labels(filled)):
        return None
    if is_value(name):
        return replace(typed_table(None, [[cell] for cell in (name, *cells)], where), truncated=cut)
    table = typed_table([name], [[cell] for cell in cells], where)
    return replace(table, truncated=table.truncated or cut)


def _unquoted(line: str) -> str:
    return line[1:-1].replace('""', '"') if len(line) > 1 and line[0] == line[-1] == '"' else line


def _are_labels(cells: Sequence[str]) -> bool:
    """Not sentences, and not labels with their figures, as in "Alder 1200"."""
    with_figures = sum(any(is_figure(word) and not is_year(word) for word in re.split(r"[\s:=,;]+", c)) for c in cells)
    sentences = sum(cell.endswith((".", ":", "!", "?")) or len(cell.split()) > 8 for cell in cells)
    return max(with_figures, sentences) * 2 < len(cells) and not any(map(is_several_values, cells))
