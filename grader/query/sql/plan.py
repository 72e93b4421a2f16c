"""What a query does, with its CTEs, subqueries and aliases seen through."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from operator import ge, gt, le, lt
from typing import Any, Literal, TypeAlias

Shape: TypeAlias = Literal["ordered", "yearly", "monthly", "intraweek", "irregular"]
Place: TypeAlias = Literal["filter", "branch", "absence"]
Operator: TypeAlias = Literal[
    "in", "not in", "like", "not like", "<", "<=", ">", ">=", "null", "not null", "join", "unknown"
]
COMPARE = {"<": lt, "<=": le, ">": gt, ">=": ge}


@dataclass(frozen=True, slots=True)
class TimeExpr:
    """What an expression would be worth if its one column held a given moment."""

    axis: str
    """The column, told apart from the same column of another use of the table."""
    at: Callable[[datetime], Any] | None = None
    """None for the bare column."""
    shape: Shape = "ordered"
    """Whether it only rises or falls with time, repeats each year or week, or changes only with the month."""
    grain: str | None = None
    steps: int = 0
    """How many functions `at` calls. Aliases that build on one another can double it at each turn."""


@dataclass(frozen=True, slots=True)
class Term:
    """An expression, reduced to what the checks need."""

    names: tuple[str, ...] = ()
    """The stored columns that it reads."""
    aliases: tuple[str, ...] = ()
    constant: bool = False
    value: Any = None
    time_expr: TimeExpr | None = None
    dated: bool = False
    """It goes through a date function, or holds today's date."""
    aggregates: frozenset[str] = frozenset()
    """Those inside it, with "ratio" for a division by something that is not constant."""
    scale: Decimal | None = Decimal(1)
    """The constant that it is multiplied by. None where we cannot tell that it rises with its columns."""
    ranks_by: "Sort | None" = None
    """For `row_number()` and the like."""

    @property
    def label(self) -> str:
        if self.aliases:
            return self.aliases[-1]
        columns, made = ", ".join(self.names), sorted(self.aggregates - {"lookup"})
        return f"{made[0]}({columns or '*'})" if len(made) == 1 else columns or "an expression"


@dataclass(frozen=True, slots=True)
class Sort:
    term: Term
    descending: bool


@dataclass(frozen=True, slots=True, eq=False)
class Predicate:
    """One comparison, with any NOT around it worked in."""

    term: Term
    operator: Operator
    values: tuple[Any, ...] = ()
    place: Place = "filter"
    """A "branch" is in a CASE, a FILTER or the like; an "absence" is under NOT EXISTS, NOT IN or EXCEPT."""


@dataclass(frozen=True, slots=True, eq=False)
class Connective:
    every: bool
    """AND rather than OR."""
    parts: "tuple[Condition, ...]"


Condition: TypeAlias = Predicate | Connective
Slice: TypeAlias = tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class TopN:
    """An ORDER BY, a LIMIT or a filter on a rank."""

    sort: Sort | None
    limit: int | None
    offset: int = 0
    outermost: bool = False


@dataclass(slots=True)
class Plan:
    outputs: list[Term] = field(default_factory=list)
    star: bool = False
    """It also returns stored columns that the SQL does not name."""
    slices: list[Slice] = field(default_factory=list)
    """The conditions on each set of rows that it looks at: a UNION's arm, a joined subquery, a FILTER."""
    tests: list[Predicate] = field(default_factory=list)
    cuts: list[TopN] = field(default_factory=list)
    aggregates: set[str] = field(default_factory=set)
    tables: list[str] = field(default_factory=list)
    columns: set[str] = field(default_factory=set)
    deduplicates: bool = False
    """It has a DISTINCT or a GROUP BY."""
    opaque: bool = False
    """It reads a table function or a pivot, which may filter in ways that we cannot see."""


def tests_in(condition: Condition) -> list[Predicate]:
    if isinstance(condition, Predicate):
        return [condition]
    return [test for part in condition.parts for test in tests_in(part)]
