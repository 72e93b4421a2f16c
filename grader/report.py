"""What the grader says about one answer."""

from typing import TYPE_CHECKING, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, computed_field

if TYPE_CHECKING:
    from rich.console import RenderableType

Verdict: TypeAlias = Literal["pass", "review", "fail", "no_evidence", "error"]
Kind: TypeAlias = Literal["number", "entity", "unit", "comparison", "unsupported", "truncated", "query"]
Severity: TypeAlias = Literal["fail", "review"]
Status: TypeAlias = Literal["verified", "loose", "wrong", "review", "exempt", "unchecked"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Cell(_Frozen):
    """Where a value stands in the results. `result` and `row` count from 0."""

    result: int
    row: int
    column: str
    value: str | None


class Receipt(_Frozen):
    """How the value that a claim was compared with came about."""

    formula: str
    """For people, with the rows' labels: `crates[Birch]`."""
    expression: str | None = None
    """In the formula language: `T0.crates[1]`."""
    words: str | None = None
    """In plain words: "the crates figure for Birch"."""
    value: str | None = None
    """Exact decimal text, in the unit that the answer used."""
    cells: list[Cell] = []
    """The first of the cells read; `cell_count` says how many there were."""
    cell_count: int = 0


class Claim(_Frozen):
    """A figure or a comparison that the answer makes."""

    text: str
    start: int
    end: int
    status: Status
    probability_wrong: float | None = None
    """That it is wrong, or is not borne out by the rows."""
    receipt: Receipt | None = None
    reason: str | None = None
    """Why it is exempt, unchecked or only loosely bound."""
    candidates: list[str] = []
    """The rows that an ambiguous name could mean."""
    right: str | None = None
    """What should stand in its place, if it failed and is safe to correct."""


class Finding(_Frozen):
    kind: Kind
    severity: Severity
    message: str
    start: int | None = None
    end: int | None = None
    right: str | None = None
    """The right figure in the writer's own format, if that is known. The span may take in a name or unit too."""


class JudgeUse(_Frozen):
    """Who read the answer, and what that cost."""

    model: str
    question_version: str
    calibrated: bool = True
    questions: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    seconds: float = 0.0


class Report(_Frozen):
    format: Literal[1] = 1
    verdict: Verdict
    answer: str = ""
    findings: list[Finding] = []
    claims: list[Claim] = []
    skipped: list[str] = []
    """Checks that an outage or a limit prevented. A pass with any of these is never cached."""
    notes: list[str] = []
    """What was left unchecked by design, or checked on part of the rows."""
    error: str | None = None
    judge: JudgeUse | None = None
    escalated: bool = False
    """The first judge left a doubt, so the second one graded it."""
    grader_version: str = ""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def counts(self) -> dict[Status, int]:
        """How many claims have each status."""
        counts: dict[Status, int] = {"verified": 0, "loose": 0, "wrong": 0, "review": 0, "exempt": 0, "unchecked": 0}
        for claim in self.claims:
            counts[claim.status] += 1
        return counts

    def corrected(self) -> str:
        """The answer with each failed figure that is safe to correct replaced, in the writer's own format."""
        pieces, done = [], 0
        for claim in sorted(self.claims, key=lambda claim: claim.start):
            if claim.right is not None and claim.start >= done:
                pieces += [self.answer[done : claim.start], claim.right]
                done = claim.end
        return "".join([*pieces, self.answer[done:]])

    def __str__(self) -> str:
        from groundrule.grader.render import render_text

        return render_text(self)

    def __rich__(self) -> "RenderableType":
        from groundrule.grader.render import render_terminal

        return render_terminal(self)

    def _repr_html_(self) -> str:
        from groundrule.grader.render import render_html

        return render_html(self)
