from datetime import date
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundrule.calendar import Calendar
from groundrule.text.spans import read_spans
from groundrule.text.units import UNITS

CASES = Path(__file__).with_name("span_cases.txt").read_text("utf-8").splitlines()


def spans(text):
    return read_spans(text, date(2031, 6, 11), Calendar())


@pytest.mark.parametrize("case", [line for line in CASES if not line.startswith("# ")])
def test_shorthand(case):
    text, *keys = case.split(" | ")
    assert [span.key for span in spans(text)] == keys


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("tmrw", "2031-06-12", "2031-06-12"),
        ("jun 3-19", "2031-06-03", "2031-06-19"),
        ("6/1-6/15", "2031-06-01", "2031-06-15"),
        ("between March 1 and May 31", "2031-03-01", "2031-05-31"),
    ],
)
def test_dates(text, first, last):
    (span,) = spans(text)
    assert (str(span.period.first), str(span.period.last)) == (first, last)


@pytest.mark.parametrize(
    ("text", "unit", "numbers"),
    [("two hours", "minutes", (120,)), ("90m", "hours", (1.5,)), ("3 months", "days", (90,)), ("2 kg", "days", None)],
)
def test_units_convert(text, unit, numbers):
    assert spans(text)[0].in_unit(UNITS[unit]) == numbers


PIECES = ["3", "may", "pm", ":", "30", "next", "wk", "-", "/", "k", "İ", ".", " ", " ", "2031", "$", "#", "x", "an "]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_spans_never_overlap(text):
    found = spans(text)
    assert all(0 <= span.start < span.end <= len(text) for span in found)
    assert all(one.end <= other.start for one, other in pairwise(found))
