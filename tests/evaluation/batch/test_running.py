import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count, islice
from pathlib import Path

import psutil
import pytest

from groundrule.errors import JudgeError, UsageError
from groundrule.evaluation.batch import Checkpoint, Entry, Job, executors, grade_entries, running
from groundrule.evaluation.batch.estimate import estimate_run
from groundrule.evaluation.batch.executors import grade_everywhere
from groundrule.judge.scripted import ScriptedJudge
from groundrule.settings import Settings
from tests.core.judge.fake_jev import FakeJev
from tests.evaluation.batch.records import CHECKS, record, write_lines

ROOT = Path(__file__).parents[3]


def entries(how_many=None):
    return (Entry(f"line {number}", record(number)) for number in islice(count(), how_many))


def assert_whole(outcomes, how_many):
    assert [(g.id, g.verdict) for g in outcomes] == [(f"r{n}", "pass" if n % 3 else "fail") for n in range(how_many)]


def judged(reply=True, **options):
    return Job(ScriptedJudge({"*": reply}), checks=CHECKS, **options)


def test_judge_calls_overlap_up_to_the_bound_and_order_is_kept():
    together, inside, most = threading.Barrier(4, timeout=20), set(), []

    def reply(state, _):
        inside.add(state["test"])
        together.wait()
        most.append(len(inside))
        time.sleep(hash(state["test"]) % 5 / 1000)
        inside.remove(state["test"])
        return True

    with ThreadPoolExecutor(16) as pool:
        assert_whole(grade_entries(entries(20), judged(reply), pool, in_flight=4), 20)
    assert max(most) == 4


def test_calls_keep_within_the_rate():
    started = time.monotonic()
    assert_whole(grade_everywhere(entries(11), judged(), rate=50), 11)
    assert time.monotonic() - started >= 10 / 50


def test_an_endless_input_is_streamed():
    with ThreadPoolExecutor(2) as pool, closing(grade_entries(entries(), Job("none", checks=CHECKS), pool)) as outcomes:
        assert_whole(islice(outcomes, 200), 200)


def test_processes_take_over_from_a_certain_size(monkeypatch):
    monkeypatch.setattr(executors, "RECORDS_BEFORE_PROCESSES", 5)
    outcomes = grade_everywhere(entries(300), Job("none", checks=CHECKS), workers=2)
    first = list(islice(outcomes, 10))
    assert psutil.Process().children()
    assert_whole([*first, *outcomes], 300)


def test_a_fault_of_ours_costs_one_record():
    class Brittle(Entry):
        def fields(self, mapping):
            return 1 / 0

    first, _, last = entries(3)
    outcomes = list(grade_entries([first, Brittle("line 1"), last], Job("none", checks=CHECKS)))
    assert [(g.id, g.verdict) for g in outcomes] == [("r0", "fail"), (None, "error"), ("r2", "pass")]
    assert "line 1: groundrule failed on this record (ZeroDivisionError" in outcomes[1].report.error


def calls_made(job, path, given):
    with closing(Checkpoint(path, job)) as checkpoint:
        outcomes = list(grade_entries(given, job, checkpoint=checkpoint))
    return len(job.judge.calls), outcomes


def test_a_checkpoint_spares_calls_only_for_the_same_record_and_job(tmp_path):
    path = tmp_path / "run.checkpoint"
    assert calls_made(judged(JudgeError("down")), path, entries(5))[0] == 5
    calls, first = calls_made(judged(), path, entries(5))
    assert calls == 5
    calls, second = calls_made(judged(), path, entries(7))
    assert (calls, [g.json for g in second[:5]]) == (2, [g.json for g in first])
    assert calls_made(judged(), path, [Entry("line 0", record(0, answer="Edited."))])[0] == 1
    assert calls_made(judged(settings=Settings(locale="de_DE")), path, entries(7))[0] == 7


