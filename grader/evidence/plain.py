"""The plain form, when nothing in it needs converting. Most answers bring this, so it is read in a few passes in C."""

from itertools import chain
from typing import Any

from groundrule.grader.evidence.cells import PLAIN
from groundrule.grader.evidence.limits import MAX_CELLS, MAX_COLUMNS
from groundrule.grader.evidence.result import Result

_KEYS = frozenset({"columns", "rows", "name", "sql", "descriptions", "truncated"})
_LISTS = frozenset({list, tuple})
_TEXT = frozenset({str})
_OPTIONAL_TEXT = frozenset({str, type(None)})


def read_plain(value: Any) -> Result | None:
    """None at the least doubt: the general reader then converts the value, or names its fault."""
    if type(value) is not dict or not _KEYS.issuperset(value):
        return None
    columns, rows, meanings = value.get("columns", ""), value.get("rows", ""), value.get("descriptions", {})
    name, sql = value.get("name"), value.get("sql")
    is_clean = (
        _LISTS.issuperset((type(columns), type(rows)))
        and 0 < len(columns) <= MAX_COLUMNS
        and len(columns) * len(rows) <= MAX_CELLS
        and _TEXT.issuperset(map(type, columns))
        and len({"", *columns}) == len(columns) + 1
        and _OPTIONAL_TEXT.issuperset((type(name), type(sql)))
        and type(meanings) is dict
        and all(type(text) is str and text for text in chain(meanings, meanings.values()))
        and _LISTS.issuperset(map(type, rows))
        and {len(columns)}.issuperset(map(len, rows))
        and PLAIN.issuperset(map(type, chain.from_iterable(rows)))
    )
    if not is_clean:
        return None
    return Result(list(columns), rows, name, sql or None, descriptions=meanings, truncated=bool(value.get("truncated")))
