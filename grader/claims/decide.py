"""The one place where readings become a status.

It asks which explains the written claim better: that the writer is right, or that the writer slipped.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from groundrule.grader.claims.blame import Blame, blame, explain_unsupported
from groundrule.grader.claims.corrections import correction
from groundrule.grader.claims.decision import Decision
from groundrule.grader.claims.outcomes import Computed, compute
from groundrule.grader.claims.precision import Fit, chance
from groundrule.grader.claims.reading import Reading, Statement
from groundrule.grader.claims.receipts import receipt_of
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import PlacedFigure

SLIP_ODDS = 0.08
"""Of a claim being wrong, before anything is known of it."""
_STATEMENT_CHANCE = 0.4
_LIKELIHOOD = {Fit.EXACT: 1.0, Fit.LOOSE: 0.2}
"""That a writer who is right puts a value so."""
_NEAR_SLIP, _NEAR = 4.0, 3
"""A slip lands within a factor of `_NEAR` of the truth, or on another cell, this much more often than chance does."""
_LIKELY = 0.5
_LEAST_DOUBT = 1e-3


class Weights(NamedTuple):
    """How well each account explains what was written. They add up to 1."""

    agrees: float
    slipped: float
    unsupported: float
    no_claim: float
    unread: float


def decide(
    reading: Reading,
    answer: ParsedAnswer,
    evaluate: Evaluator,
    thresholds: Mapping[str, float],
    second: Decision | None = None,
) -> Decision:
    """`second` is what a weaker reader made of the same claim."""
    computed = compute(reading, evaluate)
    likeliest_miss = next((one for one in computed if one.fit in (Fit.NONE, Fit.MARGINAL)), None)
    fault = (
        blame(reading, likeliest_miss, answer, evaluate) if likeliest_miss and likeliest_miss is computed[0] else None
    )
    weights = weigh(reading, computed, fault)
    decision = Decision(*reading.span, "unchecked", weights.slipped + weights.unsupported)
    if decision.probability <= thresholds["claim_review"]:
        _let_stand(decision, weights, computed, evaluate)
    elif likeliest_miss and weights.slipped >= weights.unsupported:
        fault = fault or blame(reading, likeliest_miss, answer, evaluate)
        is_sure = weights.slipped >= thresholds["claim_fail"] and all(one.fit != Fit.MARGINAL for one in computed[:3])
        decision.status = "wrong" if is_sure else "review"
        decision.kind, decision.marked, decision.message = fault.kind, fault.marked, fault.message(is_sure)
        decision.receipt = receipt_of(likeliest_miss, evaluate)
        is_certain = is_sure and likeliest_miss.probability >= thresholds["claim_correct"] and fault.is_in_the_figure
        if is_certain and isinstance(reading.claim, PlacedFigure):
            decision.right = correction(reading.claim, likeliest_miss, answer, evaluate)
    else:
        untold = next((one for one in computed if one.fit is None and one.probability >= reading.cannot_tell), None)
        explain_unsupported(decision, reading, untold, answer, evaluate)
    decision = _beside(decision, second) if second else decision
    # A doubt that the second reader softened is held to the threshold too, or no calibration could clear it.
    is_cleared = decision.is_flagged and decision.probability <= thresholds["claim_review"]
    return second if second and second.holds and is_cleared else decision


def weigh(reading: Reading, computed: Sequence[Computed], fault: Blame | None = None) -> Weights:
    """Agreement counts by how likely its formula was, and by how unlikely it is by chance."""
    claim = reading.claim
    by_chance = _STATEMENT_CHANCE if isinstance(claim, Statement) else chance(claim.figure)
    agrees = slipped = 0.0
    unsupported = reading.cannot_tell
    for one in computed:
        if one.fit is None:
            # A statement about a NULL or a missing row is more often misread than false.
            unsupported += one.probability * (not isinstance(claim, Statement) or one.value.caveat is not None)
        elif one.fit >= Fit.LOOSE:
            agrees += one.probability * _LIKELIHOOD[one.fit] / by_chance
        else:
            is_explained = one is computed[0] and fault is not None and fault.kind != "number"
            slipped += one.probability * SLIP_ODDS * (_NEAR_SLIP if is_explained or _is_near(claim, one) else 1)
    listed = sum(one.probability for one in computed if one.fit is not None) + unsupported + reading.no_claim
    weights = agrees, slipped, unsupported, reading.no_claim, max(1 - listed, _LEAST_DOUBT)
    return Weights(*(weight / sum(weights) for weight in weights))


def _is_near(claim: PlacedFigure | Statement, one: Computed) -> bool:
    if isinstance(claim, Statement) or one.number is None:
        return True
    sizes = abs(claim.figure.value) + claim.figure.step, abs(one.number) + claim.figure.step
    return max(sizes) <= _NEAR * min(sizes)


def _let_stand(decision: Decision, weights: Weights, computed: Sequence[Computed], evaluate: Evaluator) -> None:
    agreeing = [one for one in computed if one.fit is not None and one.fit >= Fit.LOOSE]
    if agreeing and weights.agrees >= max(weights.no_claim, weights.unread):
        best = max(agreeing, key=lambda one: one.probability * _LIKELIHOOD[one.fit or Fit.LOOSE])
        decision.receipt = receipt_of(best, evaluate)
        is_singled_out = sum(one.probability for one in agreeing if one.fit == Fit.EXACT) >= _LIKELY
        decision.status = "verified" if is_singled_out else "loose"
        if best.value.caveat:
            decision.reason = f"it agrees, but {best.value.caveat.reason}"
        elif best.fit == Fit.LOOSE:
            decision.reason = "it agrees only roughly"
        elif not is_singled_out:
            decision.reason = "the words allow this reading, but do not single it out"
    elif weights.no_claim >= _LIKELY:
        decision.status, decision.reason = "exempt", "it claims nothing about the rows"
    else:
        decision.reason = "it is not clear what it says of the rows"


def _beside(first: Decision, second: Decision) -> Decision:
    """The stronger reader's agreement settles a claim, since it could not see the figure."""
    if first.status == "wrong" and second.holds:
        message = f"{first.message} Read another way, it agrees."
        return replace(first, status="review", right=None, message=message, probability=min(first.probability, 0.75))
    if first.status in ("exempt", "unchecked") and second.status == "wrong":
        # Text can steer a reader into "no claim".
        return replace(second, status="review", right=None, probability=min(second.probability, 0.6))
    return first
