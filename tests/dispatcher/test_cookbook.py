import copy
import json
from typing import Literal

import pytest
from typesafe_sdk import TypeSafeClient

from groundrule import Dispatcher, UsageError
from tests.core.judge.fake_jev import KEY
from tests.dispatcher.scripts import questions_of, says


def chart(
    query: str = "",
    style: Literal["line", "bars"] = "line",
    window: Literal["day", "week"] = "day",
    overlays: list[Literal["mean", "peak"]] | None = None,
    log_scale: bool = False,
    unasked: Literal["a", "b"] = "a",
):
    return locals()


def greet(): ...


TOOLS = {"chart": chart, "greet": greet}
SPEC = {
    "question": "What should be done?",
    "notes": "A key of the author's own.",
    "functions": {
        "greet": {"description": "Say hello"},
        "chart": {
            "description": "Draw a chart",
            "arguments": {
                "style": {"question": "Which style?", "options": {"bars": "Bars", "line": "A line"}},
                "window": {"question": "How long?", "stated": "Is it said?", "options": {"day": "1d", "week": "7d"}},
                "overlays": {"question": "Is {} wanted?", "options": {"mean": "The mean", "peak": "The peak"}},
                "log_scale": {"question": "A log scale?"},
            },
        },
    },
}
REPLIES = {
    "__tool__": {"chart": 0.9, "greet": 0.1},
    "chart.style": {"bars": 0.8, "line": 0.2},
    "chart.window": {"week": 0.73, "day": 0.27},
    "chart.window[?]": 0.07,
    "chart.overlays.mean": 0.5,
    "chart.overlays.peak": 0.25,
    "chart.log_scale": 0.3,
}


@pytest.fixture
def dispatcher(jev):
    jev.replies |= REPLIES
    return Dispatcher(SPEC, TOOLS, TypeSafeClient(api_key=KEY, base_url=jev.url), "jev-1.14.0")


def test_one_request_carries_the_questions_as_the_cookbook_words_them(jev, dispatcher):
    dispatcher("bars please")
    (request,) = jev.requests
    questions = request.body["questions"]
    assert (request.body["state"], request.body["model"]) == ("bars please", "jev-1.14.0")
    assert set(questions) == {key.replace("[?]", "?") for key in REPLIES}
    assert questions["__tool__"]["instructions"] == "What should be done?"
    assert list(questions["__tool__"]["criteria"]) == ["chart", "greet", "none"]
    assert list(questions["chart.style"]["criteria"].items()) == [("line", "A line"), ("bars", "Bars")]
    assert questions["chart.overlays.mean"]["instructions"] == "Is mean wanted?"
    assert questions["chart.overlays.mean"]["criteria"] == {"true": "The mean"}


def test_a_call_has_the_cookbooks_attributes(dispatcher):
    call = dispatcher("bars please")
    assert (call.name, call.fn, call.tool.value) == ("chart", chart, "chart")
    assert str(call) == "chart(style='bars', overlays=['mean'], log_scale=False)"
    assert call.decisions == {
        "__tool__": 0.9,
        "style": 0.8,
        "window?": 0.93,
        "overlays.mean": 0.5,
        "overlays.peak": 0.75,
        "log_scale": 0.7,
    }
    window = call.arguments["window"]
    assert (window.omitted, window.value, window.probability, window.distribution["week"]) == (True, None, 0.93, 0.73)
    assert (call.confidence, call.weakest().name, call.weakest().probability) == (0.5, "overlays", 0.375)
    assert call.usage.input_tokens > 0


def test_a_handler_that_passes_the_query_itself(dispatcher):
    call = dispatcher("bars please")
    arguments = {name: argument.value for name, argument in call.arguments.items() if not argument.omitted}
    result = TOOLS[call.name](**arguments, query="bars please")
    assert (result["style"], result["window"], result["query"]) == ("bars", "day", "bars please")


def test_as_an_override_the_same_spec_guesses_nothing_and_hides_nothing():
    spec = {key: value for key, value in SPEC.items() if key != "notes"}
    questions = questions_of(Dispatcher.from_functions(TOOLS, spec, says("chart")))
    assert {"chart.style?", "chart.log_scale?", "chart.unasked"} <= questions.keys()
    assert questions["chart.style"].instructions == "Which style?"


def test_every_mismatch_is_reported_at_once():
    spec = copy.deepcopy(SPEC)
    spec["functions"]["great"] = spec["functions"].pop("greet")
    arguments = spec["functions"]["chart"]["arguments"]
    arguments["windo"] = arguments.pop("window")
    arguments["style"]["options"] = {"line": "A line", "pie": "A pie"}
    arguments["query"] = {"question": "Which?", "options": {"x": "X"}}
    with pytest.raises(UsageError) as raised:
        Dispatcher(spec, TOOLS, says("chart"))
    for part in ("Did you mean `greet`", "`greet` has no entry", "Did you mean `window`", "`bars`", "`pie`", "query"):
        assert part in str(raised.value)


def test_what_the_cookbook_ignores_is_only_a_warning_there():
    spec = copy.deepcopy(SPEC)
    spec["functions"]["chart"]["arguments"]["style"]["options"]["pie"] = "A pie"
    spec["functions"]["chart"]["confrim"] = True
    with pytest.warns(UserWarning, match="Did you mean `confirm`.*no value `pie`"):
        Dispatcher(spec, TOOLS, says("chart"))
    with pytest.raises(UsageError, match="no value `pie`"):
        Dispatcher.from_functions(TOOLS, spec, says("chart"))


@pytest.mark.parametrize(
    ("spec", "message"),
    [([], "mapping"), ({"format": 2}, "format"), ({"functions": {"chart": {"floor": 7}}}, "functions.chart.floor")],
)
def test_a_malformed_spec_names_its_fault(spec, message):
    with pytest.raises(UsageError, match=message):
        Dispatcher.from_functions(TOOLS, spec, says("chart"))


def test_a_starting_spec_can_be_saved_and_used_either_way(tmp_path):
    plain = Dispatcher.from_functions(TOOLS, judge=says("chart"))
    path = tmp_path / "spec.json"
    path.write_text(json.dumps(plain.spec), "utf-8-sig")
    expected = {key: question.instructions for key, question in questions_of(plain).items()}
    for again in (Dispatcher(path, TOOLS, says("chart")), Dispatcher.from_functions(TOOLS, path, says("chart"))):
        assert {key: question.instructions for key, question in questions_of(again).items()} == expected
