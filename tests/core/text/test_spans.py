from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundrule.calendar import Calendar
from groundrule.text.spans import read_spans
from groundrule.text.units import UNITS


def spans(text):
    return read_spans(text, date(2031, 6, 11), Calendar())


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("2bd loft", ["2", "bd", "loft"]),
        ("80k+", ["min 80000", "+"]),
        ("40-60k", ["40000-60000"]),
        ("between two and three thousand", ["between", "2000-3000"]),
        ("<900", ["<", "max 900"]),
        ("#5512", ["#", "5512"]),
        ("3/2", ["3/2"]),
        ("1.2m-1.8m", ["1200000-1800000"]),
        ("TX-40571 p1", ["tx-40571", "p1"]),
        ("two hours", ["7200 time"]),
        ("120min", ["7200 time"]),
        ("7:30pm", ["19:30:00"]),
    ],
)
def test_shorthand(text, keys):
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
