"""Following a column back through CTEs and subqueries to what computes it."""

from collections.abc import Iterator
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import Scope, build_scope

from groundrule.sql import parse_query

Step = tuple[exp.Expr, Scope]
"""An expression, and the scope in which its names have their meaning."""


@lru_cache(maxsize=256)
def root_scope(sql: str, dialect: str | None) -> Scope | None:
    query = parse_query(sql, dialect or "duckdb")
    if query is None:
        return None
    try:
        # DuckDB's rule folds every name, quoted or not, to lower case.
        root = build_scope(normalize_identifiers(query.copy().unnest(), dialect="duckdb"))
        for scope in root.traverse() if root else ():
            scope.selected_sources  # noqa: B018 - raises if two sources share an alias
    except (SqlglotError, RecursionError):
        return None
    return root


def branches(scope: Scope) -> list[Scope]:
    """The SELECTs of a UNION, or the one SELECT."""
    pending, found = [scope], []
    while pending:
        scope = pending.pop()
        if isinstance(scope.expression, exp.SetOperation):
            pending += reversed(scope.set_operation_scopes)
        elif isinstance(scope.expression, exp.Subquery):
            pending += [*scope.subquery_scopes, *scope.derived_table_scopes][:1]
        elif isinstance(scope.expression, exp.Select):
            found.append(scope)
    return found


def derived(scope: Scope) -> dict[str, Scope]:
    """The CTEs and subqueries in a SELECT's FROM, by alias."""
    return {name: source for name, (_, source) in scope.selected_sources.items() if isinstance(source, Scope)}


def outputs(scope: Scope) -> list[tuple[str, list[Step]]]:
    """Each output's name and its expression in every branch. A star over a table stays, named `*`."""
    lists = [list(_selected(branch)) for branch in branches(scope)]
    if not lists:
        return []
    renamed = scope.outer_columns
    return [
        (
            renamed[at] if at < len(renamed) else name,
            [step for other in lists if at < len(other) for step in other[at][1]],
        )
        for at, (name, _) in enumerate(lists[0])
    ]


def definitions(column: exp.Column, scope: Scope) -> list[Step]:
    """What computes a column, one step back. Nothing, for a column of a table."""
    for alias, source in derived(scope).items():
        if column.table in ("", alias):
            for name, steps in outputs(source):
                if name == column.name:
                    return steps
    if column.table or not isinstance(scope.expression, exp.Select):
        return []
    for select in scope.expression.selects:
        if any(node is column for node in select.find_all(exp.Column)):
            break
        if select.alias == column.name and not column.find_ancestor(exp.AggFunc):
            return [(select.unalias(), scope)]
    return []


def _selected(scope: Scope) -> Iterator[tuple[str, list[Step]]]:
    assert isinstance(scope.expression, exp.Select)
    for select in scope.expression.selects:
        if not select.is_star or isinstance(select, exp.Subquery):
            yield select.alias_or_name, [(select.unalias(), scope)]
            continue
        star = select.find(exp.Star)
        left_out = {column.name for column in (star and star.args.get("except_")) or ()}
        for alias, (_, source) in scope.selected_sources.items():
            if select.text("table") not in ("", alias):
                continue
            if isinstance(source, Scope):
                yield from (output for output in outputs(source) if output[0] not in left_out)
            else:
                yield "*", []
