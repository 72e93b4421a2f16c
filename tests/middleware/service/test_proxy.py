"""The real `openai` SDK and LangChain, through the service and litellm, to a scripted model."""

import json

import openai
import pytest

from examples import depots, langchain_agent, openai_agent
from groundrule import Pipeline, SemanticCache
from tests.middleware.support import CORRECTION_NOTE, QUESTION, tool_call, until

BY_DEPOT = "SELECT depot, sum(crates) AS crates FROM shipments GROUP BY depot"
QUERY = tool_call("run_sql", sql=BY_DEPOT)
TRUE = "The depots shipped 2,450 crates in all. Alder shipped 1,200 crates."
WRONG = TRUE.replace("2,450", "2,750")
CORRECTED = TRUE + CORRECTION_NOTE.format("2,750", "2,450")
ROWS = [{"depot": "Alder", "crates": 1200}, {"depot": "Birch", "crates": 800}, {"depot": "Cedar", "crates": 450}]
ASKED = [{"role": "user", "content": QUESTION}]
QUERIED = [
    *ASKED,
    {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "type": "function", "function": QUERY}]},
    {"role": "tool", "tool_call_id": "c1", "content": json.dumps(ROWS)},
]

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@pytest.fixture
def database(tmp_path):
    return depots.create(tmp_path)


def sdk(client, key="unused"):
    return openai.OpenAI(base_url=f"{client.base_url}/v1", api_key=key, max_retries=0)


def chat(client, messages=QUERIED, **others):
    return client.post("/v1/chat/completions", json={"model": "any", "messages": messages, **others})


@both_ways
@pytest.mark.parametrize(
    ("on_fail", "later", "action", "verdict"),
    [
        ("correct", [], "corrected", "review"),
        ("retry", [TRUE], "retried", "pass"),
        ("annotate", [], "annotated", "fail"),
    ],
)
def test_an_agents_wrong_total_is_caught(service, model, database, stream, on_fail, later, action, verdict):
    model.will_say(QUERY, WRONG, *later)
    client = sdk(service(model.settings(), on_fail=on_fail))
    answer, told = openai_agent.ask(client, database, QUESTION, stream=stream)
    assert (told["action"], told["verdict"]) == (action, verdict)
    assert answer.startswith(f"{WRONG}\n\nNote: ") if verdict == "fail" else answer == (TRUE if later else CORRECTED)
    if later:
        assert "Write 2,450" in model.requests[-1]["messages"][-1]["content"]
        assert model.requests[-1]["tool_choice"] == "none"


def test_langchains_sql_tools_with_a_wrong_total_caught_and_corrected(service, model, capsys):
    model.will_say(
        tool_call("sql_db_list_tables", tool_input=""),
        tool_call("sql_db_schema", table_names="shipments"),
        tool_call("sql_db_query", query="SELECT boxes FROM shipments"),
        tool_call("sql_db_query_checker", query=BY_DEPOT),
        BY_DEPOT,
        tool_call("sql_db_query", query=BY_DEPOT),
        WRONG,
    )
    langchain_agent.main([QUESTION, "--base-url", f"{service(model.settings(), on_fail='correct').base_url}/v1"])
    assert capsys.readouterr().out == f"{CORRECTED}\n[verdict: review; action: corrected]\n"
    assert model.requests[-1]["messages"][-1]["content"] == "[('Alder', 1200), ('Birch', 800), ('Cedar', 450)]"


def test_the_openai_example_runs_as_its_docstring_says(service, model, capsys):
    model.will_say(QUERY, TRUE)
    openai_agent.main([QUESTION, "--stream", "--base-url", f"{service(model.settings()).base_url}/v1"])
    assert capsys.readouterr().out == f"{TRUE}\n[verdict: pass; action: none]\n"


def test_a_tool_call_passes_untouched(service, model):
    model.will_say(QUERY)
    response = chat(service(model.settings(), on_review="block", fail_closed=True), ASKED)
    (choice,) = response.json()["choices"]
    assert (choice["message"]["tool_calls"][0]["function"], choice["finish_reason"]) == (QUERY, "tool_calls")
    assert "groundrule" not in response.text + str(response.headers)


def test_only_the_operator_chooses_the_upstream(service, model):
    model.will_say(TRUE)
    client = service(model.settings(api_key="ours"))
    client.headers["authorization"] = "Bearer ours"
    theirs = {"api_base": f"{client.base_url}/elsewhere", "api_key": "theirs", "mock_response": "Hi", "model": "other"}
    assert chat(client, temperature=0.5, **theirs).json()["choices"][0]["message"]["content"] == TRUE
    assert model.keys == ["Bearer upstream-key"]
    assert model.requests == [{"model": "scripted", "messages": model.requests[0]["messages"], "temperature": 0.5}]


def test_a_client_cannot_have_the_service_fetch_anything(service, model):
    client = service(model.settings())
    linked = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": f"{model.url}/a.png"}}]}]
    assert chat(client, linked).status_code == 422
    assert chat(client, tools=[{"type": "mcp", "server_url": model.url}]).status_code == 422
    assert model.requests == []


