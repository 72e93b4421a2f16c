"""How often the query check catches a wrong join or grain: by names alone, with declared keys, and with probes.

python -m benchmarks.joins [--misses] [PAIRS]
"""

import argparse
import sqlite3
import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import duckdb

from benchmarks.query import ASKED_AT, Pair, read_pairs
from groundrule import Grader, Settings, record
from groundrule.grader import Report, Result
from groundrule.grader.query import check_query

CASES = Path(__file__).parent / "data" / "joins"
MODES = ("names", "keys", "probes")


@cache
def _connection(dialect: str, *, probe: bool):
    tables = (CASES / "tables.sql").read_text("utf-8")
    if dialect == "sqlite":
        connection = sqlite3.connect(":memory:")
        connection.executescript(tables)
    else:
        connection = duckdb.connect(config={"threads": 1}).execute(tables)
    return record(connection, probe=probe, probe_seconds=30)


def run(pair: Pair, mode: str = "keys") -> Result:
    connection = _connection(pair.dialect, probe=mode == "probes")
    connection.execute(pair.sql).fetchall()
    result = connection.results[-1]
    return replace(result, database=None) if mode == "names" else result


@cache
def _grader(dialect: str) -> Grader:
    return Grader("none", settings=Settings(dialect=dialect), checks=[check_query])


def grade(pair: Pair, mode: str) -> Report:
    return _grader(pair.dialect).grade("Here it is.", run(pair, mode), question=pair.question, asked_at=ASKED_AT)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="?", type=Path, default=CASES / "pairs.txt")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args(arguments or [])
    print(f"{'':<15}{'pass':>8}{'review':>8}{'fail':>8}")
    for mode in MODES:
        tally: Counter[tuple[str, str]] = Counter()
        for pair in read_pairs(options.pairs):
            report = grade(pair, mode)
            tally["wrong" if pair.fault else "right", report.verdict] += 1
            if options.misses and ((report.verdict != "pass") != bool(pair.fault) or report.skipped or report.error):
                said = [f"{finding.severity}: {finding.message}" for finding in report.findings]
                print(f"{mode} {pair.fault or 'right'}", pair.question, pair.sql, *said, *report.skipped, sep="\n    ")
        for group in ("right", "wrong"):
            print(f"{mode:<8}{group:<7}", *(f"{tally[group, verdict]:>7}" for verdict in ("pass", "review", "fail")))


if __name__ == "__main__":
    main(sys.argv[1:])
