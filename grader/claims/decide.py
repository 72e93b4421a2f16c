"""The one place where a reading becomes a status."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from groundrule.grader.claims.blame import Blame, blame, explain_unsupported
from groundrule.grader.claims.corrections import correction, is_plainly_said
from groundrule.grader.claims.decision import Decision
from groundrule.grader.claims.outcomes import Computed, compute
from groundrule.grader.claims.reading import Reading, Statement
from groundrule.grader.claims.receipts import receipt_of
from groundrule.grader.claims.signals import concurs, signals_of
from groundrule.grader.claims.weights import LIKELIHOOD, Weights, weigh
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.parsing.precision import Fit

_LIKELY = 0.5
_DISPUTES = 0.2
"""The least probability of a formula that agrees, for it to stand against another reader's."""
_IN_DISPUTE, _OVERRULED = 0.75, 0.3
"""The most that a claim's probability can be, when the two readers differ, and when the better one has no doubt."""
_UNLIKELY = 0.3
"""A claim whose calibrated probability is below this does not fail, whichever reader decides."""
_WORTH_TELLING = 0.15
"""A formula that is less likely than this would mislead as an account of what is wrong."""


def decide(
    reading: Reading,
    answer: ParsedAnswer,
    evaluate: Evaluator,
    thresholds: Mapping[str, float],
    second: Decision | None = None,
) -> Decision:
    """`second` is what another reader made of the same claim."""
    computed = compute(reading, evaluate)
    miss = computed[0] if computed and computed[0].fit in (Fit.NONE, Fit.MARGINAL) else None
    fault = blame(reading, miss, answer, evaluate) if miss else None
    weights = weigh(reading, computed, answer, fault.rivals if fault else 0)
    decision = Decision(*reading.span, "unchecked", weights.slipped + weights.unsupported)
    if reading.calibrate:
        signals = signals_of(reading, computed, weights, fault.kind if fault else None, second, answer)
        decision.probability = reading.calibrate(signals)

    if decision.probability <= thresholds["claim_review"]:
        _let_stand(decision, weights, computed, evaluate)
    elif miss and fault and weights.slipped >= weights.unsupported and miss.probability >= _WORTH_TELLING:
        _accuse(decision, reading, computed, fault, thresholds)
        decision.receipt = receipt_of(miss, evaluate)
        is_certain = decision.status == "wrong" and miss.probability >= thresholds["claim_correct"]
        if is_certain and fault.is_in_the_figure and not reading.calibrate and isinstance(reading.claim, PlacedFigure):
            decision.right = correction(reading.claim, miss, answer, evaluate)
    else:
        untold = next((one for one in computed if one.fit is None and one.probability >= reading.cannot_tell), None)
        explain_unsupported(
            decision, reading, untold if weights.unsupported >= weights.slipped else None, answer, evaluate
        )

    if not reading.calibrate:
        decision = _beside(decision, second) if second else decision
        # A doubt that the second reader softened is held to the threshold too, or no calibration could clear it.
        is_cleared = decision.is_flagged and decision.probability <= thresholds["claim_review"]
        return second if second and second.holds and is_cleared else decision
    decision = (
        _deferred(decision, second, computed, thresholds)
        if reading.defers
        else _filled_in(decision, second, thresholds)
    )
    if second and decision.status == second.status == "wrong" and decision.probability >= thresholds["claim_correct"]:
        decision = _corrected_by_both(decision, second, reading, computed, answer, evaluate)
    return decision


def _accuse(
    decision: Decision, reading: Reading, computed: Sequence[Computed], fault: Blame, thresholds: Mapping[str, float]
) -> None:
    is_rough = not isinstance(reading.claim, Statement) and reading.claim.figure.kind == "fraction"
    is_marginal = any(one.fit == Fit.MARGINAL and one.probability >= _WORTH_TELLING for one in computed)
    is_sure = decision.probability >= thresholds["claim_fail"] and not is_rough and not is_marginal
    decision.status = "wrong" if is_sure else "review"
    decision.kind, decision.marked, decision.message = fault.kind, fault.marked, fault.message(is_sure)


