"""The check of an answer's claims: parse, read into formulas, compute, decide."""

from collections.abc import Generator

from groundrule.grader.arithmetic import decide_by_rules
from groundrule.grader.check import Case, Inquiry, Outcome, inquiry_of
from groundrule.grader.claims.decide import decide
from groundrule.grader.claims.decision import Decision
from groundrule.grader.claims.reading import Reader, Statement, evaluator_for
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.readers.chat import read_by_chat
from groundrule.grader.report import Finding
from groundrule.grader.tables.table import Table
from groundrule.judge import Answers
from groundrule.judge.steps import Ask


def check_claims(case: Case) -> Inquiry:
    return inquiry_of(_steps(parse_answer(case)))


def parse_answer(case: Case) -> ParsedAnswer:
    tables = [Table(r, n, case.rules, case.settings.dialect) for n, r in enumerate(case.results) if r.error is None]
    return ParsedAnswer(case, tables, case.rules.aliases)


def _hosted_reader(case: Case) -> Reader | None:
    return read_by_chat if case.judge_writes else None


def _steps(answer: ParsedAnswer) -> Generator[Ask, Answers | None, Outcome]:
    case, evaluate = answer.case, evaluator_for(answer)
    reader = _hosted_reader(case) if answer.tables else None
    readings = (yield from reader(answer, evaluate)) if reader else None
    built_in = decide_by_rules(answer, evaluate)
    if readings is None:
        return _outcome(case, built_in)
    by_span = {(decision.start, decision.end): decision for decision in built_in}
    figures = {(placed.figure.start, placed.figure.end) for placed in answer.figures}
    decisions = [
        decide(
            reading,
            answer,
            evaluate,
            case.thresholds,
            None if isinstance(reading.claim, Statement) else by_span.get(reading.span),
        )
        for reading in readings.claims
    ]
    unread = figures - {reading.span for reading in readings.claims}
    decisions += [decision for span, decision in by_span.items() if span in unread]
    outcome = _outcome(case, decisions)
    outcome.findings += [doubt for doubt in readings.doubts if not _is_said_already(doubt, outcome.findings)]
    outcome.notes, outcome.skipped = readings.notes, readings.skipped
    outcome.has_read_the_prose = case.judge_writes and not readings.skipped
    return outcome


def _outcome(case: Case, decisions: list[Decision]) -> Outcome:
    return Outcome([d.finding() for d in decisions if d.is_flagged], [d.claim(case.answer) for d in decisions])


def _is_said_already(doubt: Finding, findings: list[Finding]) -> bool:
    return any(
        finding.kind == doubt.kind
        and (finding.start or 0) < (doubt.end or 0)
        and (doubt.start or 0) < (finding.end or 0)
        for finding in findings
    )
