"""From a type annotation to a `Parameter`. The type alone decides how a value may be filled."""

import dataclasses
from collections import abc
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, TypeAlias, Union, get_args, get_origin
from uuid import UUID

from pydantic import AnyUrl, BaseModel, EmailStr
from pydantic.fields import FieldInfo
from typing_extensions import get_type_hints, is_typeddict

from groundrule.dispatcher.tools import Kind, Option, Parameter

MAX_DEPTH = 4
"""Of models within models. Anything deeper is left to the application."""

_COLLECTIONS = {list, set, frozenset, tuple, abc.Sequence, abc.Set, abc.MutableSequence, abc.MutableSet}
_MARKS: tuple[Any, ...] = (Required, NotRequired)
_OPEN_TYPES = {Kind.NUMBER: (int, float, Decimal), Kind.DATE: (date,), Kind.PHRASE: (str, UUID, EmailStr, AnyUrl)}


@dataclass(frozen=True, eq=False)
class Note:
    """What a schema says of a parameter besides its type. It travels in `Annotated`, where pydantic ignores it."""

    description: str = ""
    default: Any = None
    options: abc.Mapping[str, str] = dataclasses.field(default_factory=dict)
    request_text: bool = False


RequestText: TypeAlias = Annotated[str, Note(request_text=True)]
"""Marks the parameter that receives the user's words: `def search(query: RequestText)`."""


def parameter_of(
    name: str,
    annotation: Any,
    *,
    required: bool,
    description: str = "",
    default: Any = None,
    within: tuple[str, ...] = (),
) -> Parameter:
    types, metadata = _unwrap(annotation)
    notes = [item for item in metadata if isinstance(item, Note)]
    described = [item.description for item in metadata if isinstance(item, Note | FieldInfo) and item.description]
    described += [item for item in metadata if isinstance(item, str)]
    kind, values = _kind_of(types)
    members = _members(types)
    many = kind is Kind.OTHER and _kind_of(members)[0] in (Kind.NUMBER, Kind.PHRASE)
    kind = _kind_of(members)[0] if many else kind
    if any(note.request_text for note in notes):
        kind = Kind.REQUEST
    fields = tuple(fields_of(types[0], (*within, name))) if kind is Kind.OBJECT and len(within) < MAX_DEPTH else ()
    meanings = {label: text for note in notes for label, text in note.options.items()}
    return Parameter(
        path=".".join((*within, name)),
        name=name,
        kind=Kind.OTHER if kind is Kind.OBJECT and not fields else kind,
        annotation=annotation,
        required=required,
        description=" ".join((described[-1] if described else description).split()),
        default=next((note.default for note in notes if note.default is not None), default),
        options={label_of(value): Option(value, meanings.get(label_of(value))) for value in values},
        fields=fields,
        many=many,
        timed=any(isinstance(each, type) and issubclass(each, datetime) for each in types),
    )


def fields_of(model: Any, within: tuple[str, ...] = ()) -> Iterator[Parameter]:
    """The parameters in a pydantic model, a dataclass or a TypedDict."""
    if is_typeddict(model):
        for name, annotation in get_type_hints(model, include_extras=True).items():
            bare = get_args(annotation)[0] if get_origin(annotation) in _MARKS else annotation
            yield parameter_of(name, bare, required=name in model.__required_keys__, within=within)
    elif issubclass(model, BaseModel):
        for name, info in model.model_fields.items():
            yield parameter_of(
                name,
                info.rebuild_annotation(),
                required=info.is_required(),
                description=info.description or "",
                default=None if info.is_required() else info.default,
                within=within,
            )
    else:
        hints = get_type_hints(model, include_extras=True)
        for item in dataclasses.fields(model):
            required = item.default is dataclasses.MISSING and item.default_factory is dataclasses.MISSING
            yield parameter_of(item.name, hints[item.name], required=required, within=within)


def label_of(value: Any) -> str:
    """An Enum's numbers mean nothing to a reader, so such a member goes by its name."""
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) and value.value else value.name
    return str(value) or "(empty)"


def _unwrap(annotation: Any) -> tuple[list[Any], list[Any]]:
    """The types that an annotation allows besides None, and all that `Annotated` says of them."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        types, metadata = _unwrap(arguments[0])
        for item in arguments[1:]:
            # `Annotated[str, RequestText]` means the same as `RequestText`.
            metadata += get_args(item)[1:] if item is RequestText else (item,)
        return types, metadata
    if origin in (Union, UnionType):
        parts = [_unwrap(argument) for argument in arguments]
        return [each for types, _ in parts for each in types], [item for _, metadata in parts for item in metadata]
    for alias_of in ("__value__", "__supertype__"):  # `type X = ...` and NewType
        if hasattr(annotation, alias_of):
            return _unwrap(getattr(annotation, alias_of))
    return ([] if annotation in (None, NoneType) else [annotation]), []


def _kind_of(types: list[Any]) -> tuple[Kind, list[Any]]:
    if types == [bool]:
        return Kind.FLAG, []
    if values := _closed_values(types):
        return Kind.CHOICE, values
    if members := _members(types):
        values = _closed_values(members)
        return (Kind.SET if values else Kind.OTHER), values
    classes = [each for each in types if isinstance(each, type) and each is not bool]
    for kind, bases in reversed(_OPEN_TYPES.items()):
        if any(issubclass(each, bases) for each in classes):
            return kind, []
    if len(types) == len(classes) == 1 and _has_fields(classes[0]):
        return Kind.OBJECT, []
    return Kind.OTHER, []


def _members(types: list[Any]) -> list[Any]:
    """The types that a collection holds, if it is one."""
    if len(types) != 1 or get_origin(types[0]) not in _COLLECTIONS:
        return []
    return [each for item in get_args(types[0]) if item is not ... for each in _unwrap(item)[0]]


def _has_fields(model: type) -> bool:
    return is_typeddict(model) or issubclass(model, BaseModel) or dataclasses.is_dataclass(model)


def _closed_values(types: list[Any]) -> list[Any]:
    """Every value that the types allow, or none if one of them is open."""
    values: list[Any] = []
    for each in types:
        if get_origin(each) is Literal:
            values += [value for value in get_args(each) if value is not None]
        elif isinstance(each, type) and issubclass(each, Enum):
            values += list(each)
        else:
            return []
    return values
