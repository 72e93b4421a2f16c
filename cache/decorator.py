"""Caching a function whose first argument is the question."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from groundrule.errors import UsageError

if TYPE_CHECKING:
    from groundrule.cache.semantic_cache import SemanticCache

_RECEIVERS = ("self", "cls")


def wrap(
    cache: "SemanticCache",
    function: Callable[..., Any],
    scope: str | Callable[..., str],
    ignore: Collection[str],
    options: dict[str, Any],
) -> Callable[..., Any]:
    signature = inspect.signature(function)
    name = f"{function.__module__}.{function.__qualname__}"
    question = next((p for p in signature.parameters if p not in _RECEIVERS and p not in ignore), None)
    if question is None:
        raise UsageError(f"`{name}` needs a parameter for the question.")
    if unknown := set(ignore) - signature.parameters.keys():
        raise UsageError(f"`{name}` has no parameter named {', '.join(sorted(unknown))} to ignore.")
    if receiver := next((p for p in _RECEIVERS if p in signature.parameters and p not in ignore), None):
        raise UsageError(
            f"`{name}` is a method, and its instances would share answers. "
            f"Pass ignore=[{receiver!r}], with a `scope` function if they must not."
        )

    def arguments(*args: Any, **kwargs: Any) -> dict[str, Any]:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        others = {p: value for p, value in bound.arguments.items() if p != question and p not in ignore}
        return options | {
            "question": bound.arguments[question],
            "compute": functools.partial(function, *args, **kwargs),
            "scope": scope(*args, **kwargs) if callable(scope) else scope,
            "key": [name, others],
        }

    @functools.wraps(function)
    def cached(*args: Any, **kwargs: Any) -> Any:
        return cache.get_or_compute(**arguments(*args, **kwargs))

    @functools.wraps(function)
    async def acached(*args: Any, **kwargs: Any) -> Any:
        return await cache.aget_or_compute(**arguments(*args, **kwargs))

    return acached if inspect.iscoroutinefunction(function) else cached
