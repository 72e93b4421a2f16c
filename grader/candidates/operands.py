"""The measures and the sets of rows that a window's claims may be about."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations, groupby, islice, pairwise
from typing import Literal, NamedTuple, TypeAlias

from groundrule.grader.candidates.windows import Window
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.tree import ColumnRef, Constant, FigureRef, Formula, FormulaError, apply
from groundrule.grader.formulas.values import as_item
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Dimension, Table

MAX_TABLES = 6
MAX_COLUMNS = 30
MAX_SINGLE_ROWS = 40
MAX_GROUPS = 48
"""Sets of several rows, for one result."""
_FEW_VALUES = 8
_TESTED_COLUMNS = 4
_MAX_ROWS_TO_GUESS_TESTS = 2000

Origin: TypeAlias = Literal[
    "row", "whole", "listed", "named", "overlap", "union", "range", "rest", "first", "last", "quoted", "up_to", "since",
    "group", "above", "below", "equal", "ahead", "null", "true", "false", "written",
]  # fmt: skip


class Measure(NamedTuple):
    """A column; with none, the count of a table's rows; with no table either, the figures that the text gives."""

    table: Table | None
    column: Column | None


@dataclass(eq=False)
class RowSet:
    table: Table | None
    rows: Sequence[int]
    origins: set[Origin] = field(default_factory=set)
    words: set[int] = field(default_factory=set)
    """The window's words that it was made from."""
    test: Formula | None = None
    """What picks its rows, if not their positions. For a written figure, its value."""
    tested: set[Column] = field(default_factory=set)
    figure: PlacedFigure | None = None


class _Named(NamedTuple):
    dimension: Dimension
    rows: frozenset[int]
    words: set[int]
    line: int
    block: int


def measures_of(answer: ParsedAnswer, window: Window) -> list[Measure]:
    tables = answer.filled[:MAX_TABLES]
    columns = [column for table in tables for column in table.columns]
    if len(columns) > MAX_COLUMNS:
        named = answer.vocabulary.scores([word.key for word in window.words if word.key])
        kept = set(sorted(columns, key=lambda c: (-named.get(c, 0), c.role != "measure", c.index))[:MAX_COLUMNS])
        columns = [column for column in columns if column in kept]
    return [*(Measure(c.table, c) for c in columns), *(Measure(t, None) for t in tables), Measure(None, None)]


def row_sets_of(answer: ParsedAnswer, window: Window, evaluate: Evaluator) -> list[RowSet]:
    written = [
        RowSet(None, (), {"written"}, {n}, _as_written(word.figure, answer), figure=word.figure)
        for n, word in enumerate(window.words)
        if word.figure
    ]
    mentions: dict[Mention, set[int]] = {}
    for n, word in enumerate(window.words):
        if word.mention:
            mentions.setdefault(word.mention, set()).add(n)
    sets = (_RowSets(table, window, mentions, written, evaluate).all() for table in answer.filled[:MAX_TABLES])
    return [*(row_set for of_a_table in sets for row_set in of_a_table), *written]


def reference(column: Column) -> ColumnRef:
    return ColumnRef(column.table.position, column.name)


def _as_written(placed: PlacedFigure, answer: ParsedAnswer) -> Formula:
    if (number := answer.figure_numbers.get(placed)) is None:
        return Constant(placed.figure.value)
    return FigureRef(number) if placed.figure.scale == 1 else apply("*", FigureRef(number), placed.figure.scale)


