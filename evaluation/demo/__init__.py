"""The demo: a small shop's database, and stored answers about it, graded against queries that really run."""

import json
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from typing import Any

import duckdb

from groundrule.evaluation.batch import Entry, Graded, Job
from groundrule.grader.recording import capture, record

ASKED_AT = "2025-07-08"


def stored_answers() -> list[dict[str, Any]]:
    """Each has an `id`, a `question`, its `sql`, the `answer`, and whether that is `true`."""
    answers: list[dict[str, Any]] = json.loads(_read("answers.json"))
    return answers


def run_demo(job: Job) -> Iterator[Graded]:
    with record(duckdb.connect()) as db:
        db.execute(_read("shop.sql"))
        for stored in stored_answers():
            # A query that fails is recorded too, and leaves its answer with no evidence.
            with capture() as queries, suppress(duckdb.Error):
                db.execute(stored["sql"]).fetchall()
            yield from job([(Entry("demo", {**stored, "asked_at": ASKED_AT, "results": queries}), None)])


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")
