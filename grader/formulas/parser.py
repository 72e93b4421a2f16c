"""From a formula's text to its tree. The text is a subset of Python's expressions, and is never run as Python."""

import ast
import keyword
import re
from decimal import Decimal
from functools import reduce

from groundrule.grader.formulas.operations import OPERATIONS
from groundrule.grader.formulas.tree import (
    PRECEDENCE,
    Apply,
    ColumnRef,
    Constant,
    FigureRef,
    Formula,
    FormulaError,
    Select,
    Span,
    apply,
)

MAX_CHARACTERS = 2000
MAX_DEPTH = 40
MAX_MAGNITUDE = 30

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.And: "and",
    ast.BitAnd: "and",
    ast.Or: "or",
    ast.BitOr: "or",
    ast.Is: "==",
    ast.IsNot: "!=",
    ast.Not: "not",
    ast.Invert: "not",
    ast.USub: "negative",
}
_PYTHON_NAMES = {"sum": "total", "avg": "mean", "min": "least", "max": "greatest", "len": "count"}
_JSON_NAMES = {"true": True, "false": False, "null": None}
_KEYWORD_COLUMN = re.compile(rf"\b(T\d+)\.({'|'.join(keyword.kwlist)})\b")


def parse(text: str) -> Formula:
    """Raises `FormulaError`, and nothing else."""
    if len(text) > MAX_CHARACTERS:
        raise FormulaError(f"A formula may have {MAX_CHARACTERS:,} characters at most.")
    if "\\" in re.sub(r'\\(?:["\\nrtbf]|u[0-9a-fA-F]{4})', "", text) or re.search(
        r"\d(?:[aioO]|for|not|els)", _bare(text)
    ):
        # Python would warn of these on the host's stderr, and its warning filters cannot be set for one thread.
        raise FormulaError("It has a stray backslash, or a word joined to a number.")
    try:
        body = ast.parse(_KEYWORD_COLUMN.sub(r'\1["\2"]', text.strip()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise FormulaError("It is not one Python expression.") from None
    return _formula(body, 0)


def _bare(text: str) -> str:
    """Without its strings and names."""
    return re.sub(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<![\w])[^\W\d]\w*""", " ", text)


def _formula(node: ast.expr, depth: int) -> Formula:
    if depth > MAX_DEPTH:
        raise FormulaError(f"A formula may be nested {MAX_DEPTH} deep at most.")
    match node:
        case ast.Constant(value):
            return _constant(value)
        case ast.Name(name) if name in _JSON_NAMES:
            return Constant(_JSON_NAMES[name])
        case ast.Name(name) if re.fullmatch(r"F[0-9]{1,6}", name):
            return FigureRef(int(name[1:]))
        case ast.Attribute(ast.Name(table), column) | ast.Subscript(ast.Name(table), ast.Constant(str(column))) if (
            re.fullmatch(r"T[0-9]{1,4}", table)
        ):
            return ColumnRef(int(table[1:]), column)
        case ast.Subscript(source, rows):
            return Select(_formula(source, depth + 1), _rows(rows, depth + 1))
        case ast.List(items) | ast.Tuple(items):
            return apply("list", *(_formula(item, depth + 1) for item in items))
        case ast.Call(ast.Name(name), operands, []):
            return _call(_PYTHON_NAMES.get(name, name), [_formula(operand, depth + 1) for operand in operands])
    return _operator(node, depth + 1)


def _operator(node: ast.expr, depth: int) -> Formula:
    match node:
        case ast.UnaryOp(ast.UAdd(), operand):
            return _formula(operand, depth)
        case ast.UnaryOp(operator, operand):
            inner = _formula(operand, depth)
            if isinstance(operator, ast.USub) and isinstance(inner, Constant) and isinstance(inner.value, Decimal):
                return Constant(-inner.value)
            return apply(_OPERATORS[type(operator)], inner)
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return apply(_OPERATORS[type(operator)], _formula(left, depth), _formula(right, depth))
        case ast.BoolOp(operator, operands):
            return _joined(_OPERATORS[type(operator)], [_formula(o, depth + len(operands)) for o in operands])
        case ast.Compare(first, operators, others):
            sides = [_formula(side, depth + len(operators)) for side in (first, *others)]
            return _joined("and", list(map(_comparison, operators, sides, sides[1:])))
    raise FormulaError(
        "It may hold only columns such as T0.name, rows in brackets, operators and the listed functions."
    )


def _comparison(operator: ast.cmpop, left: Formula, right: Formula) -> Formula:
    if isinstance(operator, ast.NotIn):
        return apply("not", apply("in", left, right))
    name = _OPERATORS[type(operator)]
    if right == Constant(None) and name in ("==", "!="):
        return apply("missing", left) if name == "==" else apply("not", apply("missing", left))
    return apply(name, left, right)


def _joined(operation: str, operands: list[Formula]) -> Formula:
    return reduce(lambda left, right: apply(operation, left, right), operands)


def _call(name: str, operands: list[Formula]) -> Formula:
    if name not in OPERATIONS or name in PRECEDENCE:
        raise FormulaError(f"There is no function `{name:.40}`.")
    if len(operands) not in OPERATIONS[name].operands:
        raise FormulaError(f"`{name}` does not take {len(operands)} arguments.")
    return Apply(name, tuple(operands))


def _constant(value: object) -> Constant:
    if value is None or isinstance(value, str | bool):
        return Constant(value)
    if isinstance(value, int | float) and (not value or 10.0**-MAX_MAGNITUDE < abs(value) < 10.0**MAX_MAGNITUDE):
        return Constant(Decimal(repr(value)))
    raise FormulaError("A constant must be text, or a number of ordinary size.")


def _rows(node: ast.expr, depth: int) -> tuple[int, ...] | Span | Formula:
    if isinstance(node, ast.Slice) and node.step is None:
        if any(isinstance(end, ast.Name) for end in (node.lower, node.upper)):
            raise FormulaError("A run of rows takes whole numbers. For the first F1 rows, use top(...) or bottom(...).")
        start, stop = (_position(_formula(end, depth)) if end else None for end in (node.lower, node.upper))
        return Span(start, stop)
    rows = _formula(node, depth)
    if isinstance(rows, Apply) and rows.operation == "list":
        return tuple(map(_position, rows.operands))
    return (_position(rows),) if isinstance(rows, Constant) else rows


def _position(formula: Formula) -> int:
    if isinstance(formula, Constant) and isinstance(formula.value, Decimal) and formula.value == int(formula.value):
        return int(formula.value)
    raise FormulaError("A row's position must be a whole number.")
