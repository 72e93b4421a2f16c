"""The shapes that a claim's formula may have, from `specs/templates.json`, and filling them in."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal, NamedTuple

from groundrule import specs
from groundrule.grader.candidates.operands import Measure, RowSet, reference
from groundrule.grader.candidates.units import declared_factor
from groundrule.grader.formulas.parser import parse
from groundrule.grader.formulas.tree import (
    ColumnRef,
    Constant,
    Formula,
    FormulaError,
    Select,
    Span,
    apply,
    rewritten,
    walk,
)
from groundrule.grader.tables.columns import Column
from groundrule.lazy import lazy
from groundrule.text.figures import Figure

_SHARES = {1: (1.0,), 2: (0.8, 0.2)}


@dataclass(frozen=True, eq=False)
class Template:
    text: str
    formula: Formula
    is_a_statement: bool
    second: Literal["none", "rows", "column", "both"]
    """In what its second operand differs from its first."""
    rows: Literal["one", "many", "any"]
    meaning: str | None
    """For a judge that chooses among templates. One that has none is not offered."""

    @lazy
    def reads_cells(self) -> bool:
        """It needs a real column, and not a count or a written figure."""
        return any(isinstance(node, ColumnRef) and node.name not in "ABCDW" for node in walk(self.formula))


class Candidate(NamedTuple):
    template: Template
    measure: Measure
    rows: RowSet
    second_measure: Measure
    second_rows: RowSet

    def formula(self, shape: Formula | None = None) -> Formula:
        """Of the template, or of one part of it. Raises `FormulaError` if an operand does not fit its place."""
        return rewritten(
            shape or self.template.formula, lambda n: self._fill(n.name) if isinstance(n, ColumnRef) else n
        )

    def likely_factors(self, figure: Figure) -> list[tuple[float, float]]:
        """What may turn its value into the figure's unit, each with its probability, going by the column alone."""
        column, second = self.measure.column, self.second_measure.column
        is_a_ratio = re.search(r"/|change", self.template.text) is not None and "total(a * b)" not in self.template.text
        if figure.kind in ("percent", "points", "fraction"):
            factors = [Decimal(100)] if is_a_ratio else column.percent_factors if column else [Decimal(1)]
            by = 100 if figure.kind == "fraction" else 1
            return [(float(factor / by), share) for factor, share in zip(factors, _SHARES[len(factors)], strict=True)]
        if figure.kind in ("multiple", "ordinal") or (is_a_ratio and column is second):
            return [(1.0, 1.0)]
        declared = float(declared_factor(column, figure))
        if declared != 1:
            return [(declared, 0.998), (1.0, 0.002)]
        # A column may be in thousands or in minutes, and not say so.
        unsaid = [1e3, 1e6, 1e9, 1e-3, 60, 1 / 60] if figure.scale != 1 or figure.unit else [100.0, 1e3, 0.01]
        return [(1.0, 0.95), *((factor, 0.05 / len(unsaid)) for factor in unsaid)]

    def _fill(self, place: str) -> Formula:
        measure = self.measure if place in "AaDdWwRQN" else self.second_measure
        rows = self.rows if place in "AaCcRQ" else self.second_rows
        if place in "Wwx":
            return _value(measure, None) if place == "W" else _cells(measure, None)
        if place in "RQ":
            alike = [other for other in _column(measure).table.measures if other.is_like(_column(measure))]
            return apply("total" if place == "R" else "mean", *(_value(Measure(c.table, c), rows) for c in alike[:24]))
        if self.template.is_a_statement and measure.table is None and rows.figure and place == "B":
            return _in_the_unit_of(self.measure.column, _value(measure, rows), rows.figure.figure)
        if place == "N":
            return Constant(_periods_between(self.rows, self.second_rows))
        return _value(measure, rows) if place.isupper() else _cells(measure, rows)


@cache
def templates() -> tuple[Template, ...]:
    listed = specs.load("templates")
    return tuple(
        Template(
            entry["formula"],
            parse(re.sub(r"\b([A-Za-z])\b", r"T0.\1", entry["formula"])),
            kind == "statements",
            second,
            entry.get("rows", "any"),
            entry.get("meaning"),
        )
        for kind in ("figures", "statements")
        for entry in listed[kind]
        for second in entry.get("second", "none").split()
    )


def _column(measure: Measure) -> Column:
    if measure.column is None:
        raise FormulaError("The template needs a column.")
    return measure.column


def _cells(measure: Measure, rows: RowSet | None) -> Formula:
    column = reference(_column(measure))
    if rows is not None and rows.table is not measure.table:
        raise FormulaError("The rows are of another result.")
    if rows is None or ("whole" in rows.origins and len(rows.rows) > 1):
        return column
    is_a_run = len(rows.rows) > 3 and rows.rows[-1] - rows.rows[0] == len(rows.rows) - 1
    return Select(column, rows.test or (Span(rows.rows[0], rows.rows[-1] + 1) if is_a_run else tuple(rows.rows)))


def _value(measure: Measure, rows: RowSet | None) -> Formula:
    """A cell, the total of several, a count of rows, or a written figure."""
    if measure.table is None:
        if rows is None or rows.table is not None or rows.test is None:
            raise FormulaError("The template needs a result.")
        return rows.test
    if measure.column is None:
        filled = next(
            (column for column in measure.table.columns if None not in column.distinct), measure.table.columns[0]
        )
        is_tested = rows is not None and rows.table is measure.table and rows.test is not None
        return apply(
            "count", rows.test if rows and rows.test and is_tested else _cells(Measure(measure.table, filled), rows)
        )
    cells = _cells(measure, rows)
    return cells if rows is not None and len(rows.rows) == 1 else apply("total", cells)


def _in_the_unit_of(column: Column | None, written: Formula, figure: Figure) -> Formula:
    is_a_rate = column is not None and figure.kind == "percent"
    factor = column.percent_factors[0] if column and is_a_rate else declared_factor(column, figure)
    return written if factor == 1 else apply("/", written, factor)


def _periods_between(one: RowSet, other: RowSet) -> Decimal:
    """In years, where the rows are years."""
    if one.table is None or not one.rows or not other.rows:
        raise FormulaError("The template needs rows.")
    days = [timeline.day(rows.rows[0]) for timeline in one.table.timelines[:1] for rows in (one, other)]
    if days and days[0] and days[1] and days[0].month == days[1].month:
        return Decimal(abs(days[0].year - days[1].year))
    return Decimal(abs(one.rows[0] - other.rows[0]))
