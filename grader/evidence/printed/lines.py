"""The strokes that tables are drawn with."""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

from groundrule.grader.evidence.result import Result

Read: TypeAlias = tuple[Result, int] | None
"""A table and the number of the line after it, or None if no such table starts here."""

BARS = "|│┃║┆┊"
BAR = re.compile(f"[{BARS}]")
_SPACED_BAR = re.compile(rf"(?:^|(?<=[ +↵]))[{BARS}](?= |$)")
_RULE = re.compile(r"[-=+:|\u2500-\u257f ]+")
_STROKE = re.compile("[-=─━═╌]{2}")


def is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line) and _STROKE.search(line))


def run_of(lines: Sequence[str], start: int, belongs: Callable[[str], bool]) -> int:
    """The number of the first line from `start` on that does not belong."""
    return next((number for number in range(start, len(lines)) if not belongs(lines[number])), len(lines))


def cells_of(line: str, width: int) -> list[str]:
    """With their padding. A bar inside a cell has no spaces around it, or else the row is too long and is refused."""
    cells = BAR.split(line)
    return cells if len(cells) == width else _SPACED_BAR.split(line)
