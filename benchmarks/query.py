"""How often the query check catches a wrong query, how often it troubles a right one, and what it costs.

python -m benchmarks.query [--judge local] [--misses] [FILE ...]
"""

import argparse
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
import sqlglot

from groundrule import Grader, Settings
from groundrule.grader import Report
from groundrule.grader.query import check_query
from groundrule.sql import parse_query

CASES = Path(__file__).parent / "data" / "queries"
ASKED_AT = "2026-05-20"
_LINE = re.compile(r"(?:\+|- (?P<fault>\w+)) (?:\[(?P<dialect>\w+)\] )?(?P<sql>.+)")


@dataclass(frozen=True)
class Pair:
    question: str
    sql: str
    dialect: str = "duckdb"
    fault: str | None = None

    def grade(self, judge: str = "none") -> Report:
        return _grader(judge, self.dialect).grade(**_record(self))


def read_pairs(path: Path) -> Iterator[Pair]:
    question = ""
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("? "):
            question = line[2:]
        elif pair := _LINE.fullmatch(line):
            yield Pair(question, pair["sql"], pair["dialect"] or "duckdb", pair["fault"])


@cache
def database() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"threads": 1})
    connection.execute((CASES / "tables.sql").read_text("utf-8"))
    return connection


@cache
def _record(pair: Pair) -> dict:
    """The answer repeats the question and the first rows, as a chat answer tends to."""
    results = [_run(sql.strip(), pair.dialect) for sql in pair.sql.split(";;")]
    rows = "; ".join(", ".join(map(str, row)) for result in results for row in result["rows"][:5])
    return {"answer": f"{pair.question}\n{rows}", "results": results, "question": pair.question, "asked_at": ASKED_AT}


def _run(sql: str, dialect: str) -> dict:
    """Queries in other dialects do not run here, and get one empty row."""
    if dialect != "duckdb":
        columns = [f"column {place}" for place, _ in enumerate(sqlglot.parse_one(sql, read=dialect).selects)]
        return {"sql": sql, "columns": columns, "rows": [[None] * len(columns)]}
    cursor = database().execute(re.sub(r"current_date|now\(\)", f"DATE '{ASKED_AT}'", sql))
    return {"sql": sql, "columns": [column[0] for column in cursor.description], "rows": cursor.fetchall()}


@cache
def _grader(judge: str, dialect: str) -> Grader:
    return Grader(judge, settings=Settings(dialect=dialect), checks=[check_query])


def print_accuracy(path: Path, judge: str, show_misses: bool) -> None:
    tally: Counter[tuple[str, str]] = Counter()
    for pair in read_pairs(path):
        report = pair.grade(judge)
        tally["wrong" if pair.fault else "right", report.verdict] += 1
        if show_misses and (report.verdict != "pass") != bool(pair.fault):
            said = [f"{finding.severity}: {finding.message}" for finding in report.findings]
            print(pair.fault or "right", pair.question, pair.sql, *said, *report.notes, *report.skipped, sep="\n    ")
    for group in ("right", "wrong"):
        print(f"{path.name:<12}{group:<7}", *(f"{tally[group, verdict]:>7}" for verdict in ("pass", "review", "fail")))


def _milliseconds(work: Callable[[], object]) -> float:
    spent = []
    for _ in range(3):
        started = time.process_time()
        work()
        spent.append(time.process_time() - started)
    return 1000 * min(spent)


def _costs(pair: Pair) -> tuple[float, float]:
    """Of parsing the SQL, which all checks share, and of the query check given the tree."""
    queries = [result["sql"] for result in _record(pair)["results"]]
    parsing = _milliseconds(lambda: [parse_query.__wrapped__(sql, pair.dialect) for sql in queries])
    return parsing, _milliseconds(pair.grade)


def _sized(columns: int) -> Pair:
    sums = ", ".join(f"sum(cost) FILTER (age > {place}) AS over_{place}" for place in range(columns))
    return Pair("What did visits cost last month?", f"SELECT {sums} FROM visits WHERE month(visit_date) = 4")


def print_costs(pairs: Sequence[Pair]) -> None:
    rows = {"median pair": tuple(map(statistics.median, zip(*map(_costs, pairs), strict=True)))}
    rows |= {f"{columns} columns": _costs(_sized(columns)) for columns in (5, 50, 500)}
    print(f"\n{'':<14}{'parse ms':>9}{'check ms':>9}{'ratio':>7}")
    for name, (parsing, checking) in rows.items():
        print(f"{name:<14}{parsing:>9.2f}{checking:>9.2f}{checking / parsing:>7.2f}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(CASES.glob("*.txt")))
    parser.add_argument("--judge", default="none")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args(arguments or [])
    print(f"{'':<19}{'pass':>8}{'review':>8}{'fail':>8}")
    for path in options.files:
        print_accuracy(path, options.judge, options.misses)
    print_costs([pair for path in options.files for pair in read_pairs(path)])


if __name__ == "__main__":
    main(sys.argv[1:])
