from decimal import Decimal

import pytest

from groundrule.text.figures import find_figures
from groundrule.text.rewriting import rewrite


@pytest.mark.parametrize(
    ("written", "value", "rewritten"),
    [
        ("$87.6K", "91234", "$91.2K"),
        ("1,500", "12000", "12,000"),
        ("1500", "12000", "12000"),
        ("17.3%", "9.44", "9.4%"),
        ("+12%", "-3.2", "-3.2%"),
        ("Five", "4", "Four"),
        ("2nd", "11", "11th"),
        ("a third", "0.25", "25%"),
        ("2h 15m", "190", "3h 10m"),
    ],
)
def test_the_right_value_is_written_as_the_wrong_one_was(written, value, rewritten):
    (figure,) = find_figures(written)
    assert rewrite(written, figure, Decimal(value)) == rewritten
