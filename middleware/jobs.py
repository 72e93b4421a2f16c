"""Waiting, done two ways, so that the pipeline's logic is written once.

The logic is a generator: `value = yield Job(...)`. An error or a timeout is raised at that line.
"""

import asyncio
import contextvars
import threading
from collections.abc import Awaitable, Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from groundrule.generators import adrive, drive

T = TypeVar("T")

MAX_WAITING = 1_000
_WORKERS = 4

_watched: contextvars.ContextVar[list[Future[Any]]] = contextvars.ContextVar("groundrule_threads")


@dataclass(frozen=True)
class Job:
    blocking: Callable[[], Any]
    awaitable: Callable[[], Awaitable[Any]] | None = None
    """Left out, an async caller runs `blocking` on a thread."""
    seconds: float | None = None

    def perform(self) -> Any:
        return self.blocking() if self.seconds is None else _on_a_thread(self.blocking).result(self.seconds)

    async def aperform(self) -> Any:
        async with asyncio.timeout(self.seconds):
            return await (self.awaitable() if self.awaitable else off_the_loop(self.blocking))


Jobs: TypeAlias = Generator[Job, Any, T]


def run(jobs: Jobs[T]) -> T:
    return drive(jobs, Job.perform, BaseException)


async def arun(jobs: Jobs[T]) -> T:
    return await adrive(jobs, Job.aperform, BaseException)


def off_the_loop(work: Callable[[], T]) -> Awaitable[T]:
    """Unlike `asyncio.to_thread`, this never queues behind a judge that has filled the loop's pool."""
    return asyncio.wrap_future(_on_a_thread(work))


@contextmanager
def watching_threads() -> Iterator[list[Future[Any]]]:
    """Lists the work that the block puts on threads, which may outlive it."""
    started: list[Future[Any]] = []
    token = _watched.set(started)
    try:
        yield started
    finally:
        _watched.reset(token)


def _on_a_thread(work: Callable[[], T]) -> Future[T]:
    """A call cannot be interrupted, so one that overruns is left on a thread that does not delay exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    _watched.get([]).append(future)

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[settle], daemon=True).start()
    return future


class Background:
    """Work that nobody waits for. Past `MAX_WAITING`, more is dropped, so that a slow judge cannot fill memory."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_WORKERS, "groundrule-shadow")
        self._changed = threading.Condition()
        self._waiting = 0

    def start(self, jobs: Jobs[None]) -> bool:
        with self._changed:
            if self._waiting >= MAX_WAITING:
                return False
            try:
                future = self._pool.submit(contextvars.copy_context().run, run, jobs)
            except RuntimeError:  # The interpreter is shutting down.
                return False
            self._waiting += 1
        future.add_done_callback(self._finished)
        return True

    def wait(self, seconds: float | None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._waiting == 0, seconds)

    def _finished(self, _: Future[None]) -> None:
        with self._changed:
            self._waiting -= 1
            self._changed.notify_all()
