"""The tables that a query reads, as tags."""

from collections.abc import Sequence

ANY_TABLE = "*"
"""The tag of an entry whose SQL could not be read. Invalidating any tag removes it, since it may read that table."""


def tags_for(tags: str | Sequence[str], sql: str | Sequence[str] | None, dialect: str) -> tuple[str, ...]:
    given = [tag.lower() for tag in _listed(tags)]
    return tuple(sorted({*given, *(table for query in _listed(sql or ()) for table in _tables(query, dialect))}))


def _listed(texts: str | Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


def _tables(sql: str, dialect: str) -> set[str]:
    """Each table under every name that it goes by: `orders`, `shop.orders`."""
    # sqlglot is slow to import, and a cache that is given no SQL has no use for it.
    from sqlglot import exp, parse
    from sqlglot.errors import SqlglotError
    from sqlglot.optimizer.scope import traverse_scope

    from groundrule.sql import MAX_SQL_CHARACTERS

    if len(sql) > MAX_SQL_CHARACTERS:
        return {ANY_TABLE}
    names = set()
    try:
        # Every statement counts, as an earlier one may fill the table that the last one reads.
        for statement in filter(None, parse(sql, read=dialect)):
            if not isinstance(statement, exp.Query):
                names.add(ANY_TABLE)
                continue
            for scope in traverse_scope(statement):
                for table in scope.tables:
                    if table.db or table.name.lower() not in map(str.lower, scope.cte_sources):
                        parts = [part.lower() for part in (table.catalog, table.db, table.name) if part]
                        names |= {".".join(parts[start:]) for start in range(len(parts))} or {ANY_TABLE}
    except (SqlglotError, RecursionError):
        return {ANY_TABLE}
    return names
