"""With the real embedded models."""

import asyncio
import threading
from datetime import date
from itertools import product
from types import SimpleNamespace
from typing import Literal

import numpy as np
import pytest

from benchmarks.routing_cases import OUR_CASES, read_toolsets
from groundrule import Dispatcher
from groundrule.dispatcher import schemas
from groundrule.dispatcher.embedded.index import MAX_GAIN, ToolIndex
from groundrule.dispatcher.embedded.scoring import score
from groundrule.judge import LocalJudge
from groundrule.judge.embedded.models import EmbeddedModels


def find_flat(
    bedrooms: Literal[1, 2, 3] | None = None,
    bathrooms: Literal[1, 2, 3] | None = None,
    style: Literal["loft", "garden loft", "studio"] | None = None,
    features: list[Literal["balcony", "garage", "pool"]] | None = None,
    furnished: bool | None = None,
    min_rent: int | None = None,
    max_rent: int | None = None,
):
    """Find a flat to rent."""


def book_train(from_city: str, to_city: str, day: date):
    """Book a train ticket."""


def sales_report(start: date | None = None, end: date | None = None):
    """Report sales over a period."""


@pytest.fixture(scope="module")
def dispatcher():
    return Dispatcher.from_functions([find_flat, book_train, sales_report], judge="local")


@pytest.mark.parametrize(
    ("request_text", "kwargs"),
    [
        ("I need a flat", {}),
        ("a flat with three bedrooms and 2 bathrooms", {"bedrooms": 3, "bathrooms": 2}),
        ("a flat with 2 bedrooms and 2 bathrooms", {"bedrooms": 2, "bathrooms": 2}),
        ("I want to rent a garden loft", {"style": "garden loft"}),
        ("a furnished flat", {"furnished": True}),
        ("a flat that is not furnished", {"furnished": False}),
        ("a flat with a balcony and a pool, but no garage", {"features": ["balcony", "pool"]}),
        ("an unfurnished flat", {"furnished": False}),
        ("I need a flat, nothing furnished", {"furnished": False}),
        ("a flat to rent, anything but a studio", {}),
        ("a flat in any style other than loft", {}),
        ("a flat to rent: a studio rather than a loft", {"style": "studio"}),
        ("a small flat, but a studio please", {"style": "studio"}),
        ("a flat to rent for under $900", {"max_rent": 900}),
        (
            "a train to Lyon from Nice on Friday",
            {"from_city": "Nice", "to_city": "Lyon", "day": date(2031, 6, 13)},
        ),
        ("book a train to Lyon in July", {"to_city": "Lyon"}),
        ("book a train on 01/02/2032", {}),
        ("sales last month", {"start": date(2031, 5, 1), "end": date(2031, 5, 31)}),
        ("sales since Monday", {"start": date(2031, 6, 9)}),
    ],
)
def test_arguments_are_filled_only_as_stated(dispatcher, request_text, kwargs):
    call = dispatcher(request_text, asked_at="2031-06-11")
    assert call.name
    assert call.kwargs == kwargs


@pytest.mark.parametrize("request_text", ["convert 451 kelvin to celsius", "convert to celsius from kelvin"])
def test_two_arguments_with_the_same_options_go_by_their_side(request_text):
    scale = {"enum": ["celsius", "fahrenheit", "kelvin"]}
    parameters = {"properties": {"from_scale": scale, "to_scale": scale}}
    tool = {"name": "convert", "description": "Convert a temperature between scales", "parameters": parameters}
    call = Dispatcher.from_schemas([tool], judge="local")(request_text)
    assert call.kwargs == {"from_scale": "kelvin", "to_scale": "celsius"}


def test_a_word_that_spells_one_flag_does_not_set_its_like():
    def find_rooms(quiet: bool = False, silent: bool = False):
        """Find hotel rooms."""

    assert Dispatcher.from_functions([find_rooms], judge="local")("a quiet room").kwargs == {"quiet": True}


@pytest.mark.parametrize("request_text", ["who painted the Mona Lisa", "???", "天气"])
def test_an_unrelated_request_fits_nothing(dispatcher, request_text):
    assert dispatcher(request_text).reason == "nothing_fits"


def test_twins_both_fit():
    tools = [{"name": name, "description": "Get the weather forecast"} for name in ("weather", "Weather")]
    assert Dispatcher.from_schemas(tools, judge="local")("what is the weather forecast").reason == "two_fit"


