from datetime import date, datetime
from decimal import Decimal
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from groundrule import Dispatcher, InputError, Settings
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.signatures import tools_of
from tests.dispatcher.scripts import call_of, questions_of, says

WEDNESDAY = date(2031, 6, 11)


def book(
    guests: Annotated[int, Field(le=10)] | None = None,
    budget: Decimal | None = None,
    day: date | None = None,
    moment: datetime | None = None,
    venue: str | None = None,
): ...


def offered(text, name):
    parameter = next(each for each in tools_of([book], [])[0].leaves if each.name == name)
    return [span.value for span in Request(text, WEDNESDAY, Settings()).spans_for(parameter).values()]


def test_the_judge_picks_among_spans_and_may_pick_none():
    questions = questions_of(Dispatcher.from_functions([book], judge=says("book")), "four of us, $1,200.50 in all")
    assert list(questions["book.guests"].options) == ["four", "$1,200.50", "none"]
    assert "book.day" not in questions


def test_picked_spans_become_typed_values():
    replies = {"guests": "four", "budget": "$1,200.50", "day": "tomorrow (2031-06-12)", "venue": "Café Lune"}
    call = call_of(book, replies, "four at Café Lune tomorrow, for $1,200.50", asked_at="2031-06-11")
    assert call.kwargs == {"guests": 4, "budget": Decimal("1200.50"), "day": date(2031, 6, 12), "venue": "Café Lune"}


@pytest.mark.parametrize("written", ["40", "2.5"])
def test_a_span_that_pydantic_refuses_is_omitted(written):
    assert call_of(book, {"guests": written}, f"{written} guests").kwargs == {}


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("on Friday", [date(2031, 6, 6), date(2031, 6, 13)]),
        ("last month", [date(2031, 5, 1), date(2031, 5, 31)]),
        ("since 3 May 2031", [date(2031, 5, 3)]),
        ("on 01/02/2032", [date(2032, 1, 2), date(2032, 2, 1)]),
    ],
)
def test_every_meaning_of_a_date_is_offered(text, days):
    assert offered(text, "day") == days


def test_a_day_of_a_month_is_not_read_as_the_month():
    assert offered("on the 13th of this month", "day") in ([], [date(2031, 6, 13)])


@pytest.mark.parametrize(
    ("text", "moments"),
    [
        ("tomorrow at 3:30pm", [datetime(2031, 6, 12, 15, 30)]),
        ("noon tomorrow", [datetime(2031, 6, 12, 12)]),
        ("2031-07-01T09:15:00", [datetime(2031, 7, 1, 9, 15)]),
        ("tomorrow", []),
    ],
)
def test_a_time_of_day_is_never_made_up(text, moments):
    assert offered(text, "moment") == moments


def test_the_day_is_the_users_own():
    judge = says("book", {"book.day": lambda state, question: next(iter(question.options))})
    dispatcher = Dispatcher.from_functions([book], judge=judge, settings=Settings(time_zone="Pacific/Auckland"))
    assert dispatcher("today", asked_at="2031-06-11T20:00:00Z").kwargs == {"day": date(2031, 6, 12)}
    with pytest.raises(InputError, match="asked_at"):
        dispatcher("today", asked_at="soon")


def test_phrases_include_quotations_codes_and_names():
    phrases = offered("Mail 'the end of it' to ann@example.org about order B-17 for Ann Lee's shop.", "venue")
    assert {"the end of it", "ann@example.org", "B-17", "Ann Lee"} <= set(phrases)


PIECES = ["Ann", "'", '"', "3", "May", "pm", ":", "30", "next", "week", "-", "/", "of", "İ", ".", " ", " ", "2031", "$"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join))
def test_a_phrase_is_always_the_requests_own_words(text):
    assert all(phrase and phrase in text for phrase in offered(text, "venue"))
    assert all(len(offered(text, name)) <= 64 for name in ("guests", "day", "moment"))
