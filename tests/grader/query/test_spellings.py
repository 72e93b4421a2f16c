"""What we read from the SQL is compared with what a database does with it."""

import re
import sqlite3
from datetime import date, timedelta

import duckdb
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.query import database
from groundrule.grader.query.sql.days import between, days_by_column
from groundrule.grader.query.sql.reader import read_plan
from tests.grader.query.support import ASKED_AT, grade, outcome

TODAY = date.fromisoformat(ASKED_AT)
DAYS = [date(2024, 1, 1) + timedelta(step) for step in range(1200)]
APRIL = [day for day in DAYS if (day.year, day.month) == (2026, 4)]

LAST_MONTH = {
    "duckdb": """
        d BETWEEN '2026-04-01' AND '2026-04-30'
        d >= DATE '2026-04-01' AND d < DATE '2026-05-01'
        d > '2026-03-31' AND '2026-04-30' >= d
        d >= TIMESTAMP '2026-04-01 00:00:00' AND d <= '2026-04-30 23:59:59'::TIMESTAMP
        NOT (d < '2026-04-01' OR d >= '2026-05-01')
        (d BETWEEN '2026-04-01' AND '2026-04-30') IS TRUE
        d BETWEEN '2026-04-01' AND '2026-04-15' OR d BETWEEN '2026-04-16' AND '2026-04-30'
        year(d) = 2026 AND month(d) = 4
        year(d) = 2026 AND quarter(d) = 2 AND month(d) NOT IN (5, 6)
        year(d) * 100 + month(d) = 202604
        extract(year FROM d) = 2026 AND extract(month FROM d) = 4
        date_part('year', d) = 2026 AND monthname(d) = 'April'
        date_trunc('month', d) = '2026-04-01'
        date_trunc('month', d) = date_trunc('month', current_date - INTERVAL 1 MONTH)
        d >= date_trunc('month', current_date) - INTERVAL '1 month' AND d < date_trunc('month', current_date)
        d >= date_add(DATE '2026-05-01', INTERVAL (-1) MONTH) AND d <= last_day(DATE '2026-04-02')
        d >= make_date(2026, 4, 1) AND d < make_date(2026, 4, 1) + 30
        d >= strptime('01/04/2026', '%d/%m/%Y') AND d < '2026-05-01'
        date_diff('month', d, current_date) = 1
        current_date - d BETWEEN 20 AND 49
        last_day(d) = '2026-04-30'
        strftime(d, '%Y-%m') = '2026-04'
        strftime('%Y%m', d) = '202604'
        strftime(d, '%b %Y') = 'Apr 2026'
        strftime(d, '%Y')::INT = 2026 AND strftime(d, '%m') = '04'
        d::TEXT LIKE '2026-04%'
        CAST(d AS VARCHAR) LIKE '2026-04-__'
        left(d::TEXT, 7) = '2026-04'
        substr(d::TEXT, 1, 7) = '2026-04'
        year(d) || '-' || month(d) = '2026-4'
        coalesce(d, DATE '2000-01-01') BETWEEN '2026-04-01' AND '2026-04-30'
    """,
    "postgres": """
        d >= date_trunc('month', now()) - interval '1 month' AND d < date_trunc('month', now())
        to_char(d, 'YYYY-MM') = '2026-04'
        d >= '2026-05-01'::date - '1 month'::interval AND d::date <= '2026-04-30'
    """,
    "mysql": """
        DATE_FORMAT(d, '%Y-%m') = DATE_FORMAT(DATE_SUB(CURDATE(), INTERVAL 1 MONTH), '%Y-%m')
        YEAR(d) = YEAR(CURDATE()) AND MONTH(d) = MONTH(CURDATE()) - 1
        DATEDIFF(CURDATE(), d) BETWEEN 20 AND 49
    """,
    "sqlite": """
        d >= date('now', 'start of month', '-1 month') AND d < date('now', 'start of month')
        strftime('%Y-%m', d) = strftime('%Y-%m', 'now', '-1 month')
        d >= date('2026-03-28', 'weekday 3') AND d LIKE '2026-04%'
        julianday('2026-05-01') - julianday(d) BETWEEN 1 AND 30
    """,
    "bigquery": """
        DATE_TRUNC(d, MONTH) = DATE_TRUNC(DATE_SUB(CURRENT_DATE(), INTERVAL 1 MONTH), MONTH)
        FORMAT_DATE('%Y-%m', d) = '2026-04'
        DATE_DIFF(CURRENT_DATE(), d, MONTH) = 1
        d BETWEEN DATE(2026, 4, 1) AND LAST_DAY(DATE '2026-04-01', MONTH)
    """,
    "snowflake": """
        d >= DATEADD(month, -1, DATE_TRUNC('month', CURRENT_DATE())) AND d < DATE_TRUNC('month', CURRENT_DATE())
        DATEDIFF(month, d, CURRENT_DATE()) = 1
        d >= ADD_MONTHS('2026-05-01'::DATE, -1) AND d < DATE_FROM_PARTS(2026, 5, 1)
    """,
}
SPELLINGS = [(dialect, line.strip()) for dialect, lines in LAST_MONTH.items() for line in lines.strip().splitlines()]


@pytest.fixture(scope="module")
def calendar():
    with duckdb.connect() as connection:
        yield connection.execute("CREATE TABLE t AS SELECT unnest(?) AS d", [DAYS])


def kept_by_database(calendar, sql, dialect="duckdb"):
    if dialect == "sqlite":
        lite = sqlite3.connect(":memory:")
        lite.execute("CREATE TABLE t (d)").executemany("INSERT INTO t VALUES (?)", [[str(day)] for day in DAYS])
        rows = lite.execute(sql.replace("'now'", repr(ASKED_AT))).fetchall()
        lite.close()
        return [date.fromisoformat(day) for (day,) in rows]
    runnable = sql if dialect == "duckdb" else sqlglot.transpile(sql, read=dialect, write="duckdb")[0]
    runnable = re.sub(r"(?i)current_date|current_timestamp", f"DATE '{ASKED_AT}'", runnable)
    return sorted(day for (day,) in calendar.execute(runnable).fetchall())


