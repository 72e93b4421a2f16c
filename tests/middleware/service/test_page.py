"""The page, in Chromium, against the service on loopback."""

import json
import re
from datetime import date

import pytest
from playwright.sync_api import expect

from groundrule import Grader, Pipeline, SemanticCache
from groundrule.middleware.service import ServiceSettings
from groundrule.settings import Settings
from tests.grader.render.browser import chromium_page
from tests.middleware.support import TRUE, WRONG

CSV = "depot,crates\nAlder,1200\nBirch,800"
MARKUP = "<img src=x onerror=\"document.title='ran'\">"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser_page():
    with chromium_page() as page:
        yield page


@pytest.fixture
def visit(browser_page):
    """A request to anywhere but the service, or anything that the page's own policy refuses, fails the test."""
    refused = []
    browser_page.on("console", lambda message: "Content Security" in message.text and refused.append(message.text))

    def go(client):
        browser_page.route(f"{client.base_url}/**", lambda route: route.continue_())
        browser_page.set_viewport_size({"width": 1200, "height": 800})
        browser_page.goto(str(client.base_url))
        return browser_page

    yield go
    browser_page.evaluate("sessionStorage.clear()")
    browser_page.goto("about:blank")
    assert refused == []


def grade(page, **boxes):
    for name, text in ({"question": "", "answer": TRUE, "sql": "", "rows": CSV} | boxes).items():
        page.fill(f"#grade [name={name}]", text)
    with page.expect_response("**/v1/page/grade*"):
        page.get_by_role("button", name="Grade", exact=True).click()
    return shown(page)


def shown(page):
    return page.locator("section:not([hidden]) .outcome[aria-busy=false]")


def test_choosing_a_figure_lights_its_cells_and_shows_the_formula(service, visit):
    page = visit(service())
    expect(shown(page).locator("mark.gr-wrong")).to_contain_text("118,000")
    expect(page.locator("td.gr-lit")).to_have_text(["48200", "31750", "22400", "9650"])
    expect(shown(page).locator(".notice")).to_contain_text("was $112,000")
    page.locator("mark", has_text="31,750").press("Enter")
    expect(page.locator("td.gr-lit")).to_have_text(["31750"])
    expect(page.locator(".gr-formula:visible")).to_contain_text("South")
    signs = page.eval_on_selector_all("mark", "marks => marks.map(mark => getComputedStyle(mark, '::after').content)")
    assert {'"✓"', '"✗"'} <= set(signs), "marks must differ by more than colour"


def test_each_sample_gets_the_verdict_that_its_title_promises(service, visit):
    page = visit(service())
    promised = {"All true": "pass", "Wrong row": "fail", "Cut-off result": "review", "No evidence": "no_evidence"}
    for title, verdict in promised.items():
        page.get_by_role("button", name=title).click()
        expect(shown(page).locator(".gr-card")).to_have_attribute("data-verdict", verdict, timeout=10_000)


@pytest.mark.parametrize(
    "rows",
    [
        "depot\tcrates\nAlder\t1200\nBirch\t800",
        '[{"depot": "Alder", "crates": 1200}, {"depot": "Birch", "crates": 800}]',
        "| depot | crates |\n|---|---|\n| Alder | 1200 |\n| Birch | 800 |",
    ],
)
def test_pasted_rows_are_read_and_pasted_markup_stays_text(service, visit, rows):
    page = visit(service())
    for name, text in {"question": MARKUP, "answer": f"{WRONG} {MARKUP}", "sql": "", "rows": rows}.items():
        page.fill(f"#grade [name={name}]", text)
    page.get_by_role("button", name="Grade", exact=True).click()
    expect(shown(page).locator(".notice p")).to_have_text(f"{TRUE} {MARKUP}")
    assert (page.locator("img").count(), page.title()) == (0, "groundrule")


def test_a_key_is_asked_for(service, visit):
    page = visit(service(ServiceSettings(api_key="sesame")))
    expect(shown(page)).to_contain_text("Enter the service's API key")
    page.fill("#key", "barley")
    page.press("#key", "Enter")
    expect(shown(page)).to_contain_text("did not accept this API key")
    page.fill("#key", "sesame")
    page.press("#key", "Enter")
    expect(shown(page)).to_contain_text("118,000")


def test_a_question_is_answered_from_the_database_and_then_replayed(service, visit, model, tmp_path):
    (tmp_path / "totals.csv").write_text("depot,crates\nAlder,1200\nBirch,800\n")
    model.will_say("```sql\nFROM totals\n```", TRUE)
    page = visit(service(model.settings(scope="all"), database=tmp_path / "totals.csv"))
    page.get_by_role("tab", name="Ask").click()
    page.fill("#ask [name=question]", "How many crates in all?")
    for sign in ("2,000", "came from the cache"):
        page.get_by_role("button", name="Ask", exact=True).click()
        expect(shown(page)).to_contain_text(sign)
        expect(shown(page).locator("td")).to_have_text(["Alder", "1200", "Birch", "800"])


