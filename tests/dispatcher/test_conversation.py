"""With the real embedded models."""

from datetime import date
from typing import Literal

import pytest

from groundrule import Dispatcher, UsageError

WEDNESDAY = "2031-06-11"


def search_homes(
    city: str | None = None,
    max_price: int | None = None,
    min_bedrooms: int | None = None,
    features: list[Literal["pool", "garage", "garden"]] | None = None,
    sort: Literal["newest", "cheapest", "largest"] | None = None,
):
    """Search homes for sale."""


def book_viewing(listing_id: int, day: date):
    """Book a viewing of a listing."""
    return listing_id, day


def delete_alert(alert_id: int):
    """Delete a saved alert."""
    return alert_id


@pytest.fixture(scope="module")
def ask():
    tools = [search_homes, book_viewing, delete_alert]
    dispatcher = Dispatcher.from_functions(tools, judge="local", confirm_writes=True)
    return lambda words, **options: dispatcher(words, asked_at=WEDNESDAY, **options)


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ("now in Denver", {"city": "Denver"}),
        ("cheaper ones", {"sort": "cheapest"}),
        ("under 300k", {"max_price": 300_000}),
        ("drop the pool", {"features": ["garage"]}),
        ("any price", {"max_price": None}),
    ],
)
def test_a_call_is_refined(ask, words, changed):
    first = ask("homes in Boise under 450k with a pool and a garage")
    assert first.kwargs == {"city": "Boise", "max_price": 450_000, "features": ["pool", "garage"]}
    wanted = {name: value for name, value in (first.kwargs | changed).items() if value}
    assert ask(words, previous=first).kwargs == wanted


def test_a_new_request_starts_afresh(ask):
    first = ask("homes in Boise")
    assert str(ask("delete alert 12", previous=first)) == "delete_alert(alert_id=12)"
    assert ask("who painted the Mona Lisa?", previous=first).name is None


async def test_a_call_takes_replies_in_words(ask):
    call = ask("book a viewing of listing 5512")
    assert call.missing == ["day"]
    call = call.reply("Friday")
    with pytest.raises(UsageError, match="needs confirmation"):
        call.run()
    assert (await call.areply("yes please")).run() == (5512, date(2031, 6, 13))
    assert (call.reply("no").name, call.reply("no").reason) == (None, "declined")


def test_a_confirmation_holds_only_for_the_call_that_was_shown(ask):
    confirmed = ask("delete alert 12").reply("yes")
    assert not confirmed.needs_confirmation
    assert confirmed.with_arguments(alert_id=13).needs_confirmation
    assert ask("delete alert 13", previous=confirmed).needs_confirmation
    assert ask("delete alert 12").reply("yes, but not yet").question


def test_two_requests_give_two_calls(ask):
    call = ask("delete alert 12 and find homes in Tulsa")
    assert [str(each) for each in (call, *call.others)] == ["delete_alert(alert_id=12)", "search_homes(city='Tulsa')"]
    assert ask("homes with a pool and a garage").others == ()
