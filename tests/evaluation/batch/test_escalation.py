import json
from types import SimpleNamespace

import pytest

from groundrule.evaluation.batch import Job, grade_entries, running
from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.estimate import estimate_run
from groundrule.evaluation.batch.outputs import Outputs
from groundrule.evaluation.batch.run import Run
from groundrule.testing import ScriptedJudge
from tests.evaluation.batch.records import CHECKS, record, write_lines

ENTRIES = [Entry(f"line {n}", json.dumps(record(n)).encode()) for n in range(9)]


def hosted(name="typesafe/jev-1"):
    return ScriptedJudge({"*": 0.9}, name=name)


def test_only_doubtful_answers_go_on_and_the_totals_say_how_many(tmp_path, capsys):
    second = hosted()
    job = Job("none", checks=CHECKS, escalate=second)
    Run([write_lines(tmp_path / "in.jsonl", map(record, range(9)))], job, Outputs("summary")).grade()
    assert len(second.calls) == 3
    assert "3 of 9 (33.3%) went on to the second judge." in capsys.readouterr().out


def test_a_checkpoint_tells_second_judges_apart():
    prints = [Job("none", escalate=second).fingerprint for second in (None, "none", hosted("a"), hosted("b"))]
    assert prints[0] == prints[1] and len(set(prints)) == 3


def test_only_answers_that_go_on_wait_their_turn(monkeypatch):
    waits = []
    monkeypatch.setattr(running, "time", SimpleNamespace(sleep=waits.append, monotonic=lambda: sum(waits)))
    list(grade_entries(ENTRIES, Job("none", checks=CHECKS, escalate=hosted()), rate=1))
    assert waits == [0, 1, 0, 0, 1, 0, 0, 1, 0]


@pytest.mark.parametrize(("first", "calls"), [("none", (0, 3)), (hosted(), (9, 9))])
def test_a_dry_run_counts_the_second_judges_calls(first, calls):
    second = hosted()
    estimate = estimate_run(ENTRIES, Job(first, checks=CHECKS, escalate=second))
    assert ((estimate.calls, estimate.escalate.calls), second.calls) == (calls, [])
    assert f"on up to {calls[1]} records" in str(estimate)


def test_a_dry_run_counts_one_form_an_answer_for_a_chat_judge():
    estimate = estimate_run(ENTRIES, Job("chat:openai/gpt-4o-mini"))
    assert (estimate.calls, estimate.questions) == (9, 9)
    assert estimate.input_tokens > 9 * 1000 and estimate.output_tokens > 0 and estimate.cost > 0
