"""The real litellm path, over HTTP."""

import asyncio
import logging
import pickle
import socket
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from email.utils import format_datetime
from pathlib import Path
from uuid import UUID

import numpy as np
import pytest

from groundrule import JudgeError, Settings
from groundrule.judge import Choice, ChoiceAnswer, JevJudge, Noul, NoulAnswer, Score, ScoreAnswer
from groundrule.judge.hosted import base, failures
from tests.core.judge.fake_jev import ERRORS, KEY, TOO_LONG, FakeJev, Raw, Reply

TOPIC = Choice("What is it about?", {"refund": "Money back", "delivery": None, "none": "Neither"})
ANGRY = Noul("Is the writer angry?", true="Angry")
MOOD = Score("How happy?", ["low", "middle", "high"])
ALL = {"topic": TOPIC, "angry": ANGRY, "mood": MOOD}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(base, "FIRST_WAIT_SECONDS", 0.001)


@pytest.fixture(params=["sync", "async"])
def ask(request):
    if request.param == "sync":
        return lambda judge, *call: judge.ask(*call)
    return lambda judge, *call: asyncio.run(judge.aask(*call))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_all_three_types_make_one_request_and_come_back_typed(jev, ask):
    jev.replies = {"topic": {"refund": 0.8, "none": 0.2}, "angry": 0.9, "mood": {"0": 0.75, "1": 0.25}}
    answers = ask(jev.judge(), "I want my money back", ALL)
    assert answers.by_id == {
        "topic": ChoiceAnswer("refund", {"refund": 0.8, "delivery": 0, "none": 0.2}),
        "angry": NoulAnswer(0.9),
        "mood": ScoreAnswer(0.25, (0.75, 0.25, 0)),
    }
    [request] = jev.requests
    assert (request.path, request.headers["authorization"]) == ("/v1/systemone", f"Bearer {KEY}")
    assert request.body["model"] == "jev-1.14.0"
    assert request.body["questions"]["topic"]["criteria"] == TOPIC.options
    assert request.body["questions"]["angry"]["criteria"] == {"true": "Angry"}
    assert answers.usage.cost == pytest.approx(answers.usage.input_tokens * 0.042e-6)
    assert answers.usage.input_tokens > 0 < answers.usage.seconds


@pytest.mark.parametrize(
    ("model", "base_path", "path", "answered"),
    [
        ("typesafe/jev-latest", "", "/v1/systemone", "jev-1.14.0"),
        ("openrouter/typesafe/jev-1.14", "/api", "/api/alpha/decisions", "typesafe/jev-1.14-20261014"),
        ("typesafe/typesafe-ai/jev", "/typesafe", "/typesafe/v1/systemone", "jev-1.14.0"),
        ("hosted_vllm/ours", "/v1", "/v1/systemone", "jev-1.14.0"),
    ],
)
def test_each_gateway_is_reached_and_the_model_that_answered_is_named(jev, model, base_path, path, answered):
    assert jev.judge(model, api_base=jev.url + base_path).ask("hello", ALL).model == answered
    assert jev.requests[0].path == path


def test_a_gateways_own_price_is_reported(jev):
    assert jev.judge("openrouter/typesafe/jev-1.14").ask("hello", ALL).usage.cost == 0.00125


def test_a_reply_without_model_or_usage_is_accepted(jev):
    jev.queue = [Reply(body={"answers": {"angry": {"type": "noul", "noul": 0.5}}})]
    answers = jev.judge().ask("hello", {"angry": ANGRY})
    assert (answers.noul("angry"), answers.usage.input_tokens) == (0.5, 0)
    assert "jev-1.14.0" in answers.model


@pytest.mark.parametrize(
    ("choice", "probabilities"),
    [
        ("refund", (1, 0, 0)),
        ("refund", (0.51, 0.29, 0.19)),
        ("refund", (0.51, 0.29, 0.22)),
        ("delivery", (0.5, 0.5, 0)),
        ("delivery", (0.45, 0.44, 0.11)),
    ],
    ids=["integers", "sum 0.99", "sum 1.02", "tie", "choice trails by 0.01"],
)
def test_quirks_of_rounding_are_accepted(jev, choice, probabilities):
    given = dict(zip(TOPIC.options, probabilities, strict=True))
    jev.replies["topic"] = Raw(choice=choice, probabilities=given, confidence=0.99)
    assert jev.judge().ask("hello", ALL).choice("topic") == ChoiceAnswer(choice, given)


