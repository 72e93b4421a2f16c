"""True sentences about random tables pass, and the same sentences with one thing spoiled do not.

DuckDB computes the expected values, so the grader's arithmetic is never checked against itself.
"""

import random
from decimal import ROUND_HALF_UP, Decimal

import duckdb
import pytest

from groundrule import Grader
from groundrule.grader.claim_check import check_claims

GRADER = Grader(judge="none", checks=[check_claims])
NAMES = ["Arden", "Bexley", "Corwen", "Dalby", "Elgin", "Frome", "Goole", "Hythe", "Ilkley"]
MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August"]
NOUNS = ["parcels", "loans", "visits", "barrels", "claims", "permits"]

BY_PLACE = [
    ("{a} had {x} {n}.", "SELECT {n} FROM t WHERE k = '{a}'"),
    ("- **{a}**: {x} {n}", "SELECT {n} FROM t WHERE k = '{a}'"),
    ("| Town | {n} |\n|---|---|\n| {a} | {x} |", "SELECT {n} FROM t WHERE k = '{a}'"),
    ("There were {x} {n} in total.", "SELECT sum({n}) FROM t"),
    ("{a} and {b} had {x} {n} combined.", "SELECT sum({n}) FROM t WHERE k IN ('{a}', '{b}')"),
    ("The average was {x} {n}.", "SELECT avg({n}) FROM t"),
    ("The median was {x} {n}.", "SELECT median({n}) FROM t"),
    ("{a} had {x} more {n} than {b}.", "SELECT max({n}) - min({n}) FROM t WHERE k IN ('{a}', '{b}')"),
    ("{a} had {x}% of all {n}.", "SELECT 100 * sum({n}) FILTER (k = '{a}') / sum({n}) FROM t"),
    ("{a} had {x} {n} per {m}.", "SELECT {n} / {m} FROM t WHERE k = '{a}'"),
]
BY_MONTH = [
    ("{a} had {x} {n}.", "SELECT {n} FROM t WHERE k = '{a}'"),
    (
        "The running total reached {x} {n} by {a}.",
        "SELECT sum({n}) FROM t WHERE i <= (SELECT i FROM t WHERE k = '{a}')",
    ),
    (
        "{a} had {x}% more {n} than {b}.",
        "SELECT 100 * (max({n}) - min({n})) / min({n}) FROM t WHERE k IN ('{a}', '{b}')",
    ),
]


class World:
    def __init__(self, seed, monthly):
        self.random = random.Random(seed)
        size = self.random.randint(4, 8)
        self.labels = MONTHS[:size] if monthly else self.random.sample(NAMES, size)
        noun, other = self.random.sample(NOUNS, 2)
        counts, others = self.random.sample(range(2_000, 9_000, 37), size), self.random.sample(range(20, 90), size)
        cells = [f"2031-{n + 1:02}" for n in range(size)] if monthly else self.labels
        self.result = {
            "columns": ["month" if monthly else "town", noun, other],
            "rows": list(zip(cells, counts, others, strict=True)),
        }
        self.ranked = [label for _, label in sorted(zip(counts, self.labels, strict=True), reverse=True)]
        a, b = sorted(self.random.sample(self.labels, 2), key=self.ranked.index)
        self.words = {"a": a, "b": b, "n": noun, "m": other}
        self.rows = list(zip(range(size), self.labels, counts, others, strict=True))

    def value(self, database, sql):
        rows = ", ".join(map(str, self.rows))
        query = "WITH t(i, k, {n}, {m}) AS (VALUES {rows}) " + sql
        value = Decimal(str(database.sql(query.format(rows=rows, **self.words)).fetchall()[0][0]))
        return value.quantize(Decimal(1) if value == int(value) else Decimal("0.1"), ROUND_HALF_UP)

    def grade(self, sentence, **changes):
        words = {**self.words, "m": self.words["m"].removesuffix("s"), **changes}
        return GRADER.grade(sentence.format(**words), self.result)


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        yield connection


@pytest.mark.parametrize(
    ("monthly", "sentence", "sql"), [*((False, *pair) for pair in BY_PLACE), *((True, *pair) for pair in BY_MONTH)]
)
def test_a_true_figure_passes_and_a_spoiled_one_is_flagged(database, monthly, sentence, sql):
    for seed in range(20):
        world = World(seed, monthly)
        value = world.value(database, sql)
        true = world.grade(sentence, x=f"{value:,}")
        assert true.verdict == "pass" and not true.counts["unchecked"], str(true)
        spoiled = (value * Decimal(world.random.choice(["0.87", "1.13"])) + 1).quantize(value)
        report = world.grade(sentence, x=f"{spoiled:,}")
        assert report.findings or spoiled == value, str(report)
        assert report.verdict != "fail" or report.corrected() == true.answer, str(report)


@pytest.mark.parametrize("monthly", [False, True])
def test_a_figure_under_another_name_fails(database, monthly):
    sentence, sql = BY_PLACE[0]
    for seed in range(20):
        world = World(seed, monthly)
        report = world.grade(sentence, x=f"{world.value(database, sql):,}", a=world.words["b"])
        assert [(finding.severity, finding.kind) for finding in report.findings] == [("fail", "entity")], str(report)


@pytest.mark.parametrize("monthly", [False, True])
def test_a_flipped_direction_is_flagged(monthly):
    for seed in range(20):
        world = World(seed, monthly)
        for sentence, true, false, who in [
            ("{a} had {x} {n} than {b}.", "more", "fewer", {}),
            ("{a} had the {x} {n}.", "most", "fewest", {"a": world.ranked[0]}),
        ]:
            assert world.grade(sentence, x=true, **who).verdict == "pass"
            assert [finding.kind for finding in world.grade(sentence, x=false, **who).findings] == ["comparison"]
