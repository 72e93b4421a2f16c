"""From an expression's tree to a `Term`: constants folded, and date functions made callable."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import Any, Protocol

from sqlglot import exp

from groundrule.grader.query.sql import datetimes
from groundrule.grader.query.sql.date_calls import date_function
from groundrule.grader.query.sql.datetimes import UNREADABLE, Function
from groundrule.grader.query.sql.plan import Shape, Sort, Term, TimeExpr

MAX_TIME_STEPS = 20
MAX_TEXT_CHARACTERS = 1_000

_SPELLINGS = {
    "sum": "sum total fsum",
    "count": "count countif count_star",
    "distinct": "approxdistinct",
    "average": "avg mean favg weighted_avg",
    "median": "median",
    "percentile": "percentilecont percentiledisc quantile approxquantile",
    "maximum": "max argmax",
    "minimum": "min argmin",
}
_AGGREGATES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_RANKS = {"rownumber", "rank", "denserank"}
_NOW = {"currenttimestamp", "currentdatetime", "now", "getdate", "sysdate", "localtimestamp", "utctimestamp"}
_TODAY = {"currentdate", "utcdate"}
_TRANSPARENT = {"paren", "lower", "upper", "trim", "collate", "attimezone", "fromtimezone", "round", "nullif"}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "add": datetimes.add,
    "sub": datetimes.subtract,
    "mul": datetimes.multiply,
    "div": lambda left, right: Decimal(left) / Decimal(right),
    "safedivide": lambda left, right: Decimal(left) / Decimal(right),
}
_GRAINS = (None, "day", "week", "month", "quarter", "year")


class Context(Protocol):
    """What an expression needs from the SELECT that it stands in."""

    def count_term(self) -> None: ...
    def now(self) -> datetime | None: ...
    def column(self, node: exp.Expr) -> Term: ...
    def note_column(self, name: str) -> None: ...
    def parameter(self, node: exp.Expr) -> Term: ...
    def subquery(self, node: exp.Expr) -> Term: ...
    def branch(self, node: exp.Expr) -> Term: ...
    def sort(self, order: exp.Expr | None) -> Sort | None: ...


def constant(value: Any) -> Term:
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = Decimal(str(value))
    if isinstance(value, Decimal) and not (value.is_finite() and abs(value.adjusted()) < 30):
        return Term(scale=None)
    if isinstance(value, str) and len(value) > MAX_TEXT_CHARACTERS:
        return Term(scale=None)
    return Term(constant=True, value=value, dated=isinstance(value, datetime))


def blend(parts: Sequence[Term], *, aggregate: str | None = None, dated: bool = False) -> Term:
    """An expression that we know only by what went into it."""
    aggregates = frozenset([aggregate] if aggregate else []).union(*(part.aggregates for part in parts))
    return Term(
        names=tuple(dict.fromkeys(name for part in parts for name in part.names)),
        dated=dated or any(part.dated for part in parts),
        aggregates=aggregates,
        scale=None,
    )


def read_term(node: exp.Expr, context: Context) -> Term:
    context.count_term()
    if isinstance(node, exp.Column):
        return context.column(node)
    if isinstance(node, exp.Literal):
        return _literal(node, context)
    kind = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
    if kind in _TRANSPARENT and isinstance(node.this, exp.Expr):
        return read_term(node.this, context)
    if kind in _AGGREGATES or (isinstance(node, exp.AggFunc) and kind not in _RANKS):
        return _aggregate(node, kind, context)
    if special := _SPECIAL.get(kind):
        return special(node, context)
    if isinstance(node, exp.Query):
        return context.subquery(node)
    if isinstance(node, exp.Predicate | exp.Connector | exp.Not):
        return context.branch(node)
    return _function(node, kind, context)


def _literal(node: exp.Literal, context: Context) -> Term:
    if node.is_string:
        return _now(node, context) if node.this == "now" else constant(node.this)
    try:
        return constant(Decimal(node.this))
    except ArithmeticError:
        return Term(scale=None)


def _now(node: exp.Expr, context: Context) -> Term:
    now = context.now()
    if now is None:
        return Term(dated=True, scale=None)
    return constant(datetimes.midnight(now) if node.key in _TODAY else now)


def _aggregate(node: exp.Expr, kind: str, context: Context) -> Term:
    parts = [read_term(child, context) for child in node.iter_expressions()]
    name = _AGGREGATES.get(kind, "other")
    if name == "count" and isinstance(node.this, exp.Distinct):
        name = "distinct"
    if name == "percentile" and any(part.value == Decimal("0.5") for part in parts):
        name = "median"
    whole = blend(parts, aggregate=name)
    if kind in ("max", "min") and len(parts) == 1 and not parts[0].constant:
        # The latest date of a group is a date still, but not that of the rows under it.
        time_expr = parts[0].time_expr and replace(parts[0].time_expr, axis=f"{kind} {parts[0].time_expr.axis}")
        return replace(whole, time_expr=time_expr, scale=parts[0].scale)
    if name in ("count", "distinct"):
        return Term(whole.names, aggregates=whole.aggregates)
    return replace(whole, scale=parts[0].scale if parts and parts[0].scale else Decimal(1))


def _window(node: exp.Expr, context: Context) -> Term:
    if node.this.key in _RANKS:
        return Term(ranks_by=context.sort(node.args.get("order")), scale=None)
    return replace(read_term(node.this, context), time_expr=None, constant=False)


def _filtered(node: exp.Expr, context: Context) -> Term:
    context.branch(node.expression.this)
    return read_term(node.this, context)


def _case(node: exp.Expr, context: Context) -> Term:
    parts = []
    for arm in node.args.get("ifs") or [node]:
        subject = node.this if isinstance(node, exp.Case) else None
        test = context.branch(_equality(subject, arm.this) if subject else arm.this)
        parts += [Term(dated=test.dated), read_term(arm.args["true"], context)]
    if otherwise := node.args.get("default") or node.args.get("false"):
        parts.append(read_term(otherwise, context))
    return blend(parts)


def _equality(left: exp.Expr, right: exp.Expr) -> exp.EQ:
    """The constructor would take both sides out of the shared tree."""
    node = exp.EQ()
    node.args.update(this=left, expression=right)
    return node


def _coalesce(node: exp.Expr, context: Context) -> Term:
    parts = [read_term(child, context) for child in node.iter_expressions()]
    return parts[0] if all(part.constant for part in parts[1:]) else blend(parts)


def _alias(node: exp.Expr, context: Context) -> Term:
    term = read_term(node.this, context)
    return replace(term, aliases=(*term.aliases, node.alias.lower()))


def _field(node: exp.Expr, context: Context) -> Term:
    """A field of a JSON column is a column in its own right."""
    whole = read_term(node.this, context)
    keys = [key.name.lower() for key in node.expression.find_all(exp.JSONPathKey) if isinstance(key.this, str)]
    if not keys or not whole.time_expr:
        return blend([whole])
    context.note_column(keys[-1])
    return Term((keys[-1],), time_expr=TimeExpr(".".join([whole.time_expr.axis, *keys])))


def _negated(node: exp.Expr, context: Context) -> Term:
    return _arithmetic("mul", read_term(node.this, context), constant(-1))


def _cast(node: exp.Expr, context: Context) -> Term:
    inner, target = read_term(node.this, context), node.args["to"].this
    if target == exp.DType.DATE:
        return _apply(datetimes.PARTS["date"], [inner], dated=True)
    if target in exp.DataType.TEMPORAL_TYPES:
        return _apply(Function(datetimes.moment), [inner], dated=True)
    if target == exp.DType.INTERVAL:
        return _apply(Function(datetimes.interval), [inner], dated=True)
    if target in exp.DataType.NUMERIC_TYPES and (inner.constant or inner.dated):
        return _apply(Function(Decimal), [inner])
    return inner


def _arithmetic(kind: str, left: Term, right: Term) -> Term:
    term = _apply(Function(_ARITHMETIC[kind]), [left, right])
    if term.constant or term.dated:
        return term
    if kind == "mul" and left.constant:
        left, right = right, left
    factor = right.value if isinstance(right.value, Decimal) else None
    if kind in ("add", "sub"):
        return replace(term, time_expr=None, scale=Decimal(1) if kind == "add" and not factor else None)
    if factor:
        scale = left.scale and _ARITHMETIC[kind](left.scale, factor)
        return replace(term, time_expr=None, scale=scale)
    aggregates = term.aggregates if kind == "mul" else term.aggregates | {"ratio"}
    return replace(term, time_expr=None, aggregates=aggregates, scale=left.scale and right.scale and left.scale)


def _function(node: exp.Expr, kind: str, context: Context) -> Term:
    if kind in _ARITHMETIC and not isinstance(node, exp.Anonymous):
        return _arithmetic(kind, read_term(node.this, context), read_term(node.expression, context))
    arguments = {key: read_term(child, context) for key, child in _arguments(node)}
    try:
        known = date_function(node, kind, arguments)
    except UNREADABLE:
        return blend(list(arguments.values()), dated=True)
    if known is not None:
        return _apply(*known, dated=True)
    parts = list(arguments.values())
    if kind in ("dpipe", "concat"):
        return _apply(Function(lambda *values: "".join(map(datetimes.text, values)), "irregular"), parts)
    if kind in ("left", "substring", "substr") and parts[1:] and parts[-1].value in (4, 7, 10):
        from_the_start = len(parts) == 2 if kind == "left" else len(parts) == 3 and parts[1].value == 1
        if from_the_start:
            return _apply(datetimes.formatting("%Y-%m-%d"[: {4: 2, 7: 5, 10: 8}[int(parts[-1].value)]]), parts[:1])
    return blend(parts, dated=any(word in kind for word in ("date", "time", "week", "day", "year", "month", "epoch")))


def _arguments(node: exp.Expr) -> list[tuple[str, exp.Expr]]:
    """Each under its name in the tree, or its position in a list of them."""
    found = [(key, child) for key, child in node.args.items() if isinstance(child, exp.Expr) and key != "unit"]
    return found + [(str(place), child) for place, child in enumerate(node.expressions) if isinstance(child, exp.Expr)]


def _apply(function: Function, parts: Sequence[Term], *, dated: bool = False) -> Term:
    """Work a function out if its arguments are constant, or keep it callable if they hang on one column."""
    moving = [part for part in parts if not part.constant]
    if not moving:
        try:
            return constant(function.apply(*(part.value for part in parts)))
        except UNREADABLE:
            return blend(parts, dated=dated)
    whole = blend(parts, dated=dated or any(isinstance(part.value, datetimes.Interval) for part in parts))
    inputs = [part.time_expr for part in moving if part.time_expr]
    steps = 1 + sum(time_expr.steps for time_expr in inputs)
    if len(inputs) < len(moving) or len({time_expr.axis for time_expr in inputs}) > 1 or steps > MAX_TIME_STEPS:
        return whole

    def at(moment: datetime) -> Any:
        return function.apply(*(_value_at(part, moment) for part in parts))

    grains = [_GRAINS.index(time_expr.grain) for time_expr in inputs]
    grain = _GRAINS[max(min(grains), _GRAINS.index(function.grain) if function.grain in _GRAINS else 0)]
    time_expr = TimeExpr(inputs[0].axis, at, _shape(function.shape, inputs), grain, steps)
    return replace(whole, time_expr=time_expr)


def _value_at(term: Term, moment: datetime) -> Any:
    if term.time_expr is None:
        return term.value
    return term.time_expr.at(moment) if term.time_expr.at else moment


def _shape(outer: Shape, inputs: Sequence[TimeExpr]) -> Shape:
    inner = inputs[0]
    if len(inputs) == 1 and (outer == "ordered" or inner.shape == "intraweek"):
        return inner.shape
    if len(inputs) == 1 and inner.shape == "ordered" and outer != "irregular":
        return outer
    return "monthly" if all(time_expr.grain in ("month", "quarter", "year") for time_expr in inputs) else "irregular"


_SPECIAL: dict[str, Callable[[exp.Expr, Context], Term]] = {
    **dict.fromkeys(_NOW | _TODAY, _now),
    "alias": _alias,
    "boolean": lambda node, context: constant(node.this),
    "case": _case,
    "cast": _cast,
    "coalesce": _coalesce,
    "filter": _filtered,
    "if": _case,
    "jsonextract": _field,
    "jsonextractscalar": _field,
    "neg": _negated,
    "null": lambda node, context: constant(None),
    "parameter": lambda node, context: context.parameter(node),
    "placeholder": lambda node, context: context.parameter(node),
    "pseudocolumn": lambda node, context: context.column(node),
    "star": lambda node, context: Term(),
    "trycast": _cast,
    "window": _window,
}
