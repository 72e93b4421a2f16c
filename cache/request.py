"""A question with everything that decides which entries may answer it."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, TypedDict

from groundrule.errors import InputError

MAX_QUESTION_CHARACTERS = 20_000

QUOTED = re.compile(r"""("[^"]{1,200}"|(?<!\w)'[^']{1,200}'(?!\w)|`[^`]{1,200}`)""")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Context(TypedDict, total=False):
    """The keyword arguments that say whose question it is, and when it was asked."""

    scope: str
    """A hard partition: the tenant, with the role and system prompt if they change the answer."""
    key: Any
    """Any JSON that must also match exactly, such as a routed call."""
    history: Sequence[Any]
    """The earlier turns of the conversation, as any JSON. They must match exactly."""
    data_version: str | int | None
    """In place of the cache's own. For a write, read it before the answer is made."""
    asked_at: date | str | None
    """The moment from which relative periods count; now, if left out."""


@dataclass(frozen=True, slots=True)
class Request:
    question: str
    scope: str
    partition: str
    id: str
    """The id of the entry that has this wording, in this partition."""
    has_history: bool
    data_version: str | None
    day: date

    @property
    def fault(self) -> str | None:
        if len(self.question) > MAX_QUESTION_CHARACTERS:
            return f"the question is longer than the limit of {MAX_QUESTION_CHARACTERS:,} characters"
        return None if self.question.strip() else "the question is blank"


def partition_of(scope: str, key: Any, history: Sequence[Any]) -> str:
    return _digest(to_json([scope, key, list(history)], "`key` and `history`", sort_keys=True))


def entry_id(partition: str, question: str) -> str:
    return _digest(f"{partition} {wording_of(question[: MAX_QUESTION_CHARACTERS + 1])}")


def wording_of(question: str) -> str:
    """Without what cannot change its meaning: spacing, a closing mark, and case outside quotes."""
    parts = QUOTED.split(tidy(question).rstrip("?!. "))
    return "".join(part if index % 2 else part.lower() for index, part in enumerate(parts))


def tidy(question: str) -> str:
    return " ".join(unicodedata.normalize("NFC", question).translate(_PLAIN_QUOTES).split())


def storable(text: str) -> str:
    """JSON lets through a lone surrogate, which no store can encode."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def to_json(value: Any, what: str, *, sort_keys: bool = False) -> str:
    try:
        return json.dumps(value, allow_nan=False, sort_keys=sort_keys, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{what} must be JSON: {error}") from None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
