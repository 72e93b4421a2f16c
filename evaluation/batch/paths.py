"""Finding a value by a dotted path, where keys may hold dots themselves, as telemetry's do."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from groundrule.grader.evidence.cells import load_json

ABSENT: Any = object()


def plain_name(name: str) -> str:
    """People head a column "Asked at"."""
    return name if name.isidentifier() and name.islower() else re.sub(r"[\s-]+", "_", name.strip().lower())


def decoded(value: Any, *starts: str) -> Any:
    """Tables and attributes hold objects as JSON text."""
    if isinstance(value, str) and value.startswith(starts):
        with suppress(ValueError, RecursionError):
            return load_json(value)
    return value


def at_path(value: Any, path: str) -> Any:
    """`a.b.c` is the key `a.b.c`, or `c` in `a.b`, and so on. The longest key that leads somewhere wins."""
    value, steps = decoded(value, "{", "["), path.split(".")
    for length in range(len(steps), 0, -1):
        found = _member(value, ".".join(steps[:length]))
        if found is not ABSENT and length < len(steps):
            found = at_path(found, ".".join(steps[length:]))
        if found is not ABSENT:
            return found
    return ABSENT


def _member(value: Any, name: str) -> Any:
    if isinstance(value, Mapping):
        wanted = plain_name(name)
        alike = (member for key, member in value.items() if plain_name(str(key)) == wanted)
        return value[name] if name in value else next(alike, ABSENT)
    if isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", name) and -len(value) <= int(name) < len(value):
        return value[int(name)]
    return ABSENT
