import random
from decimal import Decimal

import duckdb
import pytest

from groundrule.grader.evidence import Result
from groundrule.grader.formulas.parser import parse
from groundrule.grader.formulas.tree import FormulaError
from groundrule.grader.formulas.words import in_words
from tests.grader.formulas.support import evaluator

AGGREGATES = {"total": "sum", "mean": "avg", "median": "median", "least": "min", "greatest": "max", "count": "count"}


def random_number(chance, depth=0):
    """A formula for each row, and the same in SQL."""
    if depth > 1 or chance.random() < 0.5:
        column = chance.choice("xy")
        return f"T0.{column}", column
    (one, one_sql), (other, other_sql) = random_number(chance, depth + 1), random_number(chance, depth + 1)
    operator = chance.choice("+-*/")
    if chance.random() < 0.2:
        return f"abs({one})", f"abs({one_sql})"
    divisor = f"nullif({other_sql}, 0)" if operator == "/" else other_sql
    return f"({one} {operator} {other})", f"({one_sql} {operator} {divisor})"


def random_test(chance, depth=0):
    if depth < 2 and chance.random() < 0.4:
        (one, one_sql), (other, other_sql) = random_test(chance, depth + 1), random_test(chance, depth + 1)
        joint = chance.choice(["and", "or", "and not", "or not"])
        return f"({one} {joint} {other})", f"({one_sql} {joint} {other_sql})"
    column, operator, limit = (
        chance.choice("xy"),
        chance.choice(["<", "<=", ">", ">=", "!=", "=="]),
        chance.randint(-3, 8),
    )
    return chance.choice(
        [
            (f"(T0.{column} {operator} {limit})", f"({column} {operator} {limit})"),
            (f"(T0.x {operator} T0.y)", f"(x {operator} y)"),
            (f"missing(T0.{column})", f"({column} IS NULL)"),
            ("(T0.kind in ['a', 'b'])", "(kind IN ('a', 'b'))"),
        ]
    )


def test_the_evaluator_agrees_with_duckdb():
    chance, nulls = random.Random(7), 0
    with duckdb.connect() as database:
        for _ in range(25):
            cell = lambda: None if chance.random() < 0.2 else chance.randint(-20, 40) / 4  # noqa: E731
            rows = [[chance.choice(["a", "b", "c", None]), cell(), cell()] for _ in range(chance.randint(1, 9))]
            database.execute("CREATE OR REPLACE TABLE t (kind TEXT, x DOUBLE, y DOUBLE)")
            database.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
            evaluate, pairs = evaluator(Result(["kind", "x", "y"], rows)), []
            for name, function in list(AGGREGATES.items()) * 3:
                (number, number_sql), (test, test_sql) = random_number(chance), random_test(chance)
                pairs.append((f"{name}({number}[{test}])", f"{function}({number_sql}) FILTER ({test_sql})"))
            pairs += [(f"count({test})", f"count(*) FILTER ({test_sql})"), (f"all({test})", f"bool_and({test_sql})")]
            pairs += [(f"any({test})", f"bool_or({test_sql})"), ("distinct(T0.x)", "count(DISTINCT x)")]
            expected = database.sql(f"SELECT {', '.join(sql for _, sql in pairs)} FROM t").fetchall()[0]
            for (formula, _), wanted in zip(pairs, expected, strict=True):
                found = evaluate(parse(formula)).item
                nulls += wanted is None
                assert (found if found is None else float(found)) == pytest.approx(
                    wanted if wanted is None else float(wanted), abs=1e-9
                ), (formula, rows)
    assert 20 < nulls < 300


