"""A window's measures against its sets of rows, with their values in floating point.

These only find which candidates are worth computing. What settles a claim is the evaluator, in `Decimal`.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundrule.grader.candidates.operands import measures_of, row_sets_of
from groundrule.grader.candidates.templates import Candidate, templates
from groundrule.grader.candidates.windows import Window
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.tree import Apply, ColumnRef, Constant, Formula, FormulaError, walk
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.precision import chance, interval
from groundrule.grader.tables.table import Table
from groundrule.lazy import lazy

Values = NDArray[np.float64]
Picks = NDArray[np.intp]
"""Candidates, a row each: the positions of the template, the measure, the rows, the second measure and its rows."""

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "change": lambda old, new: (new - old) / abs(old),
}
_PLACES = {"A": (1, 2), "B": (3, 4), "C": (3, 2), "D": (1, 4)}
_SECONDS = ("none", "rows", "column", "both")


class Grid:
    def __init__(self, answer: ParsedAnswer, window: Window, evaluate: Evaluator) -> None:
        self.answer, self.window, self._evaluate = answer, window, evaluate
        self.measures = measures_of(answer, window)
        self.row_sets = row_sets_of(answer, window, evaluate)
        self.table_of_measure = np.array([-1 if m.table is None else m.table.position for m in self.measures])
        self.table_of_set = np.array([-1 if s.table is None else s.table.position for s in self.row_sets])
        self._evaluated: dict[tuple[Any, ...], float] = {}
        self.is_single = np.array([len(row_set.rows) == 1 for row_set in self.row_sets])

    @lazy
    def members(self) -> dict[Table, tuple[slice, NDArray[np.float32]]]:
        """For each table, where its sets stand, and which rows each holds."""
        found = {}
        for table in dict.fromkeys(filter(None, (row_set.table for row_set in self.row_sets))):
            own = np.flatnonzero(self.table_of_set == table.position)
            members = np.zeros((len(own), len(table.rows)), np.float32)
            for n, position in enumerate(own):
                members[n, self.row_sets[position].rows] = 1
            found[table] = slice(own[0], own[-1] + 1), members
        return found

    @lazy
    def totals(self) -> Values:
        """By measure and set: the cell, total, count or written figure. NaN where there is none."""
        totals = np.full((len(self.measures), len(self.row_sets)), np.nan)
        for m, (table, column) in enumerate(self.measures):
            if table is None:
                totals[m] = [float(s.figure.figure.value) if s.figure else np.nan for s in self.row_sets]
            elif column is None:
                span, members = self.members[table]
                totals[m, span] = members.sum(1)
            elif column.numbers:
                (span, members), values = self.members[table], column.floats
                is_known = np.isfinite(values)
                totals[m, span] = np.where(members @ is_known > 0, members @ np.where(is_known, values, 0), np.nan)
        return totals

    @lazy
    def agreeing(self) -> NDArray[np.bool_]:
        """By word, measure and set: whether the word is a figure that gives that total."""
        found = np.zeros((len(self.window.words), *self.totals.shape), bool)
        sizes = np.abs(self.totals)
        sizes[[measure.column is None for measure in self.measures]] = np.nan
        for t, word in enumerate(self.window.words):
            if word.figure and not (figure := word.figure.figure).is_bound:
                low, high = sorted(abs(float(end)) for end in interval(figure)) if figure.value else (0, 0)
                for factor in {1, 100 if figure.kind == "percent" else 1, float(figure.scale)}:
                    found[t] |= (low / factor <= sizes) & (sizes <= high / factor)
        return found

    @lazy
    def specificity(self) -> Values:
        """By word: from 0 for a rough figure, to 1 for one that no value gives by chance."""
        chances = [chance(word.figure.figure) if word.figure else 1 for word in self.window.words]
        specificity: Values = np.minimum(-np.log10(chances) / 3, 1)
        return specificity

    def masks(self) -> dict[str, NDArray[Any]]:
        """What tells which operands go together."""
        has_a_column = np.array([measure.column is not None for measure in self.measures])
        own_word = [min(row_set.words) if row_set.figure else -1 for row_set in self.row_sets]
        return {
            "table_of_measure": self.table_of_measure,
            "table_of_set": self.table_of_set,
            "has_a_column": has_a_column,
            "is_single": self.is_single,
            "word_of_set": np.array(own_word),
        }

    def candidate(self, pick: Picks) -> Candidate:
        template, measure, rows, second_measure, second_rows = pick.tolist()
        first, second = (
            (self.measures[measure], self.row_sets[rows]),
            (self.measures[second_measure], self.row_sets[second_rows]),
        )
        return Candidate(templates()[template], *first, *second)

    def reads_results(self, picks: Picks) -> NDArray[np.bool_]:
        """And none of the answer's other figures. For one pick, or for each of several."""
        return np.asarray((self.table_of_measure[picks[..., [1, 3]]] >= 0).all(-1))

    def may_be_cut(self, pick: Picks) -> bool:
        """It reads the whole of a result whose rows were cut short."""
        table = self.measures[pick[1]].table
        if table is None or not table.capped:
            return False
        reads_the_whole = any("whole" in self.row_sets[s].origins for s in (pick[2], pick[4]))
        return reads_the_whole or "W" in templates()[pick[0]].text

    def values(self, picks: Picks) -> Values:
        """NaN for a candidate that has no value."""
        values = np.full(len(picks), np.nan)
        with np.errstate(all="ignore"):
            for template in np.unique(picks[:, 0]):
                own = picks[:, 0] == template
                values[own] = self._values(templates()[template].formula, picks[own])
        return np.where(np.isfinite(values), values, np.nan)

    def _values(self, shape: Formula, picks: Picks) -> Any:
        if isinstance(shape, Constant):
            return float(shape.value or 0)
        if isinstance(shape, ColumnRef) and shape.name in _PLACES:
            measure, rows = _PLACES[shape.name]
            return self.totals[picks[:, measure], picks[:, rows]]
        if isinstance(shape, Apply) and shape.operation in _ARITHMETIC:
            return _ARITHMETIC[shape.operation](*(self._values(operand, picks) for operand in shape.operands))
        keys = [(shape, *key) for key in picks[:, _choices_read(shape)].tolist()]
        for key, pick in zip(keys, picks, strict=True):
            if key not in self._evaluated:
                self._evaluated[key] = self._by_the_evaluator(shape, pick)
        return np.array([self._evaluated[key] for key in keys])

    def _by_the_evaluator(self, shape: Formula, pick: Picks) -> float:
        try:
            numbers = set(self._evaluate(self.candidate(pick).formula(shape)).numbers)
        except FormulaError:
            return np.nan
        return float(numbers.pop()) if len(numbers) == 1 else np.nan


@cache
def _choices_read(shape: Formula) -> list[int]:
    """The positions in a pick on which a part of a template depends."""
    places = {node.name for node in walk(shape) if isinstance(node, ColumnRef)}
    return [1] if places <= {"W", "w"} else [1, 2] if places <= set("AaWwRQ") else [1, 2, 3, 4]


@cache
def template_traits() -> dict[str, NDArray[Any]]:
    listed = templates()
    return {
        "is_a_statement": np.array([template.is_a_statement for template in listed]),
        "second": np.array([_SECONDS.index(template.second) for template in listed]),
        "needs_one_row": np.array([template.rows == "one" for template in listed]),
        "needs_many_rows": np.array([template.rows == "many" for template in listed]),
        "reads_cells": np.array([template.reads_cells for template in listed]),
    }
