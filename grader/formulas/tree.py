"""The formula tree, and its one text form."""

import json
import keyword
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeAlias

PRECEDENCE = {
    "or": 1,
    "and": 2,
    "not": 3,
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in"), 4),
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "negative": 7,
    "**": 8,
}
_ATOM = 9


class FormulaError(ValueError):
    """A formula that does not parse or run. The message is written for the model that must mend it."""


@dataclass(frozen=True, slots=True)
class Constant:
    value: Decimal | str | bool | None

    def __str__(self) -> str:
        if isinstance(self.value, Decimal):
            return format(self.value, "f")
        return json.dumps(self.value, ensure_ascii=False) if isinstance(self.value, str) else str(self.value)


@dataclass(frozen=True, slots=True)
class FigureRef:
    """What the answer wrote for another of its figures, as in the count of depots over `F2` crates."""

    number: int

    def __str__(self) -> str:
        return f"F{self.number}"


@dataclass(frozen=True, slots=True)
class ColumnRef:
    result: int
    name: str

    def __str__(self) -> str:
        is_plain = self.name.isascii() and self.name.isidentifier() and not keyword.iskeyword(self.name)
        return f"T{self.result}.{self.name}" if is_plain else f"T{self.result}[{Constant(self.name)}]"


@dataclass(frozen=True, slots=True)
class Select:
    """Some rows of a column: by position, by a run of positions, or by a test."""

    source: "Formula"
    rows: "tuple[int, ...] | Span | Formula"

    def __str__(self) -> str:
        rows = self.rows
        inside = rows if not isinstance(rows, tuple) else rows[0] if len(rows) == 1 else list(rows)
        return f"{_bracketed(self.source, _ATOM)}[{inside}]"


@dataclass(frozen=True, slots=True)
class Span:
    start: int | None
    stop: int | None

    def __str__(self) -> str:
        return ":".join("" if end is None else str(end) for end in (self.start, self.stop))


@dataclass(frozen=True, slots=True)
class Apply:
    """An operator or a function from `operations.OPERATIONS`."""

    operation: str
    operands: "tuple[Formula, ...]"

    def __str__(self) -> str:
        name, level = self.operation, PRECEDENCE.get(self.operation)
        if level is None:
            listed = ", ".join(map(str, self.operands))
            return f"[{listed}]" if name == "list" else f"{name}({listed})"
        if len(self.operands) == 1:
            return ("not " if name == "not" else "-") + _bracketed(self.operands[0], level)
        left, right = self.operands
        groups_leftward = name in ("or", "and", "+", "-", "*", "/")
        return f"{_bracketed(left, level + (not groups_leftward))} {name} {_bracketed(right, level + 1)}"


Formula: TypeAlias = Constant | FigureRef | ColumnRef | Select | Apply


def apply(operation: str, *operands: Formula | Decimal | int) -> Apply:
    return Apply(operation, tuple(Constant(Decimal(o)) if isinstance(o, Decimal | int) else o for o in operands))


def children(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Select):
        return (formula.source, formula.rows) if isinstance(formula.rows, Formula) else (formula.source,)
    return formula.operands if isinstance(formula, Apply) else ()


def walk(formula: Formula) -> Iterator[Formula]:
    yield formula
    for child in children(formula):
        yield from walk(child)


def rewritten(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """With `change` applied to every node, the leaves first."""
    if isinstance(formula, Apply):
        formula = Apply(formula.operation, tuple(rewritten(operand, change) for operand in formula.operands))
    elif isinstance(formula, Select):
        rows = rewritten(formula.rows, change) if isinstance(formula.rows, Formula) else formula.rows
        formula = Select(rewritten(formula.source, change), rows)
    return change(formula)


def _bracketed(formula: Formula, level: int) -> str:
    own = PRECEDENCE.get(formula.operation, _ATOM) if isinstance(formula, Apply) else _ATOM
    if isinstance(formula, Constant) and isinstance(formula.value, Decimal) and formula.value < 0:
        own = PRECEDENCE["negative"]
    return f"({formula})" if own < level else str(formula)
