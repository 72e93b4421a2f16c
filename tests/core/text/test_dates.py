from datetime import date

import pytest

from groundrule.text.dates import as_date, find_dates


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("2025-07", [{"year": 2025, "month": 7}]),
        ("2025-07-01T09:30:00Z", [{"year": 2025, "month": 7, "day": 1, "hour": 9}]),
        ("2024-Q1", [{"year": 2024, "quarter": 1}]),
        ("July", [{"month": 7}]),
        ("Sept. 3rd, 2025", [{"year": 2025, "month": 9, "day": 3}]),
        ("7 May 1231", [{"year": 1231, "month": 5, "day": 7}]),
        ("Oct 10–12", [{"month": 10, "day": 10}, {"month": 10, "day": 12}]),
        ("the third quarter of 2025", [{"year": 2025, "quarter": 3}]),
        ("Q3 '25", [{"year": 2025, "quarter": 3}]),
        ("the first half of 2025", [{"year": 2025, "half": 1}]),
        ("FY25", [{"year": 2025}]),
        ("on Fridays at 3pm", [{"weekday": 4}, {"hour": 15}]),
        ("on the 21st.", [{"day": 21}]),
        ("25/12/2024", [{"year": 2024, "month": 12, "day": 25}]),
        ("01/02/2024", [{"year": 2024}]),
        ("in may", [{"month": 5}]),
        ("it may rise, and he sat", []),
        ("March 1,200", [{"month": 3}]),
        ("$2024 and 2,024 and 20.24", []),
    ],
)
def test_reads_the_parts_that_are_written(text, parts):
    assert [written.parts() for written in find_dates(text)] == parts


def test_four_digits_may_be_an_amount():
    assert [written.doubtful for written in find_dates("in 2024 it shipped 2000")] == [False, True]


def test_a_cell_gives_every_part_that_follows():
    assert as_date(date(2025, 7, 1)).parts() == as_date("2025-07-01").parts()
    assert (as_date("2025-07-01").quarter, as_date("2025-07-01").weekday) == (3, 1)
    assert as_date("July sale") is None
