"""Parsing SQL, once for all the parts that read it."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlglot import exp

MAX_SQL_CHARACTERS = 100_000
MAX_SQL_NESTING = 24
"""Brackets inside brackets. The parser recurses, and runs out of stack not far beyond this."""
MAX_GUESSED_CHARACTERS = 20_000
"""Longer SQL is tried in the given dialect alone."""

LIKELY_DIALECTS = ("duckdb", "postgres", "mysql", "tsql", "snowflake", "bigquery", "databricks", "oracle", "clickhouse")

_BRACKET = re.compile(r"'[^']*'|--[^\n]*|([(\[])|([)\]])")
_STRING_OR_DRIVER_MARK = re.compile(r"'[^']*'|%s\b|%\((\w+)\)s|\?(\d+)")
_FENCED = re.compile(r"\s*```+(?:(?!select\b|with\b|from\b)[\w-]+\s)?(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)


@lru_cache(maxsize=256)
def parse_query(sql: str, dialect: str = "duckdb") -> "exp.Query | None":
    """The last query in `sql`, or None if there is none that we can read. The tree is shared: copy it to change it.

    Its `meta["dialect"]` is the dialect that could read it.
    """
    if len(sql) > MAX_SQL_CHARACTERS or _is_too_deep(sql):
        return None
    # sqlglot takes longer to import than most answers take to grade, and many have no SQL.
    from sqlglot import exp, parse
    from sqlglot.errors import SqlglotError

    fenced = _FENCED.match(sql)
    text = _STRING_OR_DRIVER_MARK.sub(_placeholder, fenced[1] if fenced else sql)
    for tried in dict.fromkeys((dialect, *(LIKELY_DIALECTS if len(sql) <= MAX_GUESSED_CHARACTERS else ()))):
        try:
            statements = parse(text, read=tried)
        except (SqlglotError, RecursionError, ValueError, LookupError, AttributeError, TypeError):
            # Beside its own errors, sqlglot lets these out of functions that are given the wrong arguments.
            continue
        query = next((tree for tree in reversed(statements) if isinstance(tree, exp.Query)), None)
        if query:
            query.meta["dialect"] = tried
        return query
    return None


def _is_too_deep(sql: str) -> bool:
    if sql.count("(") + sql.count("[") <= MAX_SQL_NESTING:
        return False
    depths = accumulate(bool(opens) - bool(closes) for opens, closes in _BRACKET.findall(sql))
    return any(depth > MAX_SQL_NESTING for depth in depths)


def _placeholder(found: re.Match[str]) -> str:
    """Drivers' marks `%s`, `%(name)s` and `?1`, in the spelling that every dialect parses."""
    if found[0].startswith("'"):
        return found[0]
    return f":{found[1]}" if found[1] else f":_{found[2]}" if found[2] else "?"
