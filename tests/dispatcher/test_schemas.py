from typing import Literal

import httpx
import pytest
from fastapi import FastAPI, Header
from fastapi.testclient import TestClient
from pydantic import BaseModel

from groundrule import Dispatcher, InputError, UsageError
from tests.dispatcher.scripts import questions_of, says

PARAMETERS = {
    "type": "object",
    "$defs": {"Unit": {"enum": ["c", "f", None]}},
    "required": ["city"],
    "properties": {
        "city": {"type": "string", "pattern": "^(?!X)[A-Z]"},
        "words": {"type": "string", "x-request-text": True},
        "unit": {"anyOf": [{"$ref": "#/$defs/Unit"}, {"type": "null"}]},
        "detail": {"oneOf": [{"const": 1, "description": "Brief"}, {"const": 2, "description": "Full"}]},
        "parts": {"type": "array", "items": {"enum": ["wind", "rain"]}},
        "days": {"type": ["integer", "null"], "minimum": 1, "exclusiveMinimum": True},
        "day": {"type": "string", "format": "date"},
        "view": {"allOf": [{"properties": {"map": {"type": "boolean"}}}]},
        "raw": {"type": "object"},
    },
}
NAMED = {"name": "forecast", "description": "Get the weather"}
REPLIES = {
    "forecast.*[?]": 0.9,
    "forecast.city": "Oslo",
    "forecast.unit": "c",
    "forecast.detail": "2",
    "forecast.parts.rain": 0.9,
    "forecast.days": "3",
    "forecast.day": "2031-06-11 (2031-06-11)",
    "forecast.view.map": 0.9,
}


@pytest.mark.parametrize(
    "tools",
    [
        [NAMED | {"parameters": PARAMETERS}],
        [{"type": "function", "function": NAMED | {"parameters": PARAMETERS}}],
        [NAMED | {"input_schema": PARAMETERS}],
        {"tools": [NAMED | {"inputSchema": PARAMETERS}]},
    ],
    ids=["plain", "OpenAI", "Anthropic", "MCP"],
)
def test_every_shape_gives_the_same_json_arguments(tools):
    request = "Oslo, 3 days from 2031-06-11"
    replies = REPLIES | {"forecast.day": lambda state, question: next(iter(question.options))}
    dispatcher = Dispatcher.from_schemas(tools, judge=says("forecast", replies), functions={"forecast": lambda **k: k})
    assert dispatcher(request).run() == {
        "city": "Oslo",
        "words": request,
        "unit": "c",
        "detail": 2,
        "parts": ["rain"],
        "days": 3,
        "day": "2031-06-11",
        "view": {"map": True},
    }
    assert questions_of(dispatcher, request)["forecast.detail"].options == {"1": "Brief", "2": "Full"}


def test_a_schemas_limits_are_enforced():
    judge = says("forecast", {"forecast.city": "Xi", "forecast.days": "1"})
    call = Dispatcher.from_schemas([NAMED | {"parameters": PARAMETERS}], judge=judge)("Xi for 1 day")
    assert (call.missing, "days" in call.kwargs) == (["city"], False)
    with pytest.raises(UsageError, match="nothing to run"):
        call.with_arguments(city="Oslo").run()


def test_every_bad_schema_is_named_at_once():
    def having(name, schema):
        return {"name": name, "parameters": {"properties": {"it": schema}}}

    tools = [
        {"description": "nameless"},
        having("elsewhere", {"$ref": "other.json#/It"}),
        having("dangling", {"$ref": "#/nothing"}),
        having("empty", {"enum": []}),
        having("odd", 7),
        {"name": "told", "examples": "one"},
    ]
    with pytest.raises(UsageError) as raised:
        Dispatcher.from_schemas(tools, judge=says("odd"))
    for part in ("Tool 1", "`elsewhere`", "`dangling`", "`empty`", "`odd`", "`told`"):
        assert part in str(raised.value)


def test_a_schema_that_holds_itself_is_cut_off():
    def tree(branches):
        properties = {"leaf": {"type": "boolean"}, **{f"branch{n}": {"$ref": "#"} for n in range(branches)}}
        return Dispatcher.from_schemas([{"name": "t", "parameters": {"properties": properties}}], judge=says("t"))

    assert "t.branch0.leaf" in questions_of(tree(1))
    with pytest.raises(UsageError, match="parts"):
        tree(30)


class Note(BaseModel):
    urgent: bool = False


app = FastAPI()


@app.get("/orders/{code}")
def get_order(code: str, view: Literal["short", "full"] = "short", token: str = Header("unset")):
    """Look up an order."""
    return {"code": code, "view": view, "token": token}


@app.post("/orders/{number}/notes")
def add_note(number: int, note: Note):
    return {"number": number, "urgent": note.urgent}


@app.delete("/orders")
def delete_everything(): ...


LOOK_UP = {"get_order.code": "B-17", "get_order.view?": 0.9, "get_order.view": "full"}


async def test_only_listed_operations_are_offered_and_no_header():
    dispatcher = Dispatcher.from_openapi(
        app, ["get_order", "POST /orders/{number}/notes"], judge=says("get_order", LOOK_UP)
    )
    questions = questions_of(dispatcher, "all of B-17")
    assert list(questions["__tool__"].options) == ["get_order", "add_note", "none"]
    assert questions["__tool__"].options["get_order"] == "Look up an order."
    assert "get_order.token" not in questions
    assert await dispatcher("all of B-17").arun() == {"code": "B-17", "view": "full", "token": "unset"}


def test_a_body_is_sent_as_json():
    judge = says("add_note", {"add_note.number": "12", "add_note.urgent*": 0.9})
    assert Dispatcher.from_openapi(app, ["add_note"], judge=judge)("order 12").run() == {"number": 12, "urgent": True}


async def test_a_document_is_called_through_the_callers_client():
    transport = httpx.ASGITransport(app)
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost", headers={"token": "t"}) as waiting:
        for client in (TestClient(app, headers={"token": "t"}), waiting):
            dispatcher = Dispatcher.from_openapi(app.openapi(), ["get_order"], None, says("get_order"), client=client)
            result = await dispatcher("an order").with_arguments(code="a b?c#d").arun()
            assert result == {"code": "a b?c#d", "view": "short", "token": "t"}


@pytest.mark.parametrize("code", ["..", "7/notes"])
def test_a_path_argument_cannot_lead_to_another_operation(code):
    call = Dispatcher.from_openapi(app, ["get_order"], judge=says("get_order"))("an order")
    with pytest.raises(InputError, match="one part of a URL"):
        call.with_arguments(code=code).run()


def test_an_unknown_operation_suggests_the_nearest():
    with pytest.raises(UsageError, match="Try `get_order`"):
        Dispatcher.from_openapi(app, ["get_orders"], judge=says("get_order"))
