"""What must hold in each of the proxy's three protocols, whole and streamed."""

import json

import anthropic
import openai
import pytest
from fastapi.responses import HTMLResponse, JSONResponse

from groundrule.middleware.service.schemas import is_valid
from tests.middleware.service.test_proxy import ASKED, QUERIED, QUERY, ROWS, TRUE, WRONG, both_ways, chat, sdk
from tests.middleware.support import tool_call, until

OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": json.dumps(ROWS)}
USE = {"type": "tool_use", "id": "c1", "name": QUERY["name"], "input": json.loads(QUERY["arguments"])}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": json.dumps(ROWS)}
BODIES = {
    "chat/completions": {"messages": QUERIED},
    "responses": {"input": [*ASKED, {"type": "function_call", "call_id": "c1", **QUERY}, OUTPUT]},
    "messages": {"messages": [*ASKED, {"role": "assistant", "content": [USE]}, {"role": "user", "content": [RESULT]}]},
}
TOTAL = {"type": "object", "properties": {"total": {"type": "integer"}}, "required": ["total"]}
FINAL = [{"type": "function", "function": {"name": "final_result", "parameters": TOTAL}}]

every_protocol = pytest.mark.parametrize("route", BODIES)


def post(client, route, **others):
    return client.post(f"/v1/{route}", json=BODIES[route] | others)


def asking_for(schema):
    return {"type": "json_schema", "json_schema": {"name": "shipped", "schema": schema}}


@every_protocol
def test_the_models_error_keeps_its_status_code_and_wait_but_not_its_key(service, model, route):
    client = service(model.settings())
    for stream, status in [(True, 400), (False, 400), (False, 401), (True, 429), (False, 503)]:
        fault = {"error": {"message": "failure for upstream-key", "code": "its_own_code"}}
        model.will_say(JSONResponse(fault, status, {"retry-after": "7"}))
        response = post(client, route, stream=stream)
        assert (response.status_code, response.headers["retry-after"], len(model.requests)) == (status, "7", 1)
        assert (response.json()["error"]["code"], "upstream-key" in response.text) == ("its_own_code", False)
        assert ("failure for" in response.text) == (status == 400)


@every_protocol
def test_a_200_that_is_no_completion_is_an_error(service, model, route):
    model.will_say(HTMLResponse("<p>Sign in</p>"), JSONResponse({"choices": []}), HTMLResponse("<p>Sign in</p>"))
    client = service(model.settings())
    assert [post(client, route, stream=stream).status_code for stream in (True, False, False)] == [502] * 3


@every_protocol
def test_a_stream_is_live_and_stops_the_model_when_the_client_leaves(service, model, route):
    model.will_say(f"{TRUE} |More.")
    with service(model.settings()).stream("POST", f"/v1/{route}", json=BODIES[route] | {"stream": True}) as response:
        assert any("Alder" in line for line in response.iter_lines())
    until(lambda: model.streams_ended)


def test_a_stream_that_breaks_raises_in_the_client(service, model):
    model.will_say(*[f"{TRUE} $CUT"] * 2)
    client = service(model.settings())
    with pytest.raises(openai.APIError, match="chat model failed"):
        list(sdk(client).responses.create(model="any", stream=True, **BODIES["responses"]))
    messages = anthropic.Anthropic(base_url=str(client.base_url), api_key="unused").messages
    with pytest.raises(anthropic.APIError, match="chat model failed"):
        list(messages.create(model="any", max_tokens=9, stream=True, **BODIES["messages"]))


@every_protocol
def test_a_live_stream_gets_its_note_and_a_replay_is_valid_too(service, model, route):
    model.will_say(WRONG, TRUE)
    client = service(model.settings(scope="all"))
    noted, _, streamed, whole = (post(client, route, stream=stream) for stream in (True, False, True, False))
    assert "Note: this answer does not agree" in noted.text and '"verdict":"fail"' in noted.text
    for replay in (streamed, whole):
        assert "x-groundrule-cache-entry" in replay.headers and TRUE in replay.text


REFUSED = [
    ("responses", {"previous_response_id": "resp_1"}, 404, "Send the whole conversation"),
    ("responses", {"input": [{"type": "item_reference", "id": "msg_1"}]}, 404, "Send the whole conversation"),
    ("responses", {"conversation": "conv_1"}, 422, "Send the whole conversation"),
    ("responses", {"input": [*ASKED, OUTPUT]}, 422, "but not the call"),
    ("responses", {"input": [{"type": "mcp_call"}]}, 422, "'mcp_call' is not supported"),
    ("responses", {"tools": [{"type": "web_search"}]}, 422, "'web_search' is not supported"),
    (
        "responses",
        {"input": [{"role": "user", "content": [{"type": "input_image", "image_url": "URL"}]}]},
        422,
        "data:",
    ),
    ("messages", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, 422, "is not supported"),
    ("messages", {"messages": [{"role": "user", "content": [{"type": "tool_result"}, 3]}]}, 422, "'int'"),
    (
        "messages",
        {"messages": [{"role": "user", "content": [{"type": "image", "source": {"type": "url", "url": "URL"}}]}]},
        422,
        "data:",
    ),
]


def test_what_cannot_be_followed_is_refused_by_name(service, model):
    client = service(model.settings())
    for route, fields, status, named in REFUSED:
        response = post(client, route, **json.loads(json.dumps(fields).replace("URL", f"{model.url}/a.png")))
        assert (response.status_code, named in response.json()["error"]["message"]) == (status, True), fields
    assert model.requests == []


