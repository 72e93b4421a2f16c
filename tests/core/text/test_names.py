import pytest

from groundrule.text.names import NameIndex
from groundrule.text.words import abbreviates, identifier_words, tokenize

NAMES = ["Robert Hale", "Zoë Marsh", "Marlow Health", "Marlow Foods", "Ridge 2 Tent", "New York City", "P2", "A"]


def found(text, **options):
    index = NameIndex(((name, name) for name in NAMES), **options)
    return [(match.keys, match.fit) for match in index.find(tokenize(text))]


@pytest.mark.parametrize(
    ("text", "names", "fit"),
    [
        ("robert hale's orders", ["Robert Hale"], "full"),
        ("Hale", ["Robert Hale"], "part"),
        ("Bob", ["Robert Hale"], "part"),
        ("Bob Hale", ["Robert Hale"], "part"),
        ("Zoe", ["Zoë Marsh"], "part"),
        ("Marlow", ["Marlow Health", "Marlow Foods"], "part"),
        ("the tent", ["Ridge 2 Tent"], "weak"),
        ("NYC", ["New York City"], "weak"),
        ("the P2s", ["P2"], "full"),
        ("grade A", ["A"], "full"),
    ],
)
def test_finds_a_name(text, names, fit):
    assert found(text) == [(tuple(names), fit)]


def test_small_words_and_digits_name_nothing():
    assert found("A rise of 2 in a week") == []


def test_aliases():
    assert found("the Big Apple", aliases={"Big Apple": "new york city"}) == [(("New York City",), "full")]


def test_identifiers_in_any_case_style():
    assert identifier_words("avgOrderValue") == identifier_words("AVG_ORDER-VALUE") == ["avg", "order", "value"]


def test_abbreviations():
    assert all(abbreviates(*pair) for pair in [("rev", "revenue"), ("qty", "quantity"), ("accts", "accounts")])
    assert not abbreviates("rate", "rebate")