def chose(choice, refund, delivery, none):
    return Raw(choice=choice, probabilities={"refund": refund, "delivery": delivery, "none": none}, confidence=1)


MALFORMED = {
    "unknown option": ("topic", chose("delete_all", 1, 0, 0)),
    "choice is not the likeliest": ("topic", chose("refund", 0.1, 0.9, 0)),
    "sum far from one": ("topic", chose("refund", 0.5, 0.2, 0.1)),
    "negative": ("topic", chose("refund", 1, 0.2, -0.2)),
    "option left out": ("topic", Raw(choice="refund", probabilities={"refund": 1}, confidence=1)),
    "above one": ("angry", Raw(noul=1.7)),
    "nan": ("angry", Raw(noul=float("nan"))),
    "wrong type": ("topic", Raw(type="noul", noul=0.5)),
    "unknown type": ("topic", Raw(type="riddle")),
    "score off the scale": ("mood", Raw(score=7, probabilities={"0": 1, "1": 0, "2": 0}, legend={}, confidence=1)),
}


@pytest.mark.parametrize(("question_id", "raw"), MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_answer_fails_the_call(jev, question_id, raw):
    jev.replies[question_id] = raw
    with pytest.raises(JudgeError):
        jev.judge().ask("hello", ALL)


@pytest.mark.parametrize("body", ["<html>Welcome</html>", {}, {"answers": {}}, []])
def test_a_200_without_the_answers_fails_the_call(jev, body):
    jev.queue = [Reply(body=body)] * 3
    with pytest.raises(JudgeError):
        jev.judge().ask("hello", ALL)


def test_cells_are_converted_without_losing_digits(jev):
    cells = [Decimal("1200.10"), date(2031, 6, 2), float("nan"), float("inf"), UUID(int=1), 2**60, np.int64(3), b"ab"]
    jev.judge().ask({"row": (*cells, None, True, "\ud800"), date(2031, 1, 1): 1.5}, ALL)
    assert jev.requests[0].body["state"] == {
        "row": ["1200.10", "2031-06-02", None, "inf", str(UUID(int=1)), str(2**60), 3, "(2 bytes)", None, True, "?"],
        "2031-01-01": 1.5,
    }


def test_a_state_that_holds_itself_is_refused(jev):
    state = []
    state.append(state)
    with pytest.raises(JudgeError, match="nested"):
        jev.judge().ask(state, ALL)


@pytest.mark.parametrize("status", [408, 429, 500, 502, 503, 529])
def test_transient_errors_are_retried_twice(jev, ask, status):
    jev.queue = [ERRORS[status]] * 2
    assert ask(jev.judge(), "hello", ALL).by_id.keys() == ALL.keys()
    jev.queue = [ERRORS[status]] * 4
    with pytest.raises(JudgeError):
        ask(jev.judge(), "hello", ALL)
    assert len(jev.requests) == 6


@pytest.mark.parametrize("status", [400, 401, 402, 403, 404, 413, 415, 422])
def test_other_errors_are_not_retried_and_print_nothing(jev, status, capsys):
    jev.queue = [ERRORS[status]]
    with pytest.raises(JudgeError):
        jev.judge().ask("hello", {"angry": ANGRY})
    assert (len(jev.requests), capsys.readouterr().out) == (1, "")


@pytest.mark.parametrize("headers", [{"retry-after": "0.3"}, {"Retry-After-Ms": "300", "retry-after": "900"}])
def test_retry_after_is_obeyed(jev, headers):
    jev.queue = [Reply(429, {}, headers)]
    jev.judge().ask("hello", ALL)
    assert jev.requests[1].at - jev.requests[0].at >= 0.3


@pytest.mark.parametrize("as_date", [False, True])
def test_a_wait_past_the_deadline_is_not_begun(jev, as_date):
    when = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True) if as_date else "3600"
    jev.queue = [Reply(429, {}, {"retry-after": when})]
    with pytest.raises(JudgeError, match="rate limit"):
        jev.judge().ask("hello", ALL)
    assert len(jev.requests) == 1