def test_a_message_with_null_for_its_words_is_the_clients_fault(service, model):
    model.will_say(TRUE)
    messages = [{"role": "developer", "content": "Be brief."}, {"role": "developer", "content": None}]
    response = chat(service(model.settings()), messages)
    assert (response.status_code, "message 1 has no `content`" in response.text) == (422, True)


def test_a_stream_is_not_held_back_and_ends_with_its_verdict_and_usage(service, model):
    model.will_say(TRUE.replace("Alder", "|Alder"))
    client = sdk(service(model.settings()))
    chunks = []
    for chunk in client.chat.completions.create(
        model="any", messages=QUERIED, stream=True, stream_options={"include_usage": True}
    ):
        chunks.append(chunk)
        if chunk.choices and chunk.choices[0].delta.content == " shipped":
            model.resume.set()
    *words, last, usage = chunks
    assert "".join(chunk.choices[0].delta.content or "" for chunk in words) == TRUE
    assert (last.choices[0].finish_reason, last.groundrule["verdict"], usage.usage.total_tokens) == ("stop", "pass", 15)


def test_a_blocked_stream_gives_nothing_away(service, model):
    model.will_say(WRONG)
    assert "2,750" not in chat(service(model.settings(), on_fail="block"), stream=True).text


def test_json_that_was_asked_for_gets_no_note(service, model):
    model.will_say(json.dumps({"summary": WRONG}))
    body = chat(service(model.settings()), response_format={"type": "json_object"}).json()
    assert json.loads(body["choices"][0]["message"]["content"]) == {"summary": WRONG}


def test_a_retry_is_counted_in_the_usage(service, model):
    model.will_say(WRONG, TRUE)
    assert chat(service(model.settings(), on_fail="retry")).json()["usage"]["total_tokens"] == 30


def test_nothing_is_cached_until_the_operator_names_a_scope(service, model, database):
    model.will_say(QUERY, TRUE)
    client = service(model.settings())
    openai_agent.ask(sdk(client), database, QUESTION)
    assert client.get("/v1/cache/entries").json() == []


@both_ways
def test_a_replay_saves_the_agents_whole_turn_for_that_key_alone(service, model, database, stream):
    model.will_say(QUERY, TRUE, QUERY, TRUE)
    client = service(model.settings(api_keys="acme=a,globex=g"))
    openai_agent.ask(sdk(client, "a"), database, QUESTION, stream=stream)
    answer, told = openai_agent.ask(sdk(client, "a"), database, QUESTION.lower(), stream=not stream)
    assert (answer, told["cache"]["question"], len(model.requests)) == (TRUE, QUESTION, 2)
    assert "cache" not in openai_agent.ask(sdk(client, "g"), database, QUESTION)[1]


def test_the_system_prompt_tools_history_and_rows_keep_answers_apart(service, model):
    model.will_say(*[TRUE] * 6)
    client = service(model.settings(scope="all"))
    chat(client)
    other_rows = [*QUERIED[:2], QUERIED[2] | {"content": json.dumps(ROWS[::-1])}]
    others = [
        chat(client, [{"role": "system", "content": "Be brief."}, *QUERIED]),
        chat(client, tools=[openai_agent.RUN_SQL]),
        chat(client, [{"role": "user", "content": "Only May."}, {"role": "assistant", "content": "Yes."}, *QUERIED]),
        chat(client, other_rows),
        chat(client, ASKED),
    ]
    assert ["cache" in response.json()["groundrule"] for response in [*others, chat(client)]] == [False] * 5 + [True]


def test_the_data_version_is_the_one_from_before_the_agents_first_query(service, model, database):
    model.will_say(QUERY, TRUE, QUERY, TRUE)
    cache = SemanticCache("none", data_version=lambda: min(len(model.requests), 1))
    client = sdk(service(model.settings(scope="all"), Pipeline("none", cache=cache)))
    assert ["cache" in openai_agent.ask(client, database, QUESTION)[1] for _ in range(3)] == [False, False, True]


def test_an_answer_that_was_cut_short_is_not_stored(service, model):
    client = service(model.settings(scope="all"))
    model.will_say(TRUE, finish_reason="length")
    assert chat(client).json()["groundrule"]["verdict"] == "pass"
    model.will_say(f"{TRUE} $CUT")
    with pytest.raises(openai.APIError, match="chat model failed"):
        list(sdk(client).chat.completions.create(model="any", messages=QUERIED, stream=True))
    assert client.get("/v1/cache/entries").json() == []


def test_when_the_client_leaves_the_model_is_stopped(service, model):
    model.will_say(f"{TRUE} |More.")
    client = service(model.settings(scope="all"))
    with client.stream("POST", "/v1/chat/completions", json={"messages": QUERIED, "stream": True}) as response:
        assert any("Alder" in line for line in response.iter_lines())
    until(lambda: model.streams_ended)
    assert client.get("/v1/cache/entries").json() == []
