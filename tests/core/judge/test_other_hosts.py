"""The chat judge and typesafe-sdk's clients, over HTTP, and how names become judges."""

import json
import subprocess
import sys

import pytest
from typesafe_sdk import AsyncTypeSafeClient, RetryPolicy, TypeSafeClient

from groundrule import JudgeError, Settings, UsageError
from groundrule.judge import ChatJudge, Choice, Noul, Score, load_litellm, local_models, resolve_judge
from tests.core.judge.fake_jev import ERRORS, KEY, FakeJev, Raw, Reply

QUESTIONS = {
    "a.topic": Choice("What is it about?", {"refund": None, "delivery": None, "none": None}),
    "a.angry": Noul("Angry?"),
    "a.mood": Score("How happy?", ["low", "high"]),
}
WRITTEN = {
    "q1": {"choice": "refund", "probability": 0.75},
    "q2": {"probability_of_yes": 0.2},
    "q3": {"choice": "1", "probability": 0.75},
}


def completion(content):
    message = {"role": "assistant", "content": content if isinstance(content, str | None) else json.dumps(content)}
    return Reply(
        body={
            "id": "c1",
            "object": "chat.completion",
            "created": 1,
            "model": "gpt-4o-mini-2024-07-18",
            "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
        }
    )


@pytest.fixture
def chat(jev):
    return ChatJudge("openai/gpt-4o-mini", api_key=KEY, api_base=jev.url)


async def test_a_chat_model_answers_through_structured_output(jev, chat):
    jev.queue = [ERRORS[429], completion(WRITTEN)]
    answers = await chat.aask("I want my money back", QUESTIONS)
    assert answers.choice("a.topic").probabilities == {"refund": 0.75, "delivery": 0, "none": 0.25}
    assert (answers.noul("a.angry"), answers.by_id["a.mood"].score) == (0.2, 0.75)
    assert (answers.model, answers.usage.input_tokens, answers.usage.output_tokens) == (
        "gpt-4o-mini-2024-07-18",
        100,
        20,
    )
    assert answers.usage.cost > 0
    schema = jev.requests[1].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["q1"]["properties"]["choice"]["enum"] == ["refund", "delivery", "none"]


@pytest.mark.parametrize(
    "content",
    [
        "Sure! It is a refund.",
        None,
        [],
        {"q1": WRITTEN["q1"]},
        WRITTEN | {"q1": {"choice": "other", "probability": 1}},
        WRITTEN | {"q2": {"probability_of_yes": 80}},
    ],
)
def test_a_chat_reply_in_another_form_fails_the_call(jev, chat, content):
    jev.queue = [completion(content)]
    with pytest.raises(JudgeError, match="form asked for"):
        chat.ask("hello", QUESTIONS)


def refusal(parameter):
    message = f"Unsupported value: '{parameter}' does not support 0 with this model."
    return Reply(400, {"error": {"message": message, "type": "invalid_request_error", "param": parameter}})


@pytest.mark.parametrize("model", ["azure/our-reader", "openai/our-reader"])
def test_a_model_that_refuses_a_temperature_is_asked_without_one_from_then_on(jev, model):
    chat = ChatJudge(model, api_key=KEY, api_base=jev.url, retries=0)
    jev.queue = [refusal("temperature"), completion(WRITTEN), completion(WRITTEN)]
    assert [chat.ask(state, QUESTIONS).noul("a.angry") for state in ("one", "two")] == [0.2, 0.2]
    assert [request.body.get("temperature") for request in jev.requests] == [0, None, None]
    assert all(request.body["response_format"]["type"] == "json_schema" for request in jev.requests)


def test_another_refusal_fails_the_call_and_keeps_the_temperature(jev, chat):
    jev.queue = [refusal("top_k"), refusal("temperature"), refusal("temperature"), completion(WRITTEN)]
    for cause in ("top_k", "temperature"):
        with pytest.raises(JudgeError, match=cause):
            chat.ask(cause, QUESTIONS)
    chat.ask("hello", QUESTIONS)
    assert [request.body.get("temperature") for request in jev.requests] == [0, 0, None, 0]


