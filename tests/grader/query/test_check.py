"""The check as a whole: its settings, bound parameters, what it leaves unchecked, and its limits."""

from datetime import date
from string import ascii_lowercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundrule import Grader
from groundrule.grader.query.check import MAX_QUERIES, MAX_QUESTION_CHARACTERS
from groundrule.grader.query.queries import MAX_ROWS_READ
from groundrule.middleware.turn import Reply
from groundrule.sql import MAX_SQL_CHARACTERS, MAX_SQL_NESTING
from tests.grader.query.support import ASKED_AT, grade, outcome, result
from tests.grader.query.test_pairs import PAIRS

LAST_MONTH = "How many orders came in last month?"


def counting(first, last):
    return f"SELECT count(*) AS orders FROM orders WHERE day BETWEEN '{first}' AND '{last}'"


APRIL, MARCH = counting("2026-04-01", "2026-04-30"), counting("2026-03-01", "2026-03-31")


def unparsed(sql):
    return {"sql": sql, "columns": ["orders"], "rows": [[40]]}


def test_the_default_grader_fails_an_answer_that_matches_the_wrong_rows():
    report = Grader("none").grade("There were 40 orders.", unparsed(MARCH), question=LAST_MONTH, asked_at=ASKED_AT)
    (finding,) = report.findings
    assert (report.verdict, finding.kind, finding.start, report.counts["verified"]) == ("fail", "query", None, 1)


@pytest.mark.parametrize("sql", ["SELECT count(* FROM", "SELECT 'unclosed", "db.orders.count()", "DESCRIBE orders"])
def test_sql_that_cannot_be_parsed_is_not_checked_and_the_figures_still_are(sql):
    report = Grader("none").grade("There were 47 orders.", unparsed(sql), question=LAST_MONTH, asked_at=ASKED_AT)
    assert [finding.kind for finding in report.findings] == ["number"]
    assert "The query was not checked: its SQL could not be read as duckdb" in report.skipped[0]


def test_a_result_without_sql_may_be_the_one_that_fits():
    report = grade(LAST_MONTH, [result(MARCH), {"columns": ["n"], "rows": [[1]]}])
    assert (report.verdict, "without their SQL" in report.notes[0]) == ("pass", True)


def test_a_failed_query_is_not_the_one_that_fits():
    assert grade(LAST_MONTH, [{"sql": APRIL, "error": "timed out"}, result(MARCH)]).verdict == "fail"


def test_there_is_nothing_to_check_without_a_question_or_without_sql():
    assert outcome(grade(None, MARCH)) == outcome(grade(LAST_MONTH, {"columns": ["n"], "rows": [[1]]})) == "pass"


def test_a_relative_period_needs_the_time_of_asking():
    report = grade(LAST_MONTH, MARCH, asked_at=None)
    assert (report.verdict, "`asked_at` was not given" in report.notes[0]) == ("pass", True)
    assert grade("How many orders in April 2026?", MARCH, asked_at=None).verdict == "fail"
    assert [grade("How many orders in April?", sql, asked_at=None).verdict for sql in (APRIL, MARCH)] == [
        "pass",
        "fail",
    ]


def test_the_stored_time_of_asking_decides():
    assert [grade(LAST_MONTH, sql, asked_at="2026-04-09").verdict for sql in (APRIL, MARCH)] == ["fail", "pass"]


def test_time_zone():
    late = {"asked_at": "2026-05-01T02:00:00Z"}
    assert grade(LAST_MONTH, MARCH, **late).verdict == "fail"
    assert grade(LAST_MONTH, MARCH, **late, time_zone="America/Chicago").verdict == "pass"


def test_week_start():
    question, sql = "How many orders last week?", counting("2026-05-07", "2026-05-13")
    assert (
        grade(question, counting("2026-05-08", "2026-05-14"), week_start="friday", asked_at="2026-05-19").verdict
        == "pass"
    )
    assert grade(question, sql).verdict == "fail"
    assert grade(question, sql, week_start="thursday").verdict == "pass"


