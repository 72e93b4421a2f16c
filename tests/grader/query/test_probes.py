"""Keys and probes on real DuckDB, SQLite and PostgreSQL connections."""

import copy
import pickle
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import duckdb
import psycopg
import pytest

from groundrule import UsageError, record
from groundrule.grader.databases import ProbeError
from tests.grader.query.support import grade

TABLES = [
    "CREATE TABLE invoices (id INTEGER PRIMARY KEY, total INTEGER, sent_at TIMESTAMP)",
    "CREATE TABLE items (id INTEGER PRIMARY KEY, invoice_id INTEGER REFERENCES invoices (id), crates INTEGER)",
    "CREATE TABLE receipts (id INTEGER PRIMARY KEY, invoice_id INTEGER REFERENCES invoices (id))",
    "CREATE VIEW bills AS SELECT id, total FROM invoices",
    "INSERT INTO invoices VALUES (1, 400, '2026-04-30 15:00:00'), (2, 450, '2026-04-02 09:00:00')",
    "INSERT INTO items VALUES (1, 1, 1), (2, 1, 2), (3, 2, 3), (4, 2, 4), (5, 2, 6)",
    "INSERT INTO receipts VALUES (1, 1), (2, 2)",
]
INFLATED = "SELECT sum(i.total) AS billed FROM invoices i JOIN items t ON t.invoice_id = i.id"
EVIDENCE = "Each invoice is counted 2.5 times on average. Counted once each, the sum is 850, not 2,150."
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 - i FROM n) SELECT count(*) FROM n"
_schemas = count()


@pytest.fixture(params=["duckdb", "sqlite file", "sqlite memory", "postgres"])
def connection(request, tmp_path):
    if request.param == "postgres":
        schema = f"probes_{next(_schemas)}"
        opened = psycopg.connect(request.getfixturevalue("postgres").url, options=f"-c search_path={schema}")
        opened.execute(f"CREATE SCHEMA {schema}")
    elif request.param == "duckdb":
        opened = duckdb.connect(config={"threads": 1})
    else:
        opened = sqlite3.connect(":memory:" if "memory" in request.param else tmp_path / "a 100% b?.sqlite")
    with closing(opened):
        for statement in TABLES:
            opened.execute(statement)
        opened.commit()
        yield opened
        if request.param == "postgres":
            opened.rollback()
            opened.execute(f"DROP SCHEMA {schema} CASCADE")
            opened.commit()


def graded(recorder, sql, *parameters, question=None):
    recorder.clear()
    recorder.execute(sql, *parameters).fetchall()
    return grade(question, recorder)


def said(report):
    return " ".join(finding.message for finding in report.findings)


def test_constraints_are_read_and_no_probe_runs_unless_it_is_switched_on(connection):
    report = graded(record(connection), INFLATED)
    assert (report.verdict, "850" in said(report), report.skipped) == ("fail", False, [])


@pytest.mark.parametrize(
    "sql",
    [
        INFLATED,
        "WITH j AS (SELECT i.total FROM invoices i JOIN items t ON t.invoice_id = i.id), k AS (SELECT * FROM j) "
        "SELECT sum(total) FROM k",
        "WITH j AS (SELECT sum(invoices.total) AS s FROM invoices, items WHERE invoice_id = invoices.id) "
        "SELECT s FROM j",
    ],
)
def test_a_probe_gives_the_evidence(connection, sql):
    report = graded(record(connection, probe=True), sql)
    assert (report.verdict, EVIDENCE in said(report)) == ("fail", True), report


def test_a_view_is_probed_by_its_key(connection):
    sql = INFLATED.replace("invoices", "bills")
    assert "the sum is 850, not 2,150" in said(graded(record(connection, probe=True), sql))


def test_a_probe_clears_a_join_that_repeats_nothing(connection):
    sql = INFLATED.replace("items", "receipts")
    assert [graded(record(connection, probe=probe), sql).verdict for probe in (False, True)] == ["fail", "pass"]


def test_other_faults_are_proven_by_the_mended_query(connection):
    recorder = record(connection, probe=True)
    mark = "%s" if isinstance(connection, psycopg.Connection) else "?"
    sql = f"SELECT count(*) AS n FROM invoices WHERE sent_at BETWEEN {mark} AND {mark}"
    assert "With all of that day, `n` is 2, not 1." in said(graded(recorder, sql, ["2026-04-01", "2026-04-30"]))
    assert graded(recorder, sql, ["2026-04-01", "2026-04-29"]).verdict == "pass"
    report = graded(recorder, "SELECT sum(crates) / count(*) AS mean FROM items")
    assert ("`mean` is 3.2, not 3." in said(report)) != isinstance(connection, duckdb.DuckDBPyConnection)


