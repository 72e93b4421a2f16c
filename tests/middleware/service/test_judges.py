"""A chat model as the reader behind the pipeline and the service. A scripted one tests the plumbing alone."""

import json

import pytest
from fastapi.testclient import TestClient

from groundrule import Grader, Pipeline, UsageError
from groundrule.middleware.service import UpstreamJudge
from groundrule.testing import ScriptedJudge
from tests.middleware.service.test_proxy import QUERIED
from tests.middleware.support import QUESTION, ROWS, TRUE, WRONG
from tests.middleware.test_asgi import ASKED, answering, host

READING = {"figures": [{"n": 1, "formulas": ["total(T0.crates)"]}]}


def reader():
    return ScriptedJudge({"*": READING}, fills_forms=True)


def test_a_pipelines_chat_judge_writes_formulas(guard):
    judge = reader()
    guard(Pipeline(judge), lambda question: (WRONG, ROWS))(QUESTION)
    assert "[#1]" in str(judge.calls)


def test_only_a_doubtful_answer_goes_to_the_second_judge():
    pipeline = Pipeline("none", escalate=reader())
    told = [TestClient(host(answering(each), pipeline)).post("/ask", json=ASKED).json() for each in (TRUE, WRONG)]
    assert [each["groundrule"]["report"]["escalated"] for each in told] == [False, True]
    with pytest.raises(UsageError, match="its own judges"):
        Pipeline(grader=Grader("none"), escalate="local")


def test_a_second_judge_that_hangs_leaves_the_first_report_standing(guard, hanging):
    hanging.fills_forms = True
    reply = guard(Pipeline("none", escalate=hanging, deadline=1), lambda question: (WRONG, ROWS))(QUESTION)
    assert (reply.verdict, bool(reply.report.skipped)) == ("fail", True)


def test_a_follow_ups_own_rows_are_shown_to_the_reader_however_long_the_conversation():
    judge, history = reader(), [{"results": [{"loads": n}]} for n in range(20)]
    Pipeline(judge)(lambda question: (TRUE, ROWS))(QUESTION, history=history)
    assert "Alder" in str(judge.calls) and "an earlier turn" in str(judge.calls)


@pytest.mark.parametrize("options", [["--judge", "upstream"], ["--judge", "none", "--escalate", "upstream"]], ids=str)
def test_the_upstream_reads_its_own_answers_afresh_for_each_tenant(cli, model, monkeypatch, options):
    apps, reading = [], json.dumps(READING)
    monkeypatch.setattr("groundrule.middleware.service.server.serve", lambda app, _: apps.append(app))
    given = {"MODEL_API_BASE": f"{model.url}/v1", "MODEL_API_KEY": "upstream-key", "API_KEYS": "acme=a,globex=g"}
    for name, value in given.items():
        monkeypatch.setenv(f"GROUNDRULE_{name}", value)
    assert cli("serve", "--port", 0, "--model", "openai/scripted", "--mode", "cache=off", *options).code == 0
    model.will_say(WRONG, reading, WRONG, WRONG, reading)
    with TestClient(apps[0]) as client:
        for key in "aag":
            body = client.post("/v1/chat/completions", json={"messages": QUERIED}, headers={"x-api-key": key}).json()
            assert (body["groundrule"]["verdict"], body["groundrule"]["report"]["skipped"]) == ("fail", [])
    assert ["response_format" in request for request in model.requests] == [False, True, False, False, True]
    assert set(model.keys) == {"Bearer upstream-key"} and "2,300" not in json.dumps(model.requests[1])


def test_the_upstreams_key_is_not_sent_to_the_judges_address(model):
    settings = model.settings(judge_api_base=model.url).model_copy(update={"model_api_base": None})
    assert UpstreamJudge(settings)._api_base is None
