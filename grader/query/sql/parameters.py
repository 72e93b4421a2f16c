"""Matching a query's placeholders with the values that were bound to them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, TypeAlias

from sqlglot import exp

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any] | None

_CLAUSES = ("with_", "this", "expression", "expressions", "from_", "joins", "where", "group", "having", "qualify")


def bound_values(tree: exp.Expr, parameters: Parameters) -> dict[int, Any]:
    """Each placeholder's value, by the `id` of its node."""
    if not parameters:
        return {}
    values, places = {}, count()
    for node in _in_written_order(tree):
        if isinstance(node, exp.Placeholder | exp.Parameter):
            number = node.name.removeprefix("_")
            with suppress(LookupError):
                if isinstance(parameters, Mapping):
                    values[id(node)] = parameters[node.name]
                elif number.isdigit() or not node.this:
                    values[id(node)] = parameters[int(number) - 1 if node.this else next(places)]
    return values


def _in_written_order(node: exp.Expr) -> list[exp.Expr]:
    """The tree keeps a query's clauses in the order that they were built, which puts WITH last and LIMIT early."""
    children = list(node.iter_expressions())
    if isinstance(node, exp.Query):
        clauses = (*_CLAUSES, "order", "limit", "offset")
        children.sort(key=lambda child: clauses.index(child.arg_key) if child.arg_key in clauses else len(clauses))
    elif isinstance(node, exp.DateDiff) and node.args.get("unit"):
        children.reverse()
    return [node, *(below for child in children for below in _in_written_order(child))]
