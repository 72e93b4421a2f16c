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
