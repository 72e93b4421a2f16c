"""Which explains a written claim better: that the writer is right, or that the writer slipped."""

from collections.abc import Sequence
from typing import NamedTuple

from groundrule.grader.claims.outcomes import Computed
from groundrule.grader.claims.reading import Reading, Statement
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.precision import INFINITY, Fit, chance
from groundrule.text.figures import Figure

SLIP_ODDS = 0.08
"""Of a claim being wrong, before anything is known of it."""
_STATEMENT_CHANCE = 0.4
LIKELIHOOD = {Fit.EXACT: 1.0, Fit.LOOSE: 0.2}
"""That a writer who is right puts a value so."""
_SLIP_DENSITY = ((1.4, 8.0), (3.0, 2.0), (INFINITY, 0.5))
"""A slip lands within each factor of the truth this much more often than an unrelated figure does."""
_MIX_UPS = 0.25
"""The share of slips that give another row's or another column's value."""
_ECHO = 8.0
"""How much better "no claim" explains a number that stands in the question or the SQL."""
_LEAST_DOUBT = 1e-3


class Weights(NamedTuple):
    """How well each account explains what was written. They add up to 1."""

    agrees: float
    slipped: float
    unsupported: float
    no_claim: float
    unread: float


def weigh(reading: Reading, computed: Sequence[Computed], answer: ParsedAnswer, rivals: int) -> Weights:
    """Agreement counts by how likely its formula was, and by how unlikely it is by chance.

    `rivals` is how many rows, columns or units the likeliest formula could be mixed up with, if one of them agrees.
    """
    figure = None if isinstance(reading.claim, Statement) else reading.claim.figure
    by_chance = chance(figure) if figure else _STATEMENT_CHANCE
    agrees, slipped, unsupported = 0.0, reading.elsewhere * SLIP_ODDS * _SLIP_DENSITY[-1][1], reading.cannot_tell
    unread = 1 - reading.elsewhere - reading.cannot_tell - reading.no_claim
    for one in computed:
        if one.fit is None and figure is None and not one.rests_on_cut_rows:
            continue  # A statement that the rows cannot settle is more often misread than false.
        unread -= one.probability
        if one.fit is None:
            unsupported += one.probability / (by_chance if one.rests_on_cut_rows else 1)
        elif one.fit >= Fit.LOOSE:
            agrees += one.probability * LIKELIHOOD[one.fit] / by_chance
        else:
            mixed_up = _MIX_UPS / (rivals * by_chance) if rivals and one is computed[0] else 0
            slipped += one.probability * SLIP_ODDS * (_slip_density(figure, one) + mixed_up)
    no_claim = reading.no_claim * (_ECHO if figure and abs(figure.value) in answer.given_numbers else 1)
    weights = agrees, slipped, unsupported, no_claim, max(unread, _LEAST_DOUBT)
    return Weights(*(weight / sum(weights) for weight in weights))


def _slip_density(figure: Figure | None, one: Computed) -> float:
    if figure is None or one.number is None:
        return 1 / (1 - _STATEMENT_CHANCE)
    sizes = abs(figure.value) + figure.step, abs(one.number) + figure.step
    return next(density for within, density in _SLIP_DENSITY if max(sizes) / min(sizes) <= within)
