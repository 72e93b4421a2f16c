"""The HTML components that the notebook view, the batch report and the service's page share.

A page includes `stylesheet()` and `script()` once, and then any number of cards, at any time.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any

from markupsafe import Markup

from groundrule.errors import InputError
from groundrule.grader.evidence import Result, read_results
from groundrule.grader.render import wording
from groundrule.grader.render.markdown import marked_html
from groundrule.grader.render.marks import Mark, mark_by_finding, marks_of, status_of
from groundrule.grader.render.named_rows import named_rows
from groundrule.grader.report import Report

FIRST_ROWS = 30
"""A long result shows its first rows, and then only those that a receipt cites or a finding names."""
MAX_ROWS = 200
MAX_COLUMNS = 60
MAX_CELL_CHARACTERS = 300

_LETTERS = "[\\u0590-\\u08ff\\ufb1d-\\ufdcf\\ufdf0-\\ufefc]+"
_RIGHT_TO_LEFT = re.compile(f"({_LETTERS}(?:[ '\"-]{_LETTERS})*)")


def render_html(report: Report, results: Any = None, *, question: str | None = None) -> str:
    """A card with its own style and script, for a notebook or any page."""
    return f"<style>{stylesheet()}</style>{render_card(report, results, question=question)}<script>{script()}</script>"


def render_card(report: Report, results: Any = None, *, question: str | None = None, title: str | None = None) -> str:
    """The verdict, the marked answer, the findings and the receipts, beside the results if they are given."""
    try:
        read = read_results(results)
    except InputError:
        read = []
    marks = marks_of(report)
    cited = _cited_cells(marks)
    card = _components().card(
        report=report,
        title=title,
        question=question,
        answer=marked_html(report.answer, marks),
        marks=marks,
        mark_of=mark_by_finding(marks),
        tables=[
            Markup(render_table(result, n, cited[n], named=named_rows(result, report))) for n, result in enumerate(read)
        ],
    )
    return str(card)


def render_table(
    result: Result, number: int = 0, cited: Collection[tuple[int, str]] = (), *, named: Sequence[int] = ()
) -> str:
    """`cited` holds the row and column of each cell that a receipt names, and `named` further rows to show."""
    wanted = dict.fromkeys([*range(FIRST_ROWS), *named, *(row for row, _ in cited)])
    shown = sorted([row for row in wanted if 0 <= row < len(result.rows)][:MAX_ROWS])
    cited_columns = {column for _, column in cited}
    places = [n for n, name in enumerate(result.columns) if n < MAX_COLUMNS or name in cited_columns]
    numeric = {place for place in places if _is_numeric([result.rows[row][place] for row in shown])}
    lines = []
    for before, row in zip([-1, *shown], [*shown, len(result.rows)], strict=True):
        if left_out := row - before - 1:
            rows = wording.counted(left_out, "more row")
            lines.append(f'<tr class="gr-gap"><td colspan="{len(places)}">{rows}</td></tr>')
        if row < len(result.rows):
            cells = "".join(_cell(result.rows[row][place], place in numeric) for place in places)
            lines.append(f'<tr data-row="{row}">{cells}</tr>')
    columns = [(result.columns[place], place in numeric) for place in places]
    return str(_components().table(result=result, number=number, columns=columns, body=Markup("".join(lines))))


@cache
def stylesheet() -> str:
    return _asset("report.css")


@cache
def script() -> str:
    return _asset("report.js")


def template(source: str) -> Any:
    """A Jinja template that escapes what it prints, and knows our words and signs."""
    from jinja2 import Environment, StrictUndefined  # Slow to import, and plain text does without it.

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_made_printable
    )
    return environment.from_string(source, globals={"wording": wording, "status_of": status_of, "isolated": _isolated})


def _isolated(text: str) -> Markup:
    """A right-to-left name in one of our sentences would draw the figures beside it into its own order."""
    parts = _RIGHT_TO_LEFT.split(wording.printable(text))
    return Markup("").join(Markup("<bdi>{}</bdi>").format(part) if n % 2 else part for n, part in enumerate(parts))


def _made_printable(value: Any) -> Any:
    return wording.printable(value) if type(value) is str else value


def _asset(name: str) -> str:
    return files(__package__).joinpath(f"assets/{name}").read_text("utf-8")


@cache
def _components() -> Any:
    return template(_asset("components.html")).module


def _cited_cells(marks: Sequence[Mark]) -> defaultdict[int, list[tuple[int, str]]]:
    """Those behind a finding come first, as a table may have no room for all."""
    cited = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: not mark.findings):
        for cell in mark.claim.receipt.cells if mark.claim and mark.claim.receipt else ():
            cited[cell.result].append((cell.row, cell.column))
    return cited


def _is_numeric(cells: Sequence[Any]) -> bool:
    kinds = set(map(type, cells)) - {type(None)}
    return bool(kinds) and kinds <= {int, float, Decimal}


def _cell(value: Any, numeric: bool) -> str:
    if value is None:
        return f'<td class="gr-null{" gr-right" if numeric else ""}">NULL</td>'
    if numeric:
        return f'<td class="gr-right">{wording.shortened(str(value), MAX_CELL_CHARACTERS)}</td>'
    return f"<td>{Markup.escape(wording.printable(wording.shortened(str(value), MAX_CELL_CHARACTERS)))}</td>"
