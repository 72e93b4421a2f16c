"""A chat model as the reader: it writes a formula for every claim, in one structured call."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any

from pydantic import BaseModel

from groundrule import specs
from groundrule.grader.claims.reading import Reading, Readings, Statement
from groundrule.grader.excerpt import numbered_excerpt
from groundrule.grader.formulas.constants import require_grounded
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.operations import OPERATIONS
from groundrule.grader.formulas.parser import parse
from groundrule.grader.formulas.tree import FigureRef, Formula, FormulaError, walk
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.readers.masking import MaskedAnswer
from groundrule.grader.report import Finding, Kind
from groundrule.judge import Answers
from groundrule.judge.questions import Form, FormAnswer
from groundrule.judge.steps import Ask
from groundrule.lazy import lazy

MAX_PARTS = 12
FIGURES_A_PART = 30
CHARACTERS_A_PART = 4000
MAX_READINGS = 3
MAX_QUOTES = 60
UNREAD = "The judge gave no formula that runs for"
_CONTEXT_CHARACTERS = 1000
_MAX_QUESTION_CHARACTERS = 2000
_MAX_DOUBT_CHARACTERS = 300
_TRUST = 0.997
"""That one of the formulas written is the one meant. A model's own word on that would not be calibrated."""

_WORDING = specs.wording("grader/claims").questions["chat"]


class _FigureLine(BaseModel):
    n: int
    formulas: list[str] = []


class _StatementLine(BaseModel):
    quote: str
    formulas: list[str] = []


class _Reply(BaseModel):
    figures: list[_FigureLine]
    statements: list[_StatementLine] = []
    unsupported: list[str] = []
    partial: list[str] = []
    query: str | None = None


@dataclass
class _Part:
    """A stretch of the answer that one request reads."""

    start: int
    end: int
    figures: dict[int, PlacedFigure] = field(default_factory=dict)


def read_by_chat(answer: ParsedAnswer, evaluate: Evaluator) -> Generator[Ask, Answers | None, Readings | None]:
    reader, parts = _ChatReader(answer, evaluate), _parts(answer)
    tasks = {n: reader.task(part) for n, part in enumerate(parts[:MAX_PARTS])}
    replies = _replies((yield _ask(tasks)), tasks)
    if not replies:
        return None
    faults = {n: reader.take(reply, parts[n]) for n, reply in replies.items()}
    for n, reply in replies.items():
        reader.take_doubts(reply, parts[n])
    if repairs := {n: tasks[n] | {"mend": found} for n, found in faults.items() if found}:
        for n, reply in _replies((yield _ask(repairs)), repairs).items():
            reader.take(reply, parts[n], only=faults[n])
    read = {reading.claim for reading in reader.readings.claims}
    if unread := sum(placed not in read for part in parts[:MAX_PARTS] for placed in part.figures.values()):
        reader.readings.notes.append(f"{UNREAD} {unread:,} of the figures, so the built-in reader read those.")
    if len(parts) > MAX_PARTS:
        reader.readings.skipped.append(
            f"The judge read only the first {parts[MAX_PARTS].start:,} characters: the answer is too long."
        )
    return reader.readings


