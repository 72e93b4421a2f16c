"""Reading a labelled file whole, so that every bad line is known before any call is paid for."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from groundrule.errors import GroundruleError, InputError, describe_invalid
from groundrule.evaluation.batch import read_entries
from groundrule.grader.evidence.stored import json_cell

T = TypeVar("T")

MAX_CASES = 100_000
_MOST_FAULTS_SHOWN = 20


def _is_not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank")
    return text


Words: TypeAlias = Annotated[str, AfterValidator(_is_not_blank)]


class Line(BaseModel):
    """Other fields are kept, to slice by."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, frozen=True)


class Faults:
    def __init__(self) -> None:
        self._found: list[str] = []

    def add(self, where: str, cause: object) -> None:
        self._found.append(f"{where}: {cause}")

    def raise_any(self) -> None:
        if self._found:
            hidden = len(self._found) - _MOST_FAULTS_SHOWN
            raise InputError("\n".join([*self._found[:_MOST_FAULTS_SHOWN], *[f"And {hidden:,} more."] * (hidden > 0)]))


def read_lines(
    path: str | PathLike[str],
    read: Callable[[str, dict[str, Any]], T],
    mapping: Mapping[str, str] | None = None,
    table: str | None = None,
) -> list[tuple[str, T]]:
    """What `read` makes of each line's place and fields, with that place."""
    lines, faults = [], Faults()
    for number, entry in enumerate(read_entries(path, fields=mapping, table=table), 1):
        if number > MAX_CASES:
            raise InputError(f"{path} has more than {MAX_CASES:,} lines, which is the limit. Measure on a sample.")
        try:
            lines.append((entry.where, read(entry.where, entry.fields(mapping))))
        except ValidationError as error:
            faults.add(entry.where, describe_invalid(error).replace(": Field required", " is missing"))
        except GroundruleError as error:
            faults.add(entry.where, error)
    faults.raise_any()
    return lines


def read_operations(path: str | PathLike[str], kinds: Mapping[str, type[Line]]) -> list[tuple[str, Line]]:
    """For the files whose lines say what they are in `op`. A line with `expect` is of the last kind by default."""
    if Path(path).suffix.lower() in (".csv", ".tsv"):
        raise InputError(f"{path}: these cases must be JSON Lines or JSON.")

    def read(_: str, fields: dict[str, Any]) -> Line:
        operation = str(fields.pop("op", None) or list(kinds)[-1 if "expect" in fields else 0]).strip().lower()
        if operation not in kinds:
            raise InputError(f"`op` must be {' or '.join(kinds)}, not {operation!r:.40}.")
        return kinds[operation].model_validate(fields)

    return read_lines(path, read)


def name_of(where: str, fields: Mapping[str, Any]) -> str:
    return where if fields.get("id") is None else str(json_cell(fields["id"]))
