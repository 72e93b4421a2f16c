"""One query that ran: what its SQL does, and what its rows show."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from groundrule.grader.evidence import Result
from groundrule.grader.grain.schema import Schema
from groundrule.grader.house_rules import HouseRules
from groundrule.grader.query.sql.plan import Plan, Predicate, Term, TopN
from groundrule.grader.query.vocabulary import words_in
from groundrule.text.words import word_keys

MAX_ROWS_READ = 2_000
"""A longer result is taken to hold whatever name is looked for in it."""

_COMMENT = re.compile(r"('[^']*')|--[^\n]*|/\*.*?(?:\*/|$)", re.DOTALL)


@dataclass(frozen=True)
class Query:
    result: Result
    plan: Plan
    rules: HouseRules
    dialect: str

    @cached_property
    def text(self) -> str:
        """The SQL without its comments, which may say anything."""
        return _COMMENT.sub(lambda found: found[1] or " ", self.result.sql or "")

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.rules.tables, self.result.database.tables if self.result.database else None)

    @cached_property
    def stored_words(self) -> set[str]:
        """Of its tables and columns. An alias is left out, since `max(x) AS average` is no average."""
        names = [*self.plan.tables, *self.plan.columns, *(self.result.columns if self.plan.star else ())]
        codes = {part for name in names if not name.isalpha() for part in name.lower().split("_") if not part.isalpha()}
        return self._described(names) | codes

    @cached_property
    def short_cells(self) -> set[str]:
        return {cell[:200] for row in self.result.rows[:MAX_ROWS_READ] for cell in row if isinstance(cell, str)}

    @cached_property
    def cell_words(self) -> set[str]:
        return set(word_keys(" ".join(self.short_cells)))

    @property
    def filters(self) -> list[Predicate]:
        return [test for test in self.plan.tests if test.place == "filter" and test.operator != "join"]

    @property
    def is_one_total(self) -> bool:
        outputs = self.plan.outputs
        return len(self.result.rows) == 1 and not self.plan.star and all(term.aggregates for term in outputs)

    @property
    def terms(self) -> list[Term]:
        return [*self.plan.outputs, *(test.term for test in self.plan.tests)]

    def words_for(self, term: Term) -> set[str]:
        return self._described([*term.names, *term.aliases])

    def _described(self, names: list[str]) -> set[str]:
        meanings = [self.result.descriptions.get(name) for name in names]
        meanings += [rule.meaning for name, rule in self.rules.columns.items() if name.lower() in names]
        return words_in([*names, *filter(None, meanings)])

    def position_of(self, term: Term) -> int | None:
        """The column of the result that shows `term`."""
        if self.plan.star:
            names = [column.lower() for column in self.result.columns]
            return next((names.index(name) for name in (*term.aliases, *term.names[:1]) if name in names), None)
        for position, output in enumerate(self.plan.outputs[: len(self.result.columns)]):
            if (output.names, output.aggregates) == (term.names, term.aggregates) and not output.constant:
                return position
        return None

    def sample(self, position: int) -> Any:
        return next((row[position] for row in self.result.rows[:20] if row[position] is not None), None)

    def shown(self, term: Term) -> Any:
        """One of the term's values, if the rows have any."""
        position = self.position_of(term)
        return None if position is None else self.sample(position)

    def drops_rows(self, cut: TopN) -> bool:
        return cut.limit is not None and (not cut.outermost or len(self.result.rows) >= cut.limit)


def as_number(cell: Any) -> float | None:
    """None for what is not a finite number."""
    number = float(Decimal(cell)) if isinstance(cell, int | float | Decimal) else math.nan
    return number if math.isfinite(number) else None


def quoted(values: Iterable[Any]) -> str:
    shown = [f"'{value:.60}'" if isinstance(value, str) else str(value) for value in values]
    return ", ".join(shown[:5]) + (" and more" if len(shown) > 5 else "")
