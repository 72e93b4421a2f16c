import asyncio
import inspect
import sqlite3

import duckdb
import pytest

import groundrule
from groundrule import InputError, Pipeline, SemanticCache, UsageError
from tests.middleware.support import CORRECTED, QUESTION, ROWS, SQL, TRUE, WRONG

TOTALS = "CREATE TABLE totals AS SELECT 'Alder' AS depot, 1200 AS crates UNION ALL SELECT 'Birch', 800"


@pytest.fixture
def db():
    with duckdb.connect() as connection:
        yield groundrule.record(connection.execute(TOTALS))


@pytest.mark.parametrize("hands_it_over", [False, True])
def test_evidence_is_captured_from_a_recorded_connection(guard, db, hands_it_over):
    def app(question):
        db.execute(SQL).fetchall()
        return (WRONG, db) if hands_it_over else WRONG

    reply = guard(Pipeline("none", on_fail="correct"), app)(QUESTION)
    assert (reply.answer, [result.sql for result in reply.results]) == (CORRECTED, [SQL])


async def test_turns_at_once_do_not_see_each_others_rows(db):
    @Pipeline("none")
    async def ask(depot):
        ((crates,),) = db.cursor().execute("SELECT crates FROM totals WHERE depot = ?", [depot]).fetchall()
        await asyncio.sleep(0)
        return f"It shipped {crates} crates."

    replies = await asyncio.gather(ask("Alder"), ask("Birch"))
    assert [[list(map(list, result.rows)) for result in reply.results] for reply in replies] == [[[[1200]]], [[[800]]]]


def test_a_cursor_that_belongs_to_one_thread_is_read_there(guard):
    connection = sqlite3.connect(":memory:")
    connection.execute(TOTALS)
    log = []
    pipeline = Pipeline("none", mode="shadow", decision_log=log.append)
    guard(pipeline, lambda question: (WRONG, connection.execute(SQL)))(QUESTION)
    connection.close()
    pipeline.flush()
    assert log[0]["verdict"] == "fail"


def test_evidence_that_cannot_be_read_leaves_the_answer_standing(guard):
    reply = guard(Pipeline("none"), lambda question: (TRUE, {"columns": ["a", "b"], "rows": [[1, 2], [3]]}))(QUESTION)
    assert (reply.answer, reply.verdict) == (TRUE, "error")
    assert "rows[1]" in reply.report.error


def test_the_app_gets_what_it_has_a_parameter_for():
    @Pipeline("none")
    def ask(question, feedback, region, *more, scope="shared", call=None, **named):
        """Its own words."""
        return repr((question, feedback, region, more, scope, call, named))

    reply = ask("q", "north", "x", scope="acme", history=["earlier"], colour="red")
    assert reply.answer == repr(("q", None, "north", ("x",), "acme", None, {"colour": "red"}))
    assert list(inspect.signature(ask).parameters) == ["question", "region", "more", "scope", "named"]
    assert ask.__doc__ == "Its own words."


def test_instances_share_answers_only_when_told_to():
    pipeline = Pipeline("none", cache=SemanticCache("none"))

    class Agent:
        @pipeline
        def apart(self, question):
            return TRUE, ROWS

        @pipeline(ignore=["self"])
        def shared(self, question):
            return TRUE, ROWS

    assert [Agent().apart(QUESTION).attempts for _ in range(2)] == [1, 1]
    assert [Agent().shared(QUESTION).attempts for _ in range(2)] == [1, 0]


def test_closures_share_answers_only_under_one_name():
    pipeline = Pipeline("none", cache=SemanticCache("none"))

    def answers(name):
        apps = [
            pipeline(lambda question, said=said: (said, ROWS), ignore=["said"], name=name)
            for said in ("Hello.", "Welcome.")
        ]
        return [app(QUESTION).answer for app in apps]

    assert (answers(None), answers("greeter")) == (["Hello.", "Welcome."], ["Hello.", "Hello."])


def test_mistakes_are_named():
    pipeline = Pipeline("none")
    with pytest.raises(UsageError, match="needs a parameter for the question"):
        pipeline(lambda: TRUE)
    with pytest.raises(UsageError, match="is a generator"):
        pipeline(lambda question: (yield TRUE))
    with pytest.raises(UsageError, match="no parameter named db"):
        pipeline(lambda question: TRUE, ignore=["db"])
    with pytest.raises(UsageError, match="must return text"):
        pipeline(lambda question: 3)(QUESTION)
    with pytest.raises(InputError, match="`asked_at`"):
        pipeline(lambda question: TRUE)(QUESTION, asked_at="soon")
