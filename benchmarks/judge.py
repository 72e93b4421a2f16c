"""What the embedded judge costs on one core: python -m benchmarks.judge

Times are CPU time, with nothing remembered from one answer to the next. Start-up and memory are those of a fresh
process, once the files are there.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.prose import DATA, Record, grade, read_lines
from groundrule import Grader
from groundrule.grader.prose import check_prose
from groundrule.judge import LocalJudge
from groundrule.judge.embedded import files

CLAUSE = "Birch shipped fewer crates after a forklift caught fire. "
HYPOTHESIS = "One thing caused another."


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def times_of(grader: Grader, records: list[Record]) -> list[float]:
    times = []
    for record in records:
        LocalJudge().models.forget()
        times.append(seconds(partial(grade, grader, record["answer"], record)))
    return times


def in_a_fresh_process() -> None:
    """Prints the figures that depend on nothing else having been loaded."""
    import resource

    judge = LocalJudge()
    grader = Grader(judge)
    judge.warm()
    ready = time.process_time()
    times = times_of(grader, read_lines(DATA / "chat-answers.jsonl"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps([ready, peak, times]))


def with_more_rows(record: Record) -> Record:
    """Ten times the rows, each copy with texts of its own."""
    results = [
        result | {"rows": [[_renamed(cell, copy) for cell in row] for copy in range(10) for row in result["rows"]]}
        for result in record["results"]
    ]
    return record | {"results": results}


def _renamed(cell: object, copy: int) -> object:
    return f"{cell} {copy}" if copy and isinstance(cell, str) else cell


def model_rows() -> list[tuple[str, str]]:
    judge = LocalJudge()
    judge.warm()

    def typical(work: Callable[[], object]) -> float:
        return 1000 * statistics.median(judge.models.forget() or seconds(work) for _ in range(7))

    short, long = (typical(partial(judge.models.entail, CLAUSE * n, HYPOTHESIS)) for n in (1, 10))
    return [
        ("one entailment", f"{short:.0f} ms; x{long / short:.1f} at ten times the premise"),
        ("one embedding", f"{typical(partial(judge.models.embed, [CLAUSE])):.1f} ms"),
    ]


def prose_row(judge: str) -> tuple[str, str]:
    """The prose check alone, less the cost of reading the evidence and writing the report."""
    records = read_lines(DATA / "chat-answers.jsonl")[::4]
    longer = [record | {"answer": "\n\n".join([record["answer"]] * 10)} for record in records]
    prose, nothing = Grader(judge, checks=[check_prose]), Grader(judge, checks=[])
    times_of(prose, records)
    usual, by_length, by_rows = (
        statistics.fmean(times_of(prose, some)) - statistics.fmean(times_of(nothing, some))
        for some in (records, longer, list(map(with_more_rows, records)))
    )
    growth = f"x{by_length / usual:.1f} at ten times the answer, x{by_rows / usual:.1f} the rows"
    return f"prose check, {judge}", f"mean {1000 * usual:.2f} ms; {growth}"


def main() -> None:
    files.pull()
    program = "from benchmarks.judge import in_a_fresh_process; in_a_fresh_process()"
    ready, peak, times = json.loads(
        subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[1])
    )
    by_rules = times_of(Grader("none"), read_lines(DATA / "chat-answers.jsonl"))
    median, mean, slow = statistics.median(times), statistics.fmean(times), statistics.quantiles(times, n=20)[-1]
    rows = [
        ("ready", f"{ready:.1f} s"),
        ("peak resident", f"{peak:.0f} MB"),
        ("a chat answer", f"median {1000 * median:.0f} ms, mean {1000 * mean:.0f} ms, p95 {1000 * slow:.0f} ms"),
        ("against rules alone", f"x{mean / statistics.fmean(by_rules):.1f} by the mean"),
        *model_rows(),
        prose_row("none"),
        prose_row("local"),
    ]
    for title, figures in rows:
        print(f"{title:<22}{figures}")


if __name__ == "__main__":
    main()