class _RowSets:
    """Sets with the same rows are one set. The likelier kinds come first, as there is room for only so many."""

    def __init__(
        self,
        table: Table,
        window: Window,
        mentions: dict[Mention, set[int]],
        written: list[RowSet],
        evaluate: Evaluator,
    ) -> None:
        self._table, self._written, self._evaluate = table, written, evaluate
        self._named = [
            _Named(dimension, rows.members, words, sentence.line, sentence.block)
            for mention, words in mentions.items()
            for sentence in [window.words[min(words)].passage.sentence]
            for dimension, rows in mention.rows.items()
            if rows.table is table and rows
        ]
        self._sets: dict[frozenset[int], RowSet] = {}
        self._room = MAX_GROUPS

    def all(self) -> list[RowSet]:
        table, body = self._table, self._table.whole.indexes
        named = (row for one in sorted(self._named, key=lambda one: len(one.rows)) for row in islice(one.rows, 12))
        singles = (
            range(len(table.rows)) if len(table.rows) <= MAX_SINGLE_ROWS else [0, 1, 2, len(table.rows) - 1, *named]
        )
        for row in sorted(islice(dict.fromkeys(singles), MAX_SINGLE_ROWS)):
            self._add([row], "row")
        self._add(body, "whole")
        self._add_named()
        self._add_quoted()
        self._add_ends()
        self._add_groups()
        self._add_tests()
        self._add_stretches()
        listed = [RowSet(table, body, {"listed"})] if table.capped and len(body) > 1 else []
        return [*self._sets.values(), *listed]

    def _add(
        self, rows: Iterable[int], origin: Origin | None, words: Iterable[int] = (), test: Formula | None = None
    ) -> RowSet | None:
        members = frozenset(rows)
        if members not in self._sets:
            if not members or (self._room <= 0 and len(members) > 1):
                return None
            self._room -= len(members) > 1
            self._sets[members] = RowSet(self._table, sorted(members), test=test)
        found = self._sets[members]
        found.origins.update(filter(None, [origin]))
        found.words.update(words)
        return found

    def _add_named(self) -> None:
        body = self._table.whole.members
        for one in self._named:
            self._add(one.rows, "named", one.words)
        for _, sentence in groupby(self._named, key=lambda one: one.line):
            for one, other in combinations(list(sentence)[:12], 2):
                if one.dimension is not other.dimension:
                    self._add(one.rows & other.rows, "overlap", one.words | other.words)
        for dimension in dict.fromkeys(one.dimension for one in self._named):
            alike = [one for one in self._named if one.dimension is dimension]
            for run in _runs(alike):
                rows, words = self._add_union(run, "union")
                if len(run) == 2:
                    self._add(range(min(rows), max(rows) + 1), "range", words)
            for _, listed in groupby(alike, key=lambda one: one.block):
                self._add_union(list(listed), "union")
            seen: frozenset[int] = frozenset()
            for one in alike[:4]:
                seen |= one.rows
                self._add(body - seen, "rest")
                self._add(body - one.rows, "rest")

    def _add_union(self, run: list[_Named], origin: Origin) -> tuple[frozenset[int], set[int]]:
        rows = frozenset(row for one in run for row in one.rows)
        words = {word for one in run for word in one.words}
        self._add(rows, origin, words)
        return rows, words

    def _add_quoted(self) -> None:
        """ "76, 55 and 46, or 177 in all": rows that are named only by their figures."""
        rows_by_line: dict[int, list[tuple[int, set[int]]]] = {}
        for written in self._written if len(self._table.rows) <= MAX_SINGLE_ROWS else ():
            if placed := written.figure:
                rows = {
                    row
                    for c in self._table.measures
                    for row, value in enumerate(c.values)
                    if value == placed.figure.value
                }
                if len(rows) == 1:
                    rows_by_line.setdefault(placed.passage.sentence.block, []).append((rows.pop(), written.words))
        for quoted in rows_by_line.values():
            for size in range(2, min(len(quoted), 6) + 1):
                if len(rows := {row for row, _ in quoted[:size]}) > 1:
                    self._add(rows, "quoted", (word for _, words in quoted[:size] for word in words))

    def _add_stretches(self) -> None:
        """ "By March" and "since March"."""
        body = self._table.whole.indexes
        for one in (one for one in self._named if not isinstance(one.dimension, Column) or one.dimension.role == "key"):
            self._add((row for row in body if row <= max(one.rows)), "up_to", one.words)
            self._add((row for row in body if row >= min(one.rows)), "since", one.words)

    def _add_ends(self) -> None:
        """ "The top three" and "the last two", where the rows stand in that order."""
        body = self._table.whole.indexes
        for size in (2, 3):
            self._add(body[:size], "first")
            self._add(body[-size:], "last")
        for written in self._written:
            figure = written.figure and written.figure.figure
            if figure and figure.kind == "plain" and figure.step == 1 and 1 < figure.value < min(len(body), 31):
                # With no origin: one would tell a count of rows its own value.
                self._add(body[: int(figure.value)], None, written.words)
                self._add(body[-int(figure.value) :], None, written.words)

    def _add_groups(self) -> None:
        for column in self._table.columns:
            if (column.role != "measure" and len(column.distinct) <= _FEW_VALUES) or None in column.distinct:
                for cell, rows in column.rows_by_cell.items():
                    if cell is None or column.role != "measure":
                        origin: Origin = (
                            "null"
                            if cell is None
                            else "true"
                            if cell is True
                            else "false"
                            if cell is False
                            else "group"
                        )
                        test = apply("==", reference(column), Constant(as_item(cell)))
                        if found := self._add(
                            rows, origin, test=apply("missing", reference(column)) if cell is None else test
                        ):
                            found.tested.add(column)

    def _add_tests(self) -> None:
        columns = [*self._table.measures, *self._table.keys] if len(self._table.rows) > 2 else []
        for origin, test, tested, words in self._tests(columns):
            if self._room <= 0:
                return
            try:
                passing = self._evaluate(test).items
            except FormulaError:
                return
            rows = [row for row in self._table.whole.indexes if passing[row]]
            if len(rows) < len(self._table.whole) and (found := self._add(rows, origin, words, test)):
                found.tested.update(tested)

    def _tests(self, columns: list[Column]) -> Iterator[tuple[Origin, Formula, list[Column], set[int]]]:
        for written in self._written:
            if written.figure and written.test and (figure := written.figure.figure).is_bound:
                operator = {"over": ">", "at_least": ">=", "under": "<", "at_most": "<="}[str(figure.hedge)]
                for column in columns:
                    as_a_fraction = figure.kind == "percent" and column.percent_factors[0] == 100
                    limit, size = (
                        (apply("/", written.test, 100), figure.value / 100)
                        if as_a_fraction
                        else (written.test, figure.value)
                    )
                    if min(column.numbers, default=size) <= size <= max(column.numbers, default=Decimal(0)):
                        origin: Origin = "above" if figure.is_lower_bound else "below"
                        yield origin, apply(operator, reference(column), limit), [column], written.words
        if len(self._table.rows) > _MAX_ROWS_TO_GUESS_TESTS:
            return
        for column in columns[:_TESTED_COLUMNS]:
            if min(column.numbers, default=1) <= 0:
                signs: dict[str, Origin] = {">": "above", "<": "below", "==": "equal"}
                yield from (
                    (origin, apply(sign, reference(column), 0), [column], set()) for sign, origin in signs.items()
                )
        for one, other in pairwise(columns[: _TESTED_COLUMNS + 1]):
            if one.is_like(other):
                yield "ahead", apply(">", reference(one), reference(other)), [one], set()
                yield "ahead", apply("<", reference(one), reference(other)), [other], set()


def _runs(named: list[_Named]) -> Iterator[list[_Named]]:
    """Names that follow each other in one line, two to five at a time."""
    for first in range(len(named)):
        for last in range(first + 1, min(first + 5, len(named))):
            if named[last].line != named[first].line or min(named[last].words) - max(named[last - 1].words) > 14:
                break
            yield named[first : last + 1]
