"""psql's layouts: aligned, expanded (`\\x`) and unaligned (`-A`). Its count of the rows is checked."""

import re
from collections.abc import Sequence
from itertools import groupby

from groundrule.errors import InputError
from groundrule.grader.evidence.printed.cells import Rows, is_figure, lines_of, typed_table
from groundrule.grader.evidence.printed.lines import BAR, BARS, Read, cells_of, is_rule, run_of
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.wrapped import Found

FOOTER = re.compile(r"\((?P<rows>\d{1,12}) rows?\) *")
_RULE = re.compile(r" *[-─═]{3,}(?:[+┼╪╫╬][-─═]{3,})* *")
_RECORD = re.compile(r"[-+\u2500-\u257f]{1,2}\[ RECORD (?P<number>\d+) \][-+\u2500-\u257f]*")
_COMMAND_TAG = re.compile(r"(?:SET|BEGIN|COMMIT|[A-Z][\w ]{1,40} (?:is|set to) .{1,40}\.|Time: .+)?")
_GOES_ON = ("+", "↵")


def aligned(lines: Sequence[str], at: int, where: str) -> Read:
    if at + 1 >= len(lines) or not _RULE.fullmatch(lines[at + 1]) or not lines[at].strip() or is_rule(lines[at]):
        return None
    dashes = re.findall("[-─═]+", lines[at + 1])
    width = len(dashes)
    if width > 1:
        end = run_of(lines, at + 2, lambda line: bool(BAR.search(line)))
    else:
        # Only the count tells one column from a heading. A NULL there is a blank line.
        end = run_of(lines, at + 2, lambda line: not FOOTER.fullmatch(line) and not _RULE.fullmatch(line))
        if end == len(lines) or not FOOTER.fullmatch(lines[end]):
            return None
    header, *rows = ([line] if width == 1 else cells_of(line, width) for line in (lines[at], *lines[at + 2 : end]))
    has_footer = end < len(lines) and FOOTER.fullmatch(lines[end])
    if has_footer and len(rows) != int(has_footer["rows"]):
        # psql leaves the last cell unpadded, where the end of "C++" would pass for a mark.
        rows = joined([[*row[:-1], row[-1].ljust(len(dashes[-1]))] for row in rows])
    return counted(header, [[cell.strip() for cell in row] for row in rows], lines, end, where)


def joined(lines: Rows) -> list[list[str]]:
    """A mark in place of a cell's padding says that it goes on in the next line."""
    rows: list[list[str]] = []
    for line in lines:
        if rows and len(line) == len(rows[-1]) and any(cell.endswith(_GOES_ON) for cell in rows[-1]):
            pairs = zip(rows[-1], line, strict=True)
            rows[-1] = [f"{a[:-1].rstrip()}\n{b.removeprefix(' ')}" if a.endswith(_GOES_ON) else a for a, b in pairs]
        else:
            rows.append(list(line))
    return rows


def counted(header: Sequence[str] | None, rows: Rows, lines: Sequence[str], end: int, where: str) -> tuple[Result, int]:
    footer = FOOTER.fullmatch(lines[end]) if end < len(lines) else None
    if footer and int(footer["rows"]) != len(rows):
        raise InputError(
            f"`{where}`: line {end + 1} counts {footer['rows']} rows, but {len(rows)} stand above it. "
            "Pass the whole output, or run psql with --csv."
        )
    return typed_table(header, rows, where), end + bool(footer)


def expanded(lines: Sequence[str], at: int, where: str) -> Read:
    if not _RECORD.fullmatch(lines[at]):
        return None
    records: list[list[list[str]]] = []
    end = at
    while end < len(lines) and (mark := _RECORD.fullmatch(lines[end])) and not (records and mark["number"] == "1"):
        start, end = end + 1, run_of(lines, end + 1, lambda line: bool(BAR.search(line)))
        records.append(_fields(lines[start:end], is_boxed=lines[at][0] not in "-─"))
    names = [name for name, _ in records[0]]
    if not names or any([name for name, _ in record] != names for record in records):
        raise InputError(f"`{where}`: the records from line {at + 1} on do not all have the same fields.")
    end += end < len(lines) and is_rule(lines[end])
    return typed_table(names, [[cell for _, cell in record] for record in records], where), end


def expanded_unaligned(text: str, where: str) -> Found:
    """A name and a cell on each line, and a blank line between records. One record alone looks like a table."""
    if "|" not in text or "\n\n" not in text:
        return None
    blocks = (list(block) for is_filled, block in groupby(lines_of(text, where), bool) if is_filled)
    records = [[line.partition("|") for line in block] for block in blocks]
    names = [name for name, _, _ in records[0]]
    if len(records) < 2 or not all([(n, bar) for n, bar, _ in r] == [(n, "|") for n in names] for r in records):
        return None
    if any(is_figure(name) or "|" in cell for record in records for name, _, cell in record):
        return None
    if len(names) > 1 and len({record[0] for record in records}) == 1:
        raise InputError(f"`{where}` could be several tables under one header, or psql's `\\x` with `-A`. Use --csv.")
    return typed_table(names, [[cell for _, _, cell in record] for record in records], where)


def _fields(lines: Sequence[str], is_boxed: bool) -> list[list[str]]:
    fields: list[list[str]] = []
    for line in lines:
        name, cell, *_ = (*BAR.split(line.strip(BARS) if is_boxed else line, maxsplit=1), "")
        if fields and not name.strip():
            fields[-1][1] = f"{fields[-1][1][:-1].rstrip()}\n{cell.strip()}"
        else:
            fields.append([name.strip(), cell.strip()])
    return fields


def unaligned(lines: Sequence[str], start: int, at: int, where: str) -> Read:
    """Only the count below marks this table, so it is read from the lines that no other layout took."""
    footer = FOOTER.fullmatch(lines[at])
    if footer is None:
        return None
    start = run_of(lines, start, lambda line: bool(_COMMAND_TAG.fullmatch(line)))
    if start >= at:
        return counted((), (), lines, at, where)
    body = lines[start:at]
    even = (d for d in "|\t;," if d in body[0] and len({line.count(d) for line in body}) == 1)
    # Under "Sales, USD", a comma is part of the name.
    delimiter = next((d for d in even if d != "," or ", " not in body[0]), "|")
    header, *rows = (line.split(delimiter) for line in body)
    return counted(header, rows, lines, at, where)