def test_a_slow_try_times_out_and_is_repeated(jev):
    jev.queue = [Reply(delay=60)]
    assert jev.judge(settings=Settings(judge_timeout=0.5)).ask("hello", ALL).by_id
    assert len(jev.requests) >= 2


def test_the_deadline_ends_a_reply_that_trickles_in_and_the_next_call_starts_afresh(jev, ask):
    judge = jev.judge(settings=Settings(judge_deadline=1))
    jev.queue = [Reply(drip=0.1)]
    with pytest.raises(JudgeError, match="deadline of 1 s"):
        ask(judge, "hello", ALL)
    assert ask(judge, "hello", ALL).by_id


def test_a_refused_connection_is_named():
    with pytest.raises(JudgeError, match="could not be reached"):
        JevJudge(api_key=KEY, api_base=f"http://127.0.0.1:{free_port()}").ask("hello", ALL)


def test_a_missing_key_is_named_and_nothing_is_sent(jev):
    with pytest.raises(JudgeError, match="key"):
        jev.judge(api_key=None).ask("hello", ALL)
    assert not jev.requests


@pytest.mark.parametrize("from_environment", [False, True])
def test_the_key_is_in_no_error_or_log(jev, monkeypatch, caplog, capsys, from_environment):
    if from_environment:
        monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
    judge = jev.judge(api_key=None if from_environment else KEY)
    jev.queue = [ERRORS[401]]
    with caplog.at_level(logging.INFO), pytest.raises(JudgeError, match="key is missing or wrong") as raised:
        judge.ask("hello", ALL)
    assert raised.value.__context__ is None
    assert KEY not in "".join(
        [*traceback.format_exception(raised.value), caplog.text, repr(judge), *capsys.readouterr()]
    )


def test_identical_calls_are_remembered_and_paid_for_once(jev, ask):
    judge = jev.judge(remember=2)
    first, again = ask(judge, "a", ALL), ask(judge, "a", ALL)
    assert (again.by_id, again.usage.cost, len(jev.requests)) == (first.by_id, 0, 1)
    for state in "baca":
        ask(judge, state, ALL)
    ask(judge, "b", ALL)
    assert [request.body["state"] for request in jev.requests] == list("abcb")


def test_a_failure_is_not_remembered(jev):
    judge = jev.judge()
    jev.queue = [ERRORS[400]]
    with pytest.raises(JudgeError):
        judge.ask("a", ALL)
    assert judge.ask("a", ALL).by_id


async def test_threads_and_tasks_share_one_flight_which_outlives_a_cancelled_caller(jev):
    judge = jev.judge(remember=0)
    jev.queue = [Reply(delay=1)]
    first = asyncio.create_task(judge.aask("a", ALL))
    while not jev.requests:
        await asyncio.sleep(0.01)
    others = asyncio.gather(judge.aask("a", ALL), asyncio.to_thread(judge.ask, "a", ALL))
    first.cancel()
    assert all(answers.by_id for answers in await others)
    assert len(jev.requests) == 1


def test_after_repeated_failures_it_fails_fast_then_recovers(jev, monkeypatch):
    monkeypatch.setattr(failures, "PAUSE_SECONDS", 1.0)
    judge = jev.judge(retries=0)
    jev.queue = [ERRORS[503]] * 5
    for _ in range(5):
        with pytest.raises(JudgeError, match="status 503"):
            judge.ask("a", ALL)
    with pytest.raises(JudgeError, match="keeps failing"):
        judge.ask("a", ALL)
    assert len(jev.requests) == 5
    time.sleep(1.0)
    assert judge.ask("a", ALL).by_id
    assert judge.ask("b", ALL).by_id


def test_bad_requests_do_not_shut_out_good_ones(jev):
    judge = jev.judge()
    jev.queue = [ERRORS[422]] * 6
    for _ in range(6):
        with pytest.raises(JudgeError, match="422"):
            judge.ask("a", ALL)
    assert judge.ask("a", ALL).by_id


def test_questions_past_the_token_limit_are_split_before_sending(jev):
    questions = {f"q{n}": Noul(f"{n} " + "word " * 2000) for n in range(40)}
    answers = jev.judge().ask("hello", questions)
    assert answers.by_id.keys() == questions.keys()
    assert len(jev.requests) == 2
    assert answers.usage.input_tokens > 100_000


