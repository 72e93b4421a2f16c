"""A report for a terminal, and as plain text."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from groundrule.grader.render.marks import Mark, mark_by_finding, marks_of, segments, status_of
from groundrule.grader.render.wording import (
    STATUSES,
    conversion,
    describe_receipt,
    look_of,
    printable,
    provenance,
    shortened,
    tally,
)
from groundrule.grader.report import Finding, Report


def render_terminal(
    report: Report, *, title: str | None = None, question: str | None = None, receipts: bool = False
) -> RenderableType:
    """For `rich.print`. With `receipts`, each verified figure is listed with its formula too."""
    heading, *body = _lines(report, title, question, receipts)
    return Group(heading, *(Padding(line, (0, 0, 0, 2), expand=False) for line in body))


def render_text(
    report: Report, *, title: str | None = None, question: str | None = None, receipts: bool = False
) -> str:
    return "\n".join(line.plain for line in _lines(report, title, question, receipts)).replace("\n", "\n  ")


def _lines(report: Report, title: str | None, question: str | None, receipts: bool) -> Iterator[Text]:
    look = look_of(report)
    heading = Text.assemble((f"{look.sign} {look.label.upper()}", f"bold {look.colour}"))
    if title:
        heading.append(f"  {printable(title, one_line=True)}", "bold")
    yield heading
    if question:
        yield Text(f"Q: {printable(question, one_line=True)}", "italic")
    if report.error is not None:
        yield Text(printable(report.error))
        return
    marks = marks_of(report)
    yield _answer(report.answer, marks)
    mark_of = mark_by_finding(marks)
    for finding in report.findings:
        yield _finding(finding, mark_of.get(finding))
    for mark in marks:
        if receipts and not mark.findings and (formula := _formula(mark)):
            status = STATUSES[mark.status]
            figure = printable(report.answer[mark.start : mark.end], one_line=True)
            yield Text.assemble((f"{status.sign} {shortened(figure, 40)}: ", status.colour), (formula, "dim"))
    yield from (Text(f"Skipped: {printable(line, one_line=True)}", "yellow") for line in report.skipped)
    yield from (Text(f"Note: {printable(line, one_line=True)}", "dim") for line in report.notes)
    yield Text(printable(f"{tally(report)} ({provenance(report)})", one_line=True), "dim")


def _answer(answer: str, marks: list[Mark]) -> Text:
    """Each line has a bar before it, so that no answer can pass for our own output."""
    bar = Text("│ ", "dim")
    marked = Text()
    for segment in segments(answer, marks):
        if segment.mark is None:
            marked.append(printable(segment.text))
            continue
        look = STATUSES[segment.mark.status]
        style = f"bold underline {look.colour}" if segment.mark.status in ("wrong", "review") else look.colour
        marked.append(printable(segment.text), style)
        marked.append(f"[{look.sign}]" if segment.ends_mark else "", look.colour)
    return Text("\n").join(Text.assemble(bar, line) for line in marked.split("\n"))


def _finding(finding: Finding, mark: Mark | None) -> Text:
    look = STATUSES[status_of(finding)]
    line = Text.assemble(
        (f"{look.sign} {finding.kind}: ", f"bold {look.colour}"), printable(finding.message, one_line=True)
    )
    receipt = mark.claim.receipt if mark and mark.claim else None
    is_said = receipt and receipt.words and receipt.words.lower() in finding.message.lower() and not conversion(receipt)
    if mark and not is_said and (formula := _formula(mark)):
        line.append(f"\n  {formula}", "dim")
    return line


def _formula(mark: Mark) -> str | None:
    receipt = mark.claim and mark.claim.receipt
    if not receipt:
        return None
    return printable(". ".join(filter(None, [describe_receipt(receipt), conversion(receipt)])), one_line=True)
