"""Handing a request to a chat model's tool calling, and holding what it writes to the judge's own rules."""

import asyncio
import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from groundrule.dispatcher import form, mood, wording
from groundrule.dispatcher.call import ROUTE, Argument, Call
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Kind, Parameter, Tool
from groundrule.dispatcher.vocabulary import stems
from groundrule.errors import JudgeError, UsageError
from groundrule.judge import Usage, load_litellm
from groundrule.settings import Settings

MAX_TOOLS = 128
"""What OpenAI's API accepts."""


class Fallback:
    def __init__(self, model: str | Mapping[str, Any], tools: Sequence[Tool], settings: Settings) -> None:
        given = {"model": model.removeprefix("chat:")} if isinstance(model, str) else model
        if not isinstance(given, Mapping) or not given.get("model"):
            raise UsageError("`fallback` is a litellm chat model's name, or a dict with `model` in it.")
        self._completion = {"timeout": settings.judge_deadline, **given}
        self._tools = {tool.name: tool for tool in tools}

    def call(self, request: Request, abstention: Call | None) -> Call:
        """With no abstention, the judge was out."""
        offered, started = self._offered(request, abstention), time.monotonic()
        try:
            response = load_litellm().completion(**self._arguments(request, offered))
        except Exception as error:  # litellm's errors share no root of their own.
            raise self._failed(error) from error
        return self._read(response, request, offered, abstention, time.monotonic() - started)

    async def acall(self, request: Request, abstention: Call | None) -> Call:
        offered, started = self._offered(request, abstention), time.monotonic()
        litellm = await asyncio.to_thread(load_litellm)
        try:
            response = await litellm.acompletion(**self._arguments(request, offered))
        except Exception as error:
            raise self._failed(error) from error
        return self._read(response, request, offered, abstention, time.monotonic() - started)

    def _offered(self, request: Request, abstention: Call | None) -> dict[str, Tool]:
        """By a name that chat APIs accept. Past their limit, the judge's candidates come first, then shared words."""
        tools = list(self._tools.values())
        if len(tools) > MAX_TOOLS:
            likely = dict(abstention.candidates if abstention else ())
            said = stems(request.text)
            tools.sort(key=lambda t: (-likely.get(t.name, 0), -len(said & stems(f"{t.name} {t.description}"))))
        offered: dict[str, Tool] = {}
        for tool in tools[:MAX_TOOLS]:
            name = re.sub(r"[^\w-]", "_", tool.name, flags=re.ASCII)[:60]
            offered[f"{name}_{len(offered)}" if name in offered else name] = tool
        return offered

    def _arguments(self, request: Request, offered: Mapping[str, Tool]) -> dict[str, Any]:
        instructions = wording.WORDING.questions["fallback"].format(today=request.today.isoformat())
        functions = [
            {"name": name, "description": tool.description, "parameters": _object_schema(tool.parameters)}
            for name, tool in offered.items()
        ]
        return self._completion | {
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": request.text}],
            "tools": [{"type": "function", "function": function} for function in functions],
        }

    def _read(
        self, response: Any, request: Request, offered: Mapping[str, Tool], abstention: Call | None, seconds: float
    ) -> Call:
        call = abstention or Call(
            request.text, Argument(ROUTE), (), reason="nothing_fits", _offered=tuple(offered.values())
        )
        tokens = getattr(response, "usage", None)
        cost = getattr(response, "_hidden_params", {}).get("response_cost") or 0.0
        usage = Usage(getattr(tokens, "prompt_tokens", 0), getattr(tokens, "completion_tokens", 0), cost, seconds)
        call = replace(call, source="fallback", model=response.model or "", usage=call.usage + usage)
        if not response.choices:
            raise self._failed("it gave no reply")
        if not (made := response.choices[0].message.tool_calls):
            return call
        tool = offered.get(made[0].function.name)
        if tool is None:
            raise self._failed("it called a function that is not registered")
        try:
            written = json.loads(made[0].function.arguments or "{}")
        except (ValueError, RecursionError):
            raise self._failed("its arguments are not JSON") from None
        # A chat model gives no probabilities, so the only one on offer is what the judge gave this function.
        decisions = {ROUTE: call.tool.distribution.get(tool.name, 0.0)}
        return replace(
            call,
            tool=replace(call.tool, value=tool.name, omitted=False, decisions=decisions),
            arguments=form.checked_arguments(tool, _by_path(tool, written), request),
            reason=None,
            _target=tool,
            _confirm=mood.is_doubted(tool, request.text) or None,
        )

    def _failed(self, cause: object) -> JudgeError:
        return JudgeError(f"The fallback `{self._completion['model']}` failed: {cause!s:.300}")


def _by_path(tool: Tool, written: Any) -> dict[str, Any]:
    values = {}
    for parameter in tool.leaves:
        value = written
        for name in parameter.path.rsplit(".", parameter.path.count(".") - parameter.name.count(".")):
            value = value.get(name) if isinstance(value, Mapping) else None
        values[parameter.path] = value
    return values


def _object_schema(parameters: Sequence[Parameter]) -> dict[str, Any]:
    """Nothing in it is required: a model that must write a value invents one."""
    asked = [parameter for parameter in parameters if parameter.kind not in (Kind.REQUEST, Kind.OTHER)]
    return {"type": "object", "properties": {parameter.name: _schema(parameter) for parameter in asked}}


def _schema(parameter: Parameter) -> dict[str, Any]:
    return _object_schema(parameter.fields) if parameter.kind is Kind.OBJECT else form.schema_of(parameter)
