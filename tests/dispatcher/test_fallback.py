import json
from datetime import date
from typing import Literal

import pytest

from groundrule import Dispatcher, JudgeError, RequestText
from groundrule.testing import ScriptedJudge
from tests.core.judge.fake_jev import ERRORS, Reply
from tests.dispatcher.scripts import says

REQUEST = "Two seats to Oslo tomorrow"
UNSURE = {"none": 0.6, "rail.book": 0.4}


def book(
    words: RequestText,
    town: str,
    seats: int = 1,
    day: date | None = None,
    coach: Literal[1, 2] = 2,
    extras: list[Literal["bike", "dog"]] | None = None,
    quiet: bool = False,
): ...


def tool_call(name, arguments):
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    calls = [{"id": "c1", "type": "function", "function": function}] if name else None
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "", "tool_calls": calls}}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return Reply(body={"id": "c", "created": 1, "model": "gpt-4o-mini", "choices": [choice], "usage": usage})


@pytest.fixture
def dispatcher(jev):
    def make(judge, reply):
        jev.queue.append(reply)
        chat = {"model": "openai/gpt-4o-mini", "api_base": jev.url, "api_key": "test", "max_retries": 0}
        return Dispatcher.from_functions({"rail.book": book}, judge=judge, fallback=chat)

    return make


async def test_an_abstention_goes_to_the_chat_model(jev, dispatcher):
    written = {"town": "oslo", "seats": 2, "day": "2031-06-12", "coach": "1", "extras": ["dog"], "quiet": False}
    call = await dispatcher(says(UNSURE), tool_call("rail_book", written)).acall(REQUEST, asked_at="2031-06-11")
    assert (call.name, call.source, call.confidence, call.usage.output_tokens) == ("rail.book", "fallback", 0.4, 20)
    assert call.kwargs == written | {"words": REQUEST, "town": "Oslo", "day": date(2031, 6, 12), "coach": 1}
    assert jev.requests[0].body["tools"][0]["function"]["parameters"]["properties"].keys() == written.keys()


def test_what_it_invents_is_dropped(dispatcher):
    written = {"town": "Bergen", "seats": 3, "day": "2031-01-01", "coach": 7, "extras": ["cat"], "quiet": "yes"}
    call = dispatcher(says(UNSURE), tool_call("rail_book", written | {"words": "x", "admin": True}))(REQUEST)
    assert (call.kwargs, call.missing) == ({"words": REQUEST}, ["town"])


def test_a_sure_route_never_reaches_it(jev, dispatcher):
    assert dispatcher(says("rail.book"), tool_call(None, {}))(REQUEST).source == "judge"
    assert not jev.requests


def test_it_may_abstain_too(dispatcher):
    call = dispatcher(says(UNSURE), tool_call(None, {}))(REQUEST)
    assert (call.name, call.reason, call.candidates) == (None, "nothing_fits", (("rail.book", 0.4),))


async def test_it_takes_over_in_an_outage(dispatcher):
    out, reply = ScriptedJudge({"*": JudgeError("down")}), tool_call("rail_book", {"town": "Oslo"})
    for call in (dispatcher(out, reply)(REQUEST), await dispatcher(out, reply).acall(REQUEST)):
        assert (call.status, call.source, call.kwargs["town"]) == ("complete", "fallback", "Oslo")


@pytest.mark.parametrize("reply", [ERRORS[401], tool_call("drop_tables", {}), tool_call("rail_book", "{")])
def test_its_failure_is_an_error_and_never_nothing_fits(dispatcher, reply):
    with pytest.raises(JudgeError, match="fallback"):
        dispatcher(says(UNSURE), reply)(REQUEST)
