"""Calls under way and calls remembered, so that identical ones are paid for once."""

import contextvars
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from groundrule.judge.questions import Answers


class Flights:
    """Each call runs in a thread of its own. Sync and async callers wait on the same future, and any can give up."""

    def __init__(self, remembered: int) -> None:
        self._remembered = remembered
        self._lock = threading.Lock()
        self._flying: dict[str, Future[Answers]] = {}
        self._landed: OrderedDict[str, Future[Answers]] = OrderedDict()

    def join(self, key: str, call: Callable[[], Answers]) -> tuple[Future[Answers], bool]:
        """The future of the call named `key`, and whether this caller started it."""
        with self._lock:
            if key in self._landed:
                self._landed.move_to_end(key)
                return self._landed[key], False
            if key in self._flying:
                return self._flying[key], False
            flight: Future[Answers] = Future()
            flight.set_running_or_notify_cancel()  # One waiter's cancellation must not reach the others.
            run = contextvars.copy_context().run
            threading.Thread(target=run, args=(self._fly, key, call, flight), daemon=True).start()
            self._flying[key] = flight
        return flight, True

    def abandon(self, key: str, flight: Future[Answers]) -> bool:
        """Stop sharing a flight, so that the next caller starts afresh. False if that was done already."""
        with self._lock:
            return self._flying.get(key) is flight and self._flying.pop(key) is flight

    def _fly(self, key: str, call: Callable[[], Answers], flight: Future[Answers]) -> None:
        try:
            answers = call()
        except BaseException as error:
            self.abandon(key, flight)
            flight.set_exception(error)
            return
        with self._lock:
            self._landed[key] = flight
            if len(self._landed) > self._remembered:
                self._landed.popitem(last=False)
        self.abandon(key, flight)
        flight.set_result(answers)

    def __reduce__(self) -> tuple[Any, ...]:
        return Flights, (self._remembered,)
