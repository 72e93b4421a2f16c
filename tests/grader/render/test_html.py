import re
from html import unescape
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundrule.grader import Result
from groundrule.grader.render import render_card, render_html, render_table, wording
from groundrule.grader.report import Cell, Claim, Finding, Kind, Receipt, Report
from tests.grader.render.browser import chromium_page
from tests.grader.render.reports import HOSTILE, HOSTILE_REPORT, HOSTILE_RESULT, REPORT, RESULT


@pytest.fixture(scope="module")
def page():
    with chromium_page() as page:
        yield page


def test_choosing_a_figure_lights_its_cells_and_shows_its_formula(page):
    page.set_content(render_html(REPORT, RESULT) * 2)
    first, second = page.locator(".gr-card").all()
    first.locator("strong mark.gr-wrong").click()
    assert first.locator(".gr-lit").all_inner_texts() == ["1200", "800"]
    assert first.locator(".gr-formula:visible").inner_text() == "sum(crates) = 2000"
    assert second.locator(".gr-lit").count() == 0

    first.locator("td mark.gr-loose").press("Enter")
    assert first.locator(".gr-lit").all_inner_texts() == ["1200"]
    first.locator("td mark.gr-loose").press("Enter")
    assert first.locator(".gr-lit, .gr-formula:visible").count() == 0


def test_without_results_a_receipt_still_lists_its_cells(page):
    page.set_content(render_html(REPORT))
    page.get_by_role("button", name="The total is").click()
    assert page.locator(".gr-cells li:visible").all_inner_texts() == ["crates, row 1: 1200", "crates, row 2: 800"]


def test_marks_differ_by_more_than_colour():
    assert re.findall(r'data-sign="(.)"', render_card(REPORT)) == ["✗", "?", "✓", "≈"]


def test_users_text_stays_text(page):
    page.set_content(render_html(HOSTILE_REPORT, HOSTILE_RESULT, question=HOSTILE))
    page.locator("mark").first.click()
    assert page.locator("img, a").count() == 0
    assert page.evaluate("window.ran") is None
    assert page.locator(".gr-answer").inner_text().startswith('<img src=x onerror="window.ran=1"></script>')


def test_a_long_result_shows_its_start_and_the_cited_rows():
    table = render_table(Result(["n"], [[n] for n in range(100_000)]), cited=[(70_000, "n")])
    assert re.findall(r'data-row="(\d+)"', table)[-2:] == ["29", "70000"]
    assert re.findall(r"([\d,]+) more rows", table) == ["69,970", "29,999"]


@pytest.mark.parametrize("message", ["It is 12; 900 is Depot 77's.", "It is 12, and another row has 77,000."])
def test_a_row_that_a_finding_names_is_shown_however_far_down(message):
    result = {"columns": ["depot", "crates"], "rows": [[f"Depot {n}", n * 1000.0] for n in range(100)]}
    report = Report(verdict="fail", findings=[Finding(kind="entity", severity="fail", message=message)])
    assert re.findall(r'data-row="(\d+)"', render_card(report, result))[-2:] == ["29", "77"]


@pytest.mark.parametrize(
    ("answer", "seen"),
    [
        ("| a |\n|---|\n| 1 | 4,200 more |", "4,200 more"),
        ("5*3 and 2*4", "5*3 and 2*4"),
        ("> 5% of orders", "> 5%"),
        ("+ 5% on May", "+ 5%"),
        ("1. Alder\n2019. Birch", "2019. Birch"),
        ("```total 42\nx\n```", "total 42"),
    ],
)
def test_markdown_hides_none_of_the_answer(answer, seen):
    assert seen in unescape(re.sub("<[^>]*>", "", render_card(Report(verdict="pass", answer=answer))))


def test_right_to_left_text_keeps_its_order(page):
    answer, message = "חיפה -5% ואז 900 ארגזים.", "It is of חיפה; 900 is another's."
    findings = [
        Finding(kind="number", severity="fail", message=message, start=start, end=start + 3) for start in (5, 13)
    ]
    page.set_content(render_html(Report(verdict="fail", answer=answer, findings=findings)))
    left_of = """(within, text) => {
        for (const walker = document.createTreeWalker(within, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
            const [range, at] = [new Range(), walker.currentNode.data.indexOf(text)];
            if (at < 0) continue;
            range.setStart(walker.currentNode, at), range.setEnd(walker.currentNode, at + 1);
            return range.getBoundingClientRect().left;
        }
    }"""
    for within, order in ((".gr-answer", [".", "900", "-", "%", "חיפה"]), (".gr-findings", ["חיפה", "900"])):
        places = [page.locator(within).evaluate(left_of, text) for text in order]
        assert places == sorted(places)


def test_a_receipt_leads_with_its_words_and_owns_up_to_a_conversion():
    cells = [Cell(result=0, row=0, column="wait", value="150")]
    receipt = Receipt(formula="wait / 60", words="the wait in hours", value="2.5", cells=cells, cell_count=1)
    claim = Claim(text="2.5", start=0, end=3, status="verified", receipt=receipt)
    card = render_card(Report(verdict="pass", answer="2.5 hours", claims=[claim]))
    assert (
        card.index("The wait in hours is 2.5") < card.index("holds 150, which comes to 2.5") < card.index("wait / 60")
    )


def test_each_mark_and_kind_on_a_card_is_explained_there():
    card = render_card(REPORT)
    key = card[card.index('class="gr-key"') :]
    assert [status for status, look in wording.STATUSES.items() if look.meaning in key] == [
        "verified",
        "loose",
        "wrong",
        "review",
    ]
    assert all(wording.KINDS[finding.kind] in card for finding in REPORT.findings)
    assert set(wording.KINDS) == set(get_args(Kind))


PIECES = ["**", "*", "`", "```", "\n", "\n\n", "- ", "1. ", "|", "|---|", "# ", "<b>", "&", "12", "ab", " ", "\\", ">"]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), st.data())
def test_any_marks_on_any_markdown_give_balanced_html(answer, data):
    spans = data.draw(st.lists(st.lists(st.integers(0, len(answer)), min_size=2, max_size=2).map(sorted), max_size=4))
    findings = [Finding(kind="number", severity="fail", message="", start=start, end=end) for start, end in spans]
    card = render_card(Report(verdict="fail", answer=answer, findings=findings))
    assert card.count("<mark") == len(re.findall(r"<mark [^<>]*>[^<>]+</mark>", card))
    assert not re.search("[\ufdd0-\ufdef]", card)
