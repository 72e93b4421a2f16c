"""Whether a text is valid under a client's JSON Schema, which is never allowed to fetch anything or to run long."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from pydantic_core import SchemaValidator, core_schema
from referencing import Registry

from groundrule.deadline import checkpoint, within

MAX_SECONDS = 1.0


def is_valid(schema: Any, text: str) -> bool:
    """False also where we cannot tell."""
    try:
        with within(MAX_SECONDS):
            validator = _Validator(json.loads(json.dumps(schema), object_hook=_vetted), registry=Registry())
            return bool(validator.is_valid(json.loads(text)))
    except Exception:  # A malformed schema can raise anything.
        return False


def _vetted(schema: dict[str, Any]) -> dict[str, Any]:
    """Either keyword would bring in Python's own patterns, which can take exponential time."""
    if "patternProperties" in schema:
        raise ValueError("not supported")
    return {name: value for name, value in schema.items() if name != "$schema"}


def _pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python(value):
        yield ValidationError("does not match")


def _stoppable(keyword: Callable[..., Any]) -> Callable[..., Any]:
    def check(*arguments: Any) -> Any:
        checkpoint()
        return keyword(*arguments)

    return check


_KEYWORDS = {**Draft202012Validator.VALIDATORS, "pattern": _pattern}
_Validator = validators.extend(Draft202012Validator, {name: _stoppable(each) for name, each in _KEYWORDS.items()})
