from __future__ import annotations

import sqlite3
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import partial, wraps
from typing import TYPE_CHECKING, Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, Field, model_validator

from groundrule import Dispatcher, RequestText, UsageError
from groundrule.judge import Choice, Noul
from tests.dispatcher.scripts import call_of, questions_of, says

if TYPE_CHECKING:
    from decimal import Context


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Urgency(IntEnum):
    LOW = 1
    HIGH = 2


def find(
    words: RequestText,
    size: Literal["small", "large"],
    stars: Literal[1, 2, 3] | None = None,
    colour: Annotated[Colour | None, Field(description="The paint's colour")] = None,
    urgency: Urgency = Urgency.LOW,
    extras: frozenset[Literal["lid", "strap"]] = frozenset(),
    on_sale: bool = False,
) -> Context:
    """Find a bucket.

    Args:
        size: How much it holds.
    """
    return words, size, stars, colour, urgency, extras, on_sale


def test_each_closed_type_becomes_its_question_and_a_stated_one():
    questions = questions_of(Dispatcher.from_functions([find], judge=says("find")))
    assert {key for key, each in questions.items() if isinstance(each, Choice)} == {
        "__tool__",
        *(f"find.{name}" for name in ("size", "stars", "colour", "urgency")),
    }
    assert {key for key, each in questions.items() if isinstance(each, Noul)} == {
        *(f"find.{name}?" for name in ("size", "stars", "colour", "urgency", "extras", "on_sale")),
        *("find.extras.lid", "find.extras.strap", "find.on_sale"),
    }
    assert list(questions["find.urgency"].options) == ["LOW", "HIGH"]


def test_wording_comes_from_docstrings_and_fields():
    questions = questions_of(Dispatcher.from_functions([find], judge=says("find")))
    assert questions["__tool__"].options["find"] == "Find a bucket."
    assert "How much it holds." in questions["find.size"].instructions
    assert "The paint's colour" in questions["find.colour?"].instructions


def test_values_arrive_as_their_own_types():
    replies = {"size": "large", "stars": "2", "colour": "blue", "urgency": "HIGH", "extras.lid": 0.9, "on_sale": 0.8}
    call = call_of(find, replies | {"*[?]": 0.9}, request="a big one")
    assert call.run() == ("a big one", "large", 2, Colour.BLUE, Urgency.HIGH, frozenset({"lid"}), True)


def test_what_is_not_stated_is_never_guessed():
    call = call_of(find, {"size": "large", "colour": "red", "on_sale": 0.99})
    assert call.kwargs == {"words": "a request"}
    assert (call.status, call.missing) == ("incomplete", ["size"])
    assert call.question == "Which size (how much it holds) do you want: small or large?"


class Filters(BaseModel):
    colour: Colour = Field(alias="Colour")
    least: Annotated[int, AfterValidator(lambda n: n * 100)] = 0
    most: int | None = None

    @model_validator(mode="after")
    def _ordered(self):
        if self.most is not None and self.most < self.least:
            raise ValueError("most is under least")
        return self


def narrow(filters: Filters | None = None):
    return filters


def test_a_model_is_built_from_its_fields_and_validated_once():
    call = call_of(narrow, {"filters.colour?": 0.9, "filters.colour": "red", "filters.least": "3"}, "red, from 3")
    assert (call.run().colour, call.run().least) == (Colour.RED, 300)
    assert call.stated == {"filters.colour": "red", "filters.least": 3}


def test_an_optional_model_is_omitted_until_a_field_is_stated():
    assert call_of(narrow).run() is None
    assert call_of(narrow, {"filters.least": "3"}, "from 3").missing == ["filters.colour"]


def test_a_model_that_refuses_its_fields_is_not_silently_dropped():
    replies = {"filters.colour?": 0.9, "filters.least": "3", "filters.most": "5"}
    assert call_of(narrow, replies, "from 3 to 5").missing == ["filters"]


@dataclass
class Page:
    compact: bool = False


def test_a_dataclass_is_a_model_too():
    def show(page: Page):
        return page

    assert call_of(show, {"page.compact*": 0.9}).run() == Page(compact=True)


class Store:
    Shelf = Literal["top", "bottom"]

    async def stock(self, shelf: Shelf = "top"):
        return self, shelf


async def test_an_async_method_with_a_type_of_its_class():
    store = Store()
    call = call_of(store.stock, {"shelf?": 0.9, "shelf": "bottom"})
    assert await call.arun() == await call.run() == (store, "bottom")


def test_partials_decorators_positional_only_and_field_defaults():
    def count(loud: bool = False, /, limit: int = Field(7, le=10), *args, db: sqlite3.Connection, **more):
        return loud, limit, db

    wrapped = wraps(count)(lambda *args, **kwargs: count(*args, **kwargs))
    judge = says("count", {"count.loud*": 0.9, "count.limit": "50"})
    assert Dispatcher.from_functions([partial(wrapped, db="db")], judge=judge)("50").run() == (True, 7, "db")


def test_every_unusable_parameter_is_named_at_once():
    def first(db: sqlite3.Connection, untyped): ...
    def second(context: Context): ...

    with pytest.raises(UsageError) as raised:
        Dispatcher.from_functions([first, second, first, lambda: 0, 3], judge=says("first"))
    for part in ("`db`", "`untyped`", "`context`", "Two functions are named `first`", "lambda", "`3` is not"):
        assert part in str(raised.value)


def test_an_optional_parameter_whose_type_cannot_be_read_keeps_its_default():
    def total(context: Context | None = None):
        return context

    with pytest.warns(UserWarning, match="`context` cannot be read"):
        assert call_of(total).run() is None


def test_the_marker_works_inside_annotated():
    def echo(words: Annotated[str, RequestText], again: RequestText | None = None): ...

    assert call_of(echo, request="as typed ").kwargs == {"words": "as typed ", "again": "as typed "}
