"""The cache with the real embedded models and the shipped weights."""

import pytest

from groundrule import SemanticCache, Settings

CRATES = "How many crates did Alder ship in Q3?"
WEIGHT = "What is the average weight of a crate?"
DRIVERS = "List the drivers who have never had an accident."


@pytest.fixture
def cache():
    cache = SemanticCache("local", settings=Settings(judge_deadline=120))
    for question in (CRATES, WEIGHT, DRIVERS):
        cache.put(question, question)
    return cache


@pytest.mark.parametrize(
    ("asked", "stored"),
    [
        ("number of crates shipped by Alder in the third quarter", CRATES),
        ("On average, how much does a crate weigh?", WEIGHT),
        ("Which drivers have had no accidents?", DRIVERS),
    ],
)
def test_a_rephrase_is_replayed(cache, asked, stored):
    assert cache.get(asked).answer == stored


@pytest.mark.parametrize(
    "asked",
    [
        "How many crates did Alder lose in Q3?",
        "How many damaged crates did Alder ship in Q3?",
        "What is the average price of a crate?",
        "Which drivers have had no training?",
    ],
)
def test_a_near_miss_that_passes_the_guards_stops_at_the_gate(cache, asked):
    assert cache.lookup(asked).reason == "below_gate"
