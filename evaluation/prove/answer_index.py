"""An answer, as far as planting needs to know it: where it says something about the rows, and about which."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from groundrule.grader.evidence import Result
from groundrule.grader.report import Claim, Report
from groundrule.text.dates import as_date
from groundrule.text.figures import Figure, find_figures
from groundrule.text.names import NameIndex
from groundrule.text.sentences import read_markdown
from groundrule.text.words import tokenize

Row: TypeAlias = tuple[int, int]
"""A result's number and a row's."""
Column: TypeAlias = tuple[int, int]


@dataclass(frozen=True)
class Passage:
    """A sentence, or a whole row of a table."""

    start: int
    end: int
    claims: Sequence[Claim]
    """Those that are about the rows."""


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    name: str


class AnswerIndex:
    def __init__(self, report: Report, results: Sequence[Result], locale: str) -> None:
        self.answer, self.results, self.locale = report.answer, results, locale
        self._document = read_markdown(report.answer)
        self.text = self._document.text
        self._claims = [claim for claim in report.claims if claim.status != "exempt"]
        self._doubted = [(f.start, f.end or 0) for f in report.findings if f.start is not None]
        self._starts = [claim.start for claim in self._claims]

    @cached_property
    def figures(self) -> list[tuple[Figure, Claim | None]]:
        """Each with the claim that it makes. None where the grader doubts it, or sees no claim about the rows."""
        figures = find_figures(self.text, self.locale)
        return [(f, None if self._is_doubted(f.start, f.end) else self._claim_on(f)) for f in figures]

    @cached_property
    def passages(self) -> list[Passage]:
        spans: dict[object, tuple[int, int]] = {}
        for sentence in self._document.sentences:
            key = (sentence.block, sentence.line) if sentence.kind == "cell" else sentence
            spans[key] = (spans.get(key, (sentence.start,))[0], sentence.end)
        return [
            Passage(start, end, self._claims[bisect_left(self._starts, start) : bisect_left(self._starts, end)])
            for start, end in spans.values()
            if not self.text[start:end].endswith("?") and not self._is_doubted(start, end)
        ]

    @cached_property
    def labels(self) -> dict[Column, dict[str, set[Row]]]:
        """The rows that hold each name, by column."""
        labels: dict[Column, dict[str, set[Row]]] = defaultdict(lambda: defaultdict(set))
        for number, result in enumerate(self.results):
            for position, row in enumerate(result.rows):
                for column, cell in enumerate(row):
                    if _is_a_name(cell):
                        labels[number, column][cell].add((number, position))
        return labels

    def names_in(self, passage: Passage) -> list[Mention]:
        tokens = tokenize(self.text, passage.start, passage.end)
        return [
            Mention(tokens[match.first].start, tokens[match.last].end, match.keys[0])
            for match in self._index.find(tokens)
            if match.fit != "weak" and len(match.keys) == 1
        ]

    def rows_dated(self, parts: dict[str, int]) -> set[Row]:
        return {row for row, held in self._dates if parts.items() <= held.items()}

    def cites(self, passage: Passage, rows: Collection[Row]) -> list[tuple[int, int, Any]]:
        """The cells of these rows that the stretch rests on: each one's result, column and value."""
        cited = []
        for cell in (cell for claim in passage.claims if claim.receipt for cell in claim.receipt.cells):
            result = self.results[cell.result]
            if (cell.result, cell.row) in rows and cell.column in result.columns:
                column = result.columns.index(cell.column)
                cited.append((cell.result, column, result.rows[cell.row][column]))
        return cited

    def holds_as_well(self, passage: Passage, rows: Collection[Row], others: Collection[Row]) -> bool:
        """Whether what it says of some rows is as true of others, so that exchanging them would plant no error."""
        cited = self.cites(passage, rows)
        return bool(cited) and all(
            any(number == result and self.results[number].rows[row][column] == value for number, row in others)
            for result, column, value in cited
        )

    @cached_property
    def _index(self) -> NameIndex[str]:
        return NameIndex(
            (name, name) for name in dict.fromkeys(name for column in self.labels.values() for name in column)
        )

    @cached_property
    def _dates(self) -> list[tuple[Row, dict[str, int]]]:
        return [
            ((number, position), written.parts())
            for number, result in enumerate(self.results)
            for position, row in enumerate(result.rows)
            for written in map(as_date, row)
            if written
        ]

    def _is_doubted(self, start: int, end: int) -> bool:
        """What may be wrong already could be mended by a change, so nothing is planted there."""
        return any(start < last and first < end for first, last in self._doubted)

    def _claim_on(self, figure: Figure) -> Claim | None:
        before = bisect_left(self._starts, figure.end)
        return next(
            (claim for claim in reversed(self._claims[max(0, before - 3) : before]) if claim.end > figure.start), None
        )


def _is_a_name(cell: object) -> bool:
    return isinstance(cell, str) and 1 < len(cell) <= 80 and any(map(str.isalpha, cell)) and as_date(cell) is None
