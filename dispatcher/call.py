"""What the dispatcher returns: a call that is complete, lacks arguments, or abstains."""

import asyncio
import copy
import inspect
import json
import math
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from groundrule.dispatcher import wording
from groundrule.dispatcher.explain import explain
from groundrule.dispatcher.signatures import invoke
from groundrule.dispatcher.tools import Kind, Parameter, Tool
from groundrule.errors import InputError, UsageError, describe_invalid
from groundrule.judge import Usage

if TYPE_CHECKING:
    from groundrule.dispatcher.dispatcher import Dispatcher

WHOLE = "__whole__"
"""The key of the decision that the call as a whole is right."""
ROUTE = "__tool__"
"""The id of the routing question, and the key of its decision."""

Reason: TypeAlias = Literal["nothing_fits", "two_fit", "under_floor", "declined"]


class Candidate(NamedTuple):
    name: str
    probability: float


@dataclass(frozen=True)
class Argument:
    name: str
    value: Any = None
    omitted: bool = True
    distribution: Mapping[str, float] = field(default_factory=dict)
    """The probability of each option, set member or span."""
    decisions: Mapping[str, float] = field(default_factory=dict)
    """The probability of the outcome taken, in each judgment behind this argument."""
    fields: Mapping[str, "Argument"] = field(default_factory=dict)
    """For a model parameter, its fields."""
    places: tuple[tuple[int, int], ...] = field(default=(), compare=False, repr=False)
    """Where an open value stands in the request. An omitted argument has them if validation refused it."""

    @property
    def probability(self) -> float:
        return math.prod(self.decisions.values())

    def to_dict(self) -> dict[str, Any]:
        return {
            "value": _jsonable(self.value),
            "omitted": self.omitted,
            "probability": self.probability,
            "distribution": dict(self.distribution),
            **({"fields": {name: each.to_dict() for name, each in self.fields.items()}} if self.fields else {}),
        }


