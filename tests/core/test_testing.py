import json

import pytest

from groundrule import JudgeError, UsageError
from groundrule.grader import Finding
from groundrule.grader.check import Inquiry, Outcome
from groundrule.judge import Choice, Noul, Score
from groundrule.testing import ReplayJudge, ScriptedJudge, UnscriptedQuestion, assert_grounded

QUESTIONS = {
    "a.topic": Choice("?", {"refund": None, "none": None}),
    "a.angry": Noul("?"),
    "mood": Score("?", ["l", "h"]),
}
ROWS = {"columns": ["depot", "crates"], "rows": [["Alder", 1200]]}


async def test_a_script_answers_by_id_then_by_pattern():
    judge = ScriptedJudge({"a.*": True, "a.topic": {"refund": 0.6, "none": 0.4}, "mood": lambda state, question: 1})
    answers = await judge.aask("hello", QUESTIONS)
    assert (answers.choice("a.topic").probability, answers.noul("a.angry"), answers.by_id["mood"].score) == (0.6, 1, 1)
    assert [call.state for call in judge.calls] == ["hello"]


def test_a_script_can_abstain_or_fail():
    assert ScriptedJudge({"*": None}).ask("", QUESTIONS).by_id == {}
    with pytest.raises(JudgeError, match="down"):
        ScriptedJudge({"*": JudgeError("down")}).ask("", QUESTIONS)


@pytest.mark.parametrize(
    "script", [{}, {"a.topic": "other", "*": None}, {"a.angry": 1.7, "*": None}, {"mood": 2, "*": None}]
)
def test_an_unscripted_question_or_unfit_reply_is_an_error(script):
    with pytest.raises(UnscriptedQuestion):
        ScriptedJudge(script).ask("", QUESTIONS)


async def test_a_recording_replays_without_the_server_and_holds_no_rows(jev, tmp_path):
    path = tmp_path / "recordings" / "judge.json"
    recorder = ReplayJudge(path, record=jev.judge(remember=0))
    recorded = [recorder.ask(ROWS, QUESTIONS), await recorder.aask("other", QUESTIONS), recorder.ask(ROWS, QUESTIONS)]
    replay = ReplayJudge(path)
    assert replay.ask(ROWS, QUESTIONS) == recorded[0]
    assert (replay.name, replay.family, len(jev.requests)) == ("typesafe/jev-1.14.0", "jev", 2)
    assert "Alder" not in path.read_text()
    with pytest.raises(UnscriptedQuestion, match="record="):
        replay.ask("never asked", QUESTIONS)


def test_two_recorders_keep_each_others_calls(tmp_path):
    path, asked = tmp_path / "judge.json", {"q": Noul("Angry?")}
    one, other = (ReplayJudge(path, record=ScriptedJudge({"q": chance})) for chance in (0.1, 0.9))
    for n, recorder in enumerate([one, one, other, other, one, one]):
        recorder.ask(f"message {n}", asked)
    assert [ReplayJudge(path).ask(f"message {n}", asked).noul("q") for n in range(6)] == [0.1, 0.1, 0.9, 0.9, 0.1, 0.1]


def test_a_recording_of_the_first_format_keeps_opening(tmp_path):
    call = {"model": "jev-1.14.0", "answers": {"q": {"type": "noul", "noul": 0.9}}}
    calls = {"1934ba1063f2a5c2281d985d5ca25fd331e8ac39f8f04fea1d2168d47f63bf4c": call}
    path = tmp_path / "judge.json"
    path.write_text(json.dumps({"format": 1, "judge": "typesafe/jev-1.14.0", "family": "jev", "calls": calls}))
    assert ReplayJudge(path).ask("hello", {"q": Noul("Angry?")}).noul("q") == 0.9


def test_a_missing_foreign_or_newer_recording_is_refused(tmp_path):
    path = tmp_path / "judge.json"
    with pytest.raises(UsageError, match="no such recording"):
        ReplayJudge(path)
    ReplayJudge(path, record=ScriptedJudge({"*": None})).ask("", QUESTIONS)
    with pytest.raises(UsageError, match="recorded from `scripted`"):
        ReplayJudge(path, record="local")
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(UsageError, match="format"):
        ReplayJudge(path)


def finding(severity):
    found = Finding(kind="number", severity=severity, message="The rows say 1,200.", start=14, end=17)
    return lambda case: Inquiry(lambda answers: Outcome([found]))


def test_assert_grounded_shows_each_finding():
    assert assert_grounded("Alder shipped 1,200 crates.", ROWS, judge="none").verdict == "pass"
    with pytest.raises(AssertionError, match="fail, number, '900': The rows say 1,200"):
        assert_grounded("Alder shipped 900.", ROWS, judge="none", checks=[finding("fail")], allow_review=True)


def test_assert_grounded_lets_a_review_through_only_when_told_to():
    assert_grounded("Alder shipped 900.", ROWS, judge="none", checks=[finding("review")], allow_review=True)
    with pytest.raises(AssertionError, match="review"):
        assert_grounded("Alder shipped 900.", ROWS, judge="none", checks=[finding("review")])


def test_assert_grounded_does_not_pass_through_an_outage():
    checks = [lambda case: Inquiry(lambda answers: Outcome(), QUESTIONS)]
    with pytest.raises(AssertionError, match=r"skipped: .*down"):
        assert_grounded("Hello.", ROWS, judge=ScriptedJudge({"*": JudgeError("down")}), checks=checks)
