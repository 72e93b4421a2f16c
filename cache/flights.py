"""Running concurrent identical work once."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import Future
from copy import deepcopy
from typing import Any, TypeVar, cast

T = TypeVar("T")
_ABANDONED = object()


class Flights:
    """The first caller works, and the rest share its result or its error. If it is cancelled, another takes over."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._flights: dict[Hashable, tuple[Future[Any], object]] = {}

    def run(self, key: Hashable, work: Callable[[], T]) -> T:
        # Threads never wait for a task: the thread might be the one that runs its event loop.
        key, caller = ("thread", key), threading.current_thread()
        while True:
            flight, leader = self._join(key, caller)
            if leader is None:
                try:
                    return self._landed(key, flight, work())
                except BaseException as error:
                    self._failed(key, flight, error)
                    raise
            if leader is caller:
                return work()
            if (result := flight.result()) is not _ABANDONED:
                return cast(T, _copy(result))

    async def arun(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        key, caller = ("task", key), asyncio.current_task()
        while True:
            flight, leader = self._join(key, caller)
            if leader is None:
                try:
                    return self._landed(key, flight, await work())
                except BaseException as error:
                    self._failed(key, flight, error)
                    raise
            if leader is caller:
                return await work()
            if (result := await asyncio.wrap_future(flight)) is not _ABANDONED:
                return cast(T, _copy(result))

    def _join(self, key: Hashable, caller: object) -> tuple[Future[Any], object]:
        """The flight and its leader, or None for the leader if the caller has just started it."""
        with self._lock:
            if key in self._flights:
                return self._flights[key]
            flight: Future[Any] = Future()
            flight.set_running_or_notify_cancel()  # so that a waiter's cancellation does not reach the others
            self._flights[key] = (flight, caller)
            return flight, None

    def _landed(self, key: Hashable, flight: Future[Any], result: T) -> T:
        shared = _copy(result)
        del self._flights[key]
        flight.set_result(shared)
        return result

    def _failed(self, key: Hashable, flight: Future[Any], error: BaseException) -> None:
        del self._flights[key]
        if isinstance(error, Exception):
            flight.set_exception(error)
        else:
            flight.set_result(_ABANDONED)


def _copy(result: T) -> T:
    """So that one caller's changes do not show in another's answer."""
    try:
        return deepcopy(result)
    except Exception:  # It holds a cursor or the like, and can only be shared as it is.
        return result
