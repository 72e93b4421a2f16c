"""A chat judge writes the whole call in one go, and code holds each value to the request."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from groundrule.dispatcher.arguments import assemble, filled
from groundrule.dispatcher.call import Argument, leaves_of
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Kind, Parameter, Tool
from groundrule.dispatcher.wording import WORDING, described
from groundrule.errors import JudgeError
from groundrule.judge import Answers
from groundrule.judge.questions import Form, FormAnswer
from groundrule.judge.steps import Ask

FORM = "__call__"
_TEXT = WORDING.questions["form"]
_JSON_TYPES = {Kind.FLAG: "boolean", Kind.NUMBER: "number", Kind.DATE: "string", Kind.PHRASE: "string"}


class _Value(BaseModel):
    name: str
    value: Any


class WrittenCall(BaseModel):
    function: str
    arguments: list[_Value]
    probability: float = Field(ge=0, le=1)


class Written(BaseModel):
    calls: list[WrittenCall]
    unread: list[str]


def ask(tools: Sequence[Tool], request: Request, question: str, *, chosen: bool = False) -> Ask:
    """All that is the same for one API is in the instructions, which a provider can cache."""
    listed = [{"name": tool.name, "description": described(tool), "parameters": _parameters_of(tool)} for tool in tools]
    task = _TEXT["chosen"] if chosen else question
    instructions = "\n".join([_TEXT["instructions"], task, *(json.dumps(each, ensure_ascii=False) for each in listed)])
    state = {"request": {"today": f"{request.today:%A} {request.today}", "request": request.text}}
    return Ask(state, {FORM: Form(instructions, _TEXT["schema"], "request", Written.model_validate)})


def written_in(answers: Answers, tools: Mapping[str, Tool]) -> Written:
    answer = answers.by_id.get(FORM)
    try:
        written = Written.model_validate(answer.content if isinstance(answer, FormAnswer) else None)
    except ValidationError:
        raise JudgeError("The judge did not write a call in the form asked for.") from None
    if any(call.function not in tools for call in written.calls):
        raise JudgeError("The judge called a function that is not registered.")
    return written


def checked_arguments(tool: Tool, written: Mapping[str, Any], request: Request) -> dict[str, Argument]:
    """`written` holds values by path. Each is omitted unless it is an option or stands in the request, and is valid."""
    return assemble(tool.parameters, request.text, lambda each: _checked(each, written.get(each.path), request))


def dropped(tool: Tool, written: Mapping[str, Any], arguments: Mapping[str, Argument]) -> Iterator[str]:
    """The paths of the written values that the checks took out."""
    kept = {path for path, argument in leaves_of(arguments) if not argument.omitted}
    own = {each.path for each in tool.leaves if each.kind is Kind.REQUEST}
    return (path for path, value in written.items() if value not in (None, "", []) and path not in kept | own)


def schema_of(parameter: Parameter) -> dict[str, Any]:
    meanings = [f"{label}: {option.description}" for label, option in parameter.options.items() if option.description]
    about = "\n".join(filter(None, [parameter.description or parameter.question, *meanings]))
    one: dict[str, Any] = {"type": _JSON_TYPES.get(parameter.kind, "string")}
    one |= {"enum": list(parameter.options)} if parameter.options else {}
    one |= {"format": "date-time" if parameter.timed else "date"} if parameter.kind is Kind.DATE else {}
    return {"description": about} | ({"type": "array", "items": one} if parameter.takes_several else one)


def _parameters_of(tool: Tool) -> dict[str, Any]:
    return {each.path: schema_of(each) for each in tool.leaves if each.kind not in (Kind.REQUEST, Kind.OTHER)}


def _checked(parameter: Parameter, written: Any, request: Request) -> Argument:
    if parameter.kind is Kind.FLAG:
        return filled(parameter, written) if isinstance(written, bool) else Argument(parameter.name)
    members = written if isinstance(written, list) and parameter.takes_several else [written]
    if not members or any(isinstance(each, bool) or not isinstance(each, str | int | float) for each in members):
        return Argument(parameter.name)
    if parameter.options:
        found: list[Any] = [parameter.options.get(str(each)) for each in members]
        places = []
    else:
        found = [request.value_stated(parameter, each) for each in members]
        places = [(each.start, each.end) for each in found if each]
    if None in found:
        return Argument(parameter.name)
    values = [each.value for each in found]
    return filled(parameter, values if parameter.takes_several else values[0], places=tuple(places))
