"""What is decided with no hosted judge: the network reads, with the keyword rules as a second reader."""

from collections.abc import Iterator
from dataclasses import replace

from groundrule.grader.arithmetic import decide_by_rules
from groundrule.grader.claims.decision import Decision
from groundrule.grader.claims.reading import Reading, Readings, Statement
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.readers.learned.reader import read_by_network
from groundrule.grader.readers.learned.trees import probability_wrong

SHORT_ANSWER_WORDS = 22
"""On one-line answers that are unlike those it learned from, the network finds far fewer errors than the rules."""
MOST_COLUMNS_LEARNED = 12
"""Few of the network's training results are wider, and among more columns it is seldom sure of anything."""


def read_twice(answer: ParsedAnswer) -> tuple[list[tuple[Reading, Decision | None]], Readings]:
    """Each claim that either reader found, with the network's reading and the rules' decision."""
    readings = answer.case.once(read_by_network)
    claims = _paired(readings.claims, answer.case.once(decide_by_rules), answer)
    is_wide = sum(len(table.columns) for table in answer.filled) > MOST_COLUMNS_LEARNED
    defers = is_wide or is_short(answer)
    claims_read = [(replace(reading, defers=defers), second) for reading, second in claims]
    return claims_read, replace(readings, inventions=[]) if is_wide else readings


def is_short(answer: ParsedAnswer) -> bool:
    return sum(token.is_word for passage in answer.passages for token in passage.tokens) <= SHORT_ANSWER_WORDS


def _paired(
    readings: list[Reading], by_rules: list[Decision], answer: ParsedAnswer
) -> Iterator[tuple[Reading, Decision | None]]:
    """The rules' decisions on figures come first, one for each figure."""
    of_figures = {(decision.start, decision.end): decision for decision in by_rules[: len(answer.figures)]}
    others: dict[int, list[Decision]] = {}
    for decision in by_rules[len(answer.figures) :]:
        others.setdefault(_sentence(answer, decision.start), []).append(decision)
    for reading in readings:
        start, end = reading.span
        if not isinstance(reading.claim, Statement):
            yield reading, of_figures.get((start, end))
            continue
        beside = others.get(_sentence(answer, start), [])
        second = next((decision for decision in beside if decision.start < end and start < decision.end), None)
        if second:
            beside.remove(second)
        yield reading, second
    for decision in (decision for left in others.values() for decision in left):
        yield Reading(Statement(decision.start, decision.end), calibrate=probability_wrong), decision


def _sentence(answer: ParsedAnswer, position: int) -> int:
    return next((passage.position for passage in answer.passages_in(position, position + 1)), -1)
