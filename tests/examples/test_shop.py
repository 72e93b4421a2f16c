import json
from pathlib import Path
from statistics import mean

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from examples.shop.api import SPEC, create_app
from examples.shop.search import TOOLS
from groundrule import Dispatcher
from tests.grader.render.browser import chromium_page
from tests.middleware.support import serving

REQUESTS = Path(__file__).parents[2] / "benchmarks" / "data" / "shop-requests.jsonl"


@pytest.fixture(scope="module")
def shop():
    return TestClient(create_app("local"))


def test_a_request_reaches_real_rows(shop):
    reply = shop.get("/ask", params={"q": "Find in-stock equipment for wet trails"}).json()
    assert reply["call"]["name"] == "search_inventory"
    assert reply["call"]["kwargs"] == {
        "query": "Find in-stock equipment for wet trails",
        "category": "equipment",
        "in_stock_only": True,
    }
    assert [row["name"] for row in reply["rows"]] == ["Heron trekking poles", "Otter dry pack"]


@pytest.mark.parametrize("words", ["Hello", "Who won the cup final?"])
def test_a_vague_or_unrelated_request_gets_a_question(shop, words):
    reply = shop.get("/ask", params={"q": words}).json()
    assert ("question" in reply, "rows" in reply) == (True, False)


def test_most_requests_reach_the_right_function():
    cases = [json.loads(line) for line in REQUESTS.read_text("utf-8").splitlines()]
    dispatcher = Dispatcher.from_functions(TOOLS, SPEC, "local")
    assert mean(dispatcher(case["request"]).name == case["expect"] for case in cases[-40:]) >= 0.85


def test_an_empty_request_is_refused(shop):
    assert shop.get("/ask", params={"q": " "}).status_code == 422


def test_the_searches_are_endpoints_too(shop):
    rows = shop.get("/products", params={"query": "tent'; --", "sort": "price_high_to_low"}).json()
    assert [row["price"] for row in rows] == ["480.00", "340.00"]


def test_the_search_box_shows_what_it_understood_and_what_it_did_not():
    with serving(create_app("local")) as url, chromium_page() as page:
        page.route(f"{url}/**", lambda route: route.continue_())
        page.goto(url)
        page.get_by_role("searchbox").fill("buy clothing under $70, cheapest first, by Friday")
        page.keyboard.press("Enter")
        chips = page.locator("#chips button")
        expect(chips).to_have_text(
            ["category: clothing ×", "sort: price low to high ×", "max price: 70 ×"], timeout=60_000
        )
        expect(page.locator("#unread")).to_have_text("Not understood: by Friday")
        expect(page.locator("tbody td:nth-child(3)")).to_have_text(["19.00", "69.00"])
        page.get_by_label("Remove max price").click()
        expect(chips).to_have_count(2)
        expect(page.locator("tbody")).to_contain_text("289.00")
