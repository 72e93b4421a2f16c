"""The spec: plain-language wording laid over the tools, and checked against them."""

import difflib
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from os import PathLike
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from groundrule.dispatcher import wording
from groundrule.dispatcher.known import KnownValues
from groundrule.dispatcher.tools import CLOSED, OPEN, Kind, Option, Parameter, Tool
from groundrule.errors import UsageError, describe_invalid
from groundrule.files import read_document

SpecLike: TypeAlias = Mapping[str, Any] | str | PathLike[str] | None
Text: TypeAlias = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)


class _ArgumentEntry(_Entry):
    question: Text | None = None
    stated: Text | None = None
    options: dict[str, str | None] | None = None
    description: Text | None = None
    hypothesis: Text | None = None
    clarify: Text | None = None
    request_text: bool = False
    values: list[str] | Callable[[], Iterable[Any]] | None = None


class _Example(BaseModel):
    model_config = ConfigDict(extra="forbid")

    request: Text
    arguments: dict[str, Any] = {}


class _FunctionEntry(_Entry):
    description: Text | None = None
    arguments: dict[str, _ArgumentEntry] | None = None
    examples: list[Text | _Example] | None = None
    hypothesis: Text | None = None
    floor: float | None = Field(default=None, ge=0, le=1)
    confirm: bool | None = None
    effect: Literal["reads", "writes", "destroys"] | None = None


class _Spec(_Entry):
    format: Literal[1] = 1
    question: Text | None = None
    functions: dict[str, _FunctionEntry] = {}


def apply_spec(
    source: SpecLike, tools: Sequence[Tool], faults: list[str], *, cookbook: bool
) -> tuple[str | None, list[Tool]]:
    """The routing question, and the tools as the spec words them. Every mismatch is added to `faults`.

    A cookbook spec is the whole truth: what it leaves out is never asked. Any other spec only overrides.
    """
    document = read_document(source) if isinstance(source, str | PathLike) else {} if source is None else source
    if not isinstance(document, Mapping):
        raise UsageError("A spec is a mapping with the keys `question` and `functions`.")
    try:
        spec = _Spec.model_validate(document)
    except ValidationError as error:
        faults.append(f"The spec: {describe_invalid(error)}")
        return None, list(tools)
    overlay = _Overlay(cookbook, faults)
    overlay.check_keys("The spec", spec)
    faults += _unknown("The spec", "function", spec.functions, {tool.name for tool in tools})
    worded = [overlay.tool(tool, spec.functions.get(tool.name)) for tool in tools]
    if faults or not cookbook:
        faults += overlay.surplus
    elif overlay.surplus:  # The cookbook ignores these, so alone they must not stop a spec that works there.
        warnings.warn(" ".join(overlay.surplus), stacklevel=3)
    return spec.question, worded


def spec_of(tools: Iterable[Tool], question: str | None = None) -> dict[str, Any]:
    """A spec that says all that the tools say now, for a developer to edit."""
    functions = {}
    for tool in tools:
        worked = {text: {"request": text, "arguments": dict(values)} for text, values in tool.worked_examples}
        functions[tool.name] = {
            "description": tool.description,
            "examples": [worked.get(example, example) for example in tool.examples],
            **_given(hypothesis=tool.hypothesis, floor=tool.floor, confirm=tool.confirm, effect=tool.effect),
            "arguments": {each.path: _entry_of(each) for each in tool.leaves if each.kind is not Kind.OTHER},
        }
    return {"format": 1, "question": question or wording.route_question(), "functions": functions}


def _entry_of(parameter: Parameter) -> dict[str, Any]:
    if parameter.kind is Kind.REQUEST:
        return {"request_text": True}
    return _given(
        description=parameter.description or None,
        question=wording.question(parameter),
        stated=wording.stated(parameter) if parameter.kind in CLOSED and not parameter.always_filled else None,
        options={label: wording.meaning(label, option) for label, option in parameter.options.items()} or None,
        hypothesis=parameter.hypothesis,
        clarify=parameter.clarify,
        values=parameter.known.source if parameter.known and not callable(parameter.known.source) else None,
    )


