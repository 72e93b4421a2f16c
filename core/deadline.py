"""Stopping long work at a deadline. A thread cannot be interrupted, so the work itself calls `checkpoint()`."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ends: ContextVar[float] = ContextVar("groundrule_deadline", default=math.inf)


class _Overdue(BaseException):
    """Not an `Exception`, so that code which survives a broken check does not carry on past this."""


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Raises `TimeoutError` at the block's first checkpoint after `seconds`. Threads that copy the context stop too."""
    token = _ends.set(min(_ends.get(), time.monotonic() + seconds))
    try:
        yield
    except _Overdue:
        raise TimeoutError from None
    finally:
        _ends.reset(token)


def checkpoint() -> None:
    """Call it in any loop that grows with the input. Outside `within`, it does nothing."""
    if time.monotonic() > _ends.get():
        raise _Overdue
