"""What can be called. Functions, JSON Schemas and OpenAPI operations all become a `Tool`."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

from pydantic import ConfigDict, PydanticUserError, TypeAdapter

from groundrule.text.words import identifier_words


class Kind(Enum):
    """How a parameter gets its value."""

    CHOICE = auto()
    SET = auto()
    FLAG = auto()
    NUMBER = auto()
    DATE = auto()
    PHRASE = auto()
    REQUEST = auto()
    OBJECT = auto()
    OTHER = auto()
    """Never from a request: its default stands, or the application supplies it."""


CLOSED = frozenset({Kind.CHOICE, Kind.SET, Kind.FLAG})
OPEN = frozenset({Kind.NUMBER, Kind.DATE, Kind.PHRASE})


@dataclass(frozen=True)
class Option:
    value: Any
    description: str | None = None


@dataclass(frozen=True, eq=False)
class Parameter:
    path: str
    """The name, or for a field of a model its dotted path: "filters.category"."""
    name: str
    kind: Kind
    annotation: Any
    required: bool
    description: str = ""
    default: Any = None
    options: Mapping[str, Option] = field(default_factory=dict)
    """By the label that the judge sees."""
    fields: tuple["Parameter", ...] = ()
    timed: bool = False
    """A date that has a time of day."""
    question: str | None = None
    stated: str | None = None
    always_filled: bool = False
    hypothesis: str | None = None
    clarify: str | None = None

    @cached_property
    def words(self) -> str:
        return in_words(self.name)

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        try:
            return TypeAdapter(self.annotation, config=ConfigDict(arbitrary_types_allowed=True))
        except PydanticUserError:  # A model brings a configuration of its own.
            return TypeAdapter(self.annotation)

    def validate(self, value: Any) -> Any:
        return self.adapter.validate_python(value, by_name=True)


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    parameters: tuple[Parameter, ...] = ()
    examples: tuple[str, ...] = ()
    floor: float | None = None
    confirm: bool = False
    hypothesis: str | None = None
    fn: Callable[..., Any] | None = None
    async_fn: Callable[..., Awaitable[Any]] | None = None
    """A twin of `fn` for `Call.arun`."""

    @cached_property
    def leaves(self) -> tuple[Parameter, ...]:
        """The parameters, with each model replaced by its fields."""
        return tuple(_leaves(self.parameters))

    @cached_property
    def summary(self) -> str:
        """The description's first sentence, without its full stop."""
        return first_sentence(self.description)


def _leaves(parameters: Iterable[Parameter]) -> Iterator[Parameter]:
    for parameter in parameters:
        yield from _leaves(parameter.fields) if parameter.kind is Kind.OBJECT else (parameter,)


def in_words(identifier: str) -> str:
    return " ".join(identifier_words(identifier)) or identifier


def first_sentence(text: str) -> str:
    return " ".join(text.split("\n\n")[0].split()).split(". ")[0].rstrip(".")
