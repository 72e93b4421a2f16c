from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundrule import SemanticCache
from groundrule.cache.guards import GUARDS, refusal
from groundrule.cache.reading import read
from groundrule.calendar import Calendar
from tests.cache.support import gullible

LINES = Path(__file__).with_name("guard_cases.txt").read_text("utf-8").splitlines()
CASES = [line.split(" | ") for line in LINES if not line.startswith("#")]
WORDS = sorted({word for _, *questions in CASES for question in questions for word in question.split()})
questions = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=14).map(" ".join)


def guard_against(asked, stored):
    refused = refusal(*(read(question, date(2031, 6, 11), Calendar(), "en_US") for question in (asked, stored)))
    return refused.guard if refused else "same"


@pytest.mark.parametrize(("guard", "one", "other"), CASES)
def test_guards_compare_meaning_either_way_round(guard, one, other):
    assert (guard_against(one, other), guard_against(other, one)) == (guard, guard)


def test_every_guard_has_a_case():
    assert {case[0] for case in CASES} == {name for name, _ in GUARDS} | {"same"}


@given(questions)
def test_no_guard_refuses_a_question_against_itself(question):
    assert guard_against(question, question) == "same"


@given(questions, questions)
def test_any_text_gets_a_hit_or_a_reason(stored, asked):
    cache = SemanticCache(gullible())
    cache.put(stored, 1)
    lookup = cache.explain(asked)
    assert bool(lookup.hit) != bool(lookup.reason)
