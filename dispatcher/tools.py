"""What can be called. Functions, JSON Schemas and OpenAPI operations all become a `Tool`."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise
from typing import Any

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from groundrule.dispatcher.known import KnownValues
from groundrule.dispatcher.vocabulary import CUES, is_negation
from groundrule.text.units import UNITS, Unit
from groundrule.text.words import identifier_words, word_keys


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


_VERBS = CUES["acting_verbs"] | CUES["asking_verbs"]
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
    many: bool = False
    """A list of open values."""
    known: KnownValues | None = None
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

    @property
    def takes_several(self) -> bool:
        return self.many or self.kind is Kind.SET

    @cached_property
    def is_numbered(self) -> bool:
        """Options that are all numbers are stated as numbers are: "four tickets"."""
        return bool(self.options) and all(label.isdecimal() for label in self.options)

    @property
    def is_number(self) -> bool:
        return self.kind is Kind.NUMBER or self.is_numbered

    @cached_property
    def excludes(self) -> bool:
        """Whether it holds what the user does not want."""
        return any(map(is_negation, word_keys(f"{self.words} {first_sentence(self.description)}")))

    @cached_property
    def side(self) -> str | None:
        """Which end of a range or a journey it is: `from_city` and `min_price` are the "first"."""
        keys = ["".join(word_keys(self.words)[:2]), *word_keys(self.words), *word_keys(self.description)[:1]]
        return next((side for key in keys for side in ("first", "last") if key in CUES[f"{side}_parameter"]), None)

    @cached_property
    def unit(self) -> Unit | None:
        """The one that its name or description gives. That of "per hour" is not its own."""
        for text in (self.words, self.description.split("(")[0]):
            keys = ["", *word_keys(text.replace("square ", "sq").replace("sqfeet", "sqft").replace("night", "day"))]
            for before, key in pairwise(keys):
                if (
                    len(key) > 1
                    and key in UNITS
                    and before not in ("per", "a", "an", "each")
                    and (before or key != "min")
                ):
                    return UNITS[key]
        return None

    @cached_property
    def is_year(self) -> bool:
        """A year of the calendar, as against a number of years."""
        keys = word_keys(f"{self.words} {self.description}")
        return self.kind is Kind.NUMBER and self.unit is UNITS["year"] and "years" not in keys

    def accepts(self, value: Any) -> bool:
        try:
            self.validate([value] if self.many else value)
        except ValidationError:
            return False
        return True

    def validate(self, value: Any) -> Any:
        return self.adapter.validate_python(value, by_name=True)


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    parameters: tuple[Parameter, ...] = ()
    examples: tuple[str, ...] = ()
    worked_examples: tuple[tuple[str, Mapping[str, Any]], ...] = ()
    """Those that carry their arguments."""
    effect: str | None = None
    """As declared: "reads", "writes" or "destroys"."""
    floor: float | None = None
    confirm: bool | None = None
    hypothesis: str | None = None
    fn: Callable[..., Any] | None = None
    async_fn: Callable[..., Awaitable[Any]] | None = None
    """A twin of `fn` for `Call.arun`."""
    with_headers: Callable[[Mapping[str, str]], "Tool"] | None = None
    """The same tool, sending these headers when it runs."""

    @cached_property
    def leaves(self) -> tuple[Parameter, ...]:
        """The parameters, with each model replaced by its fields."""
        return tuple(_leaves(self.parameters))

    @cached_property
    def verb(self) -> str:
        """From its name, or the word that opens its description. In `claim_status`, "claim" is none."""
        keys = (*word_keys(in_words(self.name)), *word_keys(self.summary)[:1])
        forms = [form for key in keys for form in (key, key.removesuffix("s"))]
        opening = [form for form in forms[:2] if form in CUES["acting_verbs"] and form in forms[-2:]]
        asking = [form for form in (*forms[-2:], *forms[:2]) if form in CUES["asking_verbs"]]
        return next(iter(opening + asking or [form for form in forms if form in _VERBS]), "")

    @property
    def writes(self) -> bool:
        return self.effect != "reads" if self.effect else self.verb in CUES["acting_verbs"]

    @cached_property
    def twins(self) -> dict[Parameter, Parameter]:
        """Each end of a range, to its other end."""
        twins: dict[Parameter, Parameter] = {}
        for kind in (Kind.NUMBER, Kind.DATE):
            for first, last in pairwise(each for each in self.leaves if each.kind is kind):
                rest = [
                    set(each.words.split()) - CUES["first_parameter"] - CUES["last_parameter"] for each in (first, last)
                ]
                are_ends = (first.side, last.side) == ("first", "last") and (kind is Kind.DATE or rest[0] == rest[1])
                if first not in twins and (are_ends or (kind is Kind.DATE and not first.side and last.side == "last")):
                    twins |= {first: last, last: first}
        return twins

    def side_of(self, parameter: Parameter) -> str | None:
        return parameter.side or ("first" if parameter in self.twins else None)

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
