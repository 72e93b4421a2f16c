"""What a result's SQL says about its columns."""

from dataclasses import dataclass, field
from functools import lru_cache

from sqlglot import exp

from groundrule.sql import parse_query
from groundrule.text.words import identifier_words

_AGGREGATES: dict[type[exp.Expr], str] = {
    exp.Count: "count",
    exp.CountIf: "count",
    exp.ApproxDistinct: "count",
    exp.Sum: "sum",
    exp.Avg: "average",
    exp.Median: "median",
    exp.Min: "minimum",
    exp.Max: "maximum",
    exp.Rank: "rank",
    exp.DenseRank: "rank",
    exp.RowNumber: "rank",
    exp.Lag: "previous",
}
_DATE_PARTS: dict[type[exp.Expr], str] = {
    exp.Year: "year",
    exp.Quarter: "quarter",
    exp.Month: "month",
    exp.Week: "week",
    exp.WeekOfYear: "week",
    exp.Hour: "hour",
}
_MAX_DEPTH = 6


@dataclass
class Expression:
    """One column of the SELECT list."""

    aggregate: str | None = None
    words: list[str] = field(default_factory=list)
    """Of the columns, tables and labels that it reads."""
    divides: bool = False
    """By something other than a constant, which makes it a rate."""
    subtracts: bool = False
    adds: bool = False
    multiplies: bool = False
    windowed: bool = False
    rescaled: bool = False
    """Multiplied or divided by a constant, so that its source's unit no longer holds."""
    times_hundred: bool = False
    tests: bool = False
    """It holds a condition, so it counts or averages something other than the columns that it reads."""
    date_part: str | None = None


@dataclass
class Outline:
    expressions: list[Expression] = field(default_factory=list)
    """In the order of the result's columns; empty after a `*`."""
    tables: list[str] = field(default_factory=list)
    grouped: bool = False
    literals: list[str] = field(default_factory=list)


@lru_cache(maxsize=256)
def outline(sql: str, dialect: str) -> Outline:
    query = parse_query(sql, dialect)
    if query is None:
        return Outline()
    tables, literals, inner = [], [], {}
    for node in query.walk():
        if isinstance(node, exp.Table):
            tables += identifier_words(node.name)
        elif isinstance(node, exp.Literal) and not isinstance(node.parent, exp.Group | exp.Ordered | exp.Round):
            literals += [] if node.name[4:5] == "-" else [node.name]
        elif isinstance(node, exp.Alias) and node.parent is not query:
            inner[node.alias.lower()] = node.this
    selects = query.selects
    expressions = [] if any(select.is_star for select in selects) else [Expression() for _ in selects]
    for select, expression in zip(selects, expressions, strict=False):
        _read(select, expression, inner, tables, 0)
        if isinstance(select, exp.Alias):
            inner.setdefault(select.alias.lower(), select.this)
    grouped = any(expression.aggregate not in (None, "rank") and not expression.windowed for expression in expressions)
    for expression in expressions if grouped and query.args.get("group") else ():
        expression.aggregate = expression.aggregate or (None if expression.divides else "group")
    return Outline(expressions, tables, grouped, literals)


def _read(node: exp.Expr, into: Expression, inner: dict[str, exp.Expr], tables: list[str], depth: int) -> None:
    for part in node.walk(prune=lambda below: isinstance(below, exp.Order)):
        if isinstance(part, exp.Column):
            into.words += identifier_words(part.name)
            if depth < _MAX_DEPTH and len(into.words) < 100 and (source := inner.get(part.name.lower())) is not None:
                _read(source, into, {**inner, part.name.lower(): exp.Null()}, tables, depth + 1)
        elif isinstance(part, exp.Literal) and part.is_string:
            into.words += identifier_words(part.name)
        elif aggregate := _AGGREGATES.get(type(part)):
            into.aggregate = into.aggregate or aggregate
            if aggregate == "count" and not isinstance(part.this, exp.Distinct):
                into.words += tables[:1]
        elif isinstance(part, exp.Binary):
            _read_arithmetic(part, into)
        elif isinstance(part, exp.Window):
            into.windowed = True
        elif type(part) in _DATE_PARTS or isinstance(part, exp.Extract):
            into.date_part = _DATE_PARTS.get(type(part)) or part.name.lower()


def _read_arithmetic(node: exp.Binary, into: Expression) -> None:
    constants = [side.name for side in (node.left, node.right) if isinstance(side, exp.Literal)]
    if isinstance(node, exp.Div | exp.Mul) and constants:
        into.rescaled |= constants[0] not in ("1", "1.0")
        into.times_hundred |= isinstance(node, exp.Mul) and constants[0].partition(".")[0] == "100"
    into.divides |= isinstance(node, exp.Div) and not isinstance(node.right, exp.Literal)
    into.tests |= isinstance(node, exp.Predicate) and not node.find_ancestor(exp.Filter)
    into.subtracts |= isinstance(node, exp.Sub)
    into.multiplies |= isinstance(node, exp.Mul)
    into.adds |= isinstance(node, exp.Add)