class _ChatReader:
    def __init__(self, answer: ParsedAnswer, evaluate: Evaluator) -> None:
        self._answer, self._evaluate, self._masked = answer, evaluate, MaskedAnswer(answer)
        self._results, note = numbered_excerpt(answer)
        self.readings = Readings(notes=[note] if note else [])

    def task(self, part: _Part) -> dict[str, Any]:
        case = self._answer.case
        task = {
            "asked_on": case.today and case.today.isoformat(),
            "question": (case.question or "")[:_MAX_QUESTION_CHARACTERS],
            "aliases": dict(case.rules.aliases),
            "results": self._results,
            "earlier_text": self._lead_up(part),
            "answer": self._masked.between(part.start, part.end),
        }
        return {key: value for key, value in task.items() if value}

    def take(self, reply: _Reply, part: _Part, only: Sequence[dict[str, Any]] | None = None) -> list[dict[str, Any]]:
        """Keeps the readings that run, and gives what is wrong with the others."""
        written = {line.n: line.formulas for line in reply.figures}
        faults: list[dict[str, Any]] = []
        for number, placed in part.figures.items():
            if only is None or any(fault.get("n") == number for fault in only):
                faults += self._take(placed, written.get(number, []), {"n": number})
        for line in reply.statements[:MAX_QUOTES]:
            span = self._masked.locate(line.quote, part.start, part.end)
            if span and (only is None or any(fault.get("quote") == line.quote for fault in only)):
                faults += self._take(Statement(*span), line.formulas, {"quote": line.quote})
        return faults

    def take_doubts(self, reply: _Reply, part: _Part) -> None:
        case = self._answer.case
        quoted: list[tuple[Kind, str, list[str]]] = [
            ("unsupported", "The rows do not record this.", reply.unsupported if case.reads_prose else []),
            ("truncated", "This is said of the whole, and the rows were cut short.", reply.partial),
        ]
        for kind, message, quotes in quoted:
            spans = filter(None, (self._masked.locate(quote, part.start, part.end) for quote in quotes[:MAX_QUOTES]))
            self.readings.doubts += [
                Finding(kind=kind, severity="review", message=message, start=start, end=end) for start, end in spans
            ]
        doubt = " ".join((reply.query or "").split())[:_MAX_DOUBT_CHARACTERS]
        if doubt and case.reads_query and part.start == 0 and any(result.sql for result in case.results):
            message = f"The judge doubts that the query asks what was asked: {doubt}"
            self.readings.doubts.append(Finding(kind="query", severity="review", message=message))

    def _take(self, claim: PlacedFigure | Statement, texts: list[str], name: dict[str, Any]) -> list[dict[str, Any]]:
        texts = list(dict.fromkeys(text.strip() for text in texts))[:MAX_READINGS]
        ways_out = {way: sum(text.strip('"').lower() == way for text in texts) for way in ("skip", "unknown")}
        try:
            if not texts:
                raise FormulaError("It has no formula.")
            formulas = [self._formula(text, name.get("n")) for text in texts if text.strip('"').lower() not in ways_out]
        except FormulaError as fault:
            return [name | {"formulas": texts, "fault": str(fault)}]
        # The first of several is the likeliest.
        weights = [_TRUST * (1 + (n == 0) / 4) / (len(texts) + 1 / 4) for n in range(len(texts))]
        rest = (_TRUST - sum(weights[: len(formulas)])) / max(1, sum(ways_out.values()))
        listed = list(zip(formulas, weights, strict=False))
        self.readings.claims.append(Reading(claim, listed, rest * ways_out["skip"], rest * ways_out["unknown"]))
        return []

    def _formula(self, text: str, number: int | None) -> Formula:
        formula = parse(text)
        items = self._evaluate(formula).items
        is_a_test = any(isinstance(item, bool) for item in items)
        if number is None:
            if any(isinstance(item, Decimal | str) for item in items):
                raise FormulaError("A statement's formula must be true or false.")
            return formula
        if FigureRef(number) in walk(formula):
            raise FormulaError(f"The formula for blank {number} may not use F{number}.")
        if is_a_test or (any(items) and not self._evaluate(formula).numbers):
            raise FormulaError("A blank's formula must give a number.")
        require_grounded(formula, self._given, max((len(table.rows) for table in self._answer.tables), default=0))
        return formula

    @lazy
    def _given(self) -> set[Decimal]:
        """The numbers that a formula may use as they stand: those given, as fractions too, and the answer's years."""
        dates = (mention.date for passage in self._answer.passages for mention in passage.mentions if mention.date)
        given = {number / by for number in self._answer.given_numbers for by in (1, 100, 10**3, 10**6)}
        return given | {Decimal(date.year) for date in dates if date.year}

    def _lead_up(self, part: _Part) -> str:
        """A later part needs the heading of the table that it starts in, and what its pronouns point back to."""
        first = next(iter(self._answer.passages_in(part.start, part.end)), None)
        start = max(0, part.start - _CONTEXT_CHARACTERS)
        lines = sorted({p.sentence.line for p in (*first.above, *filter(None, [first.header]))} if first else ())
        source = self._answer.case.answer
        headings = [self._masked.between(line, source.find("\n", line)) for line in lines if line < start]
        return "\n".join(
            [*(heading[:_CONTEXT_CHARACTERS] for heading in headings), self._masked.between(start, part.start)]
        )


def _parts(answer: ParsedAnswer) -> list[_Part]:
    """Cut between sentences, and never inside a table's row."""
    parts = [_Part(0, len(answer.text))]
    for passage in answer.passages:
        sentence, part = passage.sentence, parts[-1]
        is_cell = sentence.kind in ("cell", "header")
        start = sentence.line if is_cell else passage.tokens[0].start
        is_full = len(part.figures) >= FIGURES_A_PART or start - part.start >= CHARACTERS_A_PART
        if is_full and (not is_cell or (passage.beside and passage is passage.beside[0])):
            part.end = start
            parts.append(_Part(start, len(answer.text)))
        for placed in passage.figures:
            parts[-1].figures[answer.figure_numbers[placed]] = placed
    return parts


def _ask(tasks: dict[int, dict[str, Any]]) -> Ask:
    state = {f"claims_{n}": task for n, task in tasks.items()}
    return Ask(
        state,
        {f"claims.{n}": Form(_instructions(), _WORDING["schema"], f"claims_{n}", _Reply.model_validate) for n in tasks},
    )


def _replies(answers: Answers | None, tasks: dict[int, Any]) -> dict[int, _Reply]:
    given = {n: answers.by_id.get(f"claims.{n}") for n in tasks} if answers else {}
    return {n: _Reply.model_validate(form.content) for n, form in given.items() if isinstance(form, FormAnswer)}


@cache
def _instructions() -> str:
    """The same for every answer, so that a provider can cache it."""
    functions = "; ".join(operation.meaning for operation in OPERATIONS.values() if operation.meaning)
    return "\n".join(_WORDING["instructions"]).replace("{functions}", functions)
