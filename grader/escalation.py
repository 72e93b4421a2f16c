"""Which answers go on to a second judge, and which report stands then."""

from collections.abc import Mapping
from math import prod

from groundrule.grader.report import Report


def is_doubtful(report: Report, thresholds: Mapping[str, float]) -> bool:
    """It has a finding, a check was skipped, or its claims together leave too much chance of an error."""
    if report.verdict in ("error", "no_evidence"):
        return False
    all_right = prod(1 - (claim.probability_wrong or 0) for claim in report.claims)
    return bool(report.findings or report.skipped) or 1 - all_right > thresholds["claim_escalate"]


def escalated(first: Report, second: Report) -> Report:
    """If the second judge failed, the first report stands and says so."""
    if second.judge is None:
        return first.model_copy(update={"skipped": list(dict.fromkeys([*first.skipped, *second.skipped]))})
    return second.model_copy(update={"escalated": True})