def _let_stand(decision: Decision, weights: Weights, computed: Sequence[Computed], evaluate: Evaluator) -> None:
    agreeing = [one for one in computed if one.fit is not None and one.fit >= Fit.LOOSE]
    if agreeing and weights.agrees >= max(weights.no_claim, weights.unread, weights.slipped + weights.unsupported):
        best = max(agreeing, key=lambda one: one.probability * LIKELIHOOD[one.fit or Fit.LOOSE])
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
    if first.status == "wrong" and second.status == "verified":
        message = f"{first.message} Read another way, it agrees."
        return replace(
            first, status="review", right=None, message=message, probability=min(first.probability, _IN_DISPUTE)
        )
    if first.status == "unchecked" and (second.holds or second.status == "review"):
        return second
    if first.status in ("exempt", "unchecked") and second.status == "wrong":
        # Text can steer a reader into "no claim".
        return replace(second, status="review", right=None, probability=min(second.probability, 0.6))
    return first


def _filled_in(first: Decision, second: Decision | None, thresholds: Mapping[str, float]) -> Decision:
    """The probability has weighed both readers. The second gives the account where the first has none."""
    if second is None:
        return first
    if first.is_flagged and second.is_flagged and first.receipt is None:
        is_sure = second.status == "wrong" and first.probability >= thresholds["claim_fail"]
        return replace(second, status="wrong" if is_sure else "review", probability=first.probability)
    if first.status == "unchecked" and not second.is_flagged and first.probability < _LIKELY / 2:
        return replace(second, probability=first.probability)
    if first.holds and second.candidates:
        return replace(first, status="loose", reason=second.reason, candidates=second.candidates)
    return first


def _deferred(
    first: Decision, second: Decision | None, computed: Sequence[Computed], thresholds: Mapping[str, float]
) -> Decision:
    """The second reader decides. The first softens a fail, and asks for review only of what it is sure of."""
    if first.status == "wrong" and (second is None or second.status in ("unchecked", "loose")):
        return replace(first, status="review")
    if second is None or second.status == "unchecked":
        if first.holds:
            return first
        unsure = second or Decision(first.start, first.end, "unchecked", 0)
        return replace(unsure, probability=min(first.probability, _OVERRULED))
    if not second.is_flagged:
        if first.is_flagged and computed and computed[0].has_the_wrong_sign and computed[0].probability >= _LIKELY:
            return replace(first, status="review")
        is_fuller = first.holds and second.holds and not (second.receipt and second.receipt.expression)
        probability = min(first.probability, _OVERRULED)
        return replace(second, probability=probability, receipt=first.receipt if is_fuller else second.receipt)
    # Agreeing in size does not dispute a wrong direction.
    is_disputed = second.kind != "comparison" and first.holds and _agreeing(computed) >= _DISPUTES
    if second.status == "wrong" and (is_disputed or first.probability < _UNLIKELY):
        second = replace(second, status="review", probability=_IN_DISPUTE)
    if second.probability <= thresholds["claim_review"]:
        return replace(second, status="unchecked", reason="it is in doubt, but by less than the threshold")
    return second if second.probability >= thresholds["claim_fail"] else replace(second, status="review")


def _agreeing(computed: Sequence[Computed]) -> float:
    return sum(one.probability for one in computed if one.fit == Fit.EXACT)


def _corrected_by_both(
    decision: Decision,
    second: Decision,
    reading: Reading,
    computed: Sequence[Computed],
    answer: ParsedAnswer,
    evaluate: Evaluator,
) -> Decision:
    """Neither built-in reader knows enough English to be taken at its word."""
    placed = reading.claim
    if isinstance(placed, Statement) or second.formula is None:
        return decision
    is_disputed = _agreeing(computed) >= _DISPUTES or reading.no_claim >= _LIKELY
    for miss in compute(Reading(placed, [(second.formula, 1.0)]), evaluate):
        is_shared = not is_disputed and (reading.defers or concurs(second, computed))
        is_faithful = (
            miss.fit == Fit.NONE and concurs(second, [miss]) and (placed.figure.signed or not miss.has_the_wrong_sign)
        )
        if is_shared and is_faithful and is_plainly_said(placed, miss, answer):
            return replace(decision, right=correction(placed, miss, answer, evaluate))
    return decision
