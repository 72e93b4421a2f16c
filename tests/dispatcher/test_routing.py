import json
from typing import Literal

import pytest

from groundrule import Dispatcher, InputError, JudgeError, UsageError, specs
from groundrule.calibration import Calibration
from groundrule.testing import ScriptedJudge
from tests.core.judge.fake_jev import ERRORS
from tests.dispatcher.scripts import says


def track(carrier: Literal["post", "courier"] = "post"):
    """Track a parcel."""
    return carrier


def cancel(order: int, tags: set[Literal["late", "damaged", "costly"]] | None = None):
    """Cancel an order. It cannot be undone."""
    return order


TOOLS = [track, cancel]


def routed(route, replies=None, spec=None, request="order 7", **options):
    return Dispatcher.from_functions(TOOLS, spec, says(route, replies), **options)(request)


@pytest.mark.parametrize(
    ("route", "reason", "question"),
    [
        ({"none": 0.7, "cancel": 0.2, "track": 0.1}, "nothing_fits", "I can help with these: cancel an order; track"),
        ({"cancel": 0.52, "track": 0.48}, "two_fit", "Which do you mean: cancel an order; or track a parcel?"),
        ({"cancel": 0.45, "track": 0.2, "none": 0.35}, "under_floor", "Do you mean this: cancel an order?"),
    ],
)
def test_an_abstention_has_a_reason_candidates_and_a_question(route, reason, question):
    call = routed(route)
    assert (call.name, call.status, call.reason, call.confidence) == (None, "abstained", reason, 0)
    assert (call.kwargs, call.arguments, call.weakest()) == ({}, {}, None)
    assert call.candidates == (("cancel", route["cancel"]), ("track", route["track"]))
    assert question in call.question
    for use in (call.run, call.as_tool_call):
        with pytest.raises(UsageError, match="abstained"):
            use()


def test_a_functions_floor_outranks_the_dispatchers():
    spec = {"functions": {"cancel": {"floor": 0.9}}}
    assert routed({"cancel": 0.8, "none": 0.2}, spec=spec, floor=0.1).reason == "under_floor"
    assert routed({"cancel": 0.9, "none": 0.1}, spec=spec).name == "cancel"
    assert routed({"track": 0.8, "none": 0.2}, spec=spec).name == "track"
    assert routed({"track": 0.8, "none": 0.2}, floor=0.85).reason == "under_floor"


def test_a_calibration_sets_the_floor_and_the_temperature():
    def fitted(**values):
        version = specs.wording("dispatcher").version
        return Calibration(part="dispatcher", judge="scripted", question_version=version, **values)

    route = {"track": 0.8, "none": 0.2}
    assert routed(route, calibration=fitted(thresholds={"floor": 0.7})).name == "track"
    flatter = routed(route, calibration=fitted(thresholds={"floor": 0.7}, temperature=2))
    assert (flatter.reason, flatter.candidates[0].probability) == ("under_floor", pytest.approx(2 / 3))


def test_only_the_chosen_functions_answers_are_read():
    call = routed("track", {"cancel.*": None})
    assert (call.name, list(call.arguments)) == ("track", ["carrier"])


def test_a_missing_answer_is_an_error_and_not_a_no():
    with pytest.raises(JudgeError, match=r"track\.carrier\?"):
        routed("track", {"track.carrier?": None})


def test_an_outage_is_an_error(jev):
    jev.queue = [ERRORS[401]]
    with pytest.raises(JudgeError):
        Dispatcher.from_functions(TOOLS, judge=jev.judge())("where is it")


def test_a_function_may_be_named_none():
    dispatcher = Dispatcher.from_functions({"none": track}, judge=says("none"))
    assert dispatcher("where is it").name == "none"
    assert len(dispatcher.judge.calls[0].questions["__tool__"].options) == 2


def test_questions_that_would_share_an_id_are_refused():
    flag = {"type": "boolean"}
    tools = [
        {"name": "a", "parameters": {"properties": {"b.c": flag}}},
        {"name": "a.b", "parameters": {"properties": {"c": flag}}},
    ]
    with pytest.raises(UsageError, match=r"`a\.b\.c`"):
        Dispatcher.from_schemas(tools, judge=says("a"))


