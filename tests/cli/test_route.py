import json
from pathlib import Path

import pytest

SHOP = ("examples.shop.search:TOOLS", "--spec", Path(__file__).parents[2] / "specs" / "shop.json")


def test_it_shows_the_call_and_its_probabilities(cli):
    finished = cli("route", *SHOP, "Show me clothing, cheapest first")
    assert finished.code == 0
    assert finished.out.splitlines()[0] == (
        "search_products(query='Show me clothing, cheapest first', category='clothing', sort='price_low_to_high')"
    )
    assert "sort = 'price_low_to_high' (0." in finished.out
    assert "  search_inventory\n" in finished.out


def test_an_abstention_exits_1(cli):
    finished = cli("route", *SHOP, "Who won the cup final?", "--format", "json")
    assert (finished.code, json.loads(finished.out)["reason"]) == (1, "nothing_fits")


@pytest.fixture
def schemas(tmp_path):
    tool = {"name": "play", "description": "Play a song", "parameters": {"properties": {"song": {"type": "string"}}}}
    (tmp_path / "tools.json").write_text(json.dumps([tool]))
    return tmp_path / "tools.json"


def test_escape_codes_in_a_request_stay_text(cli, schemas):
    finished = cli("route", schemas, 'Play the song "Blue \x1b[2J Moon"')
    assert "Moon" in finished.out
    assert "\x1b" not in finished.out


def test_an_empty_request_exits_2(cli, schemas):
    assert cli("route", schemas, " ").code == 2
