"""House rules: what a team knows about its own data."""

from collections.abc import Mapping
from os import PathLike
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from groundrule.errors import UsageError, describe_invalid
from groundrule.files import read_document


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("put it in quotes: without them, YAML reads yes, no, on and off as true or false")
    return value


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str | int | float) else value


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_not_a_flag)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]


class _Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class ColumnRule(_Rule):
    meaning: str | None = None
    unit: str | None = None
    codes: dict[Text, Texts] = {}
    """Every value that the column may hold, each with the words that people use for it. A plain list also does."""

    @field_validator("codes", mode="before")
    @classmethod
    def _from_a_list(cls, codes: Any) -> Any:
        if isinstance(codes, list | tuple) and all(isinstance(code, str | int | float) for code in codes):
            return dict.fromkeys(codes, ())
        return codes


class RequiredFilter(_Rule):
    """A condition that a query on a table must have."""

    table: Text
    column: Text
    values: Annotated[tuple[bool | FiniteFloat | str, ...], BeforeValidator(_listed)] = ()
    """The only values to keep. With neither these nor `is_null`, any condition on the column will do."""
    is_null: bool | None = None
    when: Texts = ()
    """Words of which the question must have one. With none, the rule holds for every question."""
    unless: Texts = ()
    """Words in the question that lift the rule."""

    @model_validator(mode="after")
    def _one_condition(self) -> Self:
        if self.values and self.is_null is not None:
            raise ValueError("give `values` or `is_null`, not both")
        return self


class DefaultMinimum(_Rule):
    """The least that a row needs to count, where the asker names no minimum: "rates need 30 attempts"."""

    when: Annotated[Texts, Field(min_length=1)]
    of: Text
    """The column that is counted, or the word for a table's rows."""
    at_least: FiniteFloat = Field(gt=0)


class HouseRules(_Rule):
    format: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value == "1" else value)] = 1
    columns: dict[Text, ColumnRule] = {}
    aliases: dict[Text, Text] = {}
    """What people call a thing, and the name that it has in the data."""
    required_filters: tuple[RequiredFilter, ...] = ()
    minimums: tuple[DefaultMinimum, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _without_empty_sections(cls, content: Any) -> Any:
        """A YAML heading whose entries are all commented out holds null."""
        if not isinstance(content, Mapping):
            return content
        return {key: value for key, value in content.items() if value is not None or key not in cls.model_fields}


HouseRulesLike: TypeAlias = HouseRules | Mapping[str, Any] | str | PathLike[str] | None


def load_house_rules(source: HouseRulesLike) -> HouseRules:
    if isinstance(source, HouseRules):
        return source
    content, origin = source, "House rules"
    if isinstance(source, str | PathLike):
        content, origin = read_document(source), str(source)
    try:
        return HouseRules.model_validate({} if content is None else content)
    except ValidationError as error:
        raise UsageError(f"{origin}: {describe_invalid(error)}") from None
