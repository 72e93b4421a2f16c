"""From a claim's ranked candidates to the few formulas that are worth computing exactly."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np

from groundrule.grader.candidates.grid import Grid, Picks, Values
from groundrule.grader.candidates.templates import Candidate
from groundrule.grader.candidates.units import converted
from groundrule.grader.formulas.tree import Formula, FormulaError, apply
from groundrule.grader.parsing.precision import reach
from groundrule.text.figures import Figure

LIKELIEST = 4
NEAREST = 3
_LEAST_WORTH_LISTING, _LEAST_WORTH_GROUPING = 0.02, 0.002


def shortlist(
    grid: Grid, figure: Figure, picks: Picks, values: Values, factors: Values, probabilities: Values
) -> tuple[list[tuple[Formula, float]], float]:
    """The likeliest formulas, and the likeliest of those that come near the figure. Then the probability of the rest.

    A negative factor says that the words carry a minus sign. Candidates with one value are one reading.
    A candidate with no value is left out, unless it is the likeliest.
    """
    numbers, (low, high) = values * factors, map(float, reach(figure))
    is_near = (low <= numbers) & (numbers <= high)
    is_remote = ~is_near & (probabilities < _LEAST_WORTH_GROUPING)
    order = np.flatnonzero(~is_remote)[np.argsort(-probabilities[~is_remote], kind="stable")]
    groups: dict[tuple[str, bool], list[int]] = {}
    for n in order.tolist():
        if numbers[n] == numbers[n] or n == order[0]:
            groups.setdefault((f"{numbers[n]:.9g}", grid.may_be_cut(picks[n])), []).append(n)
    ranked = sorted(((float(probabilities[group].sum()), group) for group in groups.values()), reverse=True)
    listed = [each for each in ranked[:LIKELIEST] if each[0] >= _LEAST_WORTH_LISTING]
    listed += [each for each in ranked[len(listed) :] if is_near[each[1][0]]][:NEAREST]
    formulas = []
    for probability, group in listed:
        # One that reads cells makes a better receipt than one that works from the answer's other figures.
        n = min(group, key=lambda n: not grid.reads_results(picks[n]))
        with suppress(FormulaError):
            formula = grid.candidate(picks[n]).formula()
            if factors[n] < 0:
                formula = apply("abs" if values[n] <= 0 else "negative", formula)
            formulas.append((converted(formula, Decimal(abs(factors[n])), figure), probability))
    unlisted = sum(probability for probability, _ in ranked) - sum(probability for probability, _ in listed)
    return formulas, unlisted + float(probabilities[is_remote & np.isfinite(numbers)].sum())


def statement_formulas(candidates: Iterable[Candidate], probabilities: Sequence[float]) -> list[tuple[Formula, float]]:
    formulas = []
    for candidate, probability in zip(candidates, probabilities, strict=True):
        with suppress(FormulaError):
            formulas.append((candidate.formula(), probability))
    return formulas
