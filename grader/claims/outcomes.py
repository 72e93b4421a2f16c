"""Each of a reading's formulas, computed and set beside what was written."""

from dataclasses import dataclass
from decimal import Decimal

from groundrule.grader.claims.precision import Fit, fit
from groundrule.grader.claims.reading import Reading, Statement, written_number
from groundrule.grader.formulas.constants import is_a_unit_constant, terms
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.tree import Apply, Constant, FigureRef, Formula, FormulaError, walk
from groundrule.grader.formulas.values import Value, as_number
from groundrule.text.figures import Figure


@dataclass(frozen=True)
class Computed:
    formula: Formula
    probability: float
    value: Value
    number: Decimal | None
    """With the figure's scale applied. None for a statement."""
    fit: Fit | None
    """None if the rows cannot tell: a NULL, no such row, or a total that may not be made."""
    has_the_wrong_sign: bool = False


def compute(reading: Reading, evaluate: Evaluator) -> list[Computed]:
    """A formula that does not run, or that only repeats the figure, is as one that was not listed."""
    found = []
    for formula, probability in reading.formulas:
        try:
            value = evaluate(formula)
            if isinstance(reading.claim, Statement):
                found.append(_of_a_statement(formula, probability, value))
            elif not _repeats(formula, reading.claim.figure, evaluate):
                found.append(_of_a_figure(formula, probability, value, reading.claim.figure))
        except FormulaError:
            continue
    return found


def fit_of(figure: Figure, formula: Formula, number: Decimal) -> Fit:
    is_derived = sum(isinstance(node, Apply) for node in walk(formula)) > 0 and not _only_converts(formula)
    return fit(figure, abs(number) if figure.bracketed and not figure.signed else number, is_derived)


def _of_a_statement(formula: Formula, probability: float, value: Value) -> Computed:
    truths = set(value.items)
    holds = None if None in truths or not truths else False not in truths
    if holds is None or (value.caveat and (value.caveat.kind == "cut" or not holds)):
        return Computed(formula, probability, value, None, None)
    is_vague = any(isinstance(node, Apply) and node.operation == "near" for node in walk(formula))
    return Computed(formula, probability, value, None, Fit.EXACT if holds else Fit.MARGINAL if is_vague else Fit.NONE)


def _of_a_figure(formula: Formula, probability: float, value: Value, figure: Figure) -> Computed:
    numbers = [number * figure.scale for number in dict.fromkeys(value.numbers)]
    if not numbers:
        return Computed(formula, probability, value, None, None)
    # A figure that is said of several rows must hold for each.
    agreement, number = min((fit_of(figure, formula, number), number) for number in numbers)
    if value.caveat:
        is_borne_out = value.caveat.kind != "cut" or figure.is_lower_bound
        return Computed(
            formula, probability, value, number, Fit.LOOSE if is_borne_out and agreement >= Fit.LOOSE else None
        )
    if agreement == Fit.NONE and not figure.is_bound and fit_of(figure, formula, -number) >= Fit.LOOSE:
        # With no sign written, the words may carry it in a way that the reader missed.
        return Computed(formula, probability, value, number, Fit.NONE if figure.signed else Fit.MARGINAL, True)
    return Computed(formula, probability, value, number, agreement)


def _only_converts(formula: Formula) -> bool:
    while isinstance(formula, Apply) and (
        formula.operation in ("abs", "negative")
        or (formula.operation in "*/" and isinstance(formula.operands[1], Constant))
    ):
        formula = formula.operands[0]
    return not isinstance(formula, Apply)


def _repeats(formula: Formula, figure: Figure, evaluate: Evaluator) -> bool:
    """A constant may come from the question, and so may the figure."""
    given = (evaluate(term).item for term in terms(formula) if isinstance(term, Constant | FigureRef))
    written = written_number(figure)
    return not is_a_unit_constant(written) and any(as_number(item) == written for item in given)