@pytest.mark.parametrize(
    ("formula", "value", "words"),
    [
        ("T0.crates[1]", 800, "the crates figure for Birch"),
        ("total(T0.crates)", 3080, "the total of crates over all four rows"),
        ("total(T0.crates[top(T0.crates, F1)])", 2000, "the total of crates for Alder and Birch"),
        ("total(rest(T0.crates, T0.crates[0]))", 1880, "the total of crates but for the crates figure for Alder"),
        ("T0.crates[T0.depot == 'cedar']", 650, "the crates figure for Cedar"),
        ("count(T0.crates > 700)", 2, "the number of rows where crates is more than 700"),
        (
            "abs(T0.crates[1] - T0.crates[0])",
            400,
            "the gap between the crates figure for Birch and the crates figure for Alder",
        ),
        ("change(T0.crates[1], T0.crates[0]) * 100", 50, None),
        ("rank(T0.crates[2], T0.crates)", 3, None),
        ("rank_low(T0.loads[2], T0.loads)", 2, None),
        ("part(T0.record[0], 2)", 7, None),
        ("days(T0.opened[0], T0.opened[1])", 5, None),
        ("weekday(T0.opened[0]) == 'Monday'", True, None),
        ("total(T0.crates[year(T0.opened) == 2031])", 2000, None),
        ("all(steps(T0.crates) < 0)", True, None),
        ("T0.crates[F1 - 1]", 800, None),
        ("0.1 + 0.2 == 0.3", True, None),
        ("T0.crates[0] + T0.loads[1]", None, None),
        ("T0.crates[3] / T0.loads[3]", None, None),
        ("total(T0.loads[T0.depot == 'Elm'])", None, None),
        ("T0.crates[0] ** 101", None, None),
    ],
)
def test_a_formula_has_its_value_and_its_words(formula, value, words):
    evaluate = evaluator(figures=[2])
    assert evaluate(parse(formula)).item == value
    assert words in (None, in_words(parse(formula), evaluate))


def test_rows_are_called_by_the_column_that_tells_them_apart():
    evaluate = evaluator(Result(["depot", "crates"], [["Alder", 4], ["Birch", 3], ["Cedar", 2], ["Dogwood", 1]]))
    assert in_words(parse("total(T0.crates)"), evaluate) == "the total of crates over all four depots"


def test_a_value_carries_the_cells_that_it_came_from():
    value = evaluator()(parse("(T0.crates / T0.loads)[2] - T0.crates[0]"))
    assert {(column.name, *rows) for column, rows in value.sources} == {("crates", 2), ("loads", 2), ("crates", 0)}


MONTHS = [["2031-01", 100], ["2031-02", 120]]


@pytest.mark.parametrize(
    ("result", "formula", "why"),
    [
        (
            Result(["m", "n"], MONTHS, sql="SELECT m, count(DISTINCT who) n FROM t GROUP BY 1"),
            "total(T0.n)",
            "distinct",
        ),
        (
            Result(["m", "n"], MONTHS, sql="SELECT m, count(DISTINCT who) n FROM t GROUP BY 1"),
            "T0.n[0] + T0.n[1]",
            "distinct",
        ),
        (Result(["m", "n"], MONTHS, sql="SELECT m, avg(x) n FROM t GROUP BY 1"), "mean(T0.n)", "already an average"),
        (Result(["m", "balance"], MONTHS), "total(T0.balance)", "a level"),
        (Result(["currency", "n"], [["USD", 100], ["JPY", 60000]]), "total(T0.n)", "differ in currency"),
        (Result(["k", "n"], [["a", 12], ["b", 8], [None, 20]]), "total(T0.n)", "total of the others"),
        (Result(["m", "n"], MONTHS, truncated=True), "total(T0.n) / 2", "cut short"),
        (Result(["m", "n"], MONTHS, sql="SELECT m, n FROM t LIMIT 2"), "count(T0.m)", "cut short"),
        (Result(["m", "n"], MONTHS, truncated=True), "total(T0.n[0:2])", None),
        (Result(["m", "n"], MONTHS, sql="SELECT m, count(*) n FROM t GROUP BY 1"), "total(T0.n)", None),
        (Result(["account", "balance"], [["a", 1], ["b", 2]]), "total(T0.balance)", None),
        (Result(["m", "balance"], MONTHS), "mean(T0.balance)", None),
    ],
)
def test_the_evaluator_knows_what_may_not_be_added_up(result, formula, why):
    caveat = evaluator(result)(parse(formula)).caveat
    assert caveat is None if why is None else why in caveat.reason


@pytest.mark.parametrize(("label", "sql"), [("Total", None), (None, "SELECT k, sum(n) n FROM t GROUP BY ROLLUP (k)")])
def test_a_roll_up_row_is_not_one_of_the_rows(label, sql):
    evaluate = evaluator(Result(["k", "n"], [["a", 12], ["b", 8], [label, 20]], sql=sql))
    values = [evaluate(parse(text)).item for text in ("total(T0.n)", "greatest(T0.n)", "count(T0.n)", "T0.n[2]")]
    assert values == [20, 12, 2, 20]


def test_an_answer_has_only_so_much_work():
    evaluate = evaluator(Result(["n"], [[Decimal(n)] for n in range(1, 40_000)]))
    with pytest.raises(FormulaError, match="too much work"):
        evaluate(parse("total(T0.n ** (T0.n / T0.n / 3))"))
