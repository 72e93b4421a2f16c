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


def replays(stored, asked):
    cache = SemanticCache("local", settings=Settings(judge_deadline=120))
    cache.put(stored, 1)
    return cache.get(asked) is not None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("spend by channel", "spend"),
        ("List the title and author of each book", "List the title of each book"),
        ("how many bridges are in wichita", "number of bridges that topeka has"),
        ("what is the area of austria", "what is the area of australia"),
        ("loads driven by andersen", "loads driven by anderson"),
        ("loads driven by william", "loads driven by williams"),
        ("clinics in utah", "how many clinics are in utah"),
        ("what is the largest lake", "how large is the largest lake"),
        ("which roads cross texas", "which major roads cross texas"),
        ("what is the population of kenya", "what is the population density of kenya"),
    ],
)
def test_a_word_that_nothing_accounts_for_stops_a_replay_either_way_round(one, other):
    assert not replays(one, other) and not replays(other, one)


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("3br homes in Fresno under 2k/mo", "3 bed homes in fresno under $2,000 per month"),
        ("List the first names of all drivers", "What is the first name of every driver?"),
        ("how many shipments went to andersen", "how many shipmnets went to andersen"),
    ],
)
def test_shorthand_case_and_a_slip_do_not_stop_one(stored, asked):
    assert replays(stored, asked)
