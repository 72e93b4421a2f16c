import json
from random import Random

import pytest

from groundrule import Grader, JudgeError
from groundrule.evaluation.prove import prove
from groundrule.evaluation.prove.answer_index import AnswerIndex
from groundrule.evaluation.prove.planting import PLANTERS
from groundrule.grader.check import Inquiry, Outcome
from groundrule.grader.evidence import read_results
from groundrule.grader.records import Record
from groundrule.grader.report import Cell, Claim, Finding, Receipt, Report
from groundrule.judge import Noul
from groundrule.testing import ScriptedJudge
from groundrule.text.figures import find_figures

DEPOTS = {"columns": ["depot", "crates"], "rows": [["Alder", 1234], ["Birch", 817], ["Fell Road", 817]]}
MONTHS = {"columns": ["month", "crates"], "rows": [["2031-03", 500], ["2031-04", 500], ["2031-05", 731]]}
RECORD = {"id": "a1", "answer": "Alder shipped 1,234 crates.", "results": DEPOTS}


def claims_in(answer, row=0, truth=None, status="verified"):
    """Each figure, as read from one cell. Planting is tested apart from the real grader."""
    receipt = Receipt(formula="", value=truth, cells=[Cell(result=0, row=row, column="crates", value=None)])
    return [Claim(text="", start=f.start, end=f.end, status=status, receipt=receipt) for f in find_figures(answer)]


def planted(kind, answer, results=DEPOTS, **claimed):
    report = Report(verdict="pass", answer=answer, claims=claims_in(answer, **claimed))
    ground = AnswerIndex(report, read_results(results), "en_US")
    return {plant.put_in(answer) for seed in range(200) for plant in PLANTERS[kind](ground, Random(seed))}


def credulous(case):
    """A check that verifies whatever it is shown."""
    return Inquiry(lambda answers: Outcome(claims=claims_in(case.answer)))


def test_one_digit_changes_and_the_format_stays():
    changed = planted("digit", "It took $1,234.50.")
    assert len(changed) > 30
    assert all(sum(a != b for a, b in zip(each, "It took $1,234.50.", strict=True)) == 1 for each in changed)


def test_a_random_figure_has_the_same_size_and_sign():
    values = {find_figures(each)[0].value for each in planted("random", "It fell (-25%).")}
    assert len(values) > 50 and all(-99 <= value <= -10 for value in values) and -25 not in values


@pytest.mark.parametrize("kind", ["digit", "random"])
def test_what_could_still_be_true_is_not_planted(kind):
    assert {"It is 86.", "It is 87."}.isdisjoint(planted(kind, "It is 87.", truth="86.6"))
    assert all(abs(find_figures(each)[0].value - 45) >= 9 for each in planted(kind, "It is about 45."))
    assert all(each.endswith("00.") for each in planted(kind, "It is 4,300."))
    assert planted(kind, "It is over 400.") == planted(kind, "It is 400.", status="exempt") == set()
    assert planted(kind, "Run `LIMIT 5`\n```\n17\n```", status="exempt") == set()


def test_a_name_is_swapped_for_one_with_another_value():
    assert planted("name", "Birch shipped 817 crates.", row=1) == {"Alder shipped 817 crates."}
    assert planted("name", "| depot | crates |\n|-|-|\n| Birch | 817 |", row=1) == {
        "| depot | crates |\n|-|-|\n| Alder | 817 |"
    }
    assert planted("name", "Shall I look at Birch?") == set()


@pytest.mark.parametrize(
    ("answer", "flipped"),
    [
        ("Alder had the highest count.", {"Alder had the lowest count."}),
        ("Up 12% at most, making up 40%.", {"Down 12% at most, making up 40%."}),
        ("It moved by +8.", {"It moved by -8."}),
        ("Fell Road shipped 817.", set()),
        ("I can show more.", set()),
    ],
)
def test_a_direction_is_flipped_whether_or_not_the_grader_read_it(answer, flipped):
    assert planted("direction", answer) == flipped


@pytest.mark.parametrize(
    ("period", "shifted"),
    [
        ("Sept 3", {"Aug 3", "Oct 3", "Sept 2", "Sept 4"}),
        ("Q1 2031", {"Q2 2031", "Q1 2030", "Q1 2032"}),
        ("2031-12-01", {"2030-12-01", "2032-12-01", "2031-11-01", "2031-12-02"}),
        ("Monday", {"Tuesday"}),
        ("last month", {"this month"}),
    ],
)
def test_a_period_is_shifted(period, shifted):
    assert planted("period", f"For {period}, it was 55.") == {f"For {each}, it was 55." for each in shifted}


