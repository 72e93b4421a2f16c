"""The ways in which SQL caps its rows: LIMIT, TOP, FETCH, ROWNUM, and a test on a row's number or rank."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from groundrule.grader.evidence import Result
from groundrule.grader.grain.lineage import definitions, derived, root_scope


@dataclass(frozen=True)
class RowLimit:
    rows: int | None
    """None if the SQL does not spell it out: a placeholder, a percentage."""
    clause: exp.Expr
    window: exp.Window | None = None
    """What numbers the rows, if the cap is a test on that."""


def reaches_limit(result: Result, dialect: str | None) -> bool:
    for cap in _limits_on_output(result.sql or "", dialect):
        most = cap.rows if cap.rows is not None else _bound(cap.clause, result)
        if result.rows and (most is None or len(result.rows) >= most > 0):
            return True
    return False


def row_limits(scope: Scope) -> Iterator[RowLimit]:
    """Those of this one SELECT."""
    select = scope.expression
    if limit := select.args.get("limit"):
        count = limit.args.get("expression") or limit.args.get("count")
        options = limit.args.get("limit_options")
        if options and options.args.get("percent"):
            yield RowLimit(None, limit)
        elif isinstance(limit, exp.Fetch) and count is None:
            yield RowLimit(1, limit)
        elif count and (count.unnest().is_int or count.find(exp.Placeholder, exp.Parameter, exp.Select)):
            yield RowLimit(_whole(count), limit)
    for clause in filter(None, (select.args.get("where"), select.args.get("qualify"))):
        for test in conjuncts(clause.this):
            if (top := _upper_end(test)) and (numbering := _numbering(top[0], scope)):
                yield RowLimit(top[1], test, numbering if isinstance(numbering, exp.Window) else None)


def conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    condition = condition.unnest()
    if isinstance(condition, exp.And):
        return [test for part in condition.flatten() for test in conjuncts(part)]
    return [condition]


@lru_cache(maxsize=256)
def _limits_on_output(sql: str, dialect: str | None) -> tuple[RowLimit, ...]:
    """A cap in a subquery counts while its rows pass through to the output."""
    found: list[RowLimit] = []
    scope = root_scope(sql, dialect)
    while scope and not is_one_row(scope.expression):
        # The first row of each partition is how SQL picks the latest of each, which leaves no one out.
        found += [
            cap
            for cap in row_limits(scope)
            if not (cap.window and cap.window.args.get("partition_by") and cap.rows == 1)
        ]
        start = scope.expression.args.get("from_")
        scope = derived(scope).get(start.this.alias_or_name) if start else None
    return tuple(found)


def is_one_row(select: exp.Expr) -> bool:
    return not select.args.get("group") and any(
        call.parent_select is select and not call.find_ancestor(exp.Window)
        for output in select.expressions
        for call in output.find_all(exp.AggFunc)
    )


def _upper_end(test: exp.Expr) -> tuple[exp.Expr, int | None] | None:
    """What a test bounds from above, and the greatest whole number that it lets through."""
    if isinstance(test, exp.Between):
        return test.this, _whole(test.args["high"])
    if isinstance(test, exp.In) and test.expressions and all(option.is_int for option in test.expressions):
        return test.this, len(test.expressions)
    if not isinstance(test, exp.LT | exp.LTE | exp.EQ | exp.GT | exp.GTE):
        return None
    bounded, bound = (test.right, test.left) if isinstance(test, exp.GT | exp.GTE) else (test.left, test.right)
    most = _whole(bound)
    if most is None:
        return (bounded, None) if isinstance(bound, exp.Placeholder | exp.Parameter) else None
    return bounded, 1 if isinstance(test, exp.EQ) else most - isinstance(test, exp.LT | exp.GT)


def _numbering(node: exp.Expr, scope: Scope) -> exp.Expr | None:
    """The ROWNUM or the ranking window that `node` stands for."""
    while isinstance(node, exp.Column) and (steps := definitions(node, scope)):
        node, scope = steps[0]
    if isinstance(node, exp.Window) and isinstance(node.this, exp.RowNumber | exp.Rank | exp.DenseRank):
        return node
    return node if isinstance(node, exp.Column | exp.Pseudocolumn) and node.name.lower() == "rownum" else None


def _whole(node: exp.Expr) -> int | None:
    node = node.unnest()
    return int(node.to_py()) if node.is_int else None


def _bound(clause: exp.Expr, result: Result) -> int | None:
    """The value bound to a cap's placeholder. One without a name is taken to be the last, as a LIMIT's is."""
    mark, values = clause.find(exp.Placeholder, exp.Parameter), result.parameters
    if not mark or not values:
        return None
    if isinstance(values, Mapping):
        value = values.get(mark.name)
    else:
        value = values[-2 if len(values) > 1 and clause.parent and clause.parent.args.get("offset") else -1]
    return value if isinstance(value, int) else None
