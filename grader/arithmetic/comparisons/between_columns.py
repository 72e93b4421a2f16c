""" "Joins outnumbered cancellations in every month", "Birch came in below budget"."""

from groundrule.grader.arithmetic.binding.owners import owners_of
from groundrule.grader.arithmetic.binding.picks import Spot
from groundrule.grader.arithmetic.comparisons.subjects import says_every_period, span_of
from groundrule.grader.arithmetic.figures.quantities import Quantity, measured, of_column
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.claims.receipts import exact
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Rows, Table
from groundrule.text.words import FUNCTION_WORDS

_MAX_ROWS = 2_000
_PLAINLY_NAMED = 0.8


def rule_on_columns(scene: ParsedAnswer, spot: Spot, sign: int, object_at: int) -> Ruling | None:
    passage = spot.passage
    clause = passage.clause(spot.first)
    if passage.key(object_at + 1) not in FUNCTION_WORDS and passage.key(object_at + 1).isalpha():
        return None  # The object goes on: "new business and expansion combined".
    if passage.key(object_at + 1) == "and" or any(stated.first in clause for stated in passage.figures):
        return None
    for table in scene.filled:
        other = _the_column(scene, [passage.key(object_at)], table.measures)
        alike = [column for column in table.measures if other and column is not other and column.is_like(other)]
        alike = [column for column in alike if not column.is_change]
        subject = _the_column(scene, passage.free_words(range(clause.start, spot.first)), alike) or (
            len(alike) == 1 and alike[0]
        )
        if other and subject and (gaps := _gaps(subject, other, _rows(spot, table))):
            return _ruling(scene, spot, sign, gaps)
    return None


def _the_column(scene: ParsedAnswer, words: list[str], columns: list[Column]) -> Column | None:
    scores = scene.vocabulary.scores(words)
    named = [column for column in columns if scores.get(column, 0) >= _PLAINLY_NAMED]
    return named[0] if len(named) == 1 else None


def _rows(spot: Spot, table: Table) -> list[Rows]:
    """The claim must hold of each of these."""
    owners, passage = owners_of(spot, table), spot.passage
    words = {token.key for token in passage.tokens}
    if not words.isdisjoint(listed("exceptions") | listed("some_rows")):
        return []
    if says_every_period(passage, spot.first) or (owners.named and len(owners.readings) > 1):
        rows = owners.readings[0].indexes
        return (
            [table.row(row) for row in rows]
            if len(rows) <= _MAX_ROWS and len(table.labels) + len(table.timelines) < 2
            else []
        )
    return owners.readings if owners.close or (not owners.picks and len(table.rows) == 1) else []


def _gaps(subject: Column, other: Column, sets: list[Rows]) -> list[Quantity]:
    sides = ((measured(of_column(subject), rows), measured(of_column(other), rows)) for rows in sets)
    return [Quantity(a.value - b.value, "{} - {}", "gap", a.rows, a.measure, (a, b)) for a, b in sides if a and b]


def _ruling(scene: ParsedAnswer, spot: Spot, sign: int, gaps: list[Quantity]) -> Ruling:
    start, end = span_of(spot.passage, spot.first, spot.last)
    ranks = spot.passage.key(spot.first) in listed("ranking_words") or spot.passage.key(spot.first).startswith("beat")

    def holds(gap: Quantity) -> bool:
        subject, other = gap.operands
        by_size = min(subject.value, other.value) < 0 and (abs(subject.value) - abs(other.value)) * sign > 0
        return gap.value * sign > 0 or by_size or (ranks and gap.column is not None and not gap.column.high_is_good)

    contrary = next((gap for gap in gaps if not holds(gap)), None)
    if contrary is None:
        return Ruling(start, end, "verified", gaps[0])
    subject, other = contrary.operands
    facts = f"{subject.words} is {exact(subject.value)}, and {other.words} is {exact(other.value)}"
    message = f'"{scene.text[start:end]}" does not hold: {facts}.'
    return Ruling(start, end, "review", contrary, kind="comparison", message=message)
