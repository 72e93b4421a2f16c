"""A cell that holds one amount, with its digits grouped and its decimals marked in any country's way."""

import re
from typing import NamedTuple

_AMOUNT = re.compile(
    r"(?P<before>[-−(]?(?:[A-Z]{0,3}[$€£¥₹]\s?)?-?)(?P<digits>\d[\d.,'’\s]{0,99}?)(?P<minus>-?)"
    r"(?P<after>(?:\s?(?:[%$€£¥₹]|[A-Z]{3}))?\)?)"
)
_SPACES = "'’ \xa0\u202f\u2009"


def _notation(group: str, decimal: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{group}{_SPACES}])\d{{3}}(?:(?P=mark)\d{{3}})*"
    return re.compile(rf"(?P<whole>{grouped}|\d+)(?:[{decimal}](?P<fraction>\d+))?", re.ASCII)


_NOTATIONS = (_notation(",", "."), _notation(".", ","))


class Amount(NamedTuple):
    """The cell with no grouping and a decimal point, under each reading. None where that reading does not fit."""

    with_point: str | None
    with_comma: str | None


def read_amount(cell: str) -> Amount | None:
    """`1 200` is 1200 either way, `1234,5` has one reading, and `1,200` has two."""
    parts = _AMOUNT.fullmatch(cell)
    if parts is None:
        return None
    amount = Amount(*(_plain(parts, notation.fullmatch(parts["digits"])) for notation in _NOTATIONS))
    return amount if any(amount) else None


def _plain(parts: re.Match[str], number: re.Match[str] | None) -> str | None:
    if number is None:
        return None
    whole = number["whole"].replace(number["mark"] or ",", "")
    fraction = f".{number['fraction']}" if number["fraction"] else ""
    return f"{parts['minus']}{parts['before'].replace('−', '-')}{whole}{fraction}{parts['after']}"
