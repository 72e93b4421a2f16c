"""One function's arguments for one request: the questions that fill them, and what the answers mean."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from groundrule.dispatcher import wording
from groundrule.dispatcher.call import Argument, lacking, values_of
from groundrule.dispatcher.embedded.arguments import ArgumentHints
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import CLOSED, OPEN, Kind, Parameter, Tool
from groundrule.dispatcher.values import Value
from groundrule.errors import JudgeError
from groundrule.judge import Answers, Choice, ChoiceAnswer, Noul, Question

YES = 0.5


def questions_for(tool: Tool, request: Request) -> dict[str, Question]:
    hints = ArgumentHints(tool, request)
    questions: dict[str, Question] = {}
    for parameter in tool.leaves:
        asked, text = f"{tool.name}.{parameter.path}", ""
        if parameter.kind in CLOSED | OPEN:
            text = wording.question(parameter)
        if parameter.kind in CLOSED and not parameter.always_filled:
            questions[f"{asked}?"] = Noul(wording.stated(parameter), hint=hints.stated(parameter))
        if parameter.kind is Kind.FLAG:
            questions[asked] = Noul(text, hint=hints.yes(parameter, "true"))
        elif parameter.kind is Kind.SET:
            for label, option in parameter.options.items():
                member = Noul(text.replace("{}", label), true=option.description, hint=hints.yes(parameter, label))
                questions[f"{asked}.{label}"] = member
        elif parameter.kind is Kind.CHOICE and len(parameter.options) > 1:
            options = {label: option.description for label, option in parameter.options.items()}
            questions[asked] = Choice(text, options, hint=hints.choice(parameter))
        elif parameter.many:
            for label in request.spans_for(parameter):
                questions[f"{asked}[].{label}"] = Noul(text.replace("{}", label), hint=hints.yes(parameter, label))
        elif parameter.kind in OPEN and (spans := request.spans_for(parameter)):
            options = {**dict.fromkeys(spans), wording.way_out(spans): wording.nothing_fits("value")}
            questions[asked] = Choice(text, options, hint=hints.choice(parameter))
    return questions


def read_arguments(tool: Tool, request: Request, answers: Answers) -> dict[str, Argument]:
    def read(parameter: Parameter) -> Argument:
        asked = f"{tool.name}.{parameter.path}"
        if parameter.many:
            return _read_list(parameter, request, answers, asked)
        if parameter.kind in OPEN:
            return _read_span(parameter, request, answers, asked)
        stated = 1.0 if parameter.always_filled else _yes(answers, f"{asked}?")
        decisions = {} if parameter.always_filled else {f"{parameter.path}?": _taken(stated)}
        value, distribution, of_value = _read_closed(parameter, answers, asked)
        if stated < YES:
            return Argument(parameter.name, distribution=distribution, decisions=decisions)
        return filled(parameter, value, distribution=distribution, decisions=decisions | of_value)

    return assemble(tool.parameters, request.text, read)


def assemble(parameters: Iterable[Parameter], text: str, read: Callable[[Parameter], Argument]) -> dict[str, Argument]:
    """The arguments, with `read` filling the closed and the open ones, and each model built from its fields."""
    arguments = {}
    for parameter in parameters:
        if parameter.kind is Kind.REQUEST:
            arguments[parameter.name] = filled(parameter, text)
        elif parameter.kind is Kind.OBJECT:
            arguments[parameter.name] = _built(parameter, assemble(parameter.fields, text, read))
        elif parameter.kind is not Kind.OTHER:
            arguments[parameter.name] = read(parameter)
    return arguments


def filled(parameter: Parameter, value: Any, **how: Any) -> Argument:
    """The argument with this value, or omitted if pydantic refuses it."""
    try:
        valid = parameter.validate(value)
    except ValidationError:
        return Argument(parameter.name, **how)
    # A field is validated again with its model, and a validator that changes a value must run only once.
    is_field = parameter.path != parameter.name and parameter.kind is not Kind.OBJECT
    return Argument(parameter.name, value if is_field else valid, omitted=False, **how)


def _built(parameter: Parameter, fields: Mapping[str, Argument]) -> Argument:
    decisions = {key: p for field in fields.values() for key, p in field.decisions.items()}
    values = values_of(fields)
    if any(lacking(parameter.fields, fields)) or not (values or parameter.required):
        return Argument(parameter.name, decisions=decisions, fields=fields)
    return filled(parameter, values, decisions=decisions, fields=fields)


def _read_closed(parameter: Parameter, answers: Answers, asked: str) -> tuple[Any, dict[str, float], dict[str, float]]:
    """The value, the distribution and the decisions."""
    if parameter.kind is Kind.FLAG:
        yes = _yes(answers, asked)
        return yes >= YES, {"true": yes, "false": _no(yes)}, {parameter.path: _taken(yes)}
    if parameter.kind is Kind.SET:
        members = {label: _yes(answers, f"{asked}.{label}") for label in parameter.options}
        value = [parameter.options[label].value for label, yes in members.items() if yes >= YES]
        return value, members, {f"{parameter.path}.{label}": _taken(yes) for label, yes in members.items()}
    if len(parameter.options) == 1:
        ((label, option),) = parameter.options.items()
        return option.value, {label: 1.0}, {}
    answer = choice_among(answers, asked, parameter.options)
    return parameter.options[answer.choice].value, dict(answer.probabilities), {parameter.path: answer.probability}


def _read_span(parameter: Parameter, request: Request, answers: Answers, asked: str) -> Argument:
    spans = request.spans_for(parameter)
    if not spans:
        return Argument(parameter.name)
    answer = choice_among(answers, asked, {*spans, wording.way_out(spans)})
    span = spans.get(answer.choice)
    argument = filled(parameter, span.value, places=((span.start, span.end),)) if span else Argument(parameter.name)
    return replace(argument, distribution=dict(answer.probabilities), decisions={parameter.path: answer.probability})


def _read_list(parameter: Parameter, request: Request, answers: Answers, asked: str) -> Argument:
    """Of two members that overlap, the likelier stands."""
    spans = request.spans_for(parameter)
    members: list[Value] = []
    odds = {label: answers.noul(f"{asked}[].{label}") or 0.0 for label in spans}
    for label in sorted((label for label in odds if odds[label] >= YES), key=lambda label: -odds[label]):
        if not any(spans[label].overlaps(each.start, each.end) for each in members):
            members.append(spans[label])
    members.sort(key=lambda each: each.start)
    decisions = {parameter.path: min(map(_taken, odds.values()))} if odds else {}
    if not members:
        return Argument(parameter.name, decisions=decisions)
    places = tuple((each.start, each.end) for each in members)
    return filled(parameter, [each.value for each in members], distribution=odds, decisions=decisions, places=places)


def choice_among(answers: Answers, asked: str, offered: Iterable[str]) -> ChoiceAnswer:
    answer = answers.choice(asked)
    if answer is None or answer.choice not in offered:
        raise JudgeError(f"The judge picked none of the options of `{asked}`.")
    return answer


def _yes(answers: Answers, asked: str) -> float:
    probability = answers.noul(asked)
    if probability is None:
        raise JudgeError(f"The judge did not answer `{asked}`.")
    return probability


def _taken(yes: float) -> float:
    return yes if yes >= YES else _no(yes)


def _no(yes: float) -> float:
    """Rounded, since 1 - 0.07 falls just short of 0.93 and would fail a gate there."""
    return round(1 - yes, 10)
