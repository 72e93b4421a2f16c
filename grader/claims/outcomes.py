"""Each of a reading's formulas, computed and set beside what was written."""

from dataclasses import dataclass
from decimal import Decimal

from groundrule.grader.claims.reading import Reading, Statement, written_number
from groundrule.grader.formulas.constants import is_a_unit_constant, terms
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.formulas.tree import Apply, Constant, FigureRef, Formula, FormulaError, walk
from groundrule.grader.formulas.values import Value, as_number
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.parsing.precision import Fit, fit, round_step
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
    rests_on_cut_rows: bool = False
    """The writer worked it out from the rows shown, as though they were all."""


def compute(reading: Reading, evaluate: Evaluator) -> list[Computed]:
    """A formula that does not run, or that only repeats the figure, is as one that was not listed."""
    found = []
    for formula, probability in reading.formulas:
        try:
            value = evaluate(formula)
            if isinstance(reading.claim, Statement):
                found.append(_of_a_statement(formula, probability, value))
            elif not _repeats(formula, reading.claim.figure, evaluate):
                found.append(_of_a_figure(formula, probability, value, reading.claim))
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
        is_cut = holds is not None and value.caveat is not None and value.caveat.kind == "cut"
        return Computed(formula, probability, value, None, None, rests_on_cut_rows=is_cut)
    is_vague = any(isinstance(node, Apply) and node.operation == "near" for node in walk(formula))
    return Computed(formula, probability, value, None, Fit.EXACT if holds else Fit.MARGINAL if is_vague else Fit.NONE)


def _of_a_figure(formula: Formula, probability: float, value: Value, placed: PlacedFigure) -> Computed:
    figure = placed.figure
    numbers = [number * figure.scale for number in dict.fromkeys(value.numbers)]
    if not numbers:
        return Computed(formula, probability, value, None, None)
    # A figure that is said of several rows must hold for each.
    agreement, number = min((fit_of(figure, formula, number), number) for number in numbers)
    if agreement < Fit.LOOSE and _is_inside_its_range(placed, number):
        agreement = Fit.LOOSE
    if value.caveat:
        agrees, is_cut = agreement >= Fit.LOOSE, value.caveat.kind == "cut" and not figure.is_lower_bound
        fitting = min(agreement, Fit.LOOSE) if agrees and not is_cut else None
        return Computed(formula, probability, value, number, fitting, rests_on_cut_rows=agrees and is_cut)
    if agreement == Fit.NONE and not figure.is_bound and fit_of(figure, formula, -number) >= Fit.LOOSE:
        # With no sign written, the words may carry it in a way that the reader missed.
        return Computed(formula, probability, value, number, Fit.NONE if figure.signed else Fit.MARGINAL, True)
    return Computed(formula, probability, value, number, agreement)


def _is_inside_its_range(placed: PlacedFigure, number: Decimal) -> bool:
    """The ends of "between 27 and 30" may be rounded outward."""
    figure, other = placed.figure, placed.other_end.figure if placed.other_end else None
    is_inside = other is not None and min(figure.value, other.value) <= number <= max(figure.value, other.value)
    return is_inside and abs(number - figure.value) < min(round_step(figure), max(figure.step, abs(figure.value) / 10))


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
