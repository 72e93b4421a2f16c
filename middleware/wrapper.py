"""The pipeline around a function from a question to an answer."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any, Protocol
from uuid import uuid4

from groundrule.calendar import read_moment
from groundrule.errors import InputError, UsageError
from groundrule.grader.recording import Capture, capture
from groundrule.middleware.grading import evidence_of
from groundrule.middleware.turn import Draft, Reply, Turn

_FROM_THE_CALLER = ("scope", "history", "asked_at")
"""Every wrapped function takes these. The app is given those that it has a parameter for."""
_FROM_THE_PIPELINE = ("call", "feedback")
_RECEIVERS = ("self", "cls")


class _Runner(Protocol):
    def run(self, app: Callable[[Turn], Draft], turn: Turn) -> Reply: ...

    async def arun(self, app: Callable[[Turn], Awaitable[Draft]], turn: Turn) -> Reply: ...


def wrap(
    pipeline: _Runner, function: Callable[..., Any], ignore: Collection[str], name: str | None
) -> Callable[..., Any]:
    app = _App(function, ignore, name)

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Reply:
        bound, turn = app.read(args, kwargs)

        def draft(turn: Turn) -> Draft:
            with capture() as queries:
                return app.draft_of(app.call(bound, turn), queries)

        return pipeline.run(draft, turn)

    @functools.wraps(function)
    async def aguarded(*args: Any, **kwargs: Any) -> Reply:
        bound, turn = app.read(args, kwargs)

        async def draft(turn: Turn) -> Draft:
            with capture() as queries:
                return app.draft_of(await app.call(bound, turn), queries)

        return await pipeline.arun(draft, turn)

    is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
    wrapped = aguarded if is_async else guarded
    # Frameworks that read the signature must not ask their users for `call` or `feedback`.
    wrapped.__signature__ = app.outside.replace(return_annotation=Reply)  # type: ignore[union-attr]
    return wrapped


class _App:
    def __init__(self, function: Callable[..., Any], ignore: Collection[str], name: str | None) -> None:
        if not callable(function):
            raise UsageError(f"A pipeline wraps a function, not {type(function).__name__}. Call what it returns.")
        self._function = function
        self._name = (
            f"{getattr(function, '__module__', '')}.{getattr(function, '__qualname__', type(function).__qualname__)}"
        )
        # One name can stand for many closures, bound methods or partials, and each may answer differently.
        is_unique = (
            inspect.isfunction(inspect.unwrap(function)) and not inspect.ismethod(function) and "<" not in self._name
        )
        self._identity = name or (self._name if is_unique else uuid4().hex)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise UsageError(f"`{self._name}` is a generator. For streams, use `GroundruleMiddleware`.")
        self._inside = inspect.signature(function)
        parameters = self._inside.parameters
        self.outside = self._inside.replace(
            parameters=[p for n, p in parameters.items() if n not in _FROM_THE_PIPELINE]
        )
        self._unkeyed = {*ignore, *_FROM_THE_CALLER}
        question = next((n for n in self.outside.parameters if n not in (*_RECEIVERS, *self._unkeyed)), None)
        if question is None or parameters[question].kind.name.startswith("VAR_"):
            raise UsageError(f"`{self._name}` needs a parameter for the question.")
        if unknown := set(ignore) - parameters.keys():
            raise UsageError(f"`{self._name}` has no parameter named {', '.join(sorted(unknown))} to ignore.")
        self._question = question

    def read(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[dict[str, Any], Turn]:
        only_ours = [name for name in _FROM_THE_CALLER if name in kwargs and name not in self.outside.parameters]
        given = {name: kwargs.pop(name) for name in only_ours}
        bound = self.outside.bind(*args, **kwargs)
        bound.apply_defaults()
        given |= bound.arguments
        question, scope = given[self._question], given.get("scope", "")
        if not isinstance(question, str):
            raise InputError(f"The question must be text, not {type(question).__name__}.")
        if not isinstance(scope, str | None):
            raise InputError(f"`scope` must be text, or None to keep away from the cache; not {type(scope).__name__}.")
        others = {n: value for n, value in bound.arguments.items() if n != self._question and n not in self._unkeyed}
        turn = Turn(question, scope, given.get("history") or (), key=[self._identity, others], asker=others)
        if given.get("asked_at"):
            turn.asked_at = read_moment(given["asked_at"])
        return bound.arguments, turn

    def call(self, arguments: Mapping[str, Any], turn: Turn) -> Any:
        values = {**arguments, "call": turn.call, "feedback": turn.feedback}
        if turn.feedback and "feedback" not in self._inside.parameters:
            values[self._question] = f"{turn.question}\n\n{turn.feedback}"
        bound = self._inside.bind_partial()
        bound.arguments.update({name: values[name] for name in self._inside.parameters})
        return self._function(*bound.args, **bound.kwargs)

    def draft_of(self, returned: Any, queries: Capture) -> Draft:
        results = extra = None
        if isinstance(returned, tuple) and len(returned) == 2:
            returned, results = returned
        elif isinstance(returned, Mapping) and "answer" in returned:
            extra = {name: value for name, value in returned.items() if name not in ("answer", "results")} or None
            returned, results = returned["answer"], returned.get("results")
        if not isinstance(returned, str):
            raise UsageError(
                f"`{self._name}` must return text, `(text, results)`, or a dict with `answer` and `results`; "
                f"its answer was {type(returned).__name__}."
            )
        return Draft(returned, evidence_of(results, queries), extra)
