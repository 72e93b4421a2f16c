"""The network that ships, by itself and beside the keyword rules."""

import pytest

from groundrule import Grader
from groundrule.grader.readers.learned.reader import read_by_network

GRADER = Grader("none")
DEPOTS = {"columns": ["depot", "crates"], "rows": [["Alder", 1200], ["Birch", 800], ["Cedar", 650], ["Dogwood", 430]]}


def read(answer, rows=DEPOTS):
    return read_by_network(GRADER._case(answer, rows, None, None))


@pytest.mark.parametrize(
    ("sentence", "formula"),
    [
        ("Birch shipped {} crates.", "T0.crates[1]"),
        ("The depots shipped {} crates on average.", "mean(T0.crates)"),
        ("Birch and Cedar shipped {} crates between them.", "total(T0.crates[[1, 2]])"),
    ],
)
def test_a_figure_is_read_by_its_words_even_when_it_is_another_rows_value(sentence, formula):
    [reading] = read(sentence.format("1,200")).claims
    assert str(reading.formulas[0][0]) == formula


def test_an_invention_is_suspected_far_into_a_long_answer():
    sentence = "A forklift caught fire. "
    assert {start // len(sentence) for start in read(sentence * 50).suspicious} >= set(range(25, 50))


def test_the_rules_fail_no_short_answer_that_is_unlikely_to_be_wrong():
    scorers = {"columns": ["player", "goals"], "rows": [["Ames", 54], ["Bell", 30]]}
    assert GRADER.grade("Ames is 6 short of 60.", scorers).verdict in ("pass", "review")


def test_a_temperature_on_another_scale_gets_no_formula():
    tanks = {"columns": ["tank", "temp_c"], "rows": [["Alder", 27.5], ["Birch", 20]]}
    converted, as_stored = read("Birch is at 68°F. Alder is at 27.5°C.", tanks).claims
    assert not converted.formulas
    assert str(as_stored.formulas[0][0]) == "T0.temp_c[0]"


def test_a_true_list_of_a_hundred_values_passes():
    rows = [[f"Depot {chr(65 + n // 26)}{chr(97 + n % 26)}x", 1000 + n * 37] for n in range(100)]
    answer = "\n".join(f"- {depot}: {crates}" for depot, crates in rows)
    report = GRADER.grade(answer, {"columns": ["depot", "crates"], "rows": rows})
    assert (report.verdict, len(report.claims)) == ("pass", 100)
