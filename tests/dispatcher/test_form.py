from datetime import date

import pytest

from groundrule import Dispatcher, JudgeError
from groundrule.testing import ScriptedJudge


def find_class(town: str | None = None, max_minutes: int | None = None, day: date | None = None):
    """Find a class."""


def written(function="find_class", **values):
    arguments = [{"name": name, "value": value} for name, value in values.items()]
    return {"function": function, "arguments": arguments, "probability": 0.95}


def call_of(request, *calls, unread=()):
    judge = ScriptedJudge({"__call__": {"calls": calls, "unread": unread}}, family="chat", fills_forms=True)
    call = Dispatcher.from_functions([find_class], judge=judge)(request, asked_at="2031-06-11")
    assert len(judge.calls) == 1
    return call


def test_a_chat_judge_fills_the_call_in_one_go():
    call = call_of("tulsa tmrw under two hours", written(town="Tulsa", max_minutes=120, day="2031-06-12"))
    assert (call.kwargs, call.confidence) == ({"town": "tulsa", "max_minutes": 120, "day": date(2031, 6, 12)}, 0.95)


@pytest.mark.parametrize("value", [{"town": "Boise"}, {"max_minutes": 2}, {"day": "2031-06-13"}, {"admin": True}])
def test_a_value_that_the_request_does_not_bear_out_is_dropped_and_the_call_is_unsure(value):
    call = call_of("tulsa tmrw under two hours", written(**value))
    assert call.kwargs == {}
    assert call.confidence < 0.8


def test_only_the_requests_own_words_are_unread():
    call = call_of("tulsa, Outdoors", written(town="tulsa"), unread=["outdoors", "made up"])
    assert (call.unread, call.confidence < 0.8) == (["Outdoors"], True)


def test_it_may_write_two_calls_or_none():
    call = call_of("tulsa, then boise", written(town="tulsa"), written(town="boise"))
    assert [each.kwargs["town"] for each in (call, *call.others)] == ["tulsa", "boise"]
    assert call_of("sing").reason == "nothing_fits"


def test_a_function_that_is_not_registered_is_an_error():
    with pytest.raises(JudgeError, match="not registered"):
        call_of("tulsa", written("drop_tables"))
