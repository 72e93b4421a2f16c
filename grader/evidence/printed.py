"""Tables printed as text: Markdown, CSV, and the messages that tools print in their place."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace

from groundrule.errors import InputError
from groundrule.grader.evidence.cells import typed_column
from groundrule.grader.evidence.limits import MAX_COLUMNS, MAX_TABLE_TEXT_CHARACTERS, require_within
from groundrule.grader.evidence.result import Result
from groundrule.grader.evidence.table import build_result, failed

_FAILURE = re.compile(
    r"(?:[\w.]{1,40} ){0,2}\(?[\w.]{0,60}(?:error|exception)\)?(?::| executing| while| running| occurred| at |$)"
    r"|Traceback \(|(?:query|sql|execution) failed",
    re.IGNORECASE,
)
_NO_ROWS = re.compile(
    r"(?:Query executed successfully\. )?\(?(?:no|0) (?:rows|results|records)(?: returned| found)?\)?\.?", re.IGNORECASE
)
_RULE = re.compile(r"[-:|+ ]+")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_CUT_NOTICE = re.compile(r"^[(\[.… ]{0,6}(?:results? |output )?truncated\b", re.IGNORECASE | re.MULTILINE)
_FOOTER = re.compile(r"\n\n+(?P<following>.*)|\nResults saved to file")
_QUOTED = re.compile('"[^"]*"')
_VANNA_PREVIEW_CHARACTERS = 1_000


def read_printed(text: str, where: str) -> Result | None:
    """None if the text is neither a table nor a tool's way of saying that there is none."""
    if not text or _NO_ROWS.fullmatch(text):
        return Result(columns=(), rows=())
    if _FAILURE.match(text):
        return failed(text)
    require_within(len(text), MAX_TABLE_TEXT_CHARACTERS, "characters of CSV or Markdown", where)
    return _markdown(text, where) or _csv(text, where)


def _markdown(text: str, where: str) -> Result | None:
    lines = text.split("\n")
    rule = next((n for n in range(1, len(lines)) if "|" in lines[n - 1] and _is_rule(lines[n])), None)
    if rule is None:
        return None
    end = next((n for n in range(rule + 1, len(lines)) if "|" not in lines[n]), len(lines))
    header, *rows = (_markdown_cells(line) for line in (lines[rule - 1], *lines[rule + 1 : end]))
    kept = [row for row in rows if not set(row) <= {"...", "…"}]
    cut = len(kept) < len(rows) or bool(_CUT_NOTICE.search("\n".join(lines[end:])))
    return replace(_typed(header, kept, where), truncated=cut)


def _is_rule(line: str) -> bool:
    return "--" in line and bool(_RULE.fullmatch(line))


def _markdown_cells(line: str) -> list[str]:
    inside = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(inside)]


def _csv(text: str, where: str) -> Result | None:
    notice = _CUT_NOTICE.search(text)
    body = text[: notice.start()].removesuffix("\n") if notice else text
    header_line = body.partition("\n")[0]
    delimiter = max(",\t;", key=header_line.count)
    if footer := _footer_start(body, delimiter, header_line.count(delimiter)):
        body = body[:footer]
    cut = bool(notice) or (bool(footer) and len(body) == _VANNA_PREVIEW_CHARACTERS)
    if cut:
        body = body.rpartition("\n")[0]  # The cut can fall inside a number.
    lines = csv.reader(io.StringIO(body, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        header, *rows = filter(None, lines)
    except (csv.Error, ValueError):
        return None
    if not (rows or cut) or not all(map(_could_name_a_column, header)):
        return None
    rows = [row for row in rows if len(row) == len(header) or any(row)]
    return replace(_typed(header, rows, where), truncated=cut)


def _footer_start(text: str, delimiter: str, delimiters_a_row: int) -> int | None:
    """A blank line ends the table, unless it is inside a quoted cell or another row follows."""
    quotes = counted = 0
    for gap in _FOOTER.finditer(text):
        quotes += text.count('"', counted, gap.start())
        counted = gap.start()
        if quotes % 2 == 0 and not (gap["following"] and _is_a_row(gap["following"], delimiter, delimiters_a_row)):
            return counted
    return None


def _is_a_row(line: str, delimiter: str, delimiters_a_row: int) -> bool:
    bare = _QUOTED.sub("", line)
    is_prose = bare.endswith((".", ":")) or (not delimiters_a_row and " " in bare)
    return bare.count(delimiter) == delimiters_a_row and not is_prose


def _could_name_a_column(name: str) -> bool:
    """Tells a header from a line of prose."""
    return len(name.split()) <= 5 and not name.endswith((".", ":", "!", "?")) and name.count("(") == name.count(")")


def _typed(header: Sequence[str], rows: Sequence[Sequence[str]], where: str) -> Result:
    require_within(len(header), MAX_COLUMNS, "columns", where)
    for number, row in enumerate(rows, 1):
        if len(row) != len(header):
            raise InputError(f"`{where}`: row {number} of the table has {len(row)} cells, under {len(header)} names.")
    columns = [typed_column(column) for column in zip(*rows, strict=True)]
    # pandas prints its index first, with no name. Positions are dropped, and labels kept.
    if len(header) > 1 and not header[0] and (not columns or all(type(cell) is int for cell in columns[0])):
        header, columns = header[1:], columns[1:]
    return build_result([name.strip() for name in header], list(zip(*columns, strict=True)), where)
