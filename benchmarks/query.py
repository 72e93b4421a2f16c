"""How often the query check catches a wrong query, how often it troubles a right one, and what it costs.

python -m benchmarks.query [--judge local] [--misses] [FILE ...]
"""

import argparse
import json
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
import sqlglot

from groundrule import Grader, Settings
from groundrule.grader.query import check_query
from groundrule.sql import parse_query

CASES = Path(__file__).parent / "data" / "queries"
ASKED_AT = "2026-05-20"
_LINE = re.compile(r"(?:\+|- (?P<fault>\w+)) (?:\[(?P<dialect>\w+)\] )?(?P<sql>.+)")


@dataclass(frozen=True)
class Pair:
    question: str
    sql: str
    dialect: str
    fault: str | None

    def record(self) -> dict:
        """The answer repeats the question and the first rows, as a chat answer tends to."""
        results = [_run(sql.strip(), self.dialect) for sql in self.sql.split(";;")]
        rows = "; ".join(", ".join(map(str, row)) for result in results for row in result["rows"][:5])
        return {
            "answer": f"{self.question}\n{rows}",
            "results": results,
            "question": self.question,
            "asked_at": ASKED_AT,
        }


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


def _run(sql: str, dialect: str) -> dict:
    """Queries in other dialects do not run here, and get one empty row."""
    if dialect != "duckdb":
        columns = [f"column {place}" for place, _ in enumerate(sqlglot.parse_one(sql, read=dialect).selects)]
        return {"sql": sql, "columns": columns, "rows": [[None] * len(columns)]}
    cursor = database().execute(re.sub(r"current_date|now\(\)", f"DATE '{ASKED_AT}'", sql))
    return {"sql": sql, "columns": [column[0] for column in cursor.description], "rows": cursor.fetchall()}


@cache
def grader(judge: str, dialect: str) -> Grader:
    return Grader(judge, settings=Settings(dialect=dialect), checks=[check_query])


def score(path: Path, judge: str, show_misses: bool) -> dict:
    tally, parses, checks = defaultdict(list), [], []
    for pair in read_pairs(path):
        record = pair.record()
        parse_query.cache_clear()
        started = time.process_time()
        for result in record["results"]:
            parse_query(result["sql"], pair.dialect)
        parsed = time.process_time()
        report = grader(judge, pair.dialect).grade(**record)
        parses.append(parsed - started)
        checks.append(time.process_time() - parsed)
        flagged, failed = report.verdict != "pass", report.verdict == "fail"
        group = "wrong" if pair.fault else "right"
        tally[f"{group}_flagged"].append(flagged)
        tally[f"{group}_failed"].append(failed)
        if pair.fault:
            tally[f"caught_{pair.fault}"].append(flagged)
        if show_misses and flagged != bool(pair.fault):
            said = [f"{finding.severity}: {finding.message}" for finding in report.findings]
            print(pair.fault or "right", pair.question, pair.sql, *said, *report.notes, *report.skipped, sep="\n    ")
    figures = {name: f"{sum(outcomes)}/{len(outcomes)}" for name, outcomes in sorted(tally.items())}
    ratio = statistics.median(checks) / statistics.median(parses)
    return figures | {"check_ms": round(1000 * statistics.median(checks), 2), "check_over_parse": round(ratio, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(CASES.glob("*.txt")))
    parser.add_argument("--judge", default="none")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    for path in options.files:
        print(path.name, json.dumps(score(path, options.judge, options.misses)))


if __name__ == "__main__":
    main()
