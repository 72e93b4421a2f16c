"""How much evidence one answer may bring. Each limit is far above real use, and checked before the work it bounds."""

from groundrule.errors import InputError

MAX_CELLS = 10_000_000
MAX_COLUMNS = 5_000
MAX_RESULTS = 1_000
MAX_MESSAGES = 10_000
MAX_NESTING = 32
MAX_TEXT_CHARACTERS = 16_000_000
MAX_TABLE_TEXT_CHARACTERS = 4_000_000
MAX_PYTHON_TEXT_CHARACTERS = 1_000_000
"""Python's parser needs some hundred bytes for each character."""


class LimitError(InputError):
    """Input past a limit. Unlike a tool's unreadable output, this is never passed over."""


def require_within(count: int, limit: int, what: str, where: str) -> None:
    if count > limit:
        raise LimitError(f"`{where}` has more than {limit:,} {what}, which is the limit.")


def require_shallow(depth: int, where: str) -> None:
    require_within(depth, MAX_NESTING, "levels of nesting", where)


def row_limit(width: int) -> int:
    return MAX_CELLS // max(width, 1)
