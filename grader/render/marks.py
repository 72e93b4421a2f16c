"""Which stretch of an answer carries which mark."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TypeAlias

from groundrule.grader.report import Claim, Finding, Report, Status

Span: TypeAlias = tuple[int, int]


@dataclass
class Mark:
    number: int
    start: int
    end: int
    status: Status
    claim: Claim | None = None
    findings: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class Segment:
    text: str
    mark: Mark | None
    ends_mark: bool


def status_of(finding: Finding) -> Status:
    return "wrong" if finding.severity == "fail" else "review"


def marks_of(report: Report) -> list[Mark]:
    """A mark for each claim that was not exempt, and for each finding that stands on no claim."""
    marks: dict[Span, Mark] = {}
    for claim in report.claims:
        if claim.status != "exempt":
            marks.setdefault((claim.start, claim.end), Mark(len(marks), claim.start, claim.end, claim.status, claim))
    doubted = sorted(span for span, mark in marks.items() if mark.status in ("wrong", "review"))
    for finding in report.findings:
        if finding.start is None or finding.end is None:
            continue
        span = (finding.start, finding.end)
        if span not in marks and finding.kind != "unsupported":
            span = _claim_within(span, doubted, marks) or span
        mark = marks.setdefault(span, Mark(len(marks), *span, status_of(finding)))
        mark.findings.append(finding)
        mark.status = "wrong" if any(found.severity == "fail" for found in mark.findings) else "review"
    return list(marks.values())


def _claim_within(span: Span, doubted: Sequence[Span], marks: Mapping[Span, Mark]) -> Span | None:
    """A finding's span may take in a name or a unit beside its figure. The mark stays on the figure."""
    inside = doubted[bisect_left(doubted, (span[0],)) : bisect_left(doubted, (span[1],))]
    at_an_edge = [claim for claim in inside if claim[0] == span[0] or claim[1] == span[1]]
    return next((claim for claim in (*at_an_edge, *inside) if not marks[claim].findings), None)


def mark_by_finding(marks: Sequence[Mark]) -> dict[Finding, Mark]:
    return {finding: mark for mark in marks for finding in mark.findings}


def segments(answer: str, marks: Sequence[Mark]) -> Iterator[Segment]:
    """The whole answer, in pieces. Where marks overlap, the narrower shows."""
    owners = [-1] * len(answer)
    for mark in sorted(marks, key=lambda mark: mark.start - mark.end):
        start, end = max(mark.start, 0), min(mark.end, len(answer))
        owners[start:end] = [mark.number] * (end - start)
    runs = [(owner, len(list(run))) for owner, run in groupby(owners)]
    last_run = {owner: place for place, (owner, _) in enumerate(runs)}
    start = 0
    for place, (owner, length) in enumerate(runs):
        yield Segment(answer[start : start + length], marks[owner] if owner >= 0 else None, last_run[owner] == place)
        start += length
