"""The grader by rules, beside figured and factguard-check in one run, and at ten times the usual size.

python -m benchmarks.grader [FILE]
"""

import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import factguard
import figured

from groundrule import Grader
from groundrule.grader.arithmetic import check_arithmetic
from groundrule.grader.arithmetic.data.outline import outline
from groundrule.grader.prose import check_prose
from groundrule.sql import parse_query

CHAT_ANSWERS = Path(__file__).parent / "data" / "chat-answers.jsonl"
ROUNDS = 5


def as_dicts(record: dict) -> list[list[dict]]:
    return [
        [dict(zip(r["columns"], row, strict=True)) for row in r.get("rows", [])]
        for r in record["results"]
        if "columns" in r
    ]


def passes(grader: Grader) -> Callable[[dict], bool]:
    def check(record: dict) -> bool:
        parse_query.cache_clear()  # Every query is seen for the first time.
        outline.cache_clear()
        report = grader.grade(
            record["answer"], record["results"], question=record["question"], asked_at=record.get("asked_at")
        )
        return report.verdict == "pass"

    return check


TOOLS: dict[str, Callable[[dict], bool]] = {
    "factguard-check": lambda record: factguard.check(record["answer"], record["dicts"]).ok,
    "figured": lambda record: figured.trace(record["answer"], results=record["dicts"]).ok,
    "groundrule, no query check": passes(Grader(judge="none", checks=[check_arithmetic, check_prose])),
    "groundrule": passes(Grader(judge="none")),
}


def seconds(run: Callable[[], object], rounds: int = ROUNDS) -> float:
    """The least processor time of a few runs."""
    laps = []
    for _ in range(rounds):
        started = time.process_time()
        run()
        laps.append(time.process_time() - started)
    return min(laps)


def beside_rivals(path: Path) -> None:
    records = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    laps: dict[str, list[float]] = {name: [] for name in TOOLS}
    for record in records:
        record["dicts"] = as_dicts(record)
        for name, check in TOOLS.items():
            laps[name].append(seconds(lambda check=check, record=record: check(record)))
    print(f"{'':28}{'median ms':>10}{'× factguard':>13}{'wrong flagged':>15}{'true flagged':>14}")
    for name, check in TOOLS.items():
        median = statistics.median(laps[name])
        flagged = {
            ok: statistics.mean(not check(r) for r in records if r["labels"]["ok"] == ok) for ok in (False, True)
        }
        ratio = median / statistics.median(laps["factguard-check"])
        print(f"{name:28}{median * 1000:10.2f}{ratio:13.2f}{flagged[False]:15.1%}{flagged[True]:14.1%}")


def shipments(count: int) -> dict:
    rows = [
        [f"Depot {n:06}", ("North", "South", "East")[n % 3], f"2031-{n % 12 + 1:02}-01", n % 977, n * 0.25]
        for n in range(count)
    ]
    return {"columns": ["depot", "region", "month", "crates", "revenue"], "rows": rows}


def about(result: dict, sentences: int) -> str:
    total = sum(row[3] for row in result["rows"])
    north = sum(row[3] for row in result["rows"] if row[1] == "North")
    lines = [
        f"The depots shipped {total:,} crates in all, and North {north + 1000:,} crates. March was the busiest month."
    ]
    return " ".join([*lines, *(f"{row[0]} shipped {row[3]} crates." for row in (result["rows"] * 10)[:sentences])])


def at_scale() -> None:
    grader = Grader(judge="none")
    for label, sizes in (("rows", [(10_000, 3), (100_000, 3)]), ("sentences", [(200, 100), (200, 1_000)])):
        times = []
        for rows, sentences in sizes:
            result = shipments(rows)
            answer = about(result, sentences)
            times.append(seconds(lambda answer=answer, result=result: grader.grade(answer, result), rounds=3))
        larger = sizes[1][label == "sentences"]
        print(f"{larger:,} {label}: {times[1]:.2f} s, {times[1] / times[0]:.1f} times the time of a tenth as many")
    print(f"Peak memory of this process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def import_time() -> None:
    code = "import time; t = time.perf_counter(); import groundrule; print(time.perf_counter() - t)"
    print(f"import groundrule: {float(subprocess.check_output([sys.executable, '-c', code])) * 1000:.0f} ms")


def main(path: Path = CHAT_ANSWERS) -> None:
    beside_rivals(path)
    at_scale()
    import_time()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
