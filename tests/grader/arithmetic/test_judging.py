"""What the judge's readings may change, and what they may not. A scripted judge tests plumbing, not accuracy."""

import json

import pytest

from groundrule import Grader
from groundrule.errors import JudgeError
from groundrule.grader.arithmetic import check_arithmetic
from groundrule.testing import ScriptedJudge

DEPOTS = {
    "columns": ["depot", "crates", "pallets"],
    "rows": [["Alder Wharf", 1237, 913], ["Birch Yard", 846, 655], ["Cedar Dock", 502, 388]],
}
ONE_MEASURE = {"columns": ["depot", "crates"], "rows": [row[:2] for row in DEPOTS["rows"]]}


def grade(answer, script, results=DEPOTS):
    judge = ScriptedJudge({**script, "figure.*": "none"})
    return Grader(judge, checks=[check_arithmetic]).grade(answer, results), judge


def by_rules(answer, results=DEPOTS):
    return Grader("none", checks=[check_arithmetic]).grade(answer, results)


@pytest.mark.parametrize("role", ["forecast", "offer", "echo"])
def test_a_sure_reading_excuses_a_figure_that_the_rules_only_doubt(role):
    answer = "The magic number is 7,311 visitors."
    assert by_rules(answer).verdict == "review"
    report, _ = grade(answer, {"figure.0.role": role})
    assert (report.verdict, report.claims[0].status) == ("pass", "exempt")


def test_a_reading_alone_never_hides_a_figure_that_was_surely_wrong():
    report, _ = grade("Alder Wharf shipped 1,500 crates.", {"figure.0.role": "forecast"})
    assert [(finding.severity, finding.kind) for finding in report.findings] == [("review", "number")]


def test_a_figure_read_as_a_fact_is_checked_though_a_keyword_excused_it():
    answer = "Birch Yard would tell you that it shipped 990 crates."
    assert by_rules(answer).verdict == "pass"
    report, _ = grade(answer, {"figure.0.role": "exact"})
    assert [finding.kind for finding in report.findings] == ["number"]


@pytest.mark.parametrize(("figure", "verdict"), [("846", "pass"), ("864", "fail")])
def test_the_judge_says_which_row_a_nickname_means(figure, verdict):
    answer = f"Silverbark shipped {figure} crates."
    assert by_rules(answer, ONE_MEASURE).verdict == "review"
    report, _ = grade(answer, {"figure.0.row": "row_1", "figure.0.role": "exact"}, ONE_MEASURE)
    assert report.verdict == verdict
    assert report.corrected() == "Silverbark shipped 846 crates."


def test_a_reading_short_of_the_failing_threshold_asks_for_review():
    script = {"figure.0.row": {"row_1": 0.85, "none": 0.15}}
    report, _ = grade("Silverbark shipped 864 crates.", script, ONE_MEASURE)
    assert report.verdict == "review"


def test_the_judge_says_which_column_a_phrase_means():
    answer = "Birch Yard moved 846 wooden platforms."
    assert by_rules(answer).verdict == "pass"
    report, _ = grade(answer, {"figure.0.column": "column_1"})
    assert [finding.kind for finding in report.findings] == ["unit"]


def test_the_judge_is_asked_once_and_sees_no_value():
    _, judge = grade("Alder Wharf shipped 1,500 crates. Silverbark moved 655 of them.", {})
    (call,) = judge.calls
    sent = json.dumps([call.state, [(q.instructions, dict(q.options)) for q in call.questions.values()]])
    assert "[FIGURE]" in sent
    assert not any(value in sent for value in ("1,500", "1237", "655", "846"))


def test_the_judge_is_not_asked_about_a_verified_figure():
    _, judge = grade("Alder Wharf shipped 1,237 crates.", {})
    assert judge.calls == []


@pytest.mark.parametrize("reply", [JudgeError("down"), None, {"forecast": 0.55, "exact": 0.45}])
def test_a_judge_that_is_down_or_unsure_leaves_the_findings_of_the_rules(reply):
    answer = "Alder Wharf shipped 1,500 crates. The magic number is 7,311 visitors."
    report, _ = grade(answer, {"figure.*.role": reply})
    assert report.findings == by_rules(answer).findings != []
    assert bool(report.skipped) == isinstance(reply, JudgeError)


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [("Your score is +24.", "review"), ("Next summer the yards see 7,311 visitors, by my reckoning.", "pass")],
)
def test_the_embedded_judge_tells_a_forecast_from_a_statement(answer, verdict):
    assert Grader("local", checks=[check_arithmetic]).grade(answer, DEPOTS).verdict == verdict