def kept_by_reading(sql, dialect="duckdb"):
    (rows,) = read_plan(sql, dialect, TODAY).slices
    (days,) = days_by_column(rows).values()
    return [day for day in DAYS if days & between(day, day)]


@pytest.mark.parametrize(("dialect", "condition"), SPELLINGS)
def test_every_spelling_of_a_month_reads_as_it_runs(calendar, dialect, condition):
    sql = f"SELECT d FROM t WHERE {condition}"
    assert kept_by_reading(sql, dialect) == kept_by_database(calendar, sql, dialect) == APRIL


some_day = st.sampled_from(DAYS)
COMPARED = {
    "d": some_day.map("DATE '{}'".format) | st.integers(-99, 500).map("current_date - INTERVAL ({}) DAY".format),
    "d + INTERVAL 3 DAY": some_day.map("'{}'".format),
    "year(d)": st.integers(2024, 2027),
    "month(d)": st.integers(1, 12),
    "quarter(d)": st.integers(1, 4),
    "strftime(d, '%Y-%m')": some_day.map("'{:%Y-%m}'".format),
    "date_diff('day', d, current_date)": st.integers(-50, 400),
    **{f"date_trunc('{unit}', d)": some_day.map("DATE '{}'".format) for unit in ("week", "month", "quarter", "year")},
}
comparisons = st.sampled_from(list(COMPARED)).flatmap(
    lambda left: st.builds(
        f"{left} {{}} {{}}".format, st.sampled_from(["=", "<>", "<", "<=", ">", ">="]), COMPARED[left]
    )
)
conditions = st.recursive(
    comparisons,
    lambda inner: (
        inner.map("NOT ({})".format) | st.builds("({} {} {})".format, inner, st.sampled_from(["AND", "OR"]), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=200)
@given(conditions)
def test_any_condition_on_a_date_reads_as_it_runs(calendar, condition):
    sql = f"SELECT d FROM t WHERE {condition}"
    assert kept_by_reading(sql) == kept_by_database(calendar, sql)


WHERE = "mode = 'air' AND weight_kg >= 500 AND shipped_at >= '2026-04-01' AND shipped_at < '2026-05-01'"
STRUCTURES = [
    f"SELECT count(*) FROM shipments WHERE {WHERE}",
    f"SELECT count(*) FILTER (WHERE {WHERE}) FROM shipments",
    f"SELECT sum(CASE WHEN {WHERE} THEN 1 ELSE 0 END) FROM shipments",
    f"SELECT count_if({WHERE}) FROM shipments",
    f"SELECT sum(if({WHERE}, 1, 0)) FROM shipments",
    f"WITH kept AS (SELECT * FROM shipments WHERE {WHERE}) SELECT count(*) FROM kept",
    f"WITH unused AS (SELECT * FROM shipments WHERE mode = 'sea') SELECT count(*) FROM shipments WHERE {WHERE}",
    f"SELECT count(*) FROM (SELECT id FROM shipments WHERE {WHERE}) AS kept",
    f"SELECT (SELECT count(*) FROM shipments WHERE {WHERE})",
    f"SELECT count(*) FROM rows WHERE i IN (SELECT id FROM shipments WHERE {WHERE})",
    f"SELECT count(*) FROM rows r WHERE EXISTS (SELECT 1 FROM shipments s WHERE s.id = r.i AND {WHERE})",
    f"SELECT count(*) FROM rows r JOIN shipments s ON s.id = r.i AND {WHERE}",
    f"SELECT count(*) FROM (SELECT 1 FROM shipments GROUP BY id, mode, weight_kg, shipped_at HAVING {WHERE})",
    f"SELECT count(*) FROM (SELECT id FROM shipments QUALIFY row_number() OVER (PARTITION BY id) = 1 AND {WHERE})",
    f"SELECT count(*) FROM (SELECT id FROM shipments WHERE {WHERE} UNION SELECT id FROM shipments WHERE {WHERE})",
    "WITH a(m, w, t) AS (SELECT mode, weight_kg, shipped_at::DATE FROM shipments),"
    " b AS (SELECT * FROM a WHERE w > 499), p AS (SELECT DATE '2026-04-01' AS start)"
    " SELECT count(*) FROM b, p WHERE m = 'air' AND t >= p.start AND t < p.start + INTERVAL 1 MONTH",
    "SELECT count(*) FROM (SELECT date_trunc('month', shipped_at) AS m, weight_kg AS w FROM shipments"
    " WHERE m = '2026-04-01' AND NOT w < 500 AND lower(mode) IN ('air'))",
]
QUESTIONS = {
    "How many air shipments with a weight of at least 500 left last month?": None,
    "How many air shipments with a weight of at least 500 left in February?": "“February”",
    "How many rail shipments with a weight of at least 500 left last month?": "“rail”",
    "How many air shipments with a weight of at least 200 left last month?": "at least 200",
}


@pytest.mark.parametrize("sql", STRUCTURES)
def test_a_filter_is_seen_wherever_it_stands(sql):
    rows = database().execute(sql).fetchall()
    assert rows == database().execute(STRUCTURES[0]).fetchall() != [(0,)]
    for question, fault in QUESTIONS.items():
        report = grade(question, {"sql": sql, "columns": ["n"], "rows": rows})
        assert [fault in finding.message for finding in report.findings] == ([True] if fault else [])
        assert outcome(report) != "unsure"
