"""Labelling answers in the HTML report, in a browser."""

import json
from decimal import Decimal
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from groundrule.evaluation.batch import Job, reviewing
from groundrule.evaluation.batch.outputs import Outputs
from groundrule.evaluation.batch.run import Run
from groundrule.evaluation.labelled import GradingTask, calibrate, metrics
from groundrule.testing import ScriptedJudge
from tests.evaluation.batch.records import CHECKS, RESULT, WRONG, record, write_lines
from tests.grader.render.browser import chromium_page
from tests.grader.render.firefox import firefox_tab
from tests.grader.render.reports import HOSTILE

SELECT = """(answer, [text, nth]) => {
    for (const walker = document.createTreeWalker(answer, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
        const node = walker.currentNode;
        for (let at = node.data.indexOf(text); at >= 0; at = node.data.indexOf(text, at + 1)) {
            if (!nth--) return getSelection().setBaseAndExtent(node, at, node, at + text.length);
        }
    }
}"""


@pytest.fixture(scope="module")
def browser_page():
    with chromium_page() as page:
        yield page


@pytest.fixture
def page(browser_page):
    yield browser_page
    browser_page.evaluate("localStorage.clear()")


def report_of(folder, records, job=None, name="report.html"):
    outputs = Outputs("summary", html=folder / name)
    Run([write_lines(folder / "in.jsonl", records)], job or Job("none", checks=CHECKS), outputs, workers=1).grade()
    return outputs.html.as_uri()


def onward(page):
    page.keyboard.press("n")
    page.wait_for_selector("details[open] .run-label", state="attached")
    return page.locator("details[open]")


def exported(page, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export labels").click()
    download.value.save_as(folder / "labels.jsonl")
    return [json.loads(line, parse_float=Decimal) for line in (folder / "labels.jsonl").read_text().splitlines()]


def test_from_grading_through_review_and_calibration_to_fewer_false_alarms(page, tmp_path, monkeypatch):
    """The judge takes every figure for Alder's, so it doubts each true answer about Birch."""
    monkeypatch.setattr(metrics, "_RESAMPLES", 5)
    judge = ScriptedJudge({"*": {"figures": [{"n": 1, "formulas": ["T0.crates[0]"]}]}}, fills_forms=True)
    answers = ["Birch shipped 800 crates.", "Alder shipped 1,200 crates.", "Alder shipped 1,290 crates."]
    records = [{"id": n, "answer": answers[n % 3], "results": RESULT} for n in range(18)]
    page.goto(report_of(tmp_path, records, Job(judge)))
    expect(page.locator("#reviewed")).to_have_text("Reviewed: 0 of 12 flagged, 0 of 6 passing")
    seen = []
    for number in range(18):
        seen.append(onward(page).locator(".gr-answer").inner_text().strip())
        page.keyboard.press("xay"[answers.index(seen[-1])])
        if number == 8:
            page.reload()
    assert seen[:3] == [answers[2], answers[2], answers[1]], "the likeliest errors first, and passes among them"
    expect(page.locator("#estimate")).to_have_text("33.3% of all answers are wrong.")

    assert [line["labels"]["ok"] for line in exported(page, tmp_path)] == [True, True, False] * 6
    fit = calibrate(GradingTask(tmp_path / "labels.jsonl"), judge)
    fresh = [each | {"id": f"new {each['id']}"} for each in records]
    page.goto(report_of(tmp_path, fresh, Job(judge, calibration=fit.calibration), "again.html"))
    expect(page.locator(".run-tiles b")).to_have_text(["12", "0", "6", "0", "0"])


def test_selected_text_is_exported_as_its_span_and_users_text_stays_text(page, tmp_path):
    answer = f"😀\x1b\r\n\n1. **1** of `1` is 1 more\n\n| a |\n|---|\n| 1 |\n\n{HOSTILE}"
    results = {"columns": ["n", "x"], "rows": [[2**70, 1]]}
    page.goto(report_of(tmp_path, [record(1, answer=answer, results=results, team="east")]))
    card = onward(page)
    page.keyboard.press("m")
    expect(page.get_by_role("alert")).to_contain_text("First select the wrong text")
    for text, nth in (("1 more", 0), ("1", 5), ("onerror", 0)):
        card.locator(".gr-answer").evaluate(SELECT, [text, nth])
        card.get_by_role("button", name="Selected text is wrong").click()
    note = f"max\n\u2028{HOSTILE[:-1]}"
    card.get_by_label("Note").fill(note)
    (line,) = exported(page, tmp_path)
    starts = [answer.index(text) for text in ("1 more", "1 |", "onerror")]
    assert [(e["start"], e["end"] - e["start"]) for e in line["labels"]["errors"]] == list(
        zip(starts, (6, 1, 7), strict=True)
    )
    assert (line["answer"], line["labels"]["note"], line["team"]) == (answer, note, "east")
    assert line["results"][0]["rows"] == [[2**70, 1]]
    assert (page.locator("img").count(), page.evaluate("window.ran")) == (0, None)


def test_marks_are_imported_into_a_later_run_that_finds_other_things(page, tmp_path):
    page.goto(report_of(tmp_path, [record(0), record(1)], Job("none", checks=[])) + "#answer=r0")
    page.locator(".gr-answer").evaluate(SELECT, ["2,300 crates", 0])
    page.keyboard.press("m")
    expect(page.locator(".run-missed")).to_contain_text("2,300 crates")
    page.get_by_role("button", name="Next", exact=True).click()
    page.locator("details[open]").get_by_role("button", name="Answer is right").click()
    exported(page, tmp_path)
    page.evaluate("localStorage.clear()")

    page.goto(report_of(tmp_path, [record(2), record(0)], name="later.html") + "#answer=r0")
    (tmp_path / "bad.jsonl").write_text((tmp_path / "labels.jsonl").read_text() + "{")
    page.set_input_files("#labels", tmp_path / "bad.jsonl")
    expect(page.get_by_role("alert")).to_contain_text("Line 3 is not an answer with labels")
    expect(page.locator("#reviewed")).to_contain_text("0 of 1 flagged")
    page.set_input_files("#labels", tmp_path / "labels.jsonl")
    expect(page.get_by_role("alert")).to_contain_text("Imported the marks of 1 answer. Not in this report: 1.")
    expect(page.get_by_role("button", name="Real error")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".run-missed li")).to_have_count(0)
    page.get_by_role("button", name="Unmark").click()
    expect(page.locator("#reviewed")).to_contain_text("0 of 1 flagged")


