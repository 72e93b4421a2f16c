"""The arithmetic check, from a case to its claims and findings."""

from collections.abc import Callable, Iterator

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
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.check import Case
from groundrule.grader.claims.decision import Decision
from groundrule.grader.parsing.answer import ParsedAnswer, parse_answer
from groundrule.grader.parsing.passages import Passage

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


def decide_by_rules(case: Case) -> list[Decision]:
    answer = case.once(parse_answer)
    settled = FigureChecker(answer).run().rulings
    decisions = [ruling.decision(placed.figure) for placed, ruling in settled.items()]
    for passage in answer.passages:
        checkpoint()
        decisions += (ruling.decision() for check in COMPARISONS for ruling in check(answer, passage, settled))
    return decisions
