"""Real clients at their defaults, with only their base URL changed, through the service to a scripted model."""

import json
import sys
from functools import partial
from pathlib import Path

import anthropic
import openai
import pytest
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from tests.middleware.service.test_proxy import CORRECTED, QUERY, ROWS, TRUE, WRONG, both_ways
from tests.middleware.support import QUESTION, tool_call

PARAMETERS = {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]}


class Shipped(BaseModel):
    total: int


def run_sql(sql: str) -> str:
    """Run a query."""
    return json.dumps(ROWS)


@pytest.fixture(autouse=True)
def proxy(service, model, monkeypatch):
    url = str(service(model.settings(api_key="ours"), on_fail="correct").base_url)
    places = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_BASE": f"{url}/v1", "ANTHROPIC_BASE_URL": url}
    keys = {"OPENAI_API_KEY": "ours", "ANTHROPIC_API_KEY": "ours"}
    no_tracing = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    for name, value in (places | keys | no_tracing).items():
        monkeypatch.setenv(name, value)


async def test_the_agents_sdk_with_an_mcp_server_over_duckdb(model, monkeypatch):
    import agents
    from agents.mcp import MCPServerStdio

    agents.set_tracing_disabled(True)
    # The last release that installs beside our pins leaves out a field that the pinned `openai` has made required.
    monkeypatch.setattr(
        agents.usage, "InputTokensDetails", partial(agents.usage.InputTokensDetails, cache_write_tokens=0)
    )
    program = {"command": sys.executable, "args": [str(Path(__file__).with_name("duckdb_mcp_server.py"))]}
    model.will_say(QUERY, WRONG, "Birch shipped 800 crates.", QUERY, '{"total": 950}')
    async with MCPServerStdio(program, client_session_timeout_seconds=60) as server:
        agent = agents.Agent(name="Analyst", instructions="Answer from the database.", mcp_servers=[server])
        first = await agents.Runner.run(agent, QUESTION)
        follow_up = await agents.Runner.run(agent, [*first.to_input_list(), {"role": "user", "content": "And Birch?"}])
        streamed = agents.Runner.run_streamed(agent.clone(output_type=Shipped), QUESTION)
        told = [each.data async for each in streamed.stream_events() if each.type == "raw_response_event"][-1]
    assert (first.final_output, follow_up.final_output) == (CORRECTED, "Birch shipped 800 crates.")
    assert (streamed.final_output, told.response.groundrule["action"]) == (Shipped(total=2450), "corrected")


@pytest.mark.parametrize("name", ["openai:gpt-5", "openai-chat:gpt-5"])
async def test_pydantic_ai_with_its_answer_in_a_final_tool_call(model, name):
    from pydantic_ai import Agent

    agent = Agent(name, output_type=Shipped, tools=[run_sql])
    model.will_say(QUERY, tool_call("final_result", total=950), tool_call("final_result", total=2451))
    first = await agent.run(QUESTION)
    async with agent.run_stream("And in all, again?", message_history=first.all_messages()) as follow_up:
        assert [first.output, await follow_up.get_output()] == [Shipped(total=2450)] * 2


@both_ways
def test_the_anthropic_sdk(model, stream):
    client, messages = anthropic.Anthropic(), [{"role": "user", "content": QUESTION}]

    def create():
        tools = [{"name": "run_sql", "input_schema": PARAMETERS}]
        request = {"model": "any", "max_tokens": 500, "system": "Be brief.", "messages": messages, "tools": tools}
        if not stream:
            return (message := client.messages.create(**request)), getattr(message, "groundrule", None)
        with client.messages.stream(**request) as events:
            (last,) = [event for event in events if event.type == "message_delta"]
            return events.get_final_message(), getattr(last, "groundrule", None)

    model.will_say(QUERY, WRONG)
    asking, told = create()
    (use,) = asking.content
    assert (asking.stop_reason, use.input, told) == ("tool_use", json.loads(QUERY["arguments"]), None)
    result = {"type": "tool_result", "tool_use_id": use.id, "content": run_sql("")}
    messages += [{"role": "assistant", "content": asking.content}, {"role": "user", "content": [result]}]
    answer, told = create()
    assert ([block.text for block in answer.content], told["action"]) == ([CORRECTED], "corrected")
    assert (answer.stop_reason, answer.usage.output_tokens) == ("end_turn", 5)
    assert [message["role"] for message in model.requests[-1]["messages"]] == ["system", "user", "assistant", "tool"]


@both_ways
def test_the_openai_sdk_with_its_history_left_on_the_server(model, stream):
    client = openai.OpenAI()

    def create(**request):
        request |= {"model": "any", "tools": [{"type": "function", "name": "run_sql", "parameters": PARAMETERS}]}
        if not stream:
            return client.responses.create(**request)
        with client.responses.stream(**request) as events:
            return events.get_final_response()

    model.will_say(QUERY, WRONG, TRUE)
    asking = create(input=QUESTION)
    (call,) = asking.output
    output = {"type": "function_call_output", "call_id": call.call_id, "output": run_sql("")}
    answer = create(input=[output], previous_response_id=asking.id)
    assert (answer.output_text, answer.groundrule["action"], answer.usage.total_tokens) == (CORRECTED, "corrected", 15)
    referring = [{"role": "user", "content": QUESTION}, {"type": "item_reference", "id": call.id}, output]
    assert create(input=referring).groundrule["verdict"] == "pass"
    assert model.requests[1]["messages"] == model.requests[2]["messages"]


def test_both_sdks_can_list_and_retrieve_the_model():
    for client in (openai.OpenAI(), anthropic.Anthropic()):
        (listed,) = client.models.list()
        assert client.models.retrieve(listed.id).id == listed.id == "openai/scripted"


@pytest.mark.parametrize("options", [{}, {"use_responses_api": True}], ids=["default", "responses"])
def test_a_langchain_agent_which_can_see_a_context_overflow(model, options):
    from langchain.agents import create_agent
    from langchain_core.exceptions import ContextOverflowError
    from langchain_openai import ChatOpenAI

    overflow = JSONResponse({"error": {"message": "Too long.", "code": "context_length_exceeded"}}, 400)
    model.will_say(QUERY, WRONG, overflow)
    agent = create_agent(ChatOpenAI(model="gpt-4o", **options), [run_sql])
    assert agent.invoke({"messages": [("user", QUESTION)]})["messages"][-1].text == CORRECTED
    with pytest.raises(ContextOverflowError):
        agent.invoke({"messages": [("user", QUESTION)]})