def test_what_cannot_be_scored_is_still_exported_and_then_passed_over(page, tmp_path, monkeypatch):
    monkeypatch.setattr(reviewing, "MAX_KEPT_CHARACTERS", 200)
    page.goto(report_of(tmp_path, [record(1), record(2, results=[RESULT] * 5), record(4)]) + "#order=file")
    for key in "aa":
        onward(page)
        page.keyboard.press(key)
    onward(page).get_by_label("Note").fill("Ask the depot.")
    assert len(exported(page, tmp_path)) == 3
    with pytest.warns(UserWarning, match="Left out: 2"):
        assert [case.name for case in GradingTask(tmp_path / "labels.jsonl").cases] == ["r1"]


def test_the_estimate_and_the_weights_are_not_swayed_by_taking_the_likeliest_first(page):
    """300 simulated runs, with 120 answers reviewed in each. The likelier errors really are wrong more often."""
    sampling = files("groundrule.evaluation.batch").joinpath("assets/sampling.js").read_text("utf-8")
    simulate = """
        let seed = 1;
        const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
        return Array.from({ length: 300 }, () => {
            const records = Array.from({ length: 1000 }, (_, n) => {
                const suspicion = n < 200 ? random() : 0;
                const ok = random() > (suspicion || 0.05);
                return { key: random(), verdict: n < 200 ? "review" : "pass", suspicion, ok };
            });
            const orders = ordersOf(records);
            const done = new Set([...queueOf(orders).keys()].slice(0, 120));
            const okOf = (record) => (done.has(record) ? record.ok : null);
            const [strata, truth] = [strataOf(orders, okOf), records.filter((record) => !record.ok).length / 1000];
            const { share, low, high } = estimateOf(strata, okOf);
            const weighted = [...weightsOf(strata)].reduce((sum, [{ ok }, weight]) => sum + weight * !ok, 0) / 1000;
            return [share - truth, weighted - truth, low <= truth && truth <= high, high - low];
        });
    """
    runs = page.evaluate(f"() => {{ {sampling} {simulate} }}")
    bias, weighted_bias, covered, width = (sum(column) / len(runs) for column in zip(*runs, strict=True))
    assert abs(bias) < 0.01 and abs(weighted_bias) < 0.01 and covered >= 0.95 and width < 0.2


def test_the_review_works_in_firefox_too(tmp_path):
    address = report_of(tmp_path, [record(0), record(1)])
    with firefox_tab(tmp_path) as tab:
        tab.visit(address)
        for keys, text in (("y", None), ("m", "Alder")):
            tab.press("n")
            tab.wait_for("document.querySelector('details[open] .run-label')")
            if text:
                tab.evaluate(f"({SELECT})(document.querySelector('details[open] .gr-answer'), ['{text}', 0])")
            tab.press(keys)
        tab.visit("about:blank")
        tab.visit(address)
        tab.wait_for("document.querySelector('#estimate').textContent.startsWith('100.0%')")
        tab.evaluate("document.querySelector('#export').click()")
        lines = [json.loads(line) for line in tab.downloaded("labels.jsonl").splitlines()]
    marked = [line["answer"][error["start"] : error["end"]] for line in lines for error in line["labels"]["errors"]]
    assert (marked, lines[0]["answer"]) == (["2,300", "Alder"], WRONG)
