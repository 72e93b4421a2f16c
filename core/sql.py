"""Parsing SQL, once for all the parts that read it."""

from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

MAX_SQL_CHARACTERS = 100_000


@lru_cache(maxsize=256)
def parse_query(sql: str, dialect: str = "duckdb") -> exp.Query | None:
    """The last query in `sql`, or None if there is none that we can read. The tree is shared: copy it to change it."""
    if len(sql) > MAX_SQL_CHARACTERS:
        return None
    try:
        statements = sqlglot.parse(sql, read=dialect)
    except (SqlglotError, RecursionError):
        return None
    return next((tree for tree in reversed(statements) if isinstance(tree, exp.Query)), None)