def test_the_router_and_the_cache_show_the_embedded_judges_probabilities(service, visit):
    client = service(pipeline=Pipeline("local", cache=SemanticCache("local"), deadline=120))
    page = visit(client)
    page.get_by_role("tab", name="Router").click()
    expect(shown(page).locator("header code")).to_contain_text("search_products(category='tents'")
    expect(shown(page).locator(".odd.taken").first).to_contain_text("%")
    page.get_by_text("Tools", exact=True).click()
    page.fill("#route [name=tools]", "[]")
    page.get_by_role("button", name="No arguments").click()
    expect(shown(page).locator("header code")).to_contain_text("track_parcel")
    page.set_viewport_size({"width": 320, "height": 700})
    heights = page.eval_on_selector_all("#route .odd > :first-child", "all => all.map(name => name.offsetHeight)")
    assert len(set(heights)) == 1, "no function's name is broken over lines"
    page.get_by_role("tab", name="Router").press("ArrowRight")
    expect(shown(page).locator(".odd.taken")).to_contain_text("What was total revenue in March?")
    page.fill("#cache [name=stored]", "Who are our staff?")
    page.get_by_role("button", name="Another month").click()
    expect(shown(page)).to_contain_text("Miss")
    expect(shown(page)).to_contain_text('the new question has "April" where this one has "March"')
    expect(shown(page)).not_to_contain_text(re.compile(r"against|P\(none\)"))
    assert client.get("/v1/cache/entries").json() == []


def test_it_fits_a_phone(service, visit):
    page = visit(service())
    page.set_viewport_size({"width": 375, "height": 700})
    expect(shown(page)).to_contain_text("118,000")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_role("button", name="All true").click()
    expect(shown(page).locator(".gr-badge")).to_be_in_viewport()


def test_the_query_is_checked_on_the_day_given_and_past_a_comment(service, visit):
    page = visit(service())
    expect(page.get_by_label("Asked on")).to_have_value(re.compile(f"{date.today().year}-"))
    sql = "SELECT depot, crates FROM loads -- by depot\nWHERE year(order_date) = 2019"
    for day, findings in (("2031-06-02", 1), ("2020-06-02", 0)):
        outcome = grade(page, question="How many crates did we ship last year?", sql=sql, asked_at=day)
        expect(outcome.locator(".gr-kind", has_text="query")).to_have_count(findings)


def test_the_dialect_is_the_one_chosen(service, visit):
    seen = []
    page = visit(
        service(pipeline=Pipeline(grader=Grader("none", checks=[lambda case: seen.append(case.settings.dialect)])))
    )
    page.get_by_label("SQL dialect").select_option("bigquery")
    grade(page)
    assert (seen[0], seen[-1]) == ("duckdb", "bigquery")


def test_sql_without_rows_is_shown_and_explained(service, visit):
    outcome = grade(visit(service()), sql="SELECT 1 AS crates", rows="")
    expect(outcome).to_contain_text("This page does not run SQL")
    expect(outcome.locator(".gr-sql")).to_have_text("SELECT 1 AS crates")


def test_a_verdict_fades_when_its_answer_is_edited_and_no_paste_is_lost(service, visit):
    page = visit(service())
    answer = page.locator("#grade [name=answer]")
    expect(grade(page)).not_to_contain_text("Out of date")
    answer.fill("My own words.")
    expect(shown(page)).to_contain_text("Out of date")
    expect(shown(page).locator("> :not(.changed)").first).to_have_css("opacity", "0.35")
    page.goto("about:blank")
    page.go_back()
    expect(answer).to_have_value("My own words.")
    expect(page.locator(".outcome:not(.stale) .gr-card")).to_have_count(0)
    page.get_by_role("button", name="All true").click()
    answer.fill("A sample, edited.")
    page.reload()
    page.get_by_role("button", name="Yours", exact=True).click()
    expect(answer).to_have_value("My own words.")


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"results": '[{"a": 1},\n{"a": "x},\n{"a": 2}]'}, "Rows starts as JSON, and stops being JSON at line 2,"),
        ({"results": "a,b\n1,2\n3,4,5"}, "Rows: row 2 below the header has 3 cells"),
        ({"results": "hello there"}, "Rows is text that holds no table"),
        ({"answer": " "}, "Answer is blank"),
    ],
)
def test_errors_name_the_box_and_the_place(service, fields, said):
    message = (
        service().post("/v1/page/grade", json={"answer": TRUE, "results": CSV} | fields).json()["error"]["message"]
    )
    assert message.startswith(said) and "`" not in message and '"columns"' not in message


def test_a_network_cut_is_said_plainly(service, visit):
    page = visit(service())
    expect(shown(page)).to_contain_text("118,000")
    page.route("**/v1/page/grade*", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="All true").click()
    expect(shown(page)).to_contain_text("The service could not be reached")


def test_a_hosted_judge_reads_the_pasted_answer(service, visit, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    model.will_say(*[json.dumps({"figures": [{"n": 1, "formulas": ["total(T0.crates)"]}]})] * 4)
    grader = Grader("chat:openai/scripted", settings=Settings(judge_api_base=f"{model.url}/v1"))
    page = visit(service(pipeline=Pipeline(grader=grader, deadline=60)))
    expect(shown(page)).to_contain_text("118,000")
    expect(grade(page, answer=WRONG).locator("footer")).to_contain_text(re.compile("judge .*scripted"))
    expect(shown(page).locator(".gr-words:visible")).to_contain_text("is 2,000")
