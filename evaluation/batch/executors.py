"""Where the work runs: here, in processes, in threads or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice

from groundrule.errors import UsageError
from groundrule.evaluation.batch.checkpoint import Checkpoint
from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.job import Graded, Job
from groundrule.evaluation.batch.running import grade_entries
from groundrule.evaluation.parallel import HOSTED_AT_ONCE

RECORDS_BEFORE_PROCESSES = 300
"""A small file is done before a process could have started."""

_SECONDS_TO_CONNECT = 10


def grade_everywhere(
    entries: Iterable[Entry],
    job: Job,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    rate: float | None = None,
    checkpoint: Checkpoint | None = None,
) -> Generator[Graded, None, None]:
    """`grade_entries`, on the executor that suits the judge. Rules need processes; judges release the interpreter."""
    entries, is_hosted = iter(entries), any(judge.family != "local" for judge in job.judges)
    count = workers or (HOSTED_AT_ONCE if is_hosted else _cores())
    rate = rate if is_hosted else None
    if scheduler:
        with _dask(scheduler) as (executor, threads):
            in_flight = workers or (count if is_hosted else 2 * threads)
            yield from grade_entries(entries, job, executor, in_flight=in_flight, rate=rate, checkpoint=checkpoint)
    elif count == 1:
        yield from grade_entries(entries, job, rate=rate, checkpoint=checkpoint)
    elif job.judges:
        with ThreadPoolExecutor(count) as executor:
            yield from grade_entries(entries, job, executor, in_flight=count, rate=rate, checkpoint=checkpoint)
    else:
        yield from grade_entries(islice(entries, RECORDS_BEFORE_PROCESSES), job, checkpoint=checkpoint)
        if (following := next(entries, None)) is not None:
            with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent) as executor:
                rest = chain([following], entries)
                yield from grade_entries(rest, job, executor, in_flight=3 * count, checkpoint=checkpoint)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _follow_parent() -> None:
    """Left alone, a worker would print its own traceback on Ctrl-C, and outlive a parent that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _dask(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: pip install 'groundrule[dask]'") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"The Dask scheduler at {address} cannot be reached: {error}") from None
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
