"""Columns that only spaces set apart, as pandas and tabulate print them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, pairwise

from groundrule.grader.evidence.limits import MAX_CELLS, require_within
from groundrule.grader.evidence.printed.cells import (
    is_figure,
    is_several_values,
    lines_of,
    require_one_header,
    typed_table,
    value_columns,
)
from groundrule.grader.evidence.printed.lines import is_rule
from groundrule.grader.evidence.printed.notices import CUT
from groundrule.grader.evidence.wrapped import Found

Span = tuple[int, int]

_GAP = re.compile(r"(?<=\S) {2,}(?=\S)")
_BEFORE_A_TIME = re.compile(r"(?<=\d-\d\d) (?=\d\d:\d\d)")
_FRAME_FOOTER = re.compile(r"\[(?P<rows>\d{1,12}) rows x \d+ columns\]")
_SERIES_FOOTER = re.compile(r"(?:Freq: [^,]+, )?(?:Name: (?P<name>.+?), )?(?:Length: \d+, )?dtype: \S+")


def pandas_series(text: str, where: str) -> Found:
    body, _, last = text.rstrip().rpartition("\n")
    footer = _SERIES_FOOTER.fullmatch(last[:500])
    if not footer or not body:
        return None
    rows = [_GAP.split(line.strip()) for line in lines_of(body, where)]
    labels = rows.pop(0) if len(rows) > 1 and len(rows[0]) == len(rows[1]) - 1 else [""]
    rows = [row * 2 if row == ["..."] or row == [".."] else row for row in rows]
    return typed_table([*labels, footer["name"] or "value"], rows, where)


def aligned(text: str, where: str) -> Found:
    lines = lines_of(text, where)
    if lines[0].endswith(":") or (len(lines) > 2 and not lines[1]):  # A title.
        lines = list(dropwhile(lambda line: not line, lines[1:]))
    end = next((n for n, line in enumerate(lines) if not line or CUT.match(line)), len(lines))
    lines, after = lines[:end], "\n".join(lines[end:]).strip()
    if len(lines) < 2 or is_rule(lines[0]) or not any(map(_GAP.search, lines)) or _GAP.search(after):
        return None
    width = max(map(len, lines))
    require_within(width * len(lines), MAX_CELLS, "characters of a printed table", where)
    grid = _grid_in_place(lines, width)
    if not grid:
        return None
    header, *rows = grid
    if not value_columns(rows) and any(name.endswith((".", ":", "!")) for name in header):
        return None
    if rows and header[0] and not any(rows[0][1:]) and lines[1].endswith("  ") and value_columns(rows[1:]):
        header[0] = rows.pop(0)[0]  # A pivot: the corner names the columns, and the line below it the index.
    else:
        require_one_header(header, rows, where)
    table = typed_table(header, rows, where)
    footer = _FRAME_FOOTER.fullmatch(after)
    cut = bool(CUT.search(after)) or (footer is not None and int(footer["rows"]) > len(table.rows))
    return replace(table, truncated=table.truncated or cut)


def _grid_in_place(lines: Sequence[str], width: int) -> list[list[str]] | None:
    grid = _grid(lines, width)
    # Tools strip their output, and with it the spaces that pandas puts before its header.
    may_be_stripped = len(set(map(len, lines[1:]))) == 1 and len(lines[0]) < width and not lines[0].startswith(" ")
    if may_be_stripped:
        shifted = _grid([lines[0].rjust(width), *lines[1:]], width)
        if shifted and len(shifted[0]) == 2 and not is_figure(shifted[1][0]):
            return None  # Or it is a series, and the name is that of its labels.
        if not grid or grid[0] != _GAP.split(lines[0].rstrip()):
            grid = shifted
        elif shifted and shifted != grid:
            return None
    return grid


def _grid(lines: Sequence[str], width: int) -> list[list[str]] | None:
    """None unless the columns can be told apart beyond doubt."""
    index_names = lines[1].rstrip()
    indent = len(lines[0]) - len(lines[0].lstrip())
    levels = 0
    if len(lines) > 2 and 0 < len(index_names) < indent and not is_figure(index_names):
        lines = [index_names + lines[0][len(index_names) :], *lines[2:]]
        levels = len(index_names)
    spans = _columns([_BEFORE_A_TIME.sub("T", line).ljust(width) for line in lines])
    if spans is None or len(spans) < 2:
        return None
    grid = [[line[start:end].strip() for start, end in spans] for line in lines]
    if not all(grid[0][1:]) or any(_GAP.search(cell) or is_several_values(cell) for row in grid for cell in row):
        return None
    # pandas writes an outer level of the index only where it changes.
    for place in range(sum(start < levels for start, _ in spans) - 1):
        for above, row in pairwise(grid):
            row[place] = row[place] or above[place]
    return grid


def _columns(lines: Sequence[str]) -> list[Span] | None:
    """One space all the way down may part two columns or two words, so it takes a wider gap on some line to tell."""
    inked = "".join(" " if set(column) == {" "} else "x" for column in zip(*lines, strict=True))
    runs = [run.span() for run in re.finditer("x+", inked)]

    def is_whole(run: Span) -> bool:
        return bool(lines[0][slice(*run)].strip()) and any(line[slice(*run)].strip() for line in lines[1:])

    def are_apart(left: Span, right: Span) -> bool:
        is_an_index = left == runs[0] and not lines[0][slice(*left)].strip() and is_figure(lines[1][slice(*left)])
        if right[0] - left[1] > 1 or is_an_index:
            return True
        pairs = ((line[slice(*left)], line[slice(*right)]) for line in lines)
        return any(a.strip() and b.strip() and " " in (a[-1], b[0]) for a, b in pairs)

    groups = [runs[:1]]
    for left, right in pairwise(runs):
        if are_apart(left, right):
            groups.append([])
        groups[-1].append(right)
    if any(sum(map(is_whole, group)) > 1 for group in groups):
        return None
    return [(group[0][0], group[-1][1]) for group in groups]