def test_calls_under_way_at_an_early_stop_are_saved(tmp_path):
    together = threading.Barrier(4, timeout=20)

    def reply(state, _):
        together.wait()
        time.sleep(0 if "0?" in state["test"] else 0.3)
        return True

    job = judged(reply)
    with closing(Checkpoint(tmp_path / "c", job)) as checkpoint, ThreadPoolExecutor(4) as pool:
        outcomes = grade_entries(entries(4), job, pool, in_flight=4, checkpoint=checkpoint)
        next(outcomes)
        outcomes.close()
    assert (len(job.judge.calls), calls_made(judged(), tmp_path / "c", entries(8))[0]) == (4, 4)


def test_another_file_is_never_taken_for_a_checkpoint(tmp_path):
    with closing(sqlite3.connect(tmp_path / "cache.db")) as db:
        db.execute("CREATE TABLE precious (n)")
    (tmp_path / "notes.txt").write_text("precious notes")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(UsageError):
            Checkpoint(path, judged())
        assert path.read_bytes() == before


# The judge notes each call in a file, and hangs on the records that are named to it.
RUN = """
import sys, time
from pathlib import Path
from groundrule.evaluation.batch import Job
from groundrule.evaluation.batch.outputs import Outputs
from groundrule.evaluation.batch.run import Run
from groundrule.judge.scripted import ScriptedJudge
from tests.evaluation.batch.records import CHECKS

source, output, bill, *hang_on = sys.argv[1:]

def reply(state, *_):
    number = state["test"].split()[-1].strip("?")
    with open(bill, "a") as calls:
        calls.write(number + " ")
    time.sleep(600 if number in hang_on else 0)
    return True

job = Job(ScriptedJudge(reply) if bill else "none", checks=CHECKS)
Run([source], job, Outputs(path=Path(output)), workers=2).grade()
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def test_after_a_kill_nothing_is_lost_doubled_or_paid_for_twice(tmp_path):
    source, output = write_lines(tmp_path / "in.jsonl", map(record, range(20))), tmp_path / "out.jsonl"
    bill = tmp_path / "bill"
    bill.touch()
    command = [sys.executable, "-c", RUN, source, output, bill]
    # The first call hangs, so those that are answered finish out of order.
    with subprocess.Popen([*command, "0", "11"], cwd=ROOT) as process:
        try:
            wait_for(lambda: "11" in bill.read_text().split())
        finally:
            process.kill()
    assert not output.exists()
    subprocess.run(command, cwd=ROOT, check=True, timeout=120)

    assert Counter(map(int, bill.read_text().split())) == Counter([*range(20), 0, 11])
    assert [line.split('"')[3] for line in output.read_text().splitlines()] == [f"r{n}" for n in range(20)]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bill", "in.jsonl", "out.jsonl"]


def test_workers_do_not_outlive_a_killed_run(tmp_path):
    lines = write_lines(tmp_path / "in.jsonl", map(record, range(600))).read_bytes()
    command = [sys.executable, "-c", RUN, "-", tmp_path / "out.jsonl", ""]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            process.stdin.write(lines)
            process.stdin.flush()
            wait_for(lambda: len(psutil.Process(process.pid).children()) >= 2)
            children = psutil.Process(process.pid).children()
        finally:
            process.kill()

    def is_gone(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(lambda: all(map(is_gone, children)))


def test_a_dask_cluster_survives_the_loss_of_a_worker(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(running, "_RECORDS_A_CHUNK", 4)  # So that 400 are more than a run ever reads ahead.
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        job = Job("none", checks=CHECKS)
        outcomes = grade_everywhere(entries(400), job, scheduler=cluster.scheduler_address)
        first = list(islice(outcomes, 8))
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert_whole([*first, *outcomes], 400)


def test_a_dry_run_counts_the_calls_and_makes_none(tmp_path):
    with FakeJev() as jev:
        job = Job(jev.judge(), checks=CHECKS)
        estimate = estimate_run([*entries(4), Entry("line 5", b"{")], job)
        assert (estimate.records, estimate.unreadable, estimate.calls, jev.requests) == (5, 1, 4, [])
    assert estimate.input_tokens > 0
    assert estimate.cost == pytest.approx(estimate.input_tokens * 0.042e-6)
    assert "4 calls" in str(estimate)
