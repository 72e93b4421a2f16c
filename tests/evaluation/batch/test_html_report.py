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
    page.get_by_role("button", name="Next").click()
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
    expect(page.locator(".run-record .gr-badge")).to_have_text(["✓ pass", "◐ partial pass"])