@dataclass(frozen=True, repr=False)
class Call:
    request: str
    tool: Argument
    """The route, as an argument. Its distribution includes the way out."""
    candidates: tuple[Candidate, ...]
    """The likeliest functions, best first, whether or not the call abstains."""
    arguments: Mapping[str, Argument] = field(default_factory=dict)
    """With the omitted ones."""
    reason: Reason | None = None
    """Why it abstains."""
    source: Literal["judge", "fallback"] = "judge"
    model: str = ""
    usage: Usage = field(default_factory=Usage)
    kwargs: dict[str, Any] = field(init=False)
    """The values of the arguments that are not omitted."""
    _target: Tool | None = field(default=None, compare=False)
    _offered: tuple[Tool, ...] = field(default=(), compare=False)
    unread: list[str] = field(default_factory=list)
    """The phrases that meant something and went nowhere."""
    others: tuple["Call", ...] = ()
    """The further calls, where the words held more than one request."""
    _whole: float | None = field(default=None, compare=False)
    _confirm: bool | None = field(default=None, compare=False)
    """Whether it needs confirmation, where that is not as its function says."""
    _dispatcher: "Dispatcher | None" = field(default=None, compare=False)
    _today: date | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "kwargs", values_of(self.arguments))

    @property
    def name(self) -> str | None:
        return self._target.name if self._target else None

    @property
    def fn(self) -> Callable[..., Any] | None:
        return self._target.fn if self._target else None

    @property
    def status(self) -> Literal["complete", "incomplete", "abstained"]:
        return "abstained" if self._target is None else "incomplete" if self.missing else "complete"

    @property
    def missing(self) -> list[str]:
        """The required arguments that the request did not state."""
        return [parameter.path for parameter in self._lacking()]

    @property
    def stated(self) -> dict[str, Any]:
        """The arguments as JSON values by path, without the request's own text: equal for two ways of asking."""
        stated: dict[str, Any] = _jsonable(
            dict(_stated(self._target.parameters if self._target else (), self.arguments))
        )
        return stated

    @property
    def needs_confirmation(self) -> bool:
        return self._target is not None and bool(self._target.confirm if self._confirm is None else self._confirm)

    @property
    def decisions(self) -> dict[str, float]:
        parts = (self.tool, *self.arguments.values())
        whole = {} if self._whole is None else {WHOLE: self._whole}
        return {key: probability for part in parts for key, probability in part.decisions.items()} | whole

    @property
    def confidence(self) -> float:
        """That the whole call is right: its weakest judgment, and 0 when it abstains."""
        return min(self.decisions.values()) if self._target else 0.0

    @property
    def question(self) -> str | None:
        """What to ask the user before anything can run: which function, a missing value, or a confirmation."""
        if self._target is None:
            return wording.ask_which(self._offered, any_fits=self.reason != "nothing_fits")
        if lacking := self._lacking():
            return wording.ask_for(lacking)
        if self.needs_confirmation:
            return wording.ask_to_confirm(self._target, self.stated)
        return None

    def weakest(self) -> Argument | None:
        """The least probable argument. It is never the route."""
        judged = [argument for argument in self.arguments.values() if argument.decisions]
        return min(judged, key=lambda argument: argument.probability, default=None)

    def with_arguments(self, /, **values: Any) -> "Call":
        """The same call with these values, validated: the user's reply to `question`, or the application's own."""
        given = {name: Argument(name, self._validated(name, value), omitted=False) for name, value in values.items()}
        return replace(self, arguments={**self.arguments, **given}, _confirm=self._confirm or None)

    def reply(self, words: str, *, asked_at: date | str | None = None) -> "Call":
        """The call after the user's reply to `question`, in words: "Friday", or "yes"."""
        return self._made_by()(words, asked_at=asked_at or self._today, previous=self)

    async def areply(self, words: str, *, asked_at: date | str | None = None) -> "Call":
        return await self._made_by().acall(words, asked_at=asked_at or self._today, previous=self)

    def without(self, /, *names: str) -> "Call":
        """The same call with these arguments left out, as when the user removes a filter."""
        removed = {name: Argument(name) for name in names if name in self.arguments}
        return replace(self, arguments={**self.arguments, **removed}, _confirm=self._confirm or None)

    def run(self, *, confirmed: bool = False, headers: Mapping[str, str] | None = None) -> Any:
        """Call the function, and return what it returns. For an async function that is an awaitable.

        `headers` are the caller's, for an OpenAPI operation or a FastAPI handler.
        """
        return invoke(*self._sending(headers)._ready(confirmed))

    async def arun(self, *, confirmed: bool = False, headers: Mapping[str, str] | None = None) -> Any:
        """Await an async function, or run an ordinary one in a thread."""
        call = self._sending(headers)
        fn, kwargs = call._ready(confirmed)
        fn = call._chosen().async_fn or fn
        if inspect.iscoroutinefunction(fn):
            return await invoke(fn, kwargs)
        result = await asyncio.to_thread(invoke, fn, kwargs)
        return await result if inspect.isawaitable(result) else result

    def as_tool_call(self) -> dict[str, Any]:
        """An item of `tool_calls` in an OpenAI chat message."""
        function = {"name": self._chosen().name, "arguments": json.dumps(_jsonable(self.kwargs), ensure_ascii=False)}
        return {"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}

    def to_dict(self) -> dict[str, Any]:
        """Ready for `json.dumps`."""
        return {
            "name": self.name,
            "kwargs": _jsonable(self.kwargs),
            "status": self.status,
            "confidence": self.confidence,
            "missing": self.missing,
            "unread": self.unread,
            "others": [other.to_dict() for other in self.others],
            "reason": self.reason,
            "question": self.question,
            "needs_confirmation": self.needs_confirmation,
            "candidates": [candidate._asdict() for candidate in self.candidates],
            "arguments": {name: argument.to_dict() for name, argument in self.arguments.items()},
            "source": self.source,
            "model": self.model,
            "usage": asdict(self.usage),
        }

    def explain(self) -> str:
        """The call and the probabilities behind it, as lines of text."""
        return explain(self)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle does not take the dispatcher along."""
        return vars(self) | {"_dispatcher": None}

    def __str__(self) -> str:
        if self._target is None:
            return f"<no call: {str(self.reason).replace('_', ' ')}>"
        return f"{self.name}({', '.join(f'{name}={value!r}' for name, value in self.kwargs.items())})"

    def __repr__(self) -> str:
        return f"Call({self}, status={self.status!r}, confidence={self.confidence:.2f})"

    def _chosen(self) -> Tool:
        if self._target is None:
            raise UsageError(f"The dispatcher abstained ({self.reason}), so there is no call. Ask `call.question`.")
        return self._target

    def _made_by(self) -> "Dispatcher":
        if self._dispatcher is None:
            raise UsageError("Only a call that a dispatcher made can take a reply.")
        return self._dispatcher

    def _sending(self, headers: Mapping[str, str] | None) -> "Call":
        connect = self._chosen().with_headers
        if not headers or connect is None:
            return self
        connected, call = connect(headers), copy.copy(self)
        # A copy, unlike `replace`, keeps what the application has put into `kwargs`.
        object.__setattr__(call, "_target", replace(self._chosen(), fn=connected.fn, async_fn=connected.async_fn))
        return call

    def _lacking(self) -> list[Parameter]:
        parameters = self._target.parameters if self._target else ()
        return list(lacking([each for each in parameters if each.name not in self.kwargs], self.arguments))

    def _validated(self, name: str, value: Any) -> Any:
        parameter = next((each for each in self._chosen().parameters if each.name == name), None)
        if parameter is None:
            raise UsageError(f"`{self.name}` has no parameter `{name}`.")
        try:
            return parameter.validate(value)
        except ValidationError as error:
            raise InputError(f"`{name}` of `{self.name}`: {describe_invalid(error)}") from None

    def _ready(self, confirmed: bool) -> tuple[Callable[..., Any], dict[str, Any]]:
        tool = self._chosen()
        if tool.fn is None:
            raise UsageError(f"`{tool.name}` has nothing to run. Give the dispatcher `functions=` or `client=`.")
        if self.missing:
            raise UsageError(f"`{tool.name}` lacks {', '.join(self.missing)}. Supply it with `call.with_arguments`.")
        if self.needs_confirmation and not confirmed:
            raise UsageError(f"`{tool.name}` needs confirmation. Ask `call.question`, then pass `confirmed=True`.")
        # `kwargs` is an ordinary dict, so what the application put there has not been validated yet.
        checked = values_of(self.arguments)
        return tool.fn, {
            name: value if name in checked and value is checked[name] else self._validated(name, value)
            for name, value in self.kwargs.items()
        }


def values_of(arguments: Mapping[str, Argument]) -> dict[str, Any]:
    return {name: argument.value for name, argument in arguments.items() if not argument.omitted}


def leaves_of(arguments: Mapping[str, Argument], within: str = "") -> Iterator[tuple[str, Argument]]:
    """By path, with each model replaced by its fields."""
    for name, argument in arguments.items():
        yield from leaves_of(argument.fields, f"{within}{name}.") if argument.fields else [(within + name, argument)]


def lacking(parameters: Iterable[Parameter], arguments: Mapping[str, Argument]) -> Iterator[Parameter]:
    """The required ones with no value. An optional model counts once the request has stated any of its fields."""
    for parameter in parameters:
        argument = arguments.get(parameter.name, Argument(parameter.name))
        if not argument.omitted:
            continue
        if parameter.kind is Kind.OBJECT and (parameter.required or values_of(argument.fields)):
            yield from list(lacking(parameter.fields, argument.fields)) or [parameter]
        elif parameter.required:
            yield parameter


def _stated(parameters: Iterable[Parameter], arguments: Mapping[str, Argument]) -> Iterator[tuple[str, Any]]:
    for parameter in parameters:
        argument = arguments.get(parameter.name)
        if argument and argument.fields:
            yield from _stated(parameter.fields, argument.fields)
        elif argument and not argument.omitted and parameter.kind is not Kind.REQUEST:
            yield parameter.path, argument.value


def _jsonable(value: Any) -> Any:
    return to_jsonable_python(_ordered(value), inf_nan_mode="strings", fallback=str)


def _ordered(value: Any) -> Any:
    """A set's order changes from one process to the next, and a key made from it must not."""
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    if isinstance(value, Mapping):
        return {key: _ordered(each) for key, each in value.items()}
    return sorted(value, key=str) if isinstance(value, set | frozenset) else value
