"""How an expression may be added up over rows."""

from collections.abc import Iterable
from functools import lru_cache

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from groundrule.grader.grain.lineage import Step, definitions, derived, outputs, root_scope
from groundrule.grader.grain.measure_kinds import Additivity

_AGGREGATES: tuple[tuple[tuple[type[exp.Expr], ...], Additivity], ...] = (
    ((exp.Count, exp.CountIf), "sum"),
    ((exp.ApproxDistinct,), "distinct"),
    ((exp.Avg, exp.Median, exp.Quantile, exp.PercentileCont, exp.PercentileDisc, exp.Mode), "mean"),
    ((exp.Stddev, exp.StddevPop, exp.StddevSamp, exp.Variance, exp.VariancePop, exp.Corr), "mean"),
    ((exp.Min, exp.Max), "extreme"),
    ((exp.ArgMax, exp.ArgMin, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.NthValue), "level"),
)
_WRAPPERS = (
    *(exp.Paren, exp.Cast, exp.Round, exp.Floor, exp.Ceil, exp.Abs, exp.Neg, exp.Nullif, exp.Alias),
    *(exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls, exp.Lag, exp.Lead, exp.AnyValue),
)
_STRICTEST_FIRST: tuple[Additivity, ...] = ("ratio", "mean", "level", "extreme", "distinct", "unknown", "sum")


@lru_cache(maxsize=256)
def output_additivity(sql: str, dialect: str | None) -> tuple[tuple[str, Additivity], ...]:
    root = root_scope(sql, dialect)
    measures = Measures()
    try:
        return tuple((name, measures.of_all(steps) or "unknown") for name, steps in outputs(root)) if root else ()
    except RecursionError:
        return ()


@lru_cache(maxsize=256)
def rolls_up(sql: str, dialect: str | None) -> bool:
    root = root_scope(sql, dialect)
    pending, seen = [root] if root else [], set()
    while pending:
        scope = pending.pop()
        group = scope.expression.args.get("group")
        if group and (group.find(exp.Rollup, exp.Cube, exp.GroupingSets) or group.args.get("totals")):
            return True
        seen.add(scope)
        pending += {*scope.set_operation_scopes, *derived(scope).values()} - seen
    return False


class Measures:
    """Remembers what it has worked out, since a chain of CTEs can reach one expression by many paths."""

    def __init__(self) -> None:
        self._known: dict[int, Additivity | None] = {}

    def of(self, node: exp.Expr, scope: Scope) -> Additivity | None:
        """None for a constant."""
        if id(node) not in self._known:
            self._known[id(node)] = None  # A recursive CTE comes back to itself.
            self._known[id(node)] = self._read(node, scope)
        return self._known[id(node)]

    def of_all(self, steps: Iterable[Step]) -> Additivity | None:
        kinds = {self.of(*step) for step in steps}
        return next((kind for kind in _STRICTEST_FIRST if kind in kinds), None)

    def _read(self, node: exp.Expr, scope: Scope) -> Additivity | None:
        if isinstance(node, exp.Column):
            steps = definitions(node, scope)
            return self.of_all(steps) if steps else "unknown"
        if isinstance(node, exp.Subquery):
            inner = next((sub for sub in scope.subquery_scopes if sub.expression is node.unnest()), None)
            kind = self.of_all(outputs(inner)[0][1]) if inner and outputs(inner) else "unknown"
            is_repeated = inner and scope.selected_sources and not any(outer.table for outer in inner.external_columns)
            return "level" if kind == "sum" and is_repeated else kind
        if isinstance(node, exp.Window):
            kind = self.of(node.this, scope)
            return kind if isinstance(node.this, exp.Lag | exp.Lead) or kind in ("mean", "extreme") else "level"
        if isinstance(node, _WRAPPERS):
            return self.of(node.this, scope)
        if isinstance(node, exp.AggFunc):
            return self._aggregate(node, scope)
        if isinstance(node, exp.Div | exp.IntDiv | exp.SafeDivide):
            return "ratio" if self.of(node.expression, scope) else self.of(node.this, scope)
        if parts := alternatives(node):
            kinds = [kind for part in parts if (kind := self.of(part, scope))]
            if isinstance(node, exp.Mul) and len(kinds) > 1:
                return "unknown"  # A count times a mean adds up, and a share times a mean does not.
            return self.of_all((part, scope) for part in parts)
        return "unknown" if node.find(exp.Column, exp.AggFunc, exp.Anonymous, exp.Star) else None

    def _aggregate(self, node: exp.AggFunc, scope: Scope) -> Additivity:
        if isinstance(node, exp.Count | exp.Sum) and isinstance(node.this, exp.Distinct):
            # Groups cannot share a value if the value decides the group.
            group = scope.expression.args.get("group")
            keys = group.expressions if group else []
            return "sum" if keys and all(key in node.this.expressions for key in keys) else "distinct"
        if isinstance(node, exp.Sum):
            inner = self.of(node.this, scope)
            return inner if inner in ("distinct", "level") else "sum"
        return next((kind for types, kind in _AGGREGATES if isinstance(node, types)), "unknown")


def alternatives(node: exp.Expr) -> list[exp.Expr]:
    """The terms of a sum or product, or the values that a conditional can take."""
    if isinstance(node, exp.Add | exp.Sub | exp.Mul):
        return [node.left, node.right]
    if isinstance(node, exp.Coalesce | exp.Greatest | exp.Least):
        return [node.this, *node.expressions]
    if isinstance(node, exp.Case):
        return [*node.args["ifs"], *filter(None, [node.args.get("default")])]
    if isinstance(node, exp.If):
        return [part for part in (node.args.get("true"), node.args.get("false")) if part]
    return []
