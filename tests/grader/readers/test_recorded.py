"""A frontier chat model's replies to the doctor's twenty answers, which it read blind, given again over HTTP."""

import json
from pathlib import Path

import pytest

from tests.core.judge.fake_jev import KEY, FakeJev
from tests.core.judge.test_other_hosts import completion

REPLIES = json.loads((Path(__file__).parent / "recorded" / "replies.json").read_text("utf-8"))


class Model(FakeJev):
    def __init__(self, read):
        super().__init__()
        self.read = read

    def respond(self, request):
        task = json.loads(request.body["messages"][1]["content"])
        if "answer" in task:
            return completion(self.read(task["answer"]))
        # The questions of choice are another test's.
        criteria = task["questions"]["q1"].get("criteria", {})
        choice = "0" if isinstance(criteria, list) else next(iter(criteria), None)
        return completion({"q1": {"choice": choice, "probability": 0.9, "probability_of_yes": 0.9}})


@pytest.fixture
def doctor(cli, monkeypatch):
    def run(read):
        with Model(read) as model:
            monkeypatch.setenv("OPENAI_API_KEY", KEY)
            monkeypatch.setenv("GROUNDRULE_JUDGE_API_BASE", model.url)
            return cli("doctor", "--judge", "chat:openai/gpt-4o-mini")

    return run


def test_a_frontier_model_is_good_enough(doctor):
    out = doctor(REPLIES.__getitem__).out
    assert "20 of 20 answers read well: good enough" in out
    assert "An answer takes 100 tokens in and 20 out" in out


@pytest.mark.parametrize("formula", ["skip", "T0.nothing[0]"])
def test_a_model_that_reads_nothing_is_found_out(doctor, formula):
    finished = doctor(lambda answer: {"figures": [{"n": n, "formulas": [formula]} for n in range(1, 9)]})
    assert finished.code == 1
    assert "NOT good enough" in finished.out


def test_a_model_that_does_not_keep_to_the_form_is_a_failed_call(doctor):
    finished = doctor(lambda answer: {"figures": "none"})
    assert finished.code == 2
    assert "form asked for" in finished.err