@dataclass
class _Overlay:
    cookbook: bool
    faults: list[str]
    surplus: list[str] = field(default_factory=list)

    def check_keys(self, where: str, entry: _Entry) -> None:
        known, extra = type(entry).model_fields, list(entry.model_extra or ())
        if self.cookbook:  # Its specs may hold notes of their own, so only a likely typo is worth a word.
            extra = [key for key in extra if difflib.get_close_matches(key, known, cutoff=0.8)]
        self.surplus += _unknown(where, "key", extra, known)

    def tool(self, tool: Tool, entry: _FunctionEntry | None) -> Tool:
        if entry is None:
            if self.cookbook:
                self.faults.append(f"`{tool.name}` has no entry in the spec.")
            return tool
        self.check_keys(f"`{tool.name}`", entry)
        arguments = entry.arguments or {}
        self.faults += _unknown(f"`{tool.name}`", "parameter", arguments, [each.path for each in tool.leaves])
        worked = [(each.request, each.arguments) for each in entry.examples or () if isinstance(each, _Example)]
        for text, values in worked:
            self._check_example(f"`{tool.name}`, the example {text!r}", tool, values)
        return replace(
            tool,
            parameters=tuple(self._parameter(tool.name, each, arguments) for each in tool.parameters),
            description=entry.description or tool.description,
            examples=tuple(e if isinstance(e, str) else e.request for e in entry.examples or ()) or tool.examples,
            worked_examples=tuple(worked),
            effect=entry.effect or tool.effect,
            hypothesis=entry.hypothesis,
            floor=entry.floor,
            confirm=entry.confirm,
        )

    def _check_example(self, where: str, tool: Tool, values: Mapping[str, Any]) -> None:
        parameters = {each.path: each for each in tool.leaves}
        self.faults += _unknown(where, "parameter", values, parameters)
        for path, given in values.items():
            options = parameters[path].options if path in parameters else {}
            members = given if isinstance(given, list) else [given]
            self.faults += _unknown(where, "value", map(str, members), options) if options else []

    def _parameter(self, function: str, parameter: Parameter, entries: Mapping[str, _ArgumentEntry]) -> Parameter:
        where, entry = f"`{function}.{parameter.path}`", entries.get(parameter.path)
        if parameter.kind is Kind.OBJECT:
            return replace(parameter, fields=tuple(self._parameter(function, f, entries) for f in parameter.fields))
        if entry is None:
            if not self.cookbook or parameter.kind is Kind.REQUEST:
                return parameter
            if parameter.required and parameter.kind in CLOSED:
                self.faults.append(f"{where} is required, and has no entry in the spec.")
            return replace(parameter, kind=Kind.OTHER)
        self.check_keys(where, entry)
        if parameter.kind is Kind.OTHER:
            self.faults.append(f"{where} is in the spec, but no request can fill its type.")
        elif entry.request_text and parameter.kind not in (Kind.PHRASE, Kind.REQUEST):
            self.faults.append(f"{where} cannot take the request's text, since it is not a `str`.")
        elif entry.values is not None and parameter.kind is not Kind.PHRASE:
            self.faults.append(f"{where} has `values`, but it is not a `str`.")
        elif entry.options and parameter.kind in {*OPEN, Kind.REQUEST}:
            self.faults.append(f"{where} has `options`, but its type is not a Literal or an Enum.")
        return replace(
            parameter,
            kind=Kind.REQUEST if entry.request_text else parameter.kind,
            description=entry.description or parameter.description,
            options=self._options(where, parameter.options, entry.options),
            question=entry.question,
            stated=entry.stated,
            always_filled=self.cookbook and entry.stated is None and parameter.kind in CLOSED,
            hypothesis=entry.hypothesis,
            clarify=entry.clarify,
            known=None if entry.values is None else KnownValues(entry.values),
        )

    def _options(
        self, where: str, options: Mapping[str, Option], meanings: Mapping[str, str | None] | None
    ) -> Mapping[str, Option]:
        if meanings is None or not options:
            return options
        labels = {key: label for label, option in options.items() for key in _keys_of(option.value)}
        labels |= {label: label for label in options}
        self.surplus += _unknown(where, "value", meanings, labels)
        given = {labels[key]: meaning for key, meaning in meanings.items() if key in labels}
        if self.cookbook:
            self.faults += [
                f"{where}: the value `{label}` is not in `options`." for label in options if label not in given
            ]
        return {
            label: Option(option.value, given.get(label) or option.description) for label, option in options.items()
        }


def _keys_of(value: Any) -> tuple[str, ...]:
    return (value.name, str(value.value)) if isinstance(value, Enum) else ()


def _unknown(where: str, what: str, names: Iterable[str], known: Collection[str]) -> list[str]:
    return [
        f"{where}: there is no {what} `{name}`."
        + "".join(f" Did you mean `{nearest}`?" for nearest in difflib.get_close_matches(name, known, n=1))
        for name in names
        if name not in known
    ]


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
