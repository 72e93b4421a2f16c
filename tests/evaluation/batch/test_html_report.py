from collections import Counter
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from groundrule.evaluation.batch import Job, html_report
from groundrule.evaluation.batch.charts import bars_over_time
from groundrule.evaluation.batch.outputs import Outputs
from groundrule.evaluation.batch.run import Run
from tests.evaluation.batch.records import CHECKS, record, write_lines
from tests.grader.render.browser import chromium_page
from tests.grader.render.reports import HOSTILE, HOSTILE_RESULT


@pytest.fixture(scope="module")
def page():
    with chromium_page() as page:
        yield page


def open_report(page, folder, records):
    outputs = Outputs("summary", html=folder / "report.html")
    Run([write_lines(folder / "in.jsonl", records)], Job("none", checks=CHECKS), outputs, workers=1).grade()
    page.goto(outputs.html.as_uri())


def test_filters_pages_and_cards(page, tmp_path):
    days = [str(date(2031, 6, 1) + timedelta(n // 30)) for n in range(120)]
    open_report(page, tmp_path, [record(n, asked_at=day) for n, day in enumerate(days)])
    shown = page.get_by_role("status")
    expect(shown).to_have_text("1–50 of 120")
    page.get_by_role("button", name="Next page").click()
    expect(shown).to_have_text("51–100 of 120")
    page.locator('[data-filter="kind"]').click()
    expect(shown).to_have_text("1–40 of 40")
    page.get_by_role("button", name="2031-06-04: 20 pass, 10 fail").click()
    expect(shown).to_have_text("1–10 of 10")
    page.get_by_role("searchbox").fill("TAKE 117")
    page.locator(".run-record summary").click()
    expect(page.locator(".gr-card .gr-question")).to_have_text("Crates, take 117?")
    page.locator("mark.gr-wrong").click()
    expect(page.locator(".gr-receipt")).to_contain_text("It should read 2,000", use_inner_text=True)
    page.get_by_role("button", name="Clear filters").click()
    page.locator('[data-value="pass"]').click()
    expect(shown).to_have_text("1–50 of 80")


def test_users_text_stays_text(page, tmp_path):
    open_report(page, tmp_path, [{"id": HOSTILE, "question": HOSTILE, "answer": HOSTILE, "results": HOSTILE_RESULT}])
    page.locator(".run-record summary").click()
    expect(page.locator(".gr-answer")).to_contain_text("<img src=x")
    assert (page.locator("img").count(), page.evaluate("window.ran")) == (0, None)


def test_past_the_limit_the_page_says_that_it_lists_a_part(page, tmp_path, monkeypatch):
    monkeypatch.setattr(html_report, "MAX_LISTED", 4)
    open_report(page, tmp_path, map(record, range(9)))
    expect(page.get_by_text("7 of the answers are listed")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("9 answers graded")


@pytest.mark.parametrize(
    ("last", "unit", "bars"),
    [("2031-01-10", "day", 5), ("2031-06-02", "week", 22), ("2033-01-01", "month", 25), ("9999-12-31", "year", 2)],
)
def test_time_is_cut_to_fit_the_chart(last, unit, bars):
    chosen, made = bars_over_time({"2031-01-06": Counter(fail=1), last: Counter(fail=2)})
    assert (chosen, len(made), made[0].verdicts["fail"], made[-1].verdicts["fail"]) == (unit, bars, 1, 2)


def test_a_pass_whose_sql_could_not_be_read_is_listed_as_partial(page, tmp_path):
    results = [{"sql": sql, "columns": ["n"], "rows": [[1]]} for sql in ("SELECT 1 AS n", "SELECT (")]
    lines = write_lines(tmp_path / "in.jsonl", [{"question": "Any?", "answer": "Yes.", "results": r} for r in results])
    outputs = Outputs("summary", html=tmp_path / "report.html")
    Run([lines], Job("none"), outputs, workers=1).grade()
    page.goto(outputs.html.as_uri())
    expect(page.locator(".run-record .gr-badge")).to_have_count(2)
    page.get_by_role("button", name="checks were skipped on 1 answer").click()
    expect(page.locator(".run-record .gr-badge")).to_have_text(["◐ partial pass"])


def test_search_covers_the_whole_answer_however_a_figure_is_grouped(page, tmp_path):
    open_report(page, tmp_path, [record(1, answer="So. " * 400 + "It is 75,682."), record(2, answer="It is 1234567.")])
    for words, found in {"75682": "r1", "1,234,567": "r2", "75,6": "r1"}.items():
        page.get_by_role("searchbox").fill(words)
        expect(page.locator(".run-about bdi")).to_have_text([found])


def test_the_charts_follow_the_filters_and_own_up_to_undated_answers(page, tmp_path):
    open_report(page, tmp_path, [record(n, asked_at="2031-06-01" if n < 7 else None) for n in range(10)])
    count = page.locator(".run-kind b")
    expect(count).to_have_text("4")
    page.get_by_role("button", name="3 answers with no date").click()
    expect(page.get_by_role("status")).to_have_text("1–3 of 3")
    expect(count).to_have_text("1")
    page.locator('[data-value="pass"]').click()
    expect(count).to_have_text("0")


def test_each_filter_and_each_answer_has_a_link(page, tmp_path):
    open_report(page, tmp_path, map(record, range(120)))
    page.locator('[data-value="pass"]').click()
    page.get_by_role("searchbox").fill("take 11")
    page.reload()
    expect(page.get_by_role("status")).to_have_text("1–8 of 8")
    page.locator(".run-record", has_text="take 119").locator("summary").click()
    link = page.get_by_role("link", name="Link to this answer").evaluate("link => link.href")
    for address in (link, link.partition("#")[0] + "#answer=r119"):
        page.goto("about:blank")
        page.goto(address)
        expect(page.locator("details[open] .gr-question")).to_have_text("Crates, take 119?")


def test_the_focus_is_never_dropped(page, tmp_path):
    open_report(page, tmp_path, map(record, range(60)))
    summary = page.locator(".run-record summary").first
    summary.press("Enter")
    expect(page.locator("mark")).to_be_visible()
    expect(summary).to_be_focused()
    page.locator("mark").press("Escape")
    expect(page.locator("details[open]")).to_have_count(0)
    expect(summary).to_be_focused()
    page.get_by_role("button", name="Next page").press("Enter")
    expect(page.get_by_role("button", name="Next page")).to_be_focused()


def test_nothing_is_cut_off_on_screen_or_on_paper(page, tmp_path):
    wide = {"sql": "SELECT 1\n" * 40, "columns": [f"column_{n}" for n in range(20)], "rows": [[10**6] * 20] * 30}
    open_report(page, tmp_path, [record(1, id="3f2504e0-4f89-11d3-9a0c-0305e82c3301", results=wide)])
    page.locator(".run-record summary").click()
    expect(page.locator(".gr-sql")).to_be_visible()
    clipped = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1).length"
    assert page.eval_on_selector_all(".run-about, .run-about bdi", clipped) == 0
    assert page.eval_on_selector_all(".gr-sql, .gr-scroll", clipped) == 2
    page.emulate_media(media="print")
    on_paper = page.eval_on_selector_all(".gr-sql, .gr-scroll", clipped)
    colours = page.locator(".run-charts").evaluate("charts => getComputedStyle(charts).printColorAdjust")
    page.emulate_media(media="screen")
    assert (on_paper, colours) == (0, "exact")
