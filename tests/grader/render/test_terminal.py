import io

from rich.console import Console

from groundrule.grader.render import render_terminal, render_text
from groundrule.grader.report import Finding, Report
from tests.grader.render.reports import HOSTILE, HOSTILE_REPORT, REPORT, claim, span


def test_plain_text_marks_each_figure_and_lists_the_findings():
    assert render_text(REPORT, title="a1", question="How many?").split("\n  ")[:8] == [
        "✗ FAIL  a1",
        "Q: How many?",
        "│ **2,300[✗]** crates in all, since rain slowed Birch to [?]800[✓].",
        "│ ",
        "│ | Depot | Crates |",
        "│ |---|--:|",
        "│ | Alder | 1.2k[≈] |",
        "✗ number: The total is 2,000.",
    ]
    assert "sum(crates) = 2000" in render_text(REPORT)
    assert render_text(REPORT).endswith(
        "3 claims: 1 verified (✓), 1 plausible (≈), 1 wrong (✗) (groundrule 9.9, no judge)"
    )


def test_a_finding_that_takes_in_a_name_marks_its_figure_once():
    finding = Finding(kind="entity", severity="fail", message="It is Alder's.", **span("Birch to 800"))
    claims = [claim("800", "wrong", "crates[Birch]", "900")]
    text = render_text(REPORT.model_copy(update={"findings": [finding], "claims": claims}))
    assert "slowed Birch to 800[✗]." in text
    assert "It is Alder's.\n    crates[Birch] = 900" in text


def test_receipts_of_true_figures_are_shown_on_request():
    assert "crates[Birch]" not in render_text(REPORT)
    assert "✓ 800: crates[Birch] = 800" in render_text(REPORT, receipts=True)


def test_an_error_gives_its_cause():
    assert render_text(Report(verdict="error", error="`answer` is missing.")) == "! ERROR\n  `answer` is missing."


def test_markup_and_control_characters_stay_text():
    console = Console(file=io.StringIO(), width=400)
    console.print(render_terminal(HOSTILE_REPORT, title=HOSTILE, question=HOSTILE))
    for shown in (console.file.getvalue(), render_text(HOSTILE_REPORT, title=HOSTILE, question=HOSTILE)):
        assert shown.count("[bold red]\\x1b[2J\\u202e") == 7
        assert shown.replace("\n", "").isprintable()
