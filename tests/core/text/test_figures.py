from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundrule.errors import UsageError
from groundrule.text.dates import find_dates
from groundrule.text.figures import find_figures
from groundrule.text.sentences import read_markdown


def read(text, locale="en_US"):
    return [(text[f.start : f.end], round(f.value, 4), f.kind) for f in find_figures(text, locale)]


@pytest.mark.parametrize(
    ("written", "value", "kind"),
    [
        ("1,200", "1200", "plain"),
        ("12,34,567", "1234567", "plain"),
        ("$4,350.00", "4350", "money"),
        ("-$161", "-161", "money"),
        ("$-161", "-161", "money"),
        ("$87.6K", "87600", "money"),
        ("£1.2bn", "1200000000", "money"),
        ("€3m", "3000000", "money"),
        ("USD 40", "40", "money"),
        ("40 dollars", "40", "money"),
        ("2.5 million", "2500000", "plain"),
        ("−6.5%", "-6.5", "percent"),
        ("48 percent", "48", "percent"),
        (".305", "0.305", "plain"),
        ("4.4 percentage points", "4.4", "points"),
        ("1.4pp", "1.4", "points"),
        ("8x", "8", "multiple"),
        ("doubled", "2", "multiple"),
        ("twenty-one", "21", "plain"),
        ("three hundred and five", "305", "plain"),
        ("two thousand four hundred", "2400", "plain"),
        ("two million", "2000000", "plain"),
        ("a dozen", "12", "plain"),
        ("two and a half", "2.5", "plain"),
        ("a third", "0.3333", "fraction"),
        ("three-quarters", "0.75", "fraction"),
        ("one in five", "0.2", "fraction"),
        ("half", "0.5", "fraction"),
        ("23rd", "23", "ordinal"),
        ("twenty-first", "21", "ordinal"),
        ("2h 15m", "135", "plain"),
        ("1 hour and 5 minutes", "65", "plain"),
        ("8:29.79", "509.79", "plain"),
    ],
)
def test_reads_a_figure_with_its_span(written, value, kind):
    assert read(f"It was {written}.") == [(written, Decimal(value), kind)]


@pytest.mark.parametrize(
    "text",
    ["B-17", "SKU-4174", "#50423", "v4", "P2", "3.10.1", "on 2025-07-01", "Oct 12", "in 2024", "Q3", "at 3pm", "5G",
     "a double-digit lead", "the first half of 2025", "No. 14"],
)  # fmt: skip
def test_ids_and_dates_are_not_figures(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "hedge"),
    [("about 100", "about"), ("~100", "about"), ("just over a third", "just_over"), ("more than doubled", "over"),
     ("40+ shots", "at_least"), ("7 goals or more", "at_least"), ("no more than 5", "at_most"), ("turnover 5", None)],
)  # fmt: skip
def test_hedges(text, hedge):
    assert [figure.hedge for figure in find_figures(text)] == [hedge]


def test_a_range_shares_what_is_written_once():
    assert read("$235–240K") == [("$235", 235_000, "money"), ("240K", 240_000, "money")]
    assert read("16-19%") == [("16", 16, "percent"), ("19%", 19, "percent")]
    assert [figure.value for figure in find_figures("from 900 to 1.2k")] == [900, 1200]


def test_pairs_are_linked():
    assert [figure.link for figure in find_figures("won 3-1 with 9 of 14")] == ["dash", None, "of", None]


def test_precision_is_that_of_the_last_digit():
    assert [figure.step for figure in find_figures("$87.6K, 1,200 and 4.30")] == [100, 1, Decimal("0.01")]


def test_the_locale_is_a_setting():
    assert read("2,75 and 1.200", "de_DE") == [("2,75", Decimal("2.75"), "plain"), ("1.200", 1200, "plain")]
    assert read("1 200,5", "fr_FR") == [("1 200,5", Decimal("1200.5"), "plain")]
    assert Decimal("2.75") not in [figure.value for figure in find_figures("2,75")]
    with pytest.raises(UsageError, match="locale"):
        find_figures("1", "nowhere")


PIECES = [*"1,.-–$%  kmh:()|\n`½٣İſ", *["20", "2024", "half", "a ", "one", "third", " in ", "May", "Q3", "**", "# "]]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join))
def test_no_text_breaks_a_reader_or_gives_a_span_outside_it(text):
    document = read_markdown(text)
    assert len(document.text) == len(text)
    for found in (find_figures(text), find_dates(text), document.sentences):
        assert all(0 <= item.start < item.end <= len(text) for item in found)
