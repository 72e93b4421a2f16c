"""Tables drawn with rules and bars: Markdown, psql, DuckDB, polars, MySQL and tabulate. One text may hold several."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from groundrule.errors import InputError
from groundrule.grader.evidence.limits import MAX_RESULTS, require_within
from groundrule.grader.evidence.printed import psql
from groundrule.grader.evidence.printed.boxes import box
from groundrule.grader.evidence.printed.cells import lines_of, require_one_header, typed_table
from groundrule.grader.evidence.printed.lines import BAR, Read, is_rule, run_of
from groundrule.grader.evidence.printed.notices import CUT
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.wrapped import Found, Wrapped

Layout: TypeAlias = Callable[[Sequence[str], int, str], Read]

_MARKDOWN_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:|+ ]+")
_MARKDOWN_BORDER = re.compile(r"(?<!\\)\|")
_UNDERLINES = re.compile(r"[-=─]+(?: +[-=─]+)* *")
_ROW_LIKE = re.compile(r"""^\s*(?:[|│]|\[[\[{(]|\{["'])|\S(?: {2,}|\t|[;|])[-$]?\d|[^\d\s],[-$]?\d""")
_ENDS_IN_A_FIGURE = re.compile(r"^(?!.*\bline \d).* [-$]?\d[\d,.-]{0,30}%?$", re.IGNORECASE)


def ruled_tables(text: str, where: str) -> Found:
    """Prose may stand around the tables. Anything there that looks like a row is refused, so that none is lost."""
    lines = lines_of(text, where)
    tables: list[Result] = []
    start = at = 0
    while at < len(lines):
        read = next(filter(None, (layout(lines, at, where) for layout in _LAYOUTS)), None)
        if read is None and (read := psql.unaligned(lines, start, at, where)):
            start = at
        if read is None:
            at += 1
            continue
        _check_between(lines, start, at, tables, where)
        tables.append(read[0])
        require_within(len(tables), MAX_RESULTS, "results", where)
        start = at = read[1]
    if not tables:
        return None
    _check_between(lines, start, len(lines), tables, where)
    return Wrapped(tables)


def _check_between(lines: Sequence[str], start: int, end: int, tables: list[Result], where: str) -> None:
    for number in range(start, end):
        line = lines[number]
        if tables and CUT.match(line):
            tables[-1] = replace(tables[-1], truncated=True)
        elif _ROW_LIKE.search(line) or (tables and 0 < len(BAR.findall(line)) == len(tables[-1].columns) - 1):
            raise InputError(f"`{where}`: line {number + 1}, {line.strip()!r:.60}, looks like a row of no table.")


def seems_to_hold_rows(text: str) -> bool:
    lines = text[:10_000].split("\n")
    return sum(bool(_ROW_LIKE.search(line) or _ENDS_IN_A_FIGURE.search(line)) for line in lines) > 1 or "<td" in text


def _markdown(lines: Sequence[str], at: int, where: str) -> Read:
    if not _starts_markdown(lines, at):
        return None
    header, rows, end = _markdown_cells(lines[at]), [], at + 2
    for number in range(at + 2, len(lines)):
        if not lines[number].strip():
            continue
        cells = _markdown_cells(lines[number])
        is_astray = number > end and len(cells) != len(header)
        if "|" not in lines[number] or is_astray or _starts_markdown(lines, number):
            break
        rows.append(cells)
        end = number + 1
    return typed_table(header, rows, where), end


def _starts_markdown(lines: Sequence[str], at: int) -> bool:
    rule = lines[at + 1] if at + 1 < len(lines) else ""
    # A row of single dashes is a row with no values.
    is_sure = "--" in rule or ":" in rule or " " not in rule.strip()
    return "|" in lines[at] and is_sure and bool(_MARKDOWN_RULE.fullmatch(rule))


def _markdown_cells(line: str) -> list[str]:
    inside = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in _MARKDOWN_BORDER.split(inside)]


def _underlined(lines: Sequence[str], at: int, where: str) -> Read:
    """A run of dashes under each name, and for reStructuredText another above."""
    has_top = bool(_UNDERLINES.fullmatch(lines[at])) and lines[at + 2 : at + 3] == [lines[at]]
    at += has_top
    rule = lines[at + 1] if at + 1 < len(lines) else ""
    if not lines[at].strip() or is_rule(lines[at]) or not is_rule(rule) or not _UNDERLINES.fullmatch(rule):
        return None
    spans = [run.span() for run in re.finditer(r"\S+", rule)]
    end = run_of(lines, at + 2, lambda line: bool(line) and not is_rule(line) and not psql.FOOTER.fullmatch(line))
    is_counted = end < len(lines) and bool(psql.FOOTER.fullmatch(lines[end]))
    body = [lines[at], *lines[at + 2 : end]]
    gaps = [slice(stop, start) for (_, stop), (start, _) in zip(spans, [*spans[1:], (None, None)], strict=True)]
    fits = not any(line[gap].strip() for line in body for gap in gaps)
    if len(spans) == 1 and not is_counted and not (fits and len(body) > 1):
        return None  # A heading, or a line across the page.
    if not fits:
        raise InputError(f"`{where}`: the cells under line {at + 2} do not line up with its dashes.")
    header, *rows = ([line[slice(*span)].strip() for span in spans] for line in body)
    if not rows and not is_counted:  # With no header, tabulate draws this rule under the last row.
        require_one_header(header, rows, where)
    return psql.counted(header, rows, lines, end + (lines[end : end + 1] == [rule]), where)


_LAYOUTS: tuple[Layout, ...] = (psql.expanded, box, psql.aligned, _markdown, _underlined)