@pytest.mark.parametrize(
    ("model", "environment"),
    [
        ("jev", {"TYPESAFE_BASE_URL": "{ours}"}),
        ("jev", {"TYPESAFE_BASE_URL": " {ours}/ ", "TYPESAFE_API_BASE": ""}),
        ("jev", {"TYPESAFE_BASE_URL": "{other}", "TYPESAFE_API_BASE": "{ours}"}),
        ("jev", {"TYPESAFE_BASE_URL": "{other}", "GROUNDRULE_JUDGE_API_BASE": "{ours}"}),
        ("hosted_vllm/ours", {"TYPESAFE_BASE_URL": "{other}", "HOSTED_VLLM_API_BASE": "{ours}"}),
    ],
)
def test_rows_go_to_the_address_that_the_user_set(jev, monkeypatch, model, environment):
    load_litellm()
    with FakeJev() as other:
        # It stands for the public address too, so that even a failure of this test stays on loopback.
        default = "litellm.llms.typesafe.decisions.transformation.TypeSafeDecisionsConfig.get_default_api_base"
        monkeypatch.setattr(default, lambda _: other.url)
        for name, value in {"TYPESAFE_API_KEY": KEY, **environment}.items():
            monkeypatch.setenv(name, value.format(ours=jev.url, other=other.url))
        resolve_judge(model).ask("hello", QUESTIONS)
    assert ([request.path for request in jev.requests], other.requests) == (["/v1/systemone"], [])


async def test_the_sdks_sync_client_serves_both_kinds_of_call(jev):
    jev.replies = {"a.topic": "refund", "a.mood": 1}
    judge = resolve_judge(TypeSafeClient(api_key=KEY, base_url=jev.url))
    for answers in (judge.ask("one", QUESTIONS), await judge.aask("two", QUESTIONS)):
        assert (answers.choice("a.topic").choice, answers.by_id["a.mood"].probabilities) == ("refund", (0, 1))
        assert answers.model == "jev-1.14.0"
        assert answers.usage.cost > 0


async def test_the_sdks_async_client_serves_async_calls_and_says_so(jev):
    async with AsyncTypeSafeClient(api_key=KEY, base_url=jev.url) as client:
        judge = resolve_judge(client)
        assert (await judge.aask("one", QUESTIONS)).noul("a.angry") == 0.5
        with pytest.raises(UsageError, match="agrade"):
            judge.ask("two", QUESTIONS)


def test_a_clients_errors_and_bad_answers_are_judge_errors(jev):
    judge = resolve_judge(TypeSafeClient(api_key=KEY, base_url=jev.url, retry=RetryPolicy(max_retries=0)))
    jev.queue = [ERRORS[401]]
    with pytest.raises(JudgeError, match="key is missing or wrong") as raised:
        judge.ask("one", QUESTIONS)
    assert KEY not in str(raised.value)
    jev.replies["a.topic"] = Raw(choice="other", probabilities={"other": 1}, confidence=1)
    with pytest.raises(JudgeError, match=r"a\.topic"):
        judge.ask("one", QUESTIONS)


@pytest.mark.parametrize(
    ("named", "environment", "name", "family"),
    [
        (None, {}, "local", "local"),
        (None, {"TYPESAFE_API_KEY": ""}, "local", "local"),
        (None, {"TYPESAFE_API_KEY": KEY}, "typesafe/jev-1.14.0", "jev"),
        (None, {"TYPESAFE_API_KEY": KEY, "GROUNDRULE_JUDGE": "Local "}, "local", "local"),
        ("jev", {"GROUNDRULE_JUDGE": "none"}, "typesafe/jev-1.14.0", "jev"),
        ("openrouter/typesafe/jev-1.14", {}, "openrouter/typesafe/jev-1.14", "jev"),
        ("chat:ollama/llama3:8b", {}, "chat:ollama/llama3:8b", "chat"),
    ],
)
def test_names_become_judges(monkeypatch, named, environment, name, family):
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    judge = resolve_judge(named)
    assert (judge.name, judge.family) == (name, family)
    assert (local_models(judge) is not None) == (family == "local")


def test_none_is_no_judge():
    assert resolve_judge("none") is None
    assert resolve_judge(None, Settings(judge="none")) is None


@pytest.mark.parametrize("named", ["locl", "gpt-4o", "chat:", "typesafe/", 3])
def test_an_unknown_judge_is_refused_at_once(named):
    with pytest.raises(UsageError, match="judge"):
        resolve_judge(named)


def test_making_judges_imports_nothing_heavy():
    program = (
        "import sys; from groundrule.judge import resolve_judge; resolve_judge('local'); resolve_judge('jev');"
        "print({'litellm', 'onnxruntime', 'huggingface_hub', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
