import pytest

from tests.grader.query.support import examples

FILES = ("periods.txt", "categories.txt", "other-senses.txt", "thresholds.txt", "rankings.txt", "aggregates.txt")


@pytest.mark.parametrize("example", [each for name in FILES for each in examples(name)], ids=lambda each: each.place)
def test_verdict_and_message(example):
    example.check()
