"""Feeds entries to an executor, a bounded number at a time, and hands the outcomes back in order."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import TypeAlias

from groundrule.errors import GroundruleError
from groundrule.evaluation.batch.checkpoint import Checkpoint
from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.job import Graded, Job

Chunk: TypeAlias = list[tuple[Entry, str | None]]

_RECORDS_A_CHUNK = 64
_BYTES_A_CHUNK = 2**20
# How far the rest may run ahead of one slow chunk, in rounds of the whole executor.
_ROUNDS_AHEAD = 16


def grade_entries(
    entries: Iterable[Entry],
    job: Job,
    executor: Executor | None = None,
    *,
    in_flight: int = 8,
    rate: float | None = None,
    checkpoint: Checkpoint | None = None,
) -> Iterator[Graded]:
    """Each entry's outcome, in the entries' order. With no executor, the work is done here, one entry at a time.

    At most `in_flight` tasks are with the executor at once, and at most `rate` records a second go to a judge.
    """
    job.check()
    has_judge = bool(job.judges)
    # A judge's answer costs time or money, so each is saved as it comes.
    size = 1 if has_judge or executor is None else _RECORDS_A_CHUNK
    chunks = _chunks(entries, size, checkpoint)
    pace = _Pace(rate if has_judge else None, job)
    if executor is None:
        for chunk in chunks:
            time.sleep(pace.delay(chunk))
            pace.start(chunk)
            yield from pace.finish(chunk, _saved(chunk, job(chunk), checkpoint))
        return

    window = _Window(executor, job, checkpoint, pace)
    try:
        for chunk in chunks:
            while len(window.running) >= in_flight or len(window.waiting) >= in_flight * _ROUNDS_AHEAD:
                yield from window.collect(timeout=None)
            while left := pace.delay(chunk):
                yield from window.collect(timeout=left)
            pace.start(chunk)
            window.submit(chunk)
            yield from window.collect(timeout=0)
        while window.waiting:
            yield from window.collect(timeout=None)
    except BrokenExecutor:
        raise GroundruleError("A worker was killed. With a checkpoint, run the same command again to resume.") from None
    finally:
        window.wind_up()


class _Window:
    def __init__(self, executor: Executor, job: Job, checkpoint: Checkpoint | None, pace: "_Pace") -> None:
        self._executor, self._job, self._checkpoint, self._pace = executor, job, checkpoint, pace
        self.waiting: deque[Future[list[Graded]]] = deque()
        self.running: dict[Future[list[Graded]], Chunk] = {}

    def submit(self, chunk: Chunk) -> None:
        future = self._executor.submit(_run, self._job, _Sealed(chunk))
        self.waiting.append(future)
        self.running[future] = chunk

    def collect(self, timeout: float | None) -> Iterator[Graded]:
        """Saves whatever has finished, and yields what is next in order."""
        if timeout and not self.running:
            time.sleep(timeout)
        for future in wait(self.running, timeout, FIRST_COMPLETED).done:
            chunk = self.running.pop(future)
            self._pace.finish(chunk, _saved(chunk, future.result(), self._checkpoint))
        while self.waiting and self.waiting[0] not in self.running:
            yield from self.waiting.popleft().result()

    def wind_up(self) -> None:
        """After an early stop, such as Ctrl-C, what is under way is paid for, so it is waited for and saved."""
        under_way = [future for future in self.running if not future.cancel()]
        for future in under_way if self._checkpoint else ():
            if future.exception() is None:
                _saved(self.running[future], future.result(), self._checkpoint)


class _Sealed:
    """Dask looks through lists and dataclasses for tasks of its own, which costs more than grading them."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk = chunk


def _run(job: Job, sealed: _Sealed) -> list[Graded]:
    return job(sealed.chunk)


class _Pace:
    def __init__(self, rate: float | None, job: Job) -> None:
        self._gap = 1 / rate if rate else 0.0
        self._next = 0.0
        first = job.grader.judge
        self._only_doubts_go_out = bool(job.grader.escalate) and (first is None or first.family == "local")

    def delay(self, chunk: Chunk) -> float:
        """How long this chunk must wait for its turn. One that needs no call waits for nothing."""
        return max(0.0, self._next - time.monotonic()) if any(_may_call(*each) for each in chunk) else 0.0

    def start(self, chunk: Chunk) -> None:
        self._next = max(time.monotonic(), self._next) + self._gap * sum(_may_call(*each) for each in chunk)

    def finish(self, chunk: Chunk, outcomes: list[Graded]) -> list[Graded]:
        """An answer that the first judge settled made no call, and gives its turn back."""
        for each, graded in zip(chunk, outcomes, strict=True):
            if self._only_doubts_go_out and _may_call(*each) and not (graded.escalated or graded.skipped):
                self._next -= self._gap
        return outcomes


def _may_call(entry: Entry, known: str | None) -> bool:
    return known is None and entry.fault is None


def _chunks(entries: Iterable[Entry], size: int, checkpoint: Checkpoint | None) -> Iterator[Chunk]:
    chunk: Chunk = []
    weight = 0
    for entry in entries:
        chunk.append((entry, checkpoint.find(entry) if checkpoint else None))
        weight += entry.size
        if len(chunk) >= size or weight >= _BYTES_A_CHUNK:
            yield chunk
            chunk, weight = [], 0
    if chunk:
        yield chunk


def _saved(chunk: Chunk, outcomes: list[Graded], checkpoint: Checkpoint | None) -> list[Graded]:
    if checkpoint:
        checkpoint.save(zip((entry for entry, _ in chunk), outcomes, strict=True))
    return outcomes
