"""What a statement's formula says, in one form for all the ways of writing it: a set of comparisons between cells."""

from decimal import Decimal
from itertools import cycle, pairwise, product

from groundrule.grader.formulas.tree import Apply, ColumnRef, walk

_ARITHMETIC = ("+", "-", "*", "/")
_ORDERS = {">": 1, ">=": 1, "<": -1, "<=": -1, "greatest": 1, "least": -1, "rank": 1, "rank_low": -1}


def telling_operations(formula):
    """Two formulas that differ in these do not mean the same."""
    return {node.operation for node in walk(formula) if isinstance(node, Apply)} & {"/", "-", "mean", "near"}


def meaning_of(formula, evaluate):
    name, operands = (formula.operation, formula.operands) if isinstance(formula, Apply) else (None, ())
    if name in ("and", "all"):
        return frozenset().union(*(meaning_of(operand, evaluate) for operand in operands))
    if name in _ORDERS:
        if _is(operands[0], "steps"):
            pairs = [pair[::-1] for pair in pairwise(_items(operands[0].operands[0], evaluate))]
        else:
            pairs = _paired(*(_items(operand, evaluate) for operand in operands))
        return _ordered(pairs, name)
    if name == "==":
        for one, other in (operands, operands[::-1]):
            if _is(other, "greatest", "least"):
                rivals = [item for operand in other.operands for item in _items(operand, evaluate)]
                return _ordered(product(_items(one, evaluate), rivals), other.operation)
            if _is(one, "rank", "rank_low") and _items(other, evaluate) == [1]:
                return _ordered(product(*(_items(operand, evaluate) for operand in one.operands)), one.operation)
    if name in ("==", "near"):
        return frozenset([(name, frozenset(tuple(_items(operand, evaluate)) for operand in operands))])
    return frozenset(_items(formula, evaluate))


def _is(formula, *operations):
    return isinstance(formula, Apply) and formula.operation in operations


def _ordered(pairs, by):
    return frozenset(pair[:: _ORDERS[by]] for pair in pairs if pair[0] != pair[1])


def _paired(ones, others):
    """One item stands against each of several."""
    return [pair for pair, _ in zip(zip(cycle(ones), cycle(others)), max(ones, others, key=len), strict=False)]


def _items(formula, evaluate):
    if not any(isinstance(node, ColumnRef) for node in walk(formula)):
        item = evaluate(formula).item
        return [float(f"{item:.9g}") if isinstance(item, Decimal) else item]
    if not isinstance(formula, Apply):
        value = evaluate(formula)
        return [(*((c.table.position, c.index) for c in value.columns), row) for row in sorted(value.rows)]
    operands = [_items(operand, evaluate) for operand in formula.operands]
    if formula.operation in _ARITHMETIC:
        return [(formula.operation, *pair) for pair in _paired(*operands)]
    return [(formula.operation, *map(tuple, operands))]
