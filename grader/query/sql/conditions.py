"""From a predicate's tree to tests joined by AND and OR, with every NOT pushed down."""

from dataclasses import replace
from typing import Any, Protocol

from sqlglot import exp

from groundrule.grader.query.sql.plan import Condition, Connective, Operator, Place, Predicate, Term
from groundrule.grader.query.sql.terms import Context, blend, read_term

_OPERATORS: dict[str, Operator] = {
    "eq": "in",
    "nullsafeeq": "in",
    "neq": "not in",
    "nullsafeneq": "not in",
    "gt": ">",
    "gte": ">=",
    "lt": "<",
    "lte": "<=",
    "like": "like",
    "ilike": "like",
}
_PAIRS: tuple[tuple[Operator, Operator], ...] = (
    ("in", "not in"),
    ("like", "not like"),
    ("<", ">="),
    (">", "<="),
    ("null", "not null"),
)
OPPOSITE = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_MIRRORED: dict[Operator, Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_PATTERNS = {"startswith": "{}%", "endswith": "%{}", "contains": "%{}%"}
ALWAYS = Connective(True, ())


class Membership(Context, Protocol):
    def members(self, query: exp.Expr, place: Place) -> None:
        """Take note of a subquery under IN or EXISTS."""


def read_condition(node: exp.Expr, context: Membership, place: Place, negated: bool = False) -> Condition:
    if isinstance(node, exp.Paren | exp.Not | exp.Escape):
        return read_condition(node.this, context, place, negated != isinstance(node, exp.Not))
    if isinstance(node, exp.And | exp.Or):
        parts = tuple(read_condition(part, context, place, negated) for part in node.flatten())
        return Connective(isinstance(node, exp.And) != negated, parts)
    negated = negated != bool(node.args.get("negate"))
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
        return read_condition(node.this, context, place, negated == node.expression.this)
    if query := node.this if isinstance(node, exp.Exists) else node.args.get("query"):
        context.members(query, "absence" if negated else place)
        if isinstance(node, exp.Exists):
            return ALWAYS
        return Predicate(read_term(node.this, context), "join", place=place)
    tests = [
        replace(test, operator=OPPOSITE.get(test.operator, test.operator) if negated else test.operator, place=place)
        if negated or place != "filter"
        else test
        for test in _tests(node, context)
    ]
    return tests[0] if len(tests) == 1 else Connective(not negated, tuple(tests))


def _tests(node: exp.Expr, context: Context) -> list[Predicate]:
    if isinstance(node, exp.Between):
        subject, low, high = (read_term(node.args[key], context) for key in ("this", "low", "high"))
        return [*_compared(subject, ">=", [low]), *_compared(subject, "<=", [high])]
    if isinstance(node, exp.In):
        members = node.expressions or [node.args.get("unnest") or node.args.get("field") or exp.Null()]
        return _compared(read_term(node.this, context), "in", [t for m in members for t in _listed(m, context)])
    if node.key in _OPERATORS:
        return _compared(read_term(node.this, context), _OPERATORS[node.key], _listed(node.expression, context))
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
        return [Predicate(read_term(node.this, context), "null")]
    if isinstance(node, exp.Column):
        return [Predicate(read_term(node, context), "in", (True,))]
    parts = [read_term(child, context) for child in node.iter_expressions()]
    if node.key in _PATTERNS and len(parts) == 2 and isinstance(parts[1].value, str):
        return [Predicate(parts[0], "like", (_PATTERNS[node.key].format(parts[1].value),))]
    return [Predicate(blend(parts), "unknown", tuple(part.value for part in parts if part.constant))] if parts else []


def _listed(node: exp.Expr, context: Context) -> list[Term]:
    """The members of `ANY(...)`, of an array or of a bound list; else the one term."""
    if isinstance(node, exp.Any | exp.Paren | exp.Array | exp.Unnest):
        return [term for child in node.iter_expressions() for term in _listed(child, context)]
    term = read_term(node, context)
    if isinstance(term.value, list | tuple):
        return [Term(constant=True, value=value) for value in term.value]
    return [term]


def _compared(left: Term, operator: Operator, right: list[Term]) -> list[Predicate]:
    if left.constant and len(right) == 1:
        if right[0].constant:
            return []
        left, operator, right = right[0], _MIRRORED.get(operator, operator), [left]
    if right and all(term.constant for term in right):
        values: tuple[Any, ...] = tuple(term.value for term in right)
        return [Predicate(left, operator, values)]
    joins = operator == "in" and all(term.time_expr and not term.aggregates for term in (left, *right))
    return [Predicate(blend([left, *right]), "join" if joins else "unknown")]
