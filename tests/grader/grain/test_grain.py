import pytest

from groundrule.grader.evidence import Result
from groundrule.grader.grain import additivity, has_rollup, is_cut


@pytest.mark.parametrize(
    ("expression", "kind"),
    [
        ("sum(x)", "sum"),
        ("round(coalesce(sum(x), 0) / 100.0, 2)", "sum"),
        ("count(*) FILTER (WHERE x > 1) - count(y)", "sum"),
        ("count(DISTINCT x)", "distinct"),
        ("count(DISTINCT depot)", "sum"),
        ("avg(x)", "mean"),
        ("percentile_cont(0.5) WITHIN GROUP (ORDER BY x)", "mean"),
        ("100.0 * sum(x) / nullif(count(*), 0)", "ratio"),
        ("CASE WHEN count(*) > 0 THEN sum(x) / count(*) ELSE 0 END", "ratio"),
        ("sum(x) / (SELECT sum(x) FROM t)", "ratio"),
        ("(SELECT sum(x) FROM t)", "level"),
        ("max(x)", "extreme"),
        ("sum(sum(x)) OVER (ORDER BY depot)", "level"),
        ("arg_max(x, day)", "level"),
        ("sum(x) - lag(sum(x)) OVER (ORDER BY depot)", "sum"),
    ],
)
@pytest.mark.parametrize(
    "wrapper", ["{}", "WITH a AS ({}), b AS (SELECT * FROM a) SELECT b.depot, V FROM b", "SELECT * FROM ({}) s"]
)
def test_a_column_adds_up_as_its_lineage_says(expression, kind, wrapper):
    sql = wrapper.format(f"SELECT depot, {expression} AS v FROM t GROUP BY depot")
    assert additivity(Result(["depot", "v"], [], sql=sql), None) == {"depot": "unknown", "v": kind}


@pytest.mark.parametrize(
    ("sql", "kinds"),
    [
        (None, ["unknown", "unknown"]),
        ("SELECT FROM WHERE (", ["unknown", "unknown"]),
        ("SELECT * FROM t", ["unknown", "unknown"]),
        ("SELECT sum(x) FROM t, t", ["unknown", "unknown"]),
        ("SELECT sum(x), avg(x) FROM t", ["sum", "mean"]),
        ("SELECT avg(x) AS b, sum(x) AS a FROM t", ["sum", "mean"]),
        ("SELECT sum(x) AS a, a * 2 AS b FROM t", ["sum", "sum"]),
        ("SELECT sum(x), sum(y) FROM t UNION ALL SELECT sum(x), avg(y) FROM u", ["sum", "mean"]),
        ("WITH c(a, b) AS (SELECT max(x), sum(y) FROM t) SELECT a, b FROM c", ["extreme", "sum"]),
        ("WITH RECURSIVE c AS (SELECT 1 a, 2 b UNION ALL SELECT a + 1, b FROM c) SELECT * FROM c", ["unknown"] * 2),
    ],
)
def test_columns_are_matched_by_name_or_place(sql, kinds):
    assert list(additivity(Result(["a", "b"], [], sql=sql), "duckdb").values()) == kinds


@pytest.mark.parametrize(
    ("sql", "dialect"),
    [
        ("SELECT a FROM t LIMIT 3", None),
        ("SELECT TOP 3 a FROM t", "tsql"),
        ("SELECT a FROM t FETCH FIRST 3 ROWS ONLY", "postgres"),
        ("SELECT a FROM t QUALIFY row_number() OVER (ORDER BY x DESC) <= 3", "snowflake"),
        ("SELECT a, rank() OVER (ORDER BY x) AS r FROM t QUALIFY r < 4", "snowflake"),
        ("SELECT * FROM (SELECT a FROM t ORDER BY x) WHERE ROWNUM <= 3", "oracle"),
        ("WITH r AS (SELECT a, row_number() OVER (ORDER BY x) n FROM t) SELECT a FROM r WHERE n <= 3", None),
        ("WITH top AS (SELECT a FROM t LIMIT 3) SELECT a FROM top ORDER BY a", None),
        ("SELECT a FROM t WHERE x = ? LIMIT ?", None),
    ],
)
def test_rows_are_cut_when_they_reach_a_cap(sql, dialect):
    assert is_cut(Result(["a"], [[1], [2], [3]], sql=sql, parameters=[1, 3]), dialect)
    assert not is_cut(Result(["a"], [[1], [2]], sql=sql, parameters=[1, 3]), dialect)


@pytest.mark.parametrize(
    "sql",
    [
        None,
        "SELECT sum(x) FROM t LIMIT 1",
        "SELECT a FROM t WHERE x <= 1",
        "SELECT a FROM t WHERE x = (SELECT x FROM t ORDER BY x LIMIT 1)",
        "SELECT a FROM t QUALIFY row_number() OVER (PARTITION BY a ORDER BY day DESC) = 1",
    ],
)
def test_other_rows_are_whole_unless_the_caller_cut_them(sql):
    assert not is_cut(Result(["a"], [[1]], sql=sql), None)
    assert is_cut(Result(["a"], [[1]], sql=sql, truncated=True), None)


@pytest.mark.parametrize("group", ["ROLLUP (a)", "CUBE (a, b)", "GROUPING SETS ((a), ())", "a WITH ROLLUP"])
def test_subtotals_are_known_from_the_grouping(group):
    sql = f"SELECT * FROM (SELECT a, sum(x) FROM t GROUP BY {group}) s"
    assert has_rollup(Result(["a", "x"], [], sql=sql), "mysql")
    assert not has_rollup(Result(["a", "x"], [], sql="SELECT a, sum(x) FROM rollup_daily GROUP BY a"), "mysql")
