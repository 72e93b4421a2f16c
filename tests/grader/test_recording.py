import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pandas as pd
import pytest
import sqlalchemy

import groundrule
from groundrule.errors import UsageError
from groundrule.grader.evidence import read_results
from groundrule.grader.recording import capture

pytestmark = pytest.mark.filterwarnings("ignore:Arrow output on a DB-API result")

ALL = "SELECT depot, crates FROM loads ORDER BY depot"
ROWS = [("Alder", 1200), ("Birch", 800), ("Cedar", 40)]


def recorded(driver, **options):
    db = groundrule.record(driver.connect(":memory:"), **options)
    db.execute("CREATE TABLE loads (depot TEXT, crates INT)")
    db.executemany("INSERT INTO loads VALUES (?, ?)", ROWS)
    return db


@pytest.fixture(params=[duckdb, sqlite3], ids=["duckdb", "sqlite"])
def db(request):
    return recorded(request.param)


def only(recording):
    (result,) = read_results(recording)
    return result


def rows_of(recording):
    return [tuple(row) for row in only(recording).rows]


def test_a_query_is_kept_with_its_rows_and_parameters_and_writes_are_not(db):
    sql = "SELECT depot, crates FROM loads WHERE crates > ?"
    assert db.execute(sql, [1000]).fetchall() == ROWS[:1]
    result = only(db)
    assert (result.sql, result.parameters, result.columns, result.rows) == (sql, [1000], ["depot", "crates"], ROWS[:1])


def test_only_the_rows_that_the_app_took_are_evidence(db):
    cursor = db.execute(ALL)
    assert cursor.fetchmany(2) == ROWS[:2]
    assert (rows_of(db), only(db).truncated) == (ROWS[:2], True)
    assert cursor.fetchall() == ROWS[2:]
    assert (rows_of(db), only(db).truncated) == (ROWS, False)


def test_one_fetch_of_a_total_is_the_whole_result(db):
    assert db.execute("SELECT sum(crates) FROM loads").fetchone() == (2040,)
    assert not only(db).truncated


def test_looking_ahead_loses_no_row_and_leaks_none(db):
    cursor = db.cursor()
    cursor.execute(ALL)
    assert [cursor.fetchone(), *cursor.fetchmany(1), *cursor, cursor.fetchone()] == [*ROWS, None]
    cursor.execute(ALL).fetchone()
    assert cursor.execute("SELECT 7").fetchall() == [(7,)]


def test_a_failure_reaches_the_app_and_is_kept(db):
    with pytest.raises((duckdb.Error, sqlite3.Error)):
        db.execute("SELECT * FROM absent")
    assert "absent" in only(db).error


def test_zero_rows_are_a_result_and_an_unread_query_is_not(db):
    db.execute(ALL)
    assert db.execute("SELECT depot FROM loads WHERE crates < 0").fetchone() is None
    assert (only(db).rows, only(db).error, only(db).truncated) == ([], None, False)


@pytest.mark.parametrize("fetch", ["df", "fetchnumpy", "to_arrow_table", "fetchall"])
@pytest.mark.parametrize("run", ["execute", "sql"])
def test_duckdb_fetches_of_whole_tables(run, fetch):
    db = recorded(duckdb)
    getattr(getattr(db, run)(ALL), fetch)()
    assert (rows_of(db), only(db).sql, only(db).truncated) == (ROWS, ALL, False)


def test_duckdb_streams_and_derived_relations():
    db = recorded(duckdb)
    for fetch in (
        lambda: db.execute(ALL).to_arrow_reader().read_all(),
        lambda: list(db.sql(ALL).iter_rows()),
        lambda: db.sql(ALL).to_dicts(),
        lambda: db.table("loads").join(db.sql("SELECT 1 one"), "true").select("depot, crates").order("depot").pl(),
    ):
        db.clear()
        fetch()
        assert (rows_of(db), only(db).truncated) == (ROWS, False)


def test_duckdb_still_finds_the_apps_own_frames():
    db = recorded(duckdb)
    extra = pd.DataFrame({"n": [1, 2]})
    assert db.execute("SELECT sum(n) FROM extra").fetchall() == db.sql("SELECT sum(n) FROM extra").fetchall() == [(3,)]
    assert len(extra) == len(db.results)


def test_later_changes_by_the_app_do_not_reach_the_evidence():
    db = recorded(duckdb)
    frame = db.execute(ALL).df()
    frame["crates"] *= 2
    assert rows_of(db) == ROWS


def test_row_factories_pandas_and_sqlalchemy_work_through_the_wrapper():
    db = recorded(sqlite3)
    with capture() as queries:
        pd.read_sql(ALL, db)
    assert rows_of(queries) == ROWS
    with sqlalchemy.create_engine("sqlite://", creator=lambda: db).connect() as connection, capture() as queries:
        connection.execute(sqlalchemy.text("SELECT 5 AS n")).all()
    assert rows_of(queries) == [(5,)]
    db = recorded(sqlite3)
    db.row_factory = sqlite3.Row
    assert db.execute(ALL).fetchall()[0]["depot"] == "Alder"
    assert rows_of(db) == ROWS


def test_the_wrapper_does_not_grow_for_ever():
    db = recorded(sqlite3, keep=3)
    for number in range(10):
        db.execute(f"SELECT {number}").fetchall()
    with capture():
        db.execute("SELECT 99").fetchall()
        assert rows_of(db) == [(99,)]
    assert [result.rows[0][0] for result in db.results] == [7, 8, 9]


def test_an_outer_capture_sees_what_an_inner_one_does(db):
    with capture() as outer, capture() as inner:
        db.execute(ALL).fetchall()
    assert rows_of(outer) == rows_of(inner) == ROWS


def test_captures_in_threads_stay_apart():
    db, together = recorded(duckdb), threading.Barrier(4)

    def request(number):
        with capture() as queries:
            together.wait()
            db.cursor().execute(f"SELECT {number}").fetchall()
            together.wait()
        return rows_of(queries)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(request, range(4))) == [[(number,)] for number in range(4)]


async def test_captures_in_tasks_stay_apart_and_follow_into_threads():
    db = recorded(duckdb)

    async def request(number):
        with capture() as queries:
            await asyncio.to_thread(lambda: db.cursor().execute(f"SELECT {number}").fetchall())
        return rows_of(queries)

    assert await asyncio.gather(*map(request, range(4))) == [[(number,)] for number in range(4)]


def test_something_that_is_no_connection_is_named():
    with pytest.raises(UsageError, match="not Engine"):
        groundrule.record(sqlalchemy.create_engine("sqlite://"))