def test_the_apps_cursor_and_transaction_are_left_as_they_were(connection):
    recorder = record(connection, probe=True)
    if isinstance(connection, duckdb.DuckDBPyConnection):
        recorder.begin()
    recorder.execute("INSERT INTO receipts VALUES (3, 1)")
    recorder.execute(INFLATED).fetchall()
    results = recorder.results
    cursor = recorder.execute("SELECT id FROM receipts ORDER BY id")
    assert cursor.fetchone() == (1,)
    assert EVIDENCE in said(grade(None, results))
    assert cursor.fetchall() == [(2,), (3,)]
    recorder.rollback()
    assert recorder.execute("SELECT count(*) FROM receipts").fetchall() == [(2,)]


def test_a_probe_that_sees_other_rows_than_the_app_did_is_skipped(connection):
    recorder = record(connection, probe=True)
    recorder.execute(INFLATED).fetchall()
    connection.execute("INSERT INTO items VALUES (6, 1, 1)")
    connection.commit()
    report = grade(None, recorder)
    assert (report.verdict, "850" in said(report)) == ("fail", False)
    assert report.skipped == [
        "A probe of the query was skipped: the query no longer returns the rows that the app read."
    ]


def test_a_probe_cannot_write_and_stops_at_its_limit(connection):
    recorder = record(connection, probe=True)
    recorder.execute("SELECT 1").fetchall()
    database = recorder.results[0].database
    with pytest.raises(ProbeError, match="the database raised"):
        database.probe("DELETE FROM receipts RETURNING id", 10, 10)
    with pytest.raises(ProbeError, match="ran out of time"):
        database.probe(ENDLESS, 0.05, 10)
    assert connection.execute("SELECT count(*) FROM receipts").fetchall() == [(2,)]


def test_a_probe_with_no_time_is_listed_as_skipped(connection):
    report = graded(record(connection, probe=True, probe_seconds=1e-9), INFLATED)
    assert (report.verdict, "A probe of the query was skipped" in report.skipped[0]) == ("fail", True)


def test_keys_serve_a_grader_on_another_thread(connection):
    recorder = record(connection)
    recorder.execute(INFLATED).fetchall()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(grade, None, recorder.results).result().verdict == "fail"


@pytest.mark.parametrize("connection", ["sqlite memory"], indirect=True)
def test_a_function_that_we_do_not_know_is_never_run_again(connection):
    calls = []
    connection.create_function("audit", 0, lambda: calls.append(1))
    report = graded(record(connection, probe=True), INFLATED.replace("SELECT", "SELECT audit(),"))
    assert (len(calls), "`audit` may do more than read" in report.skipped[0]) == (1, True)


@pytest.mark.parametrize("connection", ["postgres"], indirect=True)
def test_a_function_may_open_the_probes_connection(connection):
    opened = []

    def connect():
        opened.append(psycopg.connect(connection.info.dsn, autocommit=True, row_factory=psycopg.rows.dict_row))
        return opened[-1]

    assert EVIDENCE in said(graded(record(connection, probe=connect), INFLATED))
    assert opened and all(each.closed for each in opened)


@pytest.mark.parametrize("connection", ["postgres"], indirect=True)
def test_recording_leaves_postgres_idle_or_in_its_transaction(connection):
    record(connection)
    assert connection.info.transaction_status.name == "IDLE"
    connection.execute("INSERT INTO receipts VALUES (3, 1)")
    assert record(connection).execute("SELECT count(*) FROM receipts").fetchall() == [(3,)]


@pytest.mark.parametrize("connection", ["duckdb"], indirect=True)
def test_a_result_outlives_its_connection(connection):
    recorder = record(connection, probe=True)
    recorder.execute(INFLATED).fetchall()
    (result,) = recorder.results
    assert pickle.loads(pickle.dumps(result)) == copy.deepcopy(result) == result
    connection.close()
    report = grade(None, result)
    assert (report.verdict, len(report.skipped)) == ("review", 1)


def test_probes_are_refused_for_a_driver_that_we_cannot_hold_to_reading():
    class Other:
        def cursor(self): ...

    with pytest.raises(UsageError, match="`probe` needs"):
        record(Other(), probe=True)