def test_fiscal_year():
    question, sql = "How many orders in the last fiscal year?", counting("2025-04-01", "2026-03-31")
    assert [grade(question, sql, fiscal_year_start=month).verdict for month in (4, 7)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("dialect", "marks", "bind"),
    [
        ("duckdb", ("?", "?"), lambda *days: days),
        ("sqlite", ("?2", "?1"), lambda first, last: [str(last), str(first)]),
        ("postgres", ("$1", "$2"), lambda *days: days),
        ("postgres", ("%(a)s", "%(b)s"), lambda a, b: {"a": a, "b": b}),
        ("mysql", ("%s", "%s"), lambda *days: days),
        ("sqlite", (":a", ":b"), lambda a, b: {"a": str(a), "b": str(b)}),
        ("duckdb", ("$a", "$b"), lambda a, b: {"a": a, "b": b}),
        ("bigquery", ("@a", "@b"), lambda a, b: {"a": a, "b": b}),
    ],
)
def test_bound_parameters(dialect, marks, bind):
    sql = "SELECT count(*) FROM orders WHERE day >= {} AND day <= {}".format(*marks)
    for month, last, verdict in ((4, 30, "pass"), (3, 31, "fail")):
        ran = result(sql, dialect=dialect, parameters=bind(date(2026, month, 1), date(2026, month, last)))
        assert outcome(grade(LAST_MONTH, ran, dialect=dialect)) == verdict


def test_parameters_are_bound_in_the_order_written():
    sql = "WITH o AS (SELECT * FROM loads WHERE depot = ANY(?)) SELECT id FROM o WHERE crates >= ? LIMIT ?"
    question = "List loads from Alder with at least 30 crates"
    verdicts = [
        outcome(grade(question, result(sql, parameters=values)))
        for values in ([["Alder"], 30, 9], [["Alder"], 90, 30], [["Birch"], 30, 9])
    ]
    assert verdicts == ["pass", "fail", "review"]


def test_a_description_tells_what_a_column_measures():
    sql, question = "SELECT count(*) FROM loads WHERE skids > 9", "How many loads have more than 5 pallets?"
    assert grade(question, sql).verdict == "review"
    assert grade(question, result(sql, descriptions={"skids": "pallets"})).verdict == "fail"


def nested(depth):
    return f"SELECT count(*) FROM orders WHERE {'(' * depth}day = '2026-03-01'{')' * depth}"


def chained(first, step, length):
    return ", ".join([f"{first} AS a0", *(f"{step.format(f'a{place}')} AS a{place + 1}" for place in range(length))])


def cases_in_cases(depth):
    return "x" if depth == 0 else f"CASE {cases_in_cases(depth - 1)} {'WHEN 1 THEN 2 ' * 9}END"


DOUBLING_CTES = ", ".join(f"c{place + 1} AS (SELECT * FROM c{place} a, c{place} b)" for place in range(40))
BRANCHES = "count(*) FILTER (x > 1), " * 60
PAST_THE_LIMITS = {
    "length": MARCH + " " * MAX_SQL_CHARACTERS,
    "nesting": nested(MAX_SQL_NESTING + 1),
    "chain": f"SELECT {'x + ' * 3000} 1 FROM orders",
    "selects": f"WITH c0 AS (SELECT 1), {DOUBLING_CTES} SELECT * FROM c40",
    "slices": f"SELECT {BRANCHES} 1 FROM (SELECT {BRANCHES} x FROM orders)",
    "cases": f"SELECT {cases_in_cases(8)} FROM orders",
}


@pytest.mark.parametrize("name", PAST_THE_LIMITS)
def test_sql_past_a_limit_is_not_checked(name):
    report = grade(LAST_MONTH, unparsed(PAST_THE_LIMITS[name]))
    assert (report.verdict, "past the limits" in report.skipped[0]) == ("pass", True)


def test_sql_at_the_limits_is_checked():
    in_a_string = f"{MARCH} AND note <> '{'(' * 99}'"
    for sql in (nested(MAX_SQL_NESTING), MARCH.ljust(MAX_SQL_CHARACTERS), in_a_string):
        assert outcome(grade(LAST_MONTH, unparsed(sql))) == "fail"


@pytest.mark.parametrize(
    "columns",
    [chained("year(day)", "{0} + {0}", 60), chained("'2026'", "{0} || {0}", 60), chained("9", "{0} * {0}", 60)],
)
def test_aliases_that_double_at_each_step_are_left_unread(columns):
    assert (
        outcome(grade(LAST_MONTH, unparsed(f"SELECT {columns} FROM orders WHERE year(day) = a60 AND a60 > 1")))
        == "pass"
    )


def test_too_long_a_question_or_too_many_queries():
    for question, count in ((LAST_MONTH.ljust(MAX_QUESTION_CHARACTERS + 1), 1), (LAST_MONTH, MAX_QUERIES + 1)):
        report = grade(question, [result(MARCH)] * count)
        assert (report.verdict, "the limits are" in report.skipped[0]) == ("pass", True)
    assert outcome(grade(LAST_MONTH.ljust(MAX_QUESTION_CHARACTERS), [result(MARCH)] * MAX_QUERIES)) == "fail"


ODD_VALUES = ["NULL", "''", "'%'", "0", "-1", "1e999", "'0000-00-00'", "'9999-12-31'", "true", "?", "[1]", "now()", "x"]


