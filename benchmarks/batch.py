"""`groundrule grade --judge none` at scale: peak memory as the records grow, and two cores against one.

python -m benchmarks.batch [RECORDS] [FILE]
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import psutil

ONE_CORE_RECORDS = 5_000
ANSWERS = Path(__file__).parent / "data" / "chat-answers.jsonl"
GRADE = [sys.executable, "-c", "from groundrule.cli.main import main; main()", "grade", "--judge", "none"]


@dataclass
class Measured:
    seconds: float = 0.0
    peak_megabytes: float = 0.0
    """Of the largest process."""
    cpu_seconds: float = 0.0
    parent_cpu_seconds: float = 0.0


def write_records(path: Path, source: Path, count: int) -> Path:
    """Each differs from the others, so that the checkpoint grows as it would on real records."""
    records = [json.loads(line) for line in source.read_text("utf-8").splitlines()]
    with path.open("w", encoding="utf-8") as file:
        for number, record in zip(range(count), cycle(records)):
            file.write(json.dumps(record | {"id": number}) + "\n")
    return path


def measure(records: Path, count: int, workers: int) -> Measured:
    output, measured, cpu = records.with_name("reports.jsonl"), Measured(), {}
    started = time.perf_counter()
    with psutil.Popen([*GRADE, records, "--workers", str(workers), "-o", output], stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                for process in (run, *run.children()):
                    measured.peak_megabytes = max(measured.peak_megabytes, process.memory_info().rss / 1e6)
                    cpu[process.pid] = sum(process.cpu_times()[:2])
            time.sleep(0.2)
    measured.seconds = time.perf_counter() - started
    measured.cpu_seconds, measured.parent_cpu_seconds = sum(cpu.values()), cpu[run.pid]
    with output.open() as reports:
        if run.returncode > 1 or sum(1 for _ in reports) != count:
            raise SystemExit("The run did not grade every record.")
    return measured


def main(count: int = ONE_CORE_RECORDS, source: Path = ANSWERS) -> None:
    runs = {}
    with tempfile.TemporaryDirectory() as folder:
        for size, workers in ((count // 10, 2), (count, 2), (min(count, ONE_CORE_RECORDS), 1)):
            run = runs[size, workers] = measure(
                write_records(Path(folder, "records.jsonl"), source, size), size, workers
            )
            print(
                f"{size:>9,} records, --workers {workers}: {run.seconds:6.1f} s, {run.cpu_seconds:6.1f} s of CPU, "
                f"{size / run.seconds:6,.0f} a second, {run.peak_megabytes:4.0f} MB in the largest process",
                flush=True,
            )
    small, two, one = runs.values()
    scale = count / min(count, ONE_CORE_RECORDS)
    print(f"Memory at ten times the records: {two.peak_megabytes / small.peak_megabytes:.2f} times")
    print(f"Two cores against one: {scale * one.seconds / two.seconds:.2f} times")
    # On a busy machine the wall clock says little, but CPU time still bounds what idle cores could give.
    print(f"The same from CPU time, at best: {2 * scale * one.cpu_seconds / two.cpu_seconds:.2f} times")
    print(f"Share of the work left to the parent process: {two.parent_cpu_seconds / two.cpu_seconds:.0%}")


if __name__ == "__main__":
    main(*(read(argument) for read, argument in zip((int, Path), sys.argv[1:], strict=False)))
