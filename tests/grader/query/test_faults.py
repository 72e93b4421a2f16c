"""Wrong joins and grain, on the model-written pairs that the benchmark runs on real DuckDB and SQLite tables."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import joins
from benchmarks.query import read_pairs
from groundrule.grader.query.faults.probes import comparable
from groundrule.testing import ScriptedJudge
from tests.grader.query.support import grade, outcome, result

PAIRS = list(read_pairs(joins.CASES / "pairs.txt"))
RIGHT, WRONG = [pair for pair in PAIRS if not pair.fault], [pair for pair in PAIRS if pair.fault]
SAYS = {
    "chasm": "once for every row",
    "counted_quantity": "does not add the quantities up",
    "cross_join": "once for every row",
    "distinct_sum": "equal values once",
    "division": "drops the remainder",
    "equals_null": "never true",
    "fan_out": "count",
    "last_day": "first instant",
    "left_join": "match",
    "mean_of_means": "averages",
    "no_filter": "no filter",
    "not_in": "NOT IN",
    "part_of_key": "once for every row",
    "sum_of_distinct": "counts twice",
    "sum_of_ratios": "do not add up",
    "wrong_key": "a key of",
}
KEYS = {
    "tables": {
        "invoices": {"unique": "id"},
        "items": {"unique": "id", "references": {"invoice_id": "invoices.id"}},
    }
}
INFLATED = "SELECT sum(i.total) AS billed FROM invoices i JOIN items t ON t.invoice_id = i.id"


def rows_of(pair):
    return sorted(str([comparable(cell) for cell in row]) for row in joins.run(pair).rows)


def test_each_wrong_query_returns_other_rows_than_a_right_one():
    right = {pair.question: pair for pair in reversed(RIGHT)}
    assert [pair.sql for pair in WRONG if rows_of(pair) == rows_of(right[pair.question])] == []


@pytest.mark.parametrize("mode", joins.MODES)
def test_right_queries_are_left_alone(mode):
    reports = {pair.sql: joins.grade(pair, mode) for pair in RIGHT}
    assert [sql for sql, report in reports.items() if report.verdict != "pass" or report.skipped] == []


@pytest.mark.parametrize("mode", ["keys", "probes"])
@pytest.mark.parametrize("fault", SAYS)
def test_wrong_queries_are_caught_for_the_right_reason(fault, mode):
    reports = {pair.sql: joins.grade(pair, mode) for pair in WRONG if pair.fault == fault}
    if fault == "no_filter":  # A place's code is a finding. A name may be all that the table holds, and is noted.
        for sql in [pair.sql for pair in WRONG if pair.fault == fault and "LHR" not in pair.question]:
            assert SAYS[fault] in str(reports.pop(sql).notes)
    assert reports
    assert [sql for sql, report in reports.items() if SAYS[fault] not in str(report.findings) or report.skipped] == []


def test_names_alone_ask_for_review_and_never_fail_a_join():
    joined = [pair for pair in WRONG if pair.fault in ("fan_out", "chasm")]
    assert {joins.grade(pair, "names").verdict for pair in joined} == {"review"}


def test_declared_keys_fail_it_and_say_how_to_mend_it():
    (finding,) = grade("What did we bill?", INFLATED, rules=KEYS).findings
    assert (finding.kind, finding.severity) == ("query", "fail")
    assert finding.message == (
        "`sum(i.total)` counts each invoice once for every row of `items` that it is joined to. "
        "Aggregate `items` in a subquery before joining it, or test it with EXISTS, or leave it out."
    )


def test_a_declared_key_outranks_a_name():
    assert grade(None, INFLATED).verdict == "review"
    assert grade(None, INFLATED, rules={"tables": {"ITEMS": {"unique": "Invoice_Id"}}}).verdict == "pass"


def test_keys_hold_for_the_schema_that_declares_them():
    rules = {"tables": {"a.items": {"unique": "invoice_id"}, "b.items": KEYS["tables"]["items"]}}
    verdicts = [grade(None, INFLATED.replace("items", name), rules=rules).verdict for name in ("a.items", "b.items")]
    assert verdicts == ["pass", "fail"]


def test_a_query_that_was_mended_is_not_held_against_the_answer():
    both = [result(INFLATED, [[2150]]), result("SELECT sum(total) AS billed FROM invoices", [[850]])]
    verdicts = [grade(None, both, answer=f"We billed ${billed}.", rules=KEYS).verdict for billed in ("850", "2,150")]
    assert verdicts == ["pass", "fail"]


def test_a_fault_is_found_beside_a_result_with_no_sql():
    report = grade(None, [{"columns": ["n"], "rows": [[1]]}, result(INFLATED, [[2150]])], answer="2,150.", rules=KEYS)
    assert report.verdict == "fail"


def test_the_judge_says_whether_a_looked_up_amount_counts_once():
    sql = "SELECT sum(p.seats) FROM flights f JOIN planes p ON p.id = f.plane_id"
    judges = ["none", ScriptedJudge({"query.*": "once"}), ScriptedJudge({"query.*": "each"})]
    assert [outcome(grade("How large is our fleet?", sql, judge=judge)) for judge in judges] == [
        "unsure",
        "review",
        "pass",
    ]


@pytest.mark.parametrize(
    ("dialect", "verdict"),
    [("postgres", "fail"), ("tsql", "fail"), ("trino", "fail"), ("mysql", "pass"), ("snowflake", "pass")],
)
def test_only_some_dialects_drop_the_remainder(dialect, verdict):
    ran = result("SELECT done / total AS share FROM jobs", [[0]])
    rules = {"tables": {"jobs": {"types": {"done": "integer", "total": "bigint"}}}}
    assert grade(None, ran, rules=rules, dialect=dialect).verdict == verdict


def test_with_no_types_the_values_show_whether_it_did():
    verdicts = [
        grade(None, result("SELECT done / total AS share FROM jobs", rows), dialect="postgres").verdict
        for rows in ([[0], [1]], [[0.25], [1.0]])
    ]
    assert verdicts == ["review", "pass"]


def test_a_bound_date_cuts_off_the_last_day_too():
    sql = "SELECT count(*) FROM orders WHERE placed_at BETWEEN ? AND ?"
    ends = ["2026-04-30", "2026-04-30 23:59:59"]
    assert [grade(None, result(sql, parameters=["2026-04-01", end])).verdict for end in ends] == ["review", "pass"]


def test_a_stored_average_is_known_by_its_name():
    sql = "SELECT avg(avg_price) FROM daily_prices"
    questions = ["What is the average price?", "What is the average of the daily averages?"]
    assert [grade(question, sql).verdict for question in questions] == ["review", "pass"]


def test_too_many_tables_are_listed_as_skipped():
    joined = " ".join(f"JOIN t{n} ON t{n}.id = t0.id" for n in range(1, 70))
    assert "joins were not checked" in grade(None, f"SELECT sum(t0.x) FROM t0 {joined}").skipped[0]


@given(st.sampled_from(PAIRS), st.sampled_from(PAIRS), st.integers(0, 40), st.integers(0, 40), st.integers(0, 2))
def test_no_splice_of_two_queries_breaks_the_check(one, other, at, start, size):
    words = one.sql.split()
    words[at : at + size] = other.sql.split()[start : start + size]
    ran = {"sql": " ".join(words), "columns": ["a", "b"], "rows": [[1, 0], [2, float("nan")]]}
    report = grade(other.question, ran, answer="It fell.", dialect=one.dialect, rules=KEYS)
    assert report.verdict != "error"
