import pytest

from groundrule import Grader
from groundrule.deadline import checkpoint, within

ROWS = [{"depot": "Alder", "crates": 1200}]


def test_a_checkpoint_stops_only_overdue_work():
    with within(60):
        checkpoint()
    with pytest.raises(TimeoutError), within(-1), within(60):
        checkpoint()
    checkpoint()


def test_an_overdue_grading_stops_and_is_not_taken_for_a_broken_check():
    with pytest.raises(TimeoutError), within(-1):
        Grader("none").grade("Alder shipped 1,200 crates.", ROWS)
