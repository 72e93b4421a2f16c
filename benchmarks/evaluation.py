"""What `prove` finds on our chat answers, and how `eval` and `calibrate` grow with the number of cases.

python -m benchmarks.evaluation
"""

import json
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from groundrule import Grader
from groundrule.evaluation.batch import read_records
from groundrule.evaluation.labelled import Judges, RoutingTask, calibrate, evaluate
from groundrule.evaluation.prove import prove
from groundrule.testing import ScriptedJudge

RECORDS = Path(__file__).parent / "data" / "chat-answers.jsonl"
USUAL = 300
TOOLS = [{"name": name, "description": name, "parameters": {"type": "object"}} for name in ("order", "track")]


def guessing(request, _, question):
    """Takes no time, so that what is timed is our own work."""
    sure = Random(request).uniform(0.5, 1)
    return {"track": sure, "order": 1 - sure}


def measure_growth(folder: Path) -> None:
    judge = ScriptedJudge(guessing)
    runs = {
        "eval": lambda task, _: evaluate(task, judge),
        "eval --record": lambda task, n: evaluate(task, Judges(judge, record=folder / f"{n}.json")),
        "calibrate": lambda task, _: calibrate(task, judge),
    }
    seconds = {name: [] for name in runs}
    for n in (30, USUAL, 10 * USUAL):  # The first only loads the libraries.
        requests = ({"request": f"parcel {i}", "expect": "track" if i % 5 else "order"} for i in range(n))
        (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, [{"tools": TOOLS}, *requests])))
        for name, run in runs.items():
            started = time.process_time()
            run(RoutingTask(folder / "cases.jsonl"), n)
            seconds[name].append(time.process_time() - started)
    for name, (_, usual, large) in seconds.items():
        print(f"{name:<14} {usual:5.2f} CPU s for {USUAL} cases; {large / usual:.1f} times that for ten times as many")


def main() -> None:
    for name, measure in prove(read_records(RECORDS), Grader("none")).measures.items():
        print(f"{name:<17} {measure!s:>6}  ({measure.range}, n = {measure.n})")
    with TemporaryDirectory() as folder:
        measure_growth(Path(folder))


if __name__ == "__main__":
    main()
