"""Single flight: identical work that is asked for at the same time runs once, and every caller shares the outcome."""

import asyncio
import threading
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import copy_context
from copy import deepcopy
from typing import Any, TypeVar, cast

T = TypeVar("T")
_CANCELLED = object()


class Flights:
    """The first caller leads, and the rest share its result or its error. The last `remember` results are kept."""

    def __init__(self, remember: int = 0) -> None:
        self._remember = remember
        self._lock = threading.Lock()
        self._running: dict[Hashable, tuple[Future[Any], object]] = {}
        self._finished: OrderedDict[Hashable, Future[Any]] = OrderedDict()

    def run(self, key: Hashable, work: Callable[[], T]) -> T:
        """The leader works in its own thread. If it is interrupted, another caller takes over."""
        # Threads never wait for a task: the thread might be the one that runs its event loop.
        key, caller = ("thread", key), threading.current_thread()
        while True:
            flight, leader = self._join(key, caller)
            if leader is None:
                with self._leading(key, flight):
                    return self._finish(key, flight, work())
            if leader is caller:
                return work()
            if (result := flight.result()) is not _CANCELLED:
                return cast(T, _copy(result))

    async def arun(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        key, caller = ("task", key), asyncio.current_task()
        while True:
            flight, leader = self._join(key, caller)
            if leader is None:
                with self._leading(key, flight):
                    return self._finish(key, flight, await work())
            if leader is caller:
                return await work()
            if (result := await asyncio.wrap_future(flight)) is not _CANCELLED:
                return cast(T, _copy(result))

    def start(self, key: Hashable, work: Callable[[], T]) -> tuple[Future[T], bool]:
        """The work's future, and whether this caller started it. It gets a new thread, so any caller can give up."""
        flight, leader = self._join(key, self)

        def lead() -> None:
            try:
                self._finish(key, flight, work())
            except BaseException as error:
                self.abandon(key, flight)
                flight.set_exception(error)

        if leader is None:
            with self._leading(key, flight):
                threading.Thread(target=copy_context().run, args=(lead,), daemon=True).start()
        return flight, leader is None

    def abandon(self, key: Hashable, flight: Future[Any]) -> bool:
        """Stop sharing a flight, so that the next caller starts afresh. False if that was done already."""
        with self._lock:
            return key in self._running and self._running[key][0] is flight and bool(self._running.pop(key))

    def __reduce__(self) -> tuple[Any, ...]:
        return Flights, (self._remember,)

    def _join(self, key: Hashable, caller: object) -> tuple[Future[Any], object]:
        """The flight and its leader, or None for the leader if the caller has just started it."""
        with self._lock:
            if key in self._finished:
                self._finished.move_to_end(key)
                return self._finished[key], self
            if key in self._running:
                return self._running[key]
            flight: Future[Any] = Future()
            flight.set_running_or_notify_cancel()  # One waiter's cancellation must not reach the others.
            self._running[key] = (flight, caller)
            return flight, None

    @contextmanager
    def _leading(self, key: Hashable, flight: Future[Any]) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.abandon(key, flight)
            if isinstance(error, Exception):
                flight.set_exception(error)
            else:
                flight.set_result(_CANCELLED)
            raise

    def _finish(self, key: Hashable, flight: Future[Any], result: T) -> T:
        shared = _copy(result)
        with self._lock:
            self._finished[key] = flight
            if len(self._finished) > self._remember:
                self._finished.popitem(last=False)
        self.abandon(key, flight)
        flight.set_result(shared)
        return result


def _copy(result: T) -> T:
    """So that one caller's changes do not show in another's answer."""
    with suppress(Exception):  # It may hold a cursor or the like, and can then only be shared as it is.
        return deepcopy(result)
    return result
