"""With the real embedded models."""

from typing import Annotated, Literal

import duckdb
import pytest
from pydantic import Field

from benchmarks.routing_cases import DATA, read_toolsets
from groundrule import Dispatcher, UsageError
from groundrule.dispatcher.known import KnownValues


def search_jobs(
    keywords: str | None = None,
    city: str | None = None,
    min_salary: int | None = None,
    max_salary: int | None = None,
    max_commute_minutes: Annotated[int, Field(le=180)] | None = None,
    grades: list[Literal["p1", "p2", "p3"]] | None = None,
    remote: bool | None = None,
):
    """Search job postings.

    Args:
        keywords: Words in the job title or description.
        city: City where the job is.
        min_salary: Lowest yearly salary in dollars.
        max_salary: Highest yearly salary in dollars.
        max_commute_minutes: Longest commute.
        grades: Pay grades to include.
        remote: Whether the job is remote.
    """


def get_job(job_id: int):
    """Get one job posting."""


def dispatcher_with(**entry):
    return Dispatcher.from_functions([search_jobs, get_job], {"functions": {"search_jobs": entry}}, "local")


@pytest.fixture(scope="module")
def dispatcher():
    return dispatcher_with()


@pytest.mark.parametrize(
    ("words", "kwargs", "unread"),
    [
        ("welder jobs in tulsa", {"keywords": "welder", "city": "tulsa"}, []),
        ("crane operator", {"keywords": "crane operator"}, []),
        ("nurse 40-60k", {"keywords": "nurse", "min_salary": 40_000, "max_salary": 60_000}, []),
        ("remote jobs 80k+", {"remote": True, "min_salary": 80_000}, []),
        ("jobs with a commute under two hours", {"max_commute_minutes": 120}, []),
        ("p1 and p2 jobs", {"grades": ["p1", "p2"]}, []),
        ("job #5512", {"job_id": 5512}, []),
        ("welder jobs not in Boise", {"keywords": "welder"}, ["not in Boise"]),
        ("jobs with a commute under 9 hours", {}, ["9 hours"]),
    ],
)
def test_every_word_is_accounted_for(dispatcher, words, kwargs, unread):
    call = dispatcher(words)
    assert call.name
    assert (call.kwargs, call.unread) == (kwargs, unread)
    assert not unread or call.confidence < 0.8


def test_known_values_come_from_a_column():
    database = duckdb.connect().execute("CREATE TABLE towns AS FROM (VALUES ('Moab'), ('Truth or Dare')) t(name)")
    dispatcher = dispatcher_with(arguments={"city": {"values": lambda: database.sql("FROM towns").fetchall()}})
    assert dispatcher("welder jobs truth or daer").kwargs == {"keywords": "welder", "city": "Truth or Dare"}
    assert "city" not in dispatcher("welder jobs in Boise").kwargs


def test_a_known_value_is_never_a_guess():
    known = KnownValues([*(f"Depot {n}" for n in range(100_000)), "Marton", "Merton", "Tromsø"])
    assert list(map(known.match, ["depot 99999", "depot 100001", "morton", "martn"])) == [
        "Depot 99999",
        None,
        None,
        "Marton",
    ]


def test_an_example_teaches_its_words():
    example = {"request": "sofa jobs in Leeds", "arguments": {"remote": True, "city": "Leeds"}}
    assert dispatcher_with(examples=[example])("sofa jobs 80k+").kwargs == {"remote": True, "min_salary": 80_000}
    with pytest.raises(UsageError, match="no parameter `town`"):
        dispatcher_with(examples=[{"request": "jobs in Leeds", "arguments": {"town": "Leeds"}}])


def test_whole_calls_to_apis_that_were_never_trained_on():
    right = []
    for toolset in read_toolsets(DATA / "search-held-out.jsonl"):
        dispatcher = Dispatcher.from_schemas(toolset.tools, judge="local")
        for words, expect in toolset.requests[::3]:
            call = dispatcher(words, asked_at=expect["asked_at"])
            wanted = expect["arguments"] | expect["open"]
            right.append((call.name, _plain(call.kwargs)) == (expect["name"], _plain(wanted)))
    assert sum(right) / len(right) >= 0.55


def _plain(arguments):
    listed = {name: value if isinstance(value, list) else [value] for name, value in arguments.items()}
    return {name: {v if isinstance(v, int | float) else str(v).lower() for v in each} for name, each in listed.items()}