def test_a_crowd_of_near_twins_is_told_apart_with_a_bounded_gain():
    words = product(("create", "delete", "list", "export", "approve"), ("quarry", "museum", "orchard", "brewery"))
    crowd = [
        {"name": f"{verb}_{owner}_{thing}", "description": f"{verb.title()} a {thing} of the {owner}."}
        for (verb, owner), thing in product(words, ("permit", "sensor", "contract", "vehicle", "blueprint"))
    ]
    dispatcher = Dispatcher.from_schemas(crowd, judge="local")
    assert dispatcher("please delete the permit for our museum").name == "delete_museum_permit"
    index = ToolIndex(schemas.tools_of(crowd, {}, []), LocalJudge().models)
    assert np.linalg.norm(index._contrasts, axis=1).max() == pytest.approx(MAX_GAIN)


def test_near_twins_in_a_crowd_share_a_prior():
    crowd = [{"name": f"inspect_vehicle_{n}", "description": f"Inspect a vehicle of depot {n}."} for n in range(40)]
    tools = schemas.tools_of([*crowd, {"name": "pay", "description": "Pay a bill."}], {}, [])
    index = ToolIndex(tools, LocalJudge().models)
    assert index.features("pay my bill")["pay"]["prior"] == 0
    twin = next(iter(index.features("inspect a vehicle").values()))
    assert score("route", twin | {"prior": 0}) - score("route", twin) == pytest.approx(np.log(40))


def test_a_programs_own_models_need_only_embed_and_entail():
    judge = LocalJudge()
    own = SimpleNamespace(embed=judge.models.embed, entail=judge.models.entail)
    wrapper = SimpleNamespace(name="own", family="local", models=own, ask=judge.ask, aask=judge.aask)
    assert Dispatcher.from_functions([book_train], judge=wrapper)("book a train to Lyon").kwargs == {"to_city": "Lyon"}


def test_one_tool_is_enough():
    dispatcher = Dispatcher.from_functions([book_train], judge="local")
    assert [dispatcher(text).name for text in ("I need a train ticket", "tell me a joke")] == ["book_train", None]


def test_a_long_list_of_values():
    towns = [f"Town {n}" for n in range(2000)] + ["Tromsø"]
    tool = {
        "name": "weather",
        "description": "Get the weather",
        "parameters": {"properties": {"town": {"enum": towns}}},
    }
    dispatcher = Dispatcher.from_schemas([tool], judge="local")
    assert [dispatcher(text).kwargs for text in ("weather in tromso", "the weather")] == [{"town": "Tromsø"}, {}]


def test_the_slow_model_is_skipped_when_embeddings_decide(monkeypatch):
    tools = [{**tool, "parameters": {}} for tool in read_toolsets(OUR_CASES)[0].tools]
    monkeypatch.setattr(EmbeddedModels, "entail", lambda *_: pytest.fail("The slow model ran."))
    assert Dispatcher.from_schemas(tools, judge="local")("please lock the front door now").name == "lock_door"


def test_the_slow_model_fills_no_arguments(dispatcher, monkeypatch):
    monkeypatch.setattr(EmbeddedModels, "entail", lambda *_: pytest.fail("The slow model ran."))
    assert dispatcher("book a train to Lyon").kwargs == {"to_city": "Lyon"}


async def test_models_run_off_the_event_loop(monkeypatch):
    threads = set()
    for name in ("embed", "entail"):
        method = getattr(EmbeddedModels, name)
        monkeypatch.setattr(EmbeddedModels, name, lambda *a, m=method: threads.add(threading.current_thread()) or m(*a))
    dispatcher = Dispatcher.from_functions([find_flat, book_train], judge="local")
    calls = await asyncio.gather(dispatcher.acall("a furnished flat"), dispatcher.acall("a train to Lyon"))
    assert [call.name for call in calls] == ["find_flat", "book_train"]
    assert threads
    assert threading.current_thread() not in threads


@pytest.mark.parametrize("examples", [0, None], ids=["descriptions", "examples"])
def test_accuracy_on_our_own_toolsets(examples):
    right = []
    for toolset in read_toolsets(OUR_CASES):
        tools = [{**tool, "parameters": {}} for tool in toolset.with_examples(examples)]
        dispatcher = Dispatcher.from_schemas(tools, judge="local")
        right += [dispatcher(text).name == expect["name"] for text, expect in toolset.requests[::2]]
    assert sum(right) / len(right) >= 0.8
