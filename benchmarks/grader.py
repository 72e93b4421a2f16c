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
from multiprocessing import get_context
from pathlib import Path

import factguard
import figured

from groundrule import Grader
from groundrule.grader.claim_check import check_claims
from groundrule.grader.prose import check_prose
from groundrule.grader.tables.outline import outline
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
    "groundrule, no query check": passes(Grader(judge="none", checks=[check_claims, check_prose])),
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


def about(result: dict, sentences: int, slip: int = 0) -> str:
    total = sum(row[3] for row in result["rows"])
    north = sum(row[3] for row in result["rows"] if row[1] == "North")
    lines = [f"The depots shipped {total:,} crates in all. North shipped {north + slip:,} crates."]
    return " ".join([*lines, *(f"{row[0]} shipped {row[3]} crates." for row in (result["rows"] * 10)[:sentences])])


def time_and_memory(rows: int, sentences: int, slip: int) -> tuple[float, float]:
    """Run it in a process of its own, so that the peak is this job's."""
    grader, result = Grader(judge="none"), shipments(rows)
    answer = about(result, sentences, slip)
    grader.grade("Loading takes 1 answer.", shipments(2))
    taken = seconds(lambda: grader.grade(answer, result), rounds=1)
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def at_scale() -> None:
    sizes = {
        "100,000 rows, a true answer": [(10_000, 3, 0), (100_000, 3, 0)],
        "100,000 rows, a wrong total": [(10_000, 3, 1000), (100_000, 3, 1000)],
        "1,000 sentences": [(200, 100, 0), (200, 1_000, 0)],
    }
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for label, pair in sizes.items():
            (small, _), (large, megabytes) = (pool.apply(time_and_memory, size) for size in pair)
            print(f"{label}: {large:.2f} s and {megabytes:.0f} MB; {large / small:.1f} times the time of a tenth")


def import_time() -> None:
    code = "import time; t = time.perf_counter(); import groundrule; print(time.perf_counter() - t)"
    print(f"import groundrule: {float(subprocess.check_output([sys.executable, '-c', code])) * 1000:.0f} ms")


def main(path: Path = CHAT_ANSWERS) -> None:
    beside_rivals(path)
    at_scale()
    import_time()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
