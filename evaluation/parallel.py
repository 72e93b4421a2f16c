"""Running cases so that a hosted judge's calls overlap."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from groundrule.judge import Judge

A = TypeVar("A")
B = TypeVar("B")

HOSTED_AT_ONCE = 8


def workers_for(judge: Judge | None) -> int:
    """Threads only help where the work is waiting."""
    return HOSTED_AT_ONCE if judge and judge.family != "local" else 1


def in_order(work: Callable[[A], B], cases: Iterable[A], workers: int, label: str) -> Iterator[B]:
    """Reads `cases` no further ahead than it works, and shows progress on a terminal."""
    console = Console(stderr=True)
    if console.is_terminal:
        cases = track(cases, label, console=console, transient=True)
    if workers == 1:
        yield from map(work, cases)
        return
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[B]] = deque()
        for case in cases:
            running.append(pool.submit(work, case))
            if len(running) > workers:
                yield running.popleft().result()
        yield from (future.result() for future in running)
