"""The check of an answer's claims: parse, read into formulas, compute, decide."""

from collections.abc import Generator, Mapping

from groundrule import specs
from groundrule.grader.arithmetic import decide_by_rules
from groundrule.grader.check import Case, Inquiry, Outcome, inquiry_of, repeats
from groundrule.grader.claims.decide import decide
from groundrule.grader.claims.decision import Decision
from groundrule.grader.claims.reading import Reader, Readings, Statement, evaluator_of
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.parsing.answer import ParsedAnswer, parse_answer
from groundrule.grader.readers.built_in import read_twice
from groundrule.grader.readers.chat import read_by_chat
from groundrule.grader.readers.choices import read_by_choices
from groundrule.grader.report import Finding
from groundrule.judge import Answers
from groundrule.judge.steps import Ask


def check_claims(case: Case) -> Inquiry:
    return inquiry_of(_steps(case.once(parse_answer)))


def _steps(answer: ParsedAnswer) -> Generator[Ask, Answers | None, Outcome]:
    case, evaluate, reader = answer.case, answer.case.once(evaluator_of), _hosted_reader(answer)
    readings = (yield from reader(answer, evaluate)) if reader else None
    if readings is None:
        # A hosted judge's thresholds were fitted to its own readings.
        return _built_in(answer, evaluate, _shipped() if reader else case.thresholds)
    if not readings.claims and not case.judge_writes:  # It reads the prose itself, so only the claims are left.
        return _outcome(case, _built_in_decisions(answer, evaluate, _shipped())[0], [])
    hosted = [decide(reading, answer, evaluate, case.thresholds) for reading in readings.claims]
    if _needs_a_second_reading(hosted, answer):
        hosted = _with_a_second_reading(readings, answer, evaluate)
    outcome = _outcome(case, hosted, readings.doubts)
    outcome.notes, outcome.skipped = readings.notes, readings.skipped
    if case.judge_writes and not readings.skipped:
        doubts_the_query = any(doubt.kind == "query" for doubt in readings.doubts)
        outcome.outranks_keywords = {"unsupported"} if doubts_the_query else {"unsupported", "query"}
    return outcome


def _hosted_reader(answer: ParsedAnswer) -> Reader | None:
    judge = answer.case.judge
    if answer.case.judge_writes:
        return read_by_chat if answer.tables else None
    return read_by_choices if judge and judge.family != "local" and answer.filled else None


def _shipped() -> Mapping[str, float]:
    return specs.wording("grader").thresholds["none"]


def _built_in(answer: ParsedAnswer, evaluate: Evaluator, thresholds: Mapping[str, float]) -> Outcome:
    decisions, doubts = _built_in_decisions(answer, evaluate, thresholds)
    outcome = _outcome(answer.case, decisions, [])
    outcome.fallbacks = doubts
    return outcome


def _built_in_decisions(
    answer: ParsedAnswer, evaluate: Evaluator, thresholds: Mapping[str, float]
) -> tuple[list[Decision], list[Finding]]:
    if not answer.filled:  # With no rows there is nothing to point at, and little to misread.
        return answer.case.once(decide_by_rules), []
    claims, readings = read_twice(answer)
    decisions = [decide(reading, answer, evaluate, thresholds, second) for reading, second in claims]
    # Where one figure of a sentence was not understood, neither may the others have been.
    in_doubt = {passage for d in decisions if d.status == "review" for passage in answer.passages_in(d.start, d.end)}
    for decision in decisions:
        if decision.right and not in_doubt.isdisjoint(answer.passages_in(decision.start, decision.end)):
            decision.right = None
    doubts = [
        Finding(
            kind="unsupported",
            severity="review",
            message="The rows do not record this.",
            start=words.start,
            end=words.end,
        )
        for words, probability in readings.inventions
        if probability > thresholds["claim_invented"] and answer.case.reads_prose
    ]
    # A word that may claim something, and is not known to, is no claim.
    is_shown = (
        not isinstance(reading.claim, Statement) or d.holds or d.is_flagged
        for (reading, _), d in zip(claims, decisions, strict=True)
    )
    return [decision for decision, shown in zip(decisions, is_shown, strict=True) if shown], doubts


def _needs_a_second_reading(decisions: list[Decision], answer: ParsedAnswer) -> bool:
    """Not if every figure agrees, or is no claim and the keyword rules, which are quick, have nothing against it."""
    by_span = {(decision.start, decision.end): decision for decision in decisions}
    unsettled = {span for span in _figure_spans(answer) if span not in by_span or not by_span[span].holds}
    if any(span not in by_span or by_span[span].status != "exempt" for span in unsettled):
        return True
    return bool(unsettled) and any(
        d.is_flagged and (d.start, d.end) in unsettled for d in answer.case.once(decide_by_rules)
    )


def _with_a_second_reading(readings: Readings, answer: ParsedAnswer, evaluate: Evaluator) -> list[Decision]:
    """A figure that the first reader left out is the second's."""
    built_in, _ = _built_in_decisions(answer, evaluate, _shipped())
    second = {(decision.start, decision.end): decision for decision in built_in}
    thresholds = answer.case.thresholds
    decisions = [decide(each, answer, evaluate, thresholds, second.pop(each.span, None)) for each in readings.claims]
    return [*decisions, *(second[span] for span in _figure_spans(answer) if span in second)]


def _figure_spans(answer: ParsedAnswer) -> list[tuple[int, int]]:
    return [(placed.figure.start, placed.figure.end) for placed in answer.figures]


def _outcome(case: Case, decisions: list[Decision], doubts: list[Finding]) -> Outcome:
    findings: list[Finding] = []
    for decision in sorted((d for d in decisions if d.is_flagged), key=lambda d: (d.start, -d.probability)):
        finding = decision.finding()
        # A direction's word and its figure are two claims, and one fault.
        if not (findings and finding.kind in ("comparison", "truncated") and repeats(finding, findings[-1])):
            findings.append(finding)
        elif finding.severity == "fail" and findings[-1].severity == "review":
            findings[-1] = finding
    findings += [doubt for doubt in doubts if not any(repeats(doubt, finding) for finding in findings)]
    return Outcome(findings, [decision.claim(case.answer) for decision in decisions])