@settings(max_examples=400)
@given(st.sampled_from(PAIRS), st.sampled_from(PAIRS), st.randoms(use_true_random=False), st.dates())
def test_no_question_or_altered_query_breaks_the_check(one, other, random, today):
    words = one.sql.split(" ")
    values = [place for place, word in enumerate(words) if word[:1] in "'0123456789"]
    for place in random.sample(values, min(2, len(values))):
        words[place] = random.choice(ODD_VALUES)
    question = random.choice([one.question, other.question, f"{other.question} {one.question}"])
    report = grade(question, unparsed(" ".join(words)), asked_at=today, dialect=one.dialect)
    assert report.error is None


def test_rows_and_lists_too_long_to_search_are_taken_to_hold_the_name():
    question, by_depot = "How many crates did Alder ship?", "SELECT depot, crates FROM loads"
    rows = [["Birch", 1]] * MAX_ROWS_READ + [["Alder", 2]]
    assert outcome(grade(question, result(by_depot, rows), answer="Alder shipped 2.")) == "pass"
    others = ", ".join(f"'Birch {letter}{other}'" for letter in ascii_lowercase for other in ascii_lowercase)
    assert outcome(grade("How many loads went to Ward A?", f"{by_depot} WHERE depot IN ({others}, 'Ward B')")) == "pass"


def test_the_columns_behind_a_star_are_found_by_name():
    rows = {
        "sql": "SELECT * FROM players WHERE attempts >= 10",
        "columns": ["player", "attempts"],
        "rows": [["Ana", 40]],
    }
    assert outcome(grade("Which players have at least 30 attempts?", rows)) == "pass"


@pytest.mark.parametrize(("meaning", "verdict"), [("Spend in April 2026", "pass"), ("Spend in March 2026", "review")])
def test_a_description_may_say_that_the_table_is_the_period(meaning, verdict):
    spend = result("SELECT sum(amount) AS spend FROM expenses", descriptions={"spend": meaning})
    assert grade("How much did we spend last month?", spend).verdict == verdict


@pytest.mark.parametrize("dialect", ["tsql", "databricks", "redshift", "clickhouse", "trino", "oracle", "PostgreSQL"])
def test_every_dialect_of_sqlglot_is_accepted(dialect):
    assert [grade(LAST_MONTH, unparsed(sql), dialect=dialect).verdict for sql in (APRIL, MARCH)] == ["pass", "fail"]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT TOP 2 depot, crates FROM loads ORDER BY crates DESC",
        "SELECT depot, crates FROM loads QUALIFY row_number() OVER (ORDER BY crates DESC) <= 2",
        "SELECT * FROM (SELECT depot, crates FROM loads ORDER BY crates DESC) WHERE ROWNUM <= 2",
    ],
)
def test_no_total_is_proven_by_rows_that_reach_a_cap(sql):
    rows = {"sql": sql, "columns": ["depot", "crates"], "rows": [["Alder", 1200], ["Birch", 800]]}
    report = Grader("none").grade("All depots shipped 2,000 crates in total.", rows)
    assert [finding.kind for finding in report.findings] == ["truncated"]


def test_a_pass_whose_sql_could_not_be_read_looks_unlike_a_full_one():
    for sql, is_partial in ((APRIL, False), ("SELECT count(* FROM", True)):
        report = grade(LAST_MONTH, unparsed(sql))
        reply = Reply("", report=report)
        assert report.verdict == "pass"
        assert ("PARTIAL PASS" in str(report), "partial pass" in report._repr_html_()) == (is_partial,) * 2
        assert ("skipped" in reply.to_dict(reports=False), "x-groundrule-skipped" in reply.headers()) == (
            is_partial,
        ) * 2


@pytest.mark.parametrize(("kind", "verdict"), [("DATE", "review"), ("TEXT", "pass")])
def test_a_missing_period_needs_a_column_that_could_carry_it(kind, verdict):
    rules = {"tables": {"sites": {"types": {"covers": "INTEGER", "served": kind}}}}
    assert grade("How many covers last month?", "SELECT sum(covers) FROM sites", rules=rules).verdict == verdict


def test_a_column_of_tests_is_not_taken_for_the_measure_that_a_bound_is_on():
    sql = "SELECT depot, crates > 100 AS crates FROM shipments WHERE crates > 100"
    results = {"sql": sql, "columns": ["depot", "crates"], "rows": [["Alder", True], ["Birch", True]]}
    report = Grader("none").grade("Alder.", results, question="Which depots have over 500 crates?")
    assert report.verdict != "error" and not report.skipped
