"""The arithmetic check, from a case to its claims and findings."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice

from groundrule.deadline import checkpoint
from groundrule.grader.arithmetic.comparisons.comparatives import check_comparatives
from groundrule.grader.arithmetic.comparisons.directions import check_directions
from groundrule.grader.arithmetic.comparisons.framing import check_list_length, check_stated_bound, check_stated_period
from groundrule.grader.arithmetic.comparisons.pairing import check_pairings
from groundrule.grader.arithmetic.comparisons.quantifiers import check_quantifiers
from groundrule.grader.arithmetic.comparisons.subjects import Settled
from groundrule.grader.arithmetic.comparisons.superlatives import check_superlatives
from groundrule.grader.arithmetic.comparisons.ties import check_ties
from groundrule.grader.arithmetic.comparisons.truncation import check_truncation
from groundrule.grader.arithmetic.comparisons.workings import check_workings
from groundrule.grader.arithmetic.figures.verify import FigureChecker
from groundrule.grader.arithmetic.judging.doubts import Doubt, doubts_of
from groundrule.grader.arithmetic.judging.questions import masked_sentence, questions_about, told_of
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.check import Case, Inquiry, Outcome
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage
from groundrule.grader.tables.table import Table
from groundrule.judge import Answers

MAX_FIGURES_ASKED = 30

COMPARISONS: tuple[Callable[[ParsedAnswer, Passage, Settled], Iterator[Ruling]], ...] = (
    check_superlatives,
    check_comparatives,
    check_directions,
    check_quantifiers,
    check_ties,
    check_workings,
    check_pairings,
    check_truncation,
    check_stated_period,
    check_stated_bound,
    check_list_length,
)


def check_arithmetic(case: Case) -> Inquiry:
    tables = [Table(r, n, case.rules, case.settings.dialect) for n, r in enumerate(case.results) if r.error is None]
    by_rules = FigureChecker(ParsedAnswer(case, tables, case.rules.aliases)).run()
    doubts = list(islice(doubts_of(by_rules), MAX_FIGURES_ASKED)) if case.judge else []
    questions = {name: question for n, doubt in enumerate(doubts) for name, question in questions_about(doubt, n)}
    state = {"figure_question": (case.question or "")[:2000], "figure_sentences": list(map(masked_sentence, doubts))}
    return Inquiry(partial(_conclude, by_rules, doubts), questions, state if doubts else {})


def _conclude(by_rules: FigureChecker, doubts: list[Doubt], answers: Answers | None) -> Outcome:
    scene, settled = by_rules.scene, by_rules.rulings
    if answers is not None:
        readings = ((doubt.stated, told_of(doubt, n, answers, scene.case.thresholds)) for n, doubt in enumerate(doubts))
        if told := {stated: reading for stated, reading in readings if reading}:
            reread = FigureChecker(scene, told).run().rulings
            certainty = {stated: reading.probability for stated, reading in told.items()}
            settled = {
                s: _reconciled(old, reread[s], certainty.get(s, 0), scene.case.thresholds) for s, old in settled.items()
            }
    rulings = list(settled.values())
    for passage in scene.passages:
        checkpoint()
        rulings += (ruling for check in COMPARISONS for ruling in check(scene, passage, settled))
    return Outcome([r.finding() for r in rulings if r.is_flagged], [r.claim(scene.case.answer) for r in rulings])


def _reconciled(by_rules: Ruling, reread: Ruling, certainty: float, thresholds: Mapping[str, float]) -> Ruling:
    """Text can steer a judge, so a reading alone never hides a figure that was surely bound and wrong."""
    if by_rules.status == "wrong" and not reread.is_flagged:
        return replace(by_rules, status="review", reason=reread.reason or "the judge reads it as rounded")
    if reread.status == "wrong" and by_rules.status != "wrong" and certainty <= thresholds["figure_fail"]:
        return replace(reread, status="review", right=None)
    return reread
