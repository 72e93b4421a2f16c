"""Tables with a border all round."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from groundrule.errors import InputError
from groundrule.grader.evidence.printed import psql
from groundrule.grader.evidence.printed.cells import Rows, is_a_header, is_figure
from groundrule.grader.evidence.printed.lines import BAR, BARS, Read, cells_of, is_rule, run_of

_TOP_CORNERS = tuple("+┌┏╒╓╔╭")
_BOTTOM_CORNERS = tuple("└┗╘╙╚╰")
_COUNT = re.compile(r"[\s│]*(?:(?:\d+|\?) rows?|\((?:>?\d+ rows, )?\d+ shown\)|\d+ columns)(?:\s[^│]*+)?│?\s*")
_ROWS_SHOWN = re.compile(r"\? rows|rows\s+\(\d+ shown|^[\s│]*\(\d+ shown\)(?:\s{2}|[\s│]*$)|rows, \d+ shown")
_DUCKDB_TYPE = re.compile(
    r"u?(?:int\d|integer|(?:tiny|small|big|huge)int)|varchar|double|float|decimal|boolean|date|time|interval"
    r'|uuid|blob|json|enum|struct|map|"null"',
    re.IGNORECASE,
)
# Under a lone row, the DuckDB shell says each large figure again.
_IN_WORDS = re.compile(r"(?:\(-?[\d.]+ \w+illion\))?")
_POLARS_SHAPE = re.compile(r"shape: \((?P<rows>[\d_]{1,20}), [\d_]+\)")
_TEXT_TYPES = ("varchar", "str", "cat", "enum", "blob", "json")
# DuckDB wraps cells only to fit a terminal, which is at least this wide.
_WRAPS_FROM = 80


def box(lines: Sequence[str], at: int, where: str) -> Read:
    top = lines[at].strip()
    if not top.startswith(_TOP_CORNERS) or not is_rule(top) or not _opens(lines, at):
        return None
    end = _end_of_box(lines, at)
    if not is_rule(lines[end - 1]):
        raise InputError(f"`{where}`: the table that starts on line {at + 1} has no last border, so it was cut.")
    inside = [line.strip() for line in lines[at + 1 : end - 1]]
    width = len(re.findall("[-=─━═]+", top))
    bands = [list(band) for is_border, band in groupby(inside, _is_border) if not is_border]
    after = run_of(lines, end, lambda line: bool(_COUNT.fullmatch(line)))
    counts = list(lines[end:after])
    # An older DuckDB counts the rows inside the box.
    if len(bands) > 1 and len(bands[0]) == 2 and all(map(_COUNT.fullmatch, bands[-1])):
        counts += bands.pop()
    if not bands:
        raise InputError(f"`{where}`: the table that starts on line {at + 1} has only borders.")
    heading, *body = ([cells_of(line[1:-1], width) for line in band] for band in bands)
    is_counted = after < len(lines) and bool(psql.FOOTER.fullmatch(lines[after]))
    header, types = _heading(heading, is_ruled=bool(body or counts or is_counted))
    if header is None or (len(body) > 1 and not types and not is_a_header(header, ()) and inside[1] == top):
        header, body = None, [heading, *body]
    rows = [[cell.strip() for cell in row] for row in _rows(body, bool(types), is_counted)]
    if types and len(rows) == 2 and all(map(_IN_WORDS.fullmatch, rows[1])) and any(rows[1]):
        rows.pop()
    elif types and len(body) == 1:
        _require_unwrapped(body[0], types, len(top), where)
    table, after = psql.counted(header, rows, lines, after, where)
    shape = _POLARS_SHAPE.fullmatch(lines[at - 1].strip()) if at else None
    if shape and not table.truncated and int(shape["rows"].replace("_", "") or 0) != len(rows):
        raise InputError(f"`{where}`: a cell runs over several lines. Pass the frame itself, or its JSON.")
    return replace(table, truncated=table.truncated or any(map(_ROWS_SHOWN.search, counts))), after


def _end_of_box(lines: Sequence[str], at: int) -> int:
    for number in range(at + 1, len(lines)):
        line = lines[number].strip()
        if line.startswith(_BOTTOM_CORNERS):
            return number + 1
        is_next_box = _is_border(line) and _is_border(lines[number - 1].strip()) and _opens(lines, number)
        if is_next_box or not (is_rule(line) or BAR.match(line)):
            return number
    return len(lines)


def _opens(lines: Sequence[str], number: int) -> bool:
    return number + 1 < len(lines) and bool(BAR.match(lines[number + 1].strip()))


def _is_border(line: str) -> bool:
    return is_rule(line) and line[:2] not in (f"{bar} " for bar in BARS)


def _heading(lines: Rows, is_ruled: bool) -> tuple[list[str] | None, list[str]]:
    """The names, and the types that DuckDB and polars put under them."""
    stripped = [[cell.strip() for cell in line] for line in lines]
    is_polars = len(lines) > 2 and "---" in stripped[-2]
    is_duckdb = len(lines) == 2 and any(map(_DUCKDB_TYPE.match, stripped[1]))
    has_types = is_polars or (is_duckdb and not any(cell.isalpha() and cell.istitle() for cell in stripped[1]))
    if not has_types and not is_ruled and (len(lines) > 1 or not is_a_header(stripped[0], ())):
        return None, []
    names = stripped[: -2 if is_polars else -1] if has_types else stripped
    return [" ".join(filter(None, parts)) for parts in zip(*names, strict=False)], stripped[-1] if has_types else []


def _rows(bands: Sequence[Rows], has_types: bool, is_counted: bool) -> Rows:
    """With rules between the rows, the lines between two rules are one row."""
    if len(bands) == 1:
        return psql.joined(bands[0]) if is_counted else bands[0]
    return [row for band in bands for row in _band(band, has_types)]


def _band(lines: Rows, is_wrapped: bool) -> Rows:
    columns = list(zip(*lines, strict=False))
    has_rows = any(sum(map(is_figure, column)) > 1 for column in columns)  # As above the rule over a total.
    if has_rows or len(set(map(len, lines))) > 1:
        return lines
    # DuckDB wraps at any letter, and the others at a line break.
    if is_wrapped:
        return [["".join(part[1:-1] for part in column) for column in columns]]
    return [["\n".join(part.strip() for part in column) for column in columns]]


def _require_unwrapped(lines: Rows, types: Sequence[str], box_width: int, where: str) -> None:
    """These tools write NULL out, so a blank cell continues a row, unless it is text."""
    for above, line in pairwise(lines):
        cells = list(zip(above, line, types, strict=False))
        lacks_a_value = any(
            not cell.strip() and kind and not kind.lower().startswith(_TEXT_TYPES) for _, cell, kind in cells
        )
        runs_on = box_width >= _WRAPS_FROM and all(not cell.strip() or len(a.strip()) > 30 for a, cell, _ in cells)
        if lacks_a_value or runs_on:
            raise InputError(f"`{where}`: a cell runs over several lines. Pass the result itself, or its JSON.")