@pytest.mark.parametrize(("model", "sizes"), [("typesafe/jev-1.14.0", [200]), ("hosted_vllm/ours", [128, 72])])
def test_many_short_questions_are_split_only_for_servers_that_may_cap_them(jev, model, sizes):
    jev.judge(model).ask("hello", {f"q{n}": ANGRY for n in range(200)})
    assert [len(request.body["questions"]) for request in jev.requests] == sizes


def test_a_request_that_the_server_finds_too_long_is_split():
    with FakeJev(max_tokens=700) as jev:
        questions = {f"q{n}": Noul("word " * 200) for n in range(6)}
        assert jev.judge().ask("hello", questions).by_id.keys() == questions.keys()


def test_a_state_too_long_for_any_request_costs_few_tries(jev):
    with pytest.raises(JudgeError, match="limit is 32,000"):
        jev.judge().ask("word " * 30_000, ALL)
    assert not jev.requests
    jev.queue = [TOO_LONG] * 100
    with pytest.raises(JudgeError, match="too long"):
        jev.judge().ask("hello", {f"q{n}": ANGRY for n in range(64)})
    assert len(jev.requests) == 7


@pytest.mark.parametrize("wanted", ["tool 0", "tool 599", "none"])
def test_too_many_options_are_asked_as_heats_and_a_final(jev, wanted):
    question = Choice("Which?", dict.fromkeys([*(f"tool {n}" for n in range(600)), "none"]))
    jev.replies["*"] = lambda asked: wanted if wanted in asked["criteria"] else "none"
    answer = jev.judge().ask("hello", {"route": question}).choice("route")
    assert (answer.choice, answer.probability, len(jev.requests)) == (wanted, 1, 2)
    assert list(answer.probabilities) == list(question.options)


def test_the_state_is_redacted_before_it_leaves(jev):
    state = {"rows": [["Ann", Decimal(5)]], "note": "fine"}
    jev.judge(redact=lambda state: state | {"rows": []}).ask(state, ALL)
    assert jev.requests[0].body["state"] == {"rows": [], "note": "fine"}
    assert state["rows"]


def test_text_is_redacted_in_questions_too_and_answers_keep_the_callers_names(jev):
    question = Choice("Is it Ann?", {"Ann": "Ann of sales", "Bob": None, "none": None})
    jev.replies["who"] = "[name] 2"
    judge = jev.judge(redact_text=lambda text: text.replace("Ann", "[name]").replace("Bob", "[name]"))
    assert judge.ask({"rows": [["Ann"]]}, {"who": question, "sure": Noul("Bob?", "Bob")}).choice("who").choice == "Bob"
    assert not any(name in str(jev.requests[0].body) for name in ("Ann", "Bob"))


@pytest.mark.parametrize("hook", [lambda state: state["missing"], lambda state: None])
def test_a_broken_redaction_hook_sends_nothing(jev, hook):
    with pytest.raises(JudgeError, match="nothing was sent"):
        jev.judge(redact=hook).ask({}, ALL)
    assert not jev.requests


def test_a_judge_survives_pickling_and_many_threads(jev):
    judge = pickle.loads(pickle.dumps(jev.judge()))
    jev.replies["*"] = lambda question: int(question["instructions"]) / 100
    with ThreadPoolExecutor(4) as pool:
        given = pool.map(lambda n: judge.ask("a", {"q": Noul(str(n))}).noul("q"), range(20))
    assert list(given) == [n / 100 for n in range(20)]


def test_against_an_independent_mock():
    port = free_port()
    program = Path(sys.executable).with_name("jevcompat")
    command = [program, "mock", "--host", "127.0.0.1", "--port", str(port), "--key", KEY]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as mock:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            address = f"http://127.0.0.1:{port}"
            answers = JevJudge("typesafe/jev-latest", api_key=KEY, api_base=address).ask({"text": "héllo"}, ALL)
            assert [type(answer) for answer in answers.by_id.values()] == [ChoiceAnswer, NoulAnswer, ScoreAnswer]
            with pytest.raises(JudgeError, match="key"):
                JevJudge("typesafe/jev-latest", api_key="wrong", api_base=address).ask("hello", ALL)
        finally:
            mock.terminate()
