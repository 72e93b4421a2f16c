import pytest

from groundrule.sql import parse_query


def test_a_query_is_parsed_once():
    assert parse_query("SELECT a FROM t", "duckdb") is parse_query("SELECT a FROM t", "duckdb")


def test_the_last_query_of_a_script_is_the_one_that_returned_rows():
    assert parse_query("SET x = 1; SELECT a FROM t; SELECT b FROM t; -- done").named_selects == ["b"]


def test_a_drivers_marks_are_placeholders_except_in_a_string():
    tree = parse_query("SELECT a FROM t WHERE b = %s AND c = %(c)s AND d LIKE '%s'", "mysql")
    assert tree.sql("mysql") == "SELECT a FROM t WHERE b = ? AND c = :c AND d LIKE '%s'"


@pytest.mark.parametrize("sql", ["", "DROP TABLE t", "SELECT (", "SELECT 'a", "SELECT " + "NOT " * 2000 + "a"])
def test_anything_else_is_no_query(sql):
    assert parse_query(sql) is None


@pytest.mark.parametrize(
    "sql", ["```sql\nSELECT a FROM t\n```", "```\nSELECT a FROM t;\n```\n", "```SELECT a FROM t```"]
)
def test_a_code_fence_is_stripped(sql):
    assert parse_query(sql).sql() == "SELECT a FROM t"


@pytest.mark.parametrize(("sql", "dialect"), [("SELECT TOP 3 [a] FROM [t]", "tsql"), ("SELECT `a` FROM `t`", "mysql")])
def test_sql_that_does_not_parse_is_tried_in_other_dialects(sql, dialect):
    query = parse_query(sql, "duckdb")
    assert (query.named_selects, query.meta["dialect"]) == (["a"], dialect)