def test_a_period_is_not_shifted_to_one_with_the_same_value():
    assert planted("period", "In April it was 500.", MONTHS, row=1) == {"In May it was 500."}


def test_the_real_grader_catches_plain_errors_and_a_credulous_one_catches_none():
    real = prove([Record(**RECORD)], Grader("none")).measures
    assert (real["caught_digit"].value, real["caught_name"].value, real["random_passed"].value) == (100, 100, 0)
    blind = prove([Record(**RECORD)], Grader("none", checks=[credulous]))
    assert (blind.measures["caught"].value, blind.measures["random_passed"].value) == (0, 100)
    assert {(miss.id, miss.kind, miss.was) for miss in blind.misses} == {
        ("a1", "digit", "1,234"),
        ("a1", "name", "Alder"),
        ("a1", "random", "1,234"),
    }


def test_errors_are_planted_beside_a_finding_which_earns_no_catch():
    def doubts_the_end(case):
        outcome, start = credulous(case).conclude(None), case.answer.index("Why")
        outcome.findings = [Finding(kind="unsupported", severity="review", message="", start=start, end=start + 3)]
        return Inquiry(lambda _: outcome)

    record = Record(**RECORD | {"answer": f"{RECORD['answer']} Why, it rained."})
    blind = prove([record], Grader("none", checks=[doubts_the_end]))
    assert (blind.answers, blind.measures["caught"].value, blind.measures["caught"].n) == ({"review": 1}, 0, 2)
    real = prove([Record(**RECORD | {"answer": f"{RECORD['answer']} Birch shipped 5 crates."})], Grader("none"))
    assert ("pass" in real.answers, real.measures["caught_digit"].value) == (False, 100)


@pytest.mark.parametrize(("right", "share"), [("1,234", 100), ("1,235", 0)])
def test_corrections_are_held_against_the_figure_that_stood_there(right, share):
    def corrects(case):
        outcome = credulous(case).conclude(None)
        if "1,234" not in case.answer:
            outcome.claims = [claim.model_copy(update={"right": right}) for claim in outcome.claims]
        return Inquiry(lambda _: outcome)

    measures = prove([Record(**RECORD)], Grader("none", checks=[corrects])).measures
    assert (measures["corrected"].value, measures["corrected_right"].value) == (100, share)


def test_nothing_is_planted_in_what_is_flagged_already():
    proof = prove([Record(**RECORD | {"answer": "Alder shipped 1,999 crates."})], Grader("none"))
    assert (proof.answers, proof.measures["caught"].value) == ({"fail": 1}, None)


def test_a_plant_whose_call_failed_is_neither_caught_nor_missed():
    def asking(case):
        return Inquiry(credulous(case).conclude, {"probe": Noul("?")}, {"answer": case.answer})

    judge = ScriptedJudge({"probe": lambda state, _: 1.0 if state["answer"] == RECORD["answer"] else JudgeError("out")})
    proof = prove([Record(**RECORD)], Grader(judge, checks=[asking]))
    assert (proof.failures, proof.measures["caught"].n, proof.misses) == (3, 0, [])


def test_a_seed_fixes_the_plants_whatever_the_order_or_the_workers():
    records = [Record(**RECORD | {"id": n, "answer": f"Alder had {n}, {n + 7} and {n + 9}."}) for n in range(111, 119)]
    grader = Grader("none", checks=[credulous])
    first = prove(records, grader, per_answer=2).misses
    assert sum(miss.kind == "digit" for miss in first) == 16
    assert set(first) == set(prove(records[::-1], grader, per_answer=2, workers=3).misses)
    assert set(first) != set(prove(records, grader, per_answer=2, seed=1).misses)


@pytest.mark.parametrize(
    ("lines", "options", "code", "said"),
    [
        ([RECORD], ["--min", "caught=90", "--max", "random_passed=2%"], 0, "Planted error"),
        ([RECORD], ["--max", "caught=50"], 1, "--max caught=50 is not met: it is 100"),
        ([RECORD], ["--min", "caught_period=1"], 1, "no case measures it"),
        ([RECORD], ["--min", "cought=1"], 2, "NAME is one of caught"),
        ([RECORD, {"answer": 3}], [], 2, "line 2"),
        ([RECORD | {"answer": "Hello."}], [], 2, "Nothing was planted"),
    ],
)
def test_the_command(cli, tmp_path, lines, options, code, said):
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    finished = cli("prove", tmp_path / "a.jsonl", "--judge", "none", *options)
    assert (finished.code, said in finished.out + finished.err) == (code, True), finished
