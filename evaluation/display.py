"""Tables and lines for a terminal. A user's text in them stays text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from groundrule.grader.render import printable


def line(text: object, style: str = "") -> Text:
    return Text(printable(text, one_line=True), style)


def table(headers: Sequence[object], rows: Iterable[Sequence[object]]) -> Table:
    """The first column names the row, and the rest hold figures."""
    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for number, header in enumerate(headers):
        shown.add_column(line(header), justify="right" if number else "left", overflow="fold")
    for row in rows:
        shown.add_row(*map(line, row))
    return shown
