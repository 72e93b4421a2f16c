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
    has_judge = job.grader.judge is not None
    # A judge's answer costs time or money, so each is saved as it comes.
    size = 1 if has_judge or executor is None else _RECORDS_A_CHUNK
    chunks = _chunks(entries, size, checkpoint)
    pace = _Pace(rate if has_judge else None)
    if executor is None:
        for chunk in chunks:
            time.sleep(pace.delay(chunk))
            yield from _saved(chunk, job(chunk), checkpoint)
        return

    window = _Window(executor, job, checkpoint)
    try:
        for chunk in chunks:
            while len(window.running) >= in_flight or len(window.waiting) >= in_flight * _ROUNDS_AHEAD:
                yield from window.collect(timeout=None)
            until = time.monotonic() + pace.delay(chunk)
            while (left := until - time.monotonic()) > 0:
                yield from window.collect(timeout=left)
            window.submit(chunk)
            yield from window.collect(timeout=0)
        while window.waiting:
            yield from window.collect(timeout=None)
    except BrokenExecutor:
        raise GroundruleError("A worker was killed. With a checkpoint, run the same command again to resume.") from None
    finally:
        window.wind_up()


class _Window:
    def __init__(self, executor: Executor, job: Job, checkpoint: Checkpoint | None) -> None:
        self._executor, self._job, self._checkpoint = executor, job, checkpoint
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
            _saved(self.running.pop(future), future.result(), self._checkpoint)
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
    def __init__(self, rate: float | None) -> None:
        self._gap = 1 / rate if rate else 0.0
        self._next = 0.0

    def delay(self, chunk: Chunk) -> float:
        """How long this chunk must wait for its turn. One that needs no call waits for nothing."""
        calls = sum(known is None and entry.fault is None for entry, known in chunk)
        if not calls:
            return 0.0
        now = time.monotonic()
        turn = max(now, self._next)
        self._next = turn + calls * self._gap
        return turn - now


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
