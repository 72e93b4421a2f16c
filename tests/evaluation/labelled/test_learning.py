"""What labels teach the grader: thresholds for its claims, and house rules."""

import json
import tomllib

import pytest

from groundrule import Grader
from groundrule.evaluation.labelled import GradingTask, calibrate, evaluate, metrics
from groundrule.evaluation.labelled.suggesting import Rule, Suggestion, as_toml, suggest_rules
from groundrule.grader.check import Inquiry, Outcome
from groundrule.grader.report import Claim, Finding
from tests.evaluation.labelled.cases import answer, written


@pytest.fixture
def graded(monkeypatch):
    """A reader that takes the answer's first word for its probability of being wrong, and decides as ours does."""
    answers = []

    def check(case):
        answers.append(case.answer)
        chance, span = float(case.answer.split()[0]), {"start": 0, "end": 4}
        severity = "fail" if chance >= case.thresholds["claim_fail"] else "review"
        findings = [Finding(kind="number", severity=severity, message="", **span)] * (
            chance > case.thresholds["claim_review"]
        )
        claim = Claim(text="", status="review" if findings else "loose", probability_wrong=chance, **span)
        query = [Finding(kind="query", severity="review", message="")] * ("query" in case.answer)
        return Inquiry(lambda _: Outcome(findings + query, [claim]))

    monkeypatch.setattr(metrics, "_RESAMPLES", 5)
    monkeypatch.setattr(
        GradingTask, "_grader", lambda _, judge, fitted: Grader("none", calibration=fitted, checks=[check])
    )
    return answers


def fit_to(tmp_path, *groups, **options):
    lines = [
        answer(f"{text} take {n}") | {"labels": {"ok": ok, "weight": weight}}
        for text, ok, count, weight in groups
        for n in range(count)
    ]
    return calibrate(GradingTask(written(tmp_path, lines)), "none", **options)


def test_the_threshold_rises_over_the_false_alarms_with_no_judge_and_from_one_grading(tmp_path, graded):
    fit = fit_to(tmp_path, ("0.01", True, 40, 1), ("0.90", True, 20, 1), ("0.99", False, 20, 1), ("0.88", False, 10, 1))
    assert 0.9 < fit.calibration.thresholds["claim_review"] < 0.99
    assert (fit.before["true_flagged"].value > 20, fit.after["true_flagged"].value) == (True, 0)
    assert 40 < fit.after["caught"].value < fit.before["caught"].value
    assert len(graded) == 90 + fit.held_out


@pytest.mark.parametrize(("true", "caught"), [(40, 0), (160, 100)])
def test_it_falls_only_when_enough_true_answers_show_that_to_be_safe(tmp_path, graded, true, caught):
    assert fit_to(tmp_path, ("0.01", True, true, 1), ("0.10", False, 20, 1)).after["caught"].value == caught


def test_the_threshold_to_fail_is_fitted_too(tmp_path, graded):
    fit = fit_to(tmp_path, ("0.995", True, 20, 1), ("0.999", False, 20, 1), target=("true_failed", 5))
    assert [side["true_failed"].value for side in (fit.before, fit.after)] == [100, 0]
    assert fit.calibration.thresholds["claim_review"] == fit.shipped["claim_review"]


def test_a_finding_with_no_probability_is_counted_and_costs_no_catch(tmp_path, graded):
    fit = fit_to(tmp_path, ("0.90 query", True, 20, 1), ("0.90", False, 20, 1))
    assert (fit.standing, fit.after["caught"].value) == ("missed", 100)


@pytest.mark.parametrize(("weight", "caught"), [(1, 0), (50, 100)])
def test_a_sampled_pass_counts_for_the_passes_that_it_stands_for(tmp_path, graded, weight, caught):
    fit = fit_to(tmp_path, ("0.01", True, 240, weight), ("0.90", True, 60, 1), ("0.88", False, 20, 1))
    assert (fit.after["caught"].value, fit.after["true_flagged"].value < 1) == (caught, True)


def test_eval_says_that_it_ignores_weights(tmp_path, graded):
    lines = [answer("0.01 crates") | {"labels": {"ok": True, "weight": weight}} for weight in (1, 9)]
    with pytest.warns(UserWarning, match="counts each once"):
        evaluate(GradingTask(written(tmp_path, lines)), "none")


def run_of(kilometres, is_in_miles=True):
    rows = [["Alder", round(kilometres / 1.609344, 1) if is_in_miles else kilometres], ["Birch", 30]]
    return answer(f"Alder's run was {kilometres} km.") | {"results": {"columns": ["depot", "run"], "rows": rows}}


def nicknamed(crates):
    rows = [["NYC", crates], ["Leeds", 95], ["York", 40]]
    return answer(f"New York shipped {crates} crates.") | {"results": {"columns": ["city", "crates"], "rows": rows}}


def test_false_alarms_that_share_a_unit_come_back_as_a_rule_that_clears_them(cli, tmp_path):
    lines = [run_of(kilometres) for kilometres in (47, 83, 129)]
    finished = cli("calibrate", "grading", written(tmp_path, lines), "--judge", "none")
    rules = tomllib.loads(finished.out.partition("\n\n")[0])
    assert Grader("none").grade(lines[0]["answer"], lines[0]["results"]).verdict != "pass"
    assert Grader("none", rules=rules).grade(lines[0]["answer"], lines[0]["results"]).verdict == "pass"


def test_no_rule_comes_of_one_false_alarm_or_at_the_cost_of_a_new_one(tmp_path):
    for lines in ([run_of(47)], [run_of(47), run_of(83), run_of(129), run_of(58, is_in_miles=False)]):
        assert suggest_rules(GradingTask(written(tmp_path, lines))) == []


def test_a_nickname_comes_back_as_an_alias(tmp_path):
    found = suggest_rules(GradingTask(written(tmp_path, [nicknamed(crates) for crates in (1270, 830, 615)])))
    assert [each.rule for each in found] == [Rule("alias", "New York", "NYC")]


def test_users_text_stays_text_in_a_rule():
    name = '"]\n[x]\x1b\x7f\u202e😀 # '
    text = as_toml([Suggestion(Rule("alias", name, name), 2), Suggestion(Rule("unit", name, "cents"), 2)])
    assert tomllib.loads(text) == {"aliases": {name: name}, "columns": {name: {"unit": "cents"}}}
    assert text.replace("\n", "").isprintable()


def test_the_commands_take_a_calibration_for_no_judge(cli, tmp_path):
    path = written(
        tmp_path,
        [answer(f"Alder shipped {1200 + n % 2 * 90} crates.", not n % 2, question=f"{'a' * n}?") for n in range(20)],
    )
    cli("calibrate", "grading", path, "--judge", "none", "-o", tmp_path / "fit.json")
    assert json.loads((tmp_path / "fit.json").read_text())["judge"] == "none"
    assert cli("eval", "grading", path, "--judge", "none", "--calibration", tmp_path / "fit.json").code == 0
