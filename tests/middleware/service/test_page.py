"""The page, in Chromium, against the service on loopback."""

import pytest
from playwright.sync_api import expect

from groundrule import Pipeline, SemanticCache
from groundrule.middleware.service import ServiceSettings
from tests.grader.render.browser import chromium_page
from tests.middleware.support import TRUE, WRONG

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
        browser_page.goto(str(client.base_url))
        return browser_page

    yield go
    browser_page.goto("about:blank")
    assert refused == []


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
    page.fill("#key", "sesame")
    page.get_by_role("button", name="All true").click()
    expect(shown(page).locator(".gr-card")).to_have_attribute("data-verdict", "pass")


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
    page.get_by_role("tab", name="Router").press("ArrowRight")
    expect(shown(page).locator(".odd.taken")).to_contain_text("What was total revenue in March?")
    page.get_by_role("button", name="Another month").click()
    expect(shown(page)).to_contain_text("Miss")
    expect(shown(page)).to_contain_text("Dropped by")
    assert client.get("/v1/cache/entries").json() == []


def test_it_fits_a_phone(service, visit):
    page = visit(service())
    page.set_viewport_size({"width": 375, "height": 700})
    expect(shown(page)).to_contain_text("118,000")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
