import json
import random
from pathlib import Path

import pytest

from groundrule import Grader, Settings
from groundrule.grader.claim_check import check_claims
from groundrule.grader.grader import MAX_ANSWER_CHARACTERS, MAX_QUESTION_CHARACTERS

GRADER = Grader(judge="none")
DEPOTS = {"columns": ["depot", "crates"], "rows": [["Alder", 1200], ["Birch", 800]]}
CHAT_ANSWERS = Path(__file__).parents[2] / "benchmarks" / "data" / "chat-answers.jsonl"


def test_a_finding_is_one_sentence_with_the_right_value():
    report = GRADER.grade("Birch shipped 1,200 crates.", DEPOTS)
    (finding,) = report.findings
    assert (report.verdict, finding.kind, finding.right) == ("fail", "entity", "800")
    assert "Alder" in finding.message
    assert report.corrected() == "Birch shipped 800 crates."


def test_a_figure_of_something_unknown_is_not_held_against_a_guess():
    sales = {"columns": ["region", "revenue", "orders"], "rows": [["North", 48200, 412], ["South", 31750, 298]]}
    (finding,) = GRADER.grade("Customer satisfaction stands at 87%.", sales).findings
    assert (finding.severity, finding.message) == ("review", "Nothing in the rows gives 87%.")


def test_a_receipt_gives_the_cells_the_formula_and_the_value():
    (claim,) = GRADER.grade("The depots shipped 2,000 crates in total.", DEPOTS).claims
    assert claim.receipt.value == "2000"
    assert "sum" in claim.receipt.formula
    assert [(cell.row, cell.column, cell.value) for cell in claim.receipt.cells] == [
        (0, "crates", "1200"),
        (1, "crates", "800"),
    ]


def test_a_name_that_fits_two_rows_is_never_picked():
    drivers = {"columns": ["driver", "trips"], "rows": [["Ana Reyes", 41], ["Luis Reyes", 57], ["Mo Khan", 33]]}
    (claim,) = GRADER.grade("Reyes made 57 trips.", drivers).claims
    assert (claim.status, claim.candidates) == ("loose", ["Ana Reyes", "Luis Reyes"])
    assert GRADER.grade("Reyes made 75 trips.", drivers).verdict == "review"


def test_the_locale_is_a_setting():
    german = Grader(judge="none", settings=Settings(locale="de_DE"))
    assert german.grade("Alder shipped 1.200 crates.", DEPOTS).verdict == "pass"
    assert GRADER.grade("Alder shipped 1.200 crates.", DEPOTS).verdict != "pass"


@pytest.mark.parametrize("results", [[], None, {"sql": "SELECT 1", "error": "no such table"}])
def test_figures_without_a_query_that_succeeded_have_no_evidence(results):
    assert GRADER.grade("Alder shipped 1,200 crates.", results).verdict == "no_evidence"
    assert GRADER.grade("Sorry, I could not run that.", results).verdict == "pass"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"answer": None}, "`answer` must be text"),
        ({"answer": "1" * (MAX_ANSWER_CHARACTERS + 1)}, "the limit is 200,000"),
        ({"question": "?" * (MAX_QUESTION_CHARACTERS + 1)}, "the limit is 20,000"),
        ({"asked_at": "last Tuesday"}, "`asked_at` must be an ISO date"),
    ],
)
def test_bad_input_is_an_error_that_names_its_cause(arguments, cause):
    report = GRADER.grade(**{"answer": "Fine.", "results": DEPOTS, **arguments})
    assert report.verdict == "error"
    assert cause in report.error


def test_a_broken_check_does_not_take_the_others_down():
    def faulty(case):
        raise KeyError("oops")

    report = Grader("none", checks=[faulty, check_claims]).grade("Alder shipped 1,500 crates.", DEPOTS)
    assert report.verdict == "fail"
    assert report.skipped == ["The check faulty broke with KeyError."]
    assert Grader("none", checks=[faulty]).grade("Alder shipped 1,500 crates.", DEPOTS).verdict == "error"


def test_rows_that_were_fetched_again_never_fail_an_answer():
    report = GRADER.grade("Alder shipped 1,500 crates.", {**DEPOTS, "rerun": True})
    assert (report.verdict, report.corrected()) == ("review", report.answer)


async def test_the_async_twin_gives_the_same_report():
    answer = "Alder shipped 1,500 crates."
    assert await GRADER.agrade(answer, DEPOTS) == GRADER.grade(answer, DEPOTS)


def test_scrambled_answers_break_no_check_and_mark_nothing_outside_the_text():
    records = [json.loads(line) for line in CHAT_ANSWERS.read_text("utf-8").splitlines()]
    chance = random.Random(0)
    oddities = ["0", "-0%", "1e999", "9" * 60, "0 of 0", "$", "|", "**", "\n\n", "0x", "—", "twice", "٣", "top 0"]
    for record in chance.choices(records, k=300):
        words = record["answer"].split(" ")
        spare = [*oddities, *words, *chance.choice(records)["answer"].split(" ")]
        answer = " ".join(word if chance.random() < 0.8 else chance.choice(spare) for word in words)
        results = record["results"] if chance.random() < 0.8 else chance.choice(records)["results"]
        report = GRADER.grade(answer, results, question=record["question"], asked_at=record["asked_at"])
        assert report.verdict != "error" and not report.skipped, answer
        assert all(answer[claim.start : claim.end] == claim.text for claim in report.claims)
        assert all(f.start is None or 0 <= f.start < f.end <= len(answer) for f in report.findings)
        json.loads(report.model_dump_json(), parse_constant=pytest.fail)
