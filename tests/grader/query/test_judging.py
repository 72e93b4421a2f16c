"""The judge's part: it says what the question's words mean, where the rules are unsure."""

import pytest

from groundrule import Grader, JudgeError
from groundrule.grader.query.check import MAX_JUDGE_QUESTIONS
from groundrule.testing import ScriptedJudge
from tests.grader.query.support import ASKED_AT, grade, outcome, result

ALDER, BIRCH = "How many crates did Alder ship?", "SELECT sum(crates) FROM loads WHERE depot = 'Birch'"
AFFORDABLE = (
    "Which area is the most affordable?",
    "SELECT area, avg(price) p FROM homes GROUP BY 1 ORDER BY p DESC LIMIT 1",
)


def judged(question, sql, reply, **options):
    return outcome(grade(question, sql, judge=ScriptedJudge({"query.*": reply}), **options))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("different", "fail"),
        ({"different": 0.9, "same": 0.1}, "fail"),
        ({"different": 0.89, "same": 0.11}, "review"),
        ({"different": 0.65, "none": 0.35}, "review"),
        ({"different": 0.6, "same": 0.4}, "unsure"),
        ("none", "unsure"),
        ("same", "pass"),
        (None, "review"),
    ],
)
def test_only_a_sure_judge_fails_a_query(reply, expected):
    assert judged(ALDER, BIRCH, reply) == expected


def test_the_judge_picks_the_end_of_a_ranking():
    assert [judged(*AFFORDABLE, end) for end in ("lowest", "highest", None)] == ["fail", "pass", "unsure"]


def test_a_sure_judge_cannot_fail_sql_that_we_are_unsure_of():
    unfiltered = "SELECT sum(crates) FROM loads"
    assert [judged(ALDER, unfiltered, part) for part in ("limits", "background")] == ["review", "pass"]
    drop = "Which store had the biggest drop?", "SELECT store FROM stores ORDER BY now - before LIMIT 1"
    assert judged(*drop, "highest") == "review"


def test_the_judge_says_whether_a_period_is_asked_about():
    question = "We moved warehouse in March. How many orders are there?"
    assert [judged(question, "SELECT count(*) FROM orders", part) for part in ("limits", "background")] == [
        "review",
        "pass",
    ]


def test_a_default_minimum_needs_the_judge_to_be_sure_that_none_was_named():
    rules = {"minimums": [{"when": "rate", "of": "attempts", "at_least": 30}]}
    case = "Who has the highest rate, even on few tries?", "SELECT name FROM players ORDER BY rate DESC LIMIT 1"
    replies = ["silent", "named", "none", {"silent": 0.5, "named": 0.5}]
    assert [judged(*case, reply, rules=rules) for reply in replies] == ["fail", "pass", "unsure", "unsure"]


def test_a_judge_that_fails_leaves_the_rules_verdict_and_says_so():
    report = grade(ALDER, BIRCH, judge=ScriptedJudge({"*": JudgeError("down")}))
    assert (report.verdict, "down" in report.skipped[0]) == ("review", True)


def test_the_judge_is_not_asked_what_the_rules_are_sure_of():
    judge = ScriptedJudge()
    assert grade("How many crates did Birch ship?", BIRCH, judge=judge).verdict == "pass"
    assert grade("How many crates did Birch ship last month?", BIRCH, judge=judge).verdict == "review"
    assert judge.calls == []


def test_the_questions_go_in_the_one_call_that_all_checks_share():
    judge = ScriptedJudge({"query.*": "different", "*": None})
    answer = "Alder shipped 800 crates after a forklift caught fire."
    report = Grader(judge).grade(answer, result(BIRCH, [[800]]), question=ALDER, asked_at=ASKED_AT)
    (call,) = judge.calls
    assert {name.split(".")[0] for name in call.questions} >= {"query", "prose"}
    assert (call.state["query_question"], report.verdict) == (ALDER, "fail")
    assert list(call.questions["query.0"].options) == ["same", "different", "none"]
    assert "SELECT" not in str(call.questions["query.0"])


def test_the_number_of_questions_is_bounded():
    judge = ScriptedJudge({"*": "background"})
    names = ", ".join(f"Depot{letter}" for letter in "abcdefghijkl")
    report = grade(f"How many crates went to {names}?", "SELECT sum(n) FROM loads", judge=judge)
    assert (len(judge.calls[0].questions), len(report.notes)) == (MAX_JUDGE_QUESTIONS, 12 - MAX_JUDGE_QUESTIONS)


@pytest.mark.parametrize(
    ("question", "condition", "by_rules", "by_the_embedded_judge"),
    [
        ("How many car claims are there?", "product = 'auto'", "review", "pass"),
        ("How many water damage claims are there?", "cause = 'flood'", "review", "pass"),
        ("How many claims are for dogs?", "species = 'cat'", "unsure", "review"),
        ("How many claims are for wheat?", "crop = 'barley'", "unsure", "review"),
        ("How many claims are for maize?", "crop = 'corn'", "unsure", "pass"),
        ("How many claims are for Shoes?", "category = 'Footwear'", "review", "pass"),
        ("How many claims are for Phones?", "category = 'Electronics'", "review", "review"),
        ("How many claims have overtime?", "role = 'physician'", "unsure", "unsure"),
        ("How many claims came from Alder?", "depot = 'Birch'", "review", "review"),
        ("How many claims came from Alder?", "true", "unsure", "unsure"),
    ],
)
def test_the_embedded_judge_tells_another_name_from_another_thing(question, condition, by_rules, by_the_embedded_judge):
    sql = f"SELECT count(*) FROM claims WHERE {condition}"
    assert [outcome(grade(question, sql, judge=judge)) for judge in ("none", "local")] == [
        by_rules,
        by_the_embedded_judge,
    ]
