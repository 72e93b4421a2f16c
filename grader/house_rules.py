"""House rules: what a team knows about its own data."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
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
from groundrule.grader.dbt import MAX_MANIFEST_BYTES, tables_in


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("put it in quotes: without them, YAML reads yes, no, on and off as true or false")
    return value


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str | int | float) else value


def _names_a_table(target: str) -> str:
    if "." not in target.strip("."):
        raise ValueError("write it as `table.column`")
    return target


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


class TableRule(_Rule):
    """A table's keys and types, whether a team, dbt or the database declared them."""

    unique: Annotated[tuple[Annotated[Texts, Field(min_length=1)], ...], BeforeValidator(_listed)] = ()
    """Each key: a column, or a list of columns that are unique together."""
    references: dict[Text, Annotated[Text, AfterValidator(_names_a_table)]] = {}
    """Each foreign key, and the `table.column` that it points to."""
    not_null: Texts = ()
    types: dict[Text, str] = {}


class HouseRules(_Rule):
    format: Annotated[Literal[1], BeforeValidator(lambda value: 1 if value == "1" else value)] = 1
    columns: dict[Text, ColumnRule] = {}
    aliases: dict[Text, Text] = {}
    """What people call a thing, and the name that it has in the data."""
    required_filters: tuple[RequiredFilter, ...] = ()
    minimums: tuple[DefaultMinimum, ...] = ()
    tables: dict[Text, TableRule] = {}
    dbt_manifest: Path | None = None
    """Loading reads its keys into `tables`. In a file, the path is relative to that file."""

    @model_validator(mode="before")
    @classmethod
    def _without_empty_sections(cls, content: Any) -> Any:
        """A YAML heading whose entries are all commented out holds null."""
        if not isinstance(content, Mapping):
            return content
        return {key: value for key, value in content.items() if value is not None or key not in cls.model_fields}


HouseRulesLike: TypeAlias = HouseRules | Mapping[str, Any] | str | PathLike[str] | None


def load_house_rules(source: HouseRulesLike) -> HouseRules:
    content, origin, folder = source, "House rules", Path()
    if isinstance(source, str | PathLike):
        content, origin, folder = read_document(source), str(source), Path(source).parent
    try:
        rules = HouseRules.model_validate({} if content is None else content)
    except ValidationError as error:
        raise UsageError(f"{origin}: {describe_invalid(error)}") from None
    return _with_manifest(rules, folder / rules.dbt_manifest) if rules.dbt_manifest else rules


def _with_manifest(rules: HouseRules, path: Path) -> HouseRules:
    manifest = read_document(path, MAX_MANIFEST_BYTES)
    try:
        tables = {name: TableRule.model_validate(facts) for name, facts in tables_in(manifest).items()}
    except (LookupError, TypeError, AttributeError, ValueError):
        raise UsageError(f"{path}: it is not a dbt manifest. dbt writes one to target/manifest.json.") from None
    for name, rule in rules.tables.items():
        tables[name] = merged([rule, *filter(None, [tables.get(name)])])
    return rules.model_copy(update={"tables": tables, "dbt_manifest": None})


def merged(rules: Sequence[TableRule]) -> TableRule:
    """All that they declare, in lower case. Where they differ, the first holds."""
    return TableRule.model_construct(
        unique=tuple(dict.fromkeys(tuple(map(str.lower, key)) for rule in rules for key in rule.unique)),
        references={name.lower(): to.lower() for rule in rules[::-1] for name, to in rule.references.items()},
        not_null=tuple(name.lower() for rule in rules for name in rule.not_null),
        types={name.lower(): kind.lower() for rule in rules[::-1] for name, kind in rule.types.items()},
    )
