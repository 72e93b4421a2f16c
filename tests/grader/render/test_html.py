import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundrule.grader import Result
from groundrule.grader.render import render_card, render_html, render_table
from groundrule.grader.report import Finding, Report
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


PIECES = ["**", "*", "`", "```", "\n", "\n\n", "- ", "1. ", "|", "|---|", "# ", "<b>", "&", "12", "ab", " ", "\\", ">"]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), st.data())
def test_any_marks_on_any_markdown_give_balanced_html(answer, data):
    spans = data.draw(st.lists(st.lists(st.integers(0, len(answer)), min_size=2, max_size=2).map(sorted), max_size=4))
    findings = [Finding(kind="number", severity="fail", message="", start=start, end=end) for start, end in spans]
    card = render_card(Report(verdict="fail", answer=answer, findings=findings))
    assert card.count("<mark") == len(re.findall(r"<mark [^<>]*>[^<>]+</mark>", card))
    assert not re.search("[\ufdd0-\ufdef]", card)
