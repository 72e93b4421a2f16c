"""Logic that waits, written once as a generator: `value = yield request`. One driver blocks, and the other awaits."""

from collections.abc import Awaitable, Callable, Generator
from typing import Any, TypeVar, cast

R = TypeVar("R")
T = TypeVar("T")


def drive(logic: Generator[R, Any, T], perform: Callable[[R], Any], passed_in: type[BaseException]) -> T:
    """An error of the type `passed_in` is raised at the line that made the request."""
    try:
        request = next(logic)
        while True:
            try:
                value = perform(request)
            except passed_in as error:
                request = logic.throw(error)
            else:
                request = logic.send(value)
    except StopIteration as done:
        return cast(T, done.value)


async def adrive(
    logic: Generator[R, Any, T], perform: Callable[[R], Awaitable[Any]], passed_in: type[BaseException]
) -> T:
    try:
        request = next(logic)
        while True:
            try:
                value = await perform(request)
            except passed_in as error:
                request = logic.throw(error)
            else:
                request = logic.send(value)
    except StopIteration as done:
        return cast(T, done.value)
