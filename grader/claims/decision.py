"""What was decided about one claim, and how that stands in the report."""

from dataclasses import KW_ONLY, dataclass, field

from groundrule.grader.formulas.tree import Formula
from groundrule.grader.report import Claim, Finding, Kind, Receipt, Status


@dataclass(eq=False)
class Standing:
    """A claim's status and the account of it, whichever reader gave them."""

    start: int
    end: int
    status: Status
    _: KW_ONLY
    reason: str | None = None
    candidates: list[str] = field(default_factory=list)
    kind: Kind = "number"
    message: str = ""
    marked: tuple[int, int] | None = None
    """The finding's span, where the fault may lie in a word beside the claim: a name or a unit."""

    @property
    def holds(self) -> bool:
        return self.status in ("verified", "loose")

    @property
    def is_flagged(self) -> bool:
        return self.status in ("wrong", "review")


@dataclass(eq=False)
class Decision(Standing):
    probability: float
    """That the claim is wrong, or is not borne out."""
    receipt: Receipt | None = None
    right: str | None = None
    """Only where it is safe to put in the figure's place."""
    formula: Formula | None = None
    """From the keyword rules, where the formula language can say what they worked out."""

    def claim(self, answer: str) -> Claim:
        return Claim(
            text=answer[self.start : self.end],
            start=self.start,
            end=self.end,
            status=self.status,
            probability_wrong=round(self.probability, 4),
            receipt=self.receipt,
            reason=self.reason,
            candidates=self.candidates[:20],
            right=self.right,
        )

    def finding(self) -> Finding:
        start, end = self.marked or (self.start, self.end)
        severity = "fail" if self.status == "wrong" else "review"
        return Finding(kind=self.kind, severity=severity, message=self.message, start=start, end=end, right=self.right)
