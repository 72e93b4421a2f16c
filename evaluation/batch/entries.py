"""A record as it was found: cheap to make and to send, and parsed only where it is graded."""

import json
from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass
from typing import Any

from groundrule.errors import InputError, UsageError
from groundrule.evaluation.batch.paths import ABSENT, at_path, decoded, plain_name
from groundrule.grader.evidence.cells import load_json
from groundrule.grader.evidence.messages import is_message
from groundrule.grader.records import Record, read_record

FIELDS = ("id", "question", "asked_at", "answer", "results", "messages", "sql", "columns", "rows")
MAX_RECORD_BYTES = 64 * 2**20
TOO_LARGE = f"The record is larger than the limit of {MAX_RECORD_BYTES // 2**20} MB."
NOT_UTF8 = "The text is not UTF-8; save the file as UTF-8."


@dataclass(frozen=True)
class Entry:
    where: str
    """Such as "answers.jsonl, line 412"."""
    content: bytes | Mapping[str, Any] | None = None
    """JSON, or a table's row by column name."""
    fault: str | None = None

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        parts = self.content.values() if isinstance(self.content, Mapping) else [self.content]
        return sum(len(part) for part in parts if isinstance(part, Sized))

    def fields(self, mapping: Mapping[str, str] | None = None) -> dict[str, Any]:
        """What the entry holds, under our names. `mapping` gives the dotted path at which each of ours is found."""
        if self.fault is not None:
            raise InputError(self.fault)
        found = _from_json(self.content) if isinstance(self.content, bytes) else _from_row(self.content or {})
        fields = {plain_name(name) if plain_name(name) in FIELDS else name: value for name, value in found.items()}
        for ours, path in (mapping or {}).items():
            fields.pop(ours, None)
            if (value := at_path(found, path)) is not ABSENT:
                fields[ours] = value
            elif ours in ("answer", "messages"):
                raise InputError(f"`{path}`, which stands for `{ours}`, is missing.")
        return fields

    def record(self, mapping: Mapping[str, str] | None = None, dialect: str = "duckdb") -> Record:
        return read_record(self.fields(mapping), dialect)


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    """From the command line's `answer=response.text`."""
    mapping = {}
    for pair in pairs:
        ours, _, theirs = (part.strip() for part in pair.partition("="))
        if ours not in FIELDS or not theirs:
            raise UsageError(f"Write a field as OURS=YOURS, not {pair!r}, where OURS is one of {', '.join(FIELDS)}.")
        mapping[ours] = theirs
    return mapping


def _from_json(content: bytes) -> Mapping[str, Any]:
    try:
        found = load_json(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(NOT_UTF8) from None
    except RecursionError:
        raise InputError("The record is nested too deeply.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"The record is not valid JSON: {error.msg} (character {error.pos + 1}).") from None
    except ValueError:
        raise InputError("The record holds a number with thousands of digits, which is past the limit.") from None
    if isinstance(found, list) and found and is_message(found[0]):
        return {"messages": found}
    if not isinstance(found, dict):
        raise InputError(f"A record must be an object with `answer` and `results`, not {type(found).__name__}.")
    return found


def _from_row(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """A table holds objects such as `labels` as JSON text. Our own fields are decoded by whatever reads them."""
    return {name: value if plain_name(name) in FIELDS else decoded(value, "{") for name, value in row.items()}
