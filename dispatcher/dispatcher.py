"""The dispatcher's front door."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any, Self, TypedDict, Unpack

from groundrule.calibration import CalibrationLike, thresholds_for
from groundrule.dispatcher import conversation, openapi, schemas, signatures
from groundrule.dispatcher.call import Call
from groundrule.dispatcher.fallback import Fallback
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.routing import Router
from groundrule.dispatcher.signatures import Function, Functions
from groundrule.dispatcher.spec import SpecLike, apply_spec, spec_of
from groundrule.dispatcher.tools import Tool
from groundrule.dispatcher.wording import WORDING
from groundrule.errors import InputError, JudgeError, UsageError
from groundrule.judge import JudgeLike, local_models, resolve_judge, warm
from groundrule.judge.hosted import ClientJudge, SystemOneClient
from groundrule.judge.steps import Steps, arun, run
from groundrule.settings import Settings

MAX_REQUEST_CHARACTERS = 4_000


class Options(TypedDict, total=False):
    """The keyword arguments that every way of making a dispatcher takes."""

    floor: float | None
    """The least probability at which a function is chosen, unless its entry in the spec has a floor of its own."""
    fallback: str | Mapping[str, Any] | None
    """A litellm chat model, or the arguments of `litellm.completion`, to take over abstentions and outages."""
    confirm_writes: bool
    """Require confirmation for every function that changes something, unless its entry in the spec says not to."""
    calibration: CalibrationLike
    settings: Settings | None


class Dispatcher:
    """Routes a request to one of some functions, and fills the arguments that the request states."""

    def __init__(
        self,
        spec: SpecLike,
        tools: Functions,
        judge: JudgeLike = None,
        model: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        """The cookbook's way: the spec lists all that is asked. `judge` may be a typesafe-sdk client, with `model`."""
        faults: list[str] = []
        read = signatures.tools_of(tools, faults)
        self._set_up(read, spec, faults, judge, options, cookbook=spec is not None, model=model)

    @classmethod
    def from_functions(
        cls, functions: Functions, spec: SpecLike = None, judge: JudgeLike = None, **options: Unpack[Options]
    ) -> Self:
        """Signatures give the options, and docstrings the wording. A spec overrides the wording."""
        faults: list[str] = []
        tools = signatures.tools_of(functions, faults)
        faults += [fault for tool in tools for fault in signatures.unusable_parameters(tool)]
        return cls.__new__(cls)._set_up(tools, spec, faults, judge, options)

    @classmethod
    def from_schemas(
        cls,
        tools: Iterable[Any] | Mapping[str, Any],
        spec: SpecLike = None,
        judge: JudgeLike = None,
        *,
        functions: Mapping[str, Function] | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """From JSON Schema tools in the OpenAI, Anthropic or MCP shape. `functions` are what `call.run()` runs."""
        faults: list[str] = []
        return cls.__new__(cls)._set_up(schemas.tools_of(tools, functions or {}, faults), spec, faults, judge, options)

    @classmethod
    def from_openapi(
        cls,
        api: Any,
        operations: Iterable[str],
        spec: SpecLike = None,
        judge: JudgeLike = None,
        *,
        client: Any = None,
        **options: Unpack[Options],
    ) -> Self:
        """From the listed operations of a FastAPI app or an OpenAPI document. `client` is an httpx client for it."""
        faults: list[str] = []
        return cls.__new__(cls)._set_up(openapi.tools_of(api, operations, client, faults), spec, faults, judge, options)

    def __call__(self, request: str, *, asked_at: date | str | None = None, previous: Call | None = None) -> Call:
        """`asked_at` is the moment that "tomorrow" counts from. It defaults to now.

        With `previous`, the words may refine that call or answer its question, as well as start afresh.
        """
        read = self._read(request, asked_at)
        try:
            call = run(self._steps(read, previous), self.judge)
        except JudgeError:
            if self._fallback is None or previous:
                raise
            return self._own(self._fallback.call(read, None), read)
        if self._fallback and call.name is None and not previous:
            call = self._fallback.call(read, call)
        return self._own(call, read)

    async def acall(self, request: str, *, asked_at: date | str | None = None, previous: Call | None = None) -> Call:
        read = self._read(request, asked_at)
        try:
            call = await arun(self._steps(read, previous), self.judge)
        except JudgeError:
            if self._fallback is None or previous:
                raise
            return self._own(await self._fallback.acall(read, None), read)
        if self._fallback and call.name is None and not previous:
            call = await self._fallback.acall(read, call)
        return self._own(call, read)

    def warm(self) -> None:
        """Do now what the first request would wait for: load the judge, and with the embedded one, index the tools."""
        warm(self.judge)
        self._router.warm()

    @property
    def spec(self) -> dict[str, Any]:
        """The wording in use, as a spec."""
        return spec_of(self._router.tools.values(), self._router.question)

    @property
    def thresholds(self) -> dict[str, float]:
        """The floor, margin and temperature in use."""
        return dict(self._router.thresholds)

    def _set_up(
        self,
        tools: Sequence[Tool],
        spec: SpecLike,
        faults: list[str],
        judge: JudgeLike,
        options: Options,
        *,
        cookbook: bool = False,
        model: str | None = None,
    ) -> Self:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"Unexpected keyword argument: {', '.join(sorted(unknown))}")
        floor, fallback = options.get("floor"), options.get("fallback")
        if floor is not None and not 0 <= floor <= 1:
            faults.append("`floor` must be between 0 and 1.")
        if not tools and not faults:
            faults.append("There are no functions to route to.")
        faults += _clashes(tools)
        question, tools = apply_spec(spec, tools, faults, cookbook=cookbook)
        if faults:
            raise UsageError("\n- ".join(["The dispatcher cannot be built:", *faults]))
        if options.get("confirm_writes"):
            tools = [replace(tool, confirm=True) if tool.writes and tool.confirm is None else tool for tool in tools]
        if unguarded := [f"`{tool.name}`" for tool in tools if tool.effect == "destroys" and tool.confirm is None]:
            warnings.warn(
                f"Destructive, and would run with no confirmation: {', '.join(unguarded)}. "
                "Pass `confirm_writes=True`, or set `confirm` in the spec.",
                stacklevel=3,
            )
        self._settings = options.get("settings") or Settings()
        if model is not None and not isinstance(judge, SystemOneClient):
            raise UsageError("`model` goes with a typesafe-sdk client. Any other judge's name includes its model.")
        if isinstance(judge, SystemOneClient):
            judge = ClientJudge(judge, model, settings=self._settings)
        resolved = resolve_judge(judge, self._settings)
        if resolved is None:
            raise UsageError('Routing needs a judge, and the judge is "none". Use "local", which needs no key.')
        self.judge = resolved
        thresholds = thresholds_for(WORDING, resolved, options.get("calibration"))
        thresholds |= {} if floor is None else {"floor": floor}
        fills_forms = getattr(resolved, "fills_forms", False)
        self._router = Router(tools, question, thresholds, local_models(resolved), fills_forms)
        self._fallback = Fallback(fallback, tools, self._settings) if fallback else None
        return self

    def _steps(self, request: Request, previous: Call | None) -> Steps[Call]:
        return conversation.follow(self._router, request, previous) if previous else self._router.route(request)

    def _own(self, call: Call, request: Request) -> Call:
        others = tuple(self._own(other, request) for other in call.others)
        return replace(call, others=others, _dispatcher=self, _today=request.today)

    def _read(self, request: str, asked_at: date | str | None) -> Request:
        if not isinstance(request, str):
            raise InputError(f"A request is text, not {type(request).__name__}.")
        if len(request) > MAX_REQUEST_CHARACTERS:
            raise InputError(f"The request has {len(request):,} characters; the limit is {MAX_REQUEST_CHARACTERS:,}.")
        if not request.strip():
            raise InputError("The request is empty.")
        try:
            request.encode()
            moment = datetime.fromisoformat(asked_at) if isinstance(asked_at, str) else asked_at or datetime.now(UTC)
        except UnicodeEncodeError:
            raise InputError("The request is not valid Unicode.") from None
        except ValueError:
            raise InputError(f"`asked_at` must be an ISO date or time, not {asked_at!r}.") from None
        return Request(request, self._settings.calendar.day_of(moment), self._settings)


def _clashes(tools: Sequence[Tool]) -> list[str]:
    """Names with dots in them can give two arguments one question id."""
    names = Counter(tool.name for tool in tools)
    ids = Counter(f"{tool.name}.{each.path}" for tool in tools if names[tool.name] == 1 for each in tool.leaves)
    return [
        *(f"Two functions are named `{name}`." for name, count in names.items() if count > 1),
        *(f"Two arguments are known as `{key}`. Rename one." for key, count in ids.items() if count > 1),
    ]
