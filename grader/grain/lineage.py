"""Following a column back through CTEs and subqueries to what computes it."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, build_scope

from groundrule.sql import parse_query

MAX_OUTPUTS = 2_000

Step = tuple[exp.Expr, Scope]
"""An expression, and the scope in which its names have their meaning."""


@lru_cache(maxsize=256)
def root_scope(sql: str, dialect: str | None) -> Scope | None:
    """Over the shared tree. sqlglot's `qualify` would resolve names for us, but costs several times the parse."""
    query = parse_query(sql, dialect or "duckdb")
    # sqlglot cannot follow a PIVOT that stands for a query, and would log a warning.
    if query is None or ("pivot" in sql.lower() and any(pivot.this for pivot in query.find_all(exp.Pivot))):
        return None
    try:
        root = build_scope(query.unnest())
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


def sources(scope: Scope) -> dict[str, Scope | exp.Table]:
    """What a SELECT reads, in the order written, by alias. Names are compared in lower case throughout."""
    ctes = {name.lower(): cte for name, cte in scope.cte_sources.items()}
    start = scope.expression.args.get("from_")
    written = [clause.this.alias_or_name for clause in (start, *(scope.expression.args.get("joins") or ())) if clause]
    found = sorted(scope.selected_sources.items(), key=lambda item: (*written, item[0]).index(item[0]))
    return {
        alias.lower(): ctes.get(source.name.lower(), source)
        if isinstance(source, exp.Table) and not source.db
        else source
        for alias, (_, source) in found
    }


def derived(scope: Scope) -> dict[str, Scope]:
    """The CTEs and subqueries among a SELECT's sources."""
    return {alias: source for alias, source in sources(scope).items() if isinstance(source, Scope)}


@lru_cache(maxsize=1024)  # Each CTE of a chain may select every column of the last, twice.
def outputs(scope: Scope) -> list[tuple[str, list[Step]]]:
    """Each output's name and its expression in every branch. A star over a table stays, named `*`."""
    lists = [list(islice(_selected(branch), MAX_OUTPUTS)) for branch in branches(scope)]
    if not lists:
        return []
    renamed = scope.outer_columns
    return [
        (
            renamed[at].lower() if at < len(renamed) else name,
            [step for other in lists if at < len(other) for step in other[at][1]],
        )
        for at, (name, _) in enumerate(lists[0])
    ]


def definitions(column: exp.Column, scope: Scope) -> list[Step]:
    """What computes a column, one step back. Nothing, for a column of a table."""
    for alias, source in derived(scope).items():
        if column.table.lower() in ("", alias):
            for name, steps in outputs(source):
                if name == column.name.lower():
                    return steps
    if column.table or not isinstance(scope.expression, exp.Select):
        return []
    for select in scope.expression.selects:
        if any(node is column for node in select.find_all(exp.Column)):
            break
        if select.alias.lower() == column.name.lower() and not column.find_ancestor(exp.AggFunc):
            return [(select.unalias(), scope)]
    return []


def _selected(scope: Scope) -> Iterator[tuple[str, list[Step]]]:
    assert isinstance(scope.expression, exp.Select)
    for select in scope.expression.selects:
        if not select.is_star or isinstance(select, exp.Subquery):
            yield select.alias_or_name.lower(), [(select.unalias(), scope)]
            continue
        star = select.find(exp.Star)
        left_out = {column.name.lower() for column in (star and star.args.get("except_")) or ()}
        for alias, source in sources(scope).items():
            if select.text("table").lower() not in ("", alias):
                continue
            if isinstance(source, Scope):
                yield from (output for output in outputs(source) if output[0] not in left_out)
            else:
                yield "*", []