def test_a_call_runs_only_when_complete_valid_and_confirmed():
    call = routed("cancel", spec={"functions": {"cancel": {"confirm": True}}})
    with pytest.raises(UsageError, match="lacks order"):
        call.run(confirmed=True)
    with pytest.raises(InputError, match="`order`"):
        call.with_arguments(order="soon")
    with pytest.raises(UsageError, match="no parameter `admin`"):
        call.with_arguments(admin=True)
    call = call.with_arguments(order="12")
    assert call.needs_confirmation
    assert call.question == "Shall I go ahead with this: cancel an order (order: 12)?"
    with pytest.raises(UsageError, match="needs confirmation"):
        call.run()
    assert call.run(confirmed=True) == 12


def test_what_is_put_into_kwargs_is_validated_before_it_runs():
    call = routed("track")
    call.kwargs["carrier"] = "pigeon"
    with pytest.raises(InputError, match="carrier"):
        call.run()
    call.kwargs["carrier"] = "courier"
    assert call.run() == "courier"


def test_a_call_as_json_and_as_a_tool_call():
    call = routed("cancel", {"cancel.order": "7", "cancel.tags*": 0.9})
    kwargs = {"order": 7, "tags": ["costly", "damaged", "late"]}
    assert json.loads(json.dumps(call.to_dict(), allow_nan=False))["kwargs"] == kwargs
    tool_call = call.as_tool_call()
    assert (tool_call["type"], tool_call["function"]["name"], tool_call["id"][:5]) == ("function", "cancel", "call_")
    assert json.loads(tool_call["function"]["arguments"]) == kwargs


@pytest.mark.parametrize(
    ("request_text", "message"),
    [("", "empty"), (" \n", "empty"), ("x" * 4001, "limit is 4,000"), (None, "text"), ("\ud800", "Unicode")],
    ids=["empty", "blank", "long", "none", "surrogate"],
)
def test_a_bad_request_never_reaches_the_judge(request_text, message):
    with pytest.raises(InputError, match=message):
        Dispatcher.from_functions(TOOLS, judge=ScriptedJudge())(request_text)


@pytest.mark.parametrize(
    ("functions", "options", "message"),
    [([], {}, "no functions"), (TOOLS, {"judge": "none"}, "needs a judge"), (TOOLS, {"floor": 2}, "between 0 and 1")],
)
def test_a_dispatcher_that_could_not_work_is_refused(functions, options, message):
    with pytest.raises(UsageError, match=message):
        Dispatcher.from_functions(functions, **options)


async def test_sync_and_async_agree():
    dispatcher = Dispatcher.from_functions(TOOLS, judge=says("cancel", {"cancel.order": "7"}))
    call = await dispatcher.acall("order 7")
    assert call == dispatcher("order 7")
    assert await call.arun() == 7


def favouring(label):
    return lambda question: label if label in question["criteria"] else None


@pytest.mark.parametrize(("count", "requests"), [(10, 1), (200, 2), (1000, 3)])
def test_many_tools_stay_within_jevs_limits(jev, count, requests):
    flags = {f"flag_{n}": {"type": "boolean"} for n in range(6)}
    tools = [{"name": f"t{n}", "description": f"Report {n}", "parameters": {"properties": flags}} for n in range(count)]
    last = f"t{count - 1}"
    jev.replies |= {"__tool__*": favouring(last), "*.flag_2*": 0.9, "*.flag_*": 0.1}
    call = Dispatcher.from_schemas(tools, judge=jev.judge())("the last report")
    assert (call.name, call.kwargs, len(jev.requests)) == (last, {"flag_2": True}, requests)
    assert call.usage.input_tokens == sum(int(len(json.dumps(each.body)) / 3.7) for each in jev.requests)


def test_more_values_than_a_choice_holds_are_shortlisted(jev):
    tool = {"name": "go", "parameters": {"properties": {"town": {"enum": [f"town {n}" for n in range(900)]}}}}
    jev.replies |= {"__tool__": "go", "go.town[?]": 0.9, "go.town*": favouring("town 777")}
    assert Dispatcher.from_schemas([tool], judge=jev.judge())("to 777").kwargs == {"town": "town 777"}
