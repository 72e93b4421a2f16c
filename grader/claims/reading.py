"""A claim, and what a reader takes it to mean."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Protocol

from groundrule.grader.check import Case
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.tree import Formula
from groundrule.grader.parsing.answer import ParsedAnswer, parse_answer
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.report import Finding
from groundrule.judge import Answers
from groundrule.judge.steps import Ask
from groundrule.text.figures import Figure


@dataclass(frozen=True)
class Statement:
    """Words that claim something with no figure: a direction, a rank, "all"."""

    start: int
    end: int


@dataclass(frozen=True)
class Reading:
    """What is left of the probability goes to formulas that the reader did not list."""

    claim: PlacedFigure | Statement
    formulas: Sequence[tuple[Formula, float]] = ()
    """Likeliest first. A figure's formula gives the number as written, before any scale such as "K"."""
    no_claim: float = 0.0
    cannot_tell: float = 0.0
    """That it is stated as a fact about the data, and the rows cannot give it."""
    elsewhere: float = 0.0
    """That it means one of the formulas that were left out for being unlikely and nowhere near the figure."""
    calibrate: Callable[[Mapping[str, float]], float] | None = None
    """For a reader whose probabilities are not to be taken at their word: from the claim's signals to a better one."""
    signals: Mapping[str, float] = field(default_factory=dict)
    """What such a reader knows of the claim beside its formulas."""
    defers: bool = False
    """The second reader is the better one for an answer such as this."""

    @property
    def span(self) -> tuple[int, int]:
        where = self.claim if isinstance(self.claim, Statement) else self.claim.figure
        return where.start, where.end


@dataclass
class Readings:
    """All that a reader made of one answer. A figure that it left out is for the next reader."""

    claims: list[Reading] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    """On the reader's word alone, so never more than a review."""
    inventions: list[tuple[Statement, float]] = field(default_factory=list)
    """Words that may tell of something beyond the rows, each with that probability."""
    suspicious: list[int] = field(default_factory=list)
    """Where each word starts that is even a little like an invention."""
    notes: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


class Reader(Protocol):
    def __call__(self, answer: ParsedAnswer, evaluate: Evaluator, /) -> Generator[Ask, Answers | None, Readings | None]:
        """Yields what it asks the judge, and is sent None for a failed call. It returns None if it read nothing."""


def written_number(figure: Figure) -> Decimal:
    """87.6 for "$87.6K"."""
    return figure.value / figure.scale


def evaluator_of(case: Case) -> Evaluator:
    """`F1` is the answer's first figure."""
    answer = case.once(parse_answer)
    return Evaluator(answer.tables, {n: written_number(placed.figure) for placed, n in answer.figure_numbers.items()})