def test_a_response_is_kept_only_for_its_own_key_and_only_if_it_may_be(service, model):
    model.will_say(TRUE, TRUE, TRUE)
    client = service(model.settings(api_keys="acme=a,globex=g"), mode={"cache": "off"})
    acme, globex = sdk(client, "a").responses, sdk(client, "g").responses
    kept, unkept = (acme.create(model="any", store=store, **BODIES["responses"]).id for store in (True, False))
    assert acme.create(model="any", input="Again?", previous_response_id=kept).groundrule["verdict"] == "pass"
    for responses, name in [(globex, kept), (acme, unkept)]:
        with pytest.raises(openai.NotFoundError):
            responses.create(model="any", input="Again?", previous_response_id=name)


def test_a_tools_error_flag_survives_translation(service, model):
    model.will_say(TRUE)
    failed = [*BODIES["messages"]["messages"][:2], {"role": "user", "content": [RESULT | {"is_error": True}]}]
    assert post(service(model.settings()), "messages", messages=failed).json()["groundrule"]["verdict"] == "no_evidence"


@pytest.mark.parametrize(("on_fail", "held"), [("annotate", False), ("correct", True)])
def test_the_verdict_is_on_the_final_completion_of_a_stream_and_is_not_sent_back(service, model, on_fail, held):
    model.will_say(TRUE, TRUE)
    client = service(model.settings(), on_fail=on_fail)
    with sdk(client).chat.completions.stream(model="any", messages=QUERIED) as events:
        completion = events.get_final_completion()
    message = completion.choices[0].message
    assert (message.groundrule["verdict"], hasattr(completion, "groundrule")) == ("pass", held)
    chat(client, [*QUERIED, message.model_dump(exclude_none=True), *ASKED])
    assert "groundrule" not in json.dumps(model.requests[-1])


def test_a_correction_that_the_schema_forbids_is_not_made(service, model):
    model.will_say(*['{"total": 950}'] * 2)
    client = service(model.settings(), on_fail="correct")
    capped = TOTAL | {"properties": {"total": {"type": "integer", "maximum": 1000}}}
    bodies = [chat(client, response_format=asking_for(schema)).json() for schema in (TOTAL, capped)]
    assert [body["choices"][0]["message"]["content"] for body in bodies] == ['{"total": 2450}', '{"total": 950}']
    assert [body["groundrule"]["note"][:26] for body in bodies] == [
        "Note: this answer was corr",
        "Note: this answer does not",
    ]


@both_ways
@pytest.mark.parametrize(
    ("route", "wanted"),
    [
        ("chat/completions", {"response_format": asking_for(TOTAL)}),
        ("responses", {"text": {"format": {"type": "json_schema", "name": "shipped", "schema": TOTAL}}}),
        ("messages", {"output_config": {"format": {"type": "json_schema", "schema": TOTAL}}}),
    ],
)
def test_blocked_json_is_a_refusal(service, model, route, wanted, stream):
    model.will_say('{"total": 98765}')
    text = post(service(model.settings(), on_fail="block", blocked_message="No."), route, stream=stream, **wanted).text
    assert ('"stop_reason":"refusal"' if route == "messages" else '"refusal":"No."') in text
    assert '"total\\": 98765' not in text


@both_ways
def test_a_final_tool_call_is_retried_as_one_and_replayed_as_one(service, model, stream):
    model.will_say(tool_call("report", total=950), tool_call("report", total=2450))
    client = sdk(service(model.settings(scope="all", answer_tools="rep*"), on_fail="retry"))
    request = {
        "model": "any",
        "messages": QUERIED,
        "tools": json.loads(json.dumps(FINAL).replace("final_result", "report")),
    }
    for action in ("retried", "none"):
        if stream:
            with client.chat.completions.stream(**request) as events:
                (choice,) = events.get_final_completion().choices
        else:
            (choice,) = client.chat.completions.create(**request).choices
        (call,) = choice.message.tool_calls
        assert (call.function.name, call.function.arguments) == ("report", '{"total": 2450}')
        assert (choice.finish_reason, choice.message.groundrule["action"]) == ("tool_calls", action)
    assert [each.get("tool_choice") for each in model.requests] == [
        None,
        {"type": "function", "function": {"name": "report"}},
    ]


def test_a_follow_up_to_a_replayed_turn_has_that_turns_rows(service, model):
    model.will_say(QUERY, TRUE, "Birch shipped 800 crates.")
    client = service(model.settings(scope="all"))
    call = chat(client, ASKED).json()["choices"][0]["message"]
    chat(client, [*ASKED, call, QUERIED[2] | {"tool_call_id": call["tool_calls"][0]["id"]}])
    replay = chat(client, ASKED).json()["choices"][0]["message"]
    follow_up = chat(client, [*ASKED, replay, {"role": "user", "content": "And Birch?"}])
    assert ("cache" in replay["groundrule"], follow_up.json()["groundrule"]["verdict"]) == (True, "pass")


def test_a_clients_schema_fetches_nothing_and_cannot_run_long(model):
    assert is_valid({"$defs": {"a": {"pattern": "^a+$"}}, "$ref": "#/$defs/a"}, '"aa"')
    assert not is_valid({"$ref": f"{model.url}/openapi.json"}, "1")
    assert not is_valid({"$ref": "#"}, "1")
    slow = {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a+)+$"}
    assert not is_valid({"items": slow}, json.dumps(["a" * 60 + "b"]))
