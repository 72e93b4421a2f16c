"""House rules: what a team knows about its own data."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, ValidationError

from groundrule.errors import UsageError, describe_invalid
from groundrule.files import read_document


class ColumnRule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    meaning: str | None = None
    unit: str | None = None


class HouseRules(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    columns: dict[str, ColumnRule] = {}
    aliases: dict[str, str] = {}
    """What people call a thing, and the name that it has in the data."""


HouseRulesLike: TypeAlias = HouseRules | Mapping[str, Any] | str | PathLike[str] | None


def load_house_rules(source: HouseRulesLike) -> HouseRules:
    if isinstance(source, HouseRules):
        return source
    content = read_document(source) if isinstance(source, str | PathLike) else source
    try:
        return HouseRules.model_validate(content or {})
    except ValidationError as error:
        raise UsageError(f"House rules: {describe_invalid(error)}") from None
