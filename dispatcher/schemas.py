"""From JSON Schema tools, in the OpenAI, Anthropic and MCP shapes, to tools. Schemas become types for pydantic."""

import operator
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from functools import reduce
from types import GenericAlias
from typing import Annotated, Any, Literal, NotRequired, Required
from uuid import UUID

from pydantic import AfterValidator, BaseModel, Field
from typing_extensions import TypedDict

from groundrule.dispatcher.parameters import MAX_DEPTH, Note, fields_of
from groundrule.dispatcher.signatures import Function
from groundrule.dispatcher.tools import Parameter, Tool, in_words
from groundrule.errors import UsageError

Schema = Mapping[str, Any]

MAX_SCHEMA_NODES = 20_000
"""In one tool, with its references followed."""

_PARAMETER_KEYS = ("parameters", "input_schema", "inputSchema")
_SCALARS: dict[str, Any] = {"integer": int, "number": float, "boolean": bool, "string": str, "null": None}
# A schema's values stay JSON: these are checked as their type, then written back as text.
_FORMATS: dict[str, Any] = {
    "date": Annotated[date, AfterValidator(date.isoformat)],
    "date-time": Annotated[datetime, AfterValidator(datetime.isoformat)],
    "uuid": Annotated[UUID, AfterValidator(lambda value: str(value))],
}
_NUMBER_LIMITS = {
    "minimum": "ge",
    "maximum": "le",
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
    "multipleOf": "multiple_of",
}
_LIMITS = {
    "integer": _NUMBER_LIMITS,
    "number": _NUMBER_LIMITS,
    "string": {"minLength": "min_length", "maxLength": "max_length"},
    "array": {"minItems": "min_length", "maxItems": "max_length"},
}
_ASKS_FOR_ISO_DAY = re.compile(r"yyyy-mm-dd(?![ T]?hh)", re.IGNORECASE)


def tools_of(schemas: Iterable[Any] | Schema, functions: Mapping[str, Function], faults: list[str]) -> list[Tool]:
    """A tool a schema. What is wrong with any of them is added to `faults`."""
    listed = _plain(schemas)
    if isinstance(listed, Mapping):  # The result of MCP's `tools/list`, or a request body.
        listed = listed.get("tools")
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        raise UsageError("Pass the tools as a list of `{name, description, parameters}`.")
    tools = []
    for place, schema in enumerate(map(_plain, listed), 1):
        entry = {**schema, **schema.get("function", {})} if _is_tool(schema) else {}
        name = entry.get("name")
        if not name or not isinstance(name, str):
            faults.append(f"Tool {place} has no `name`.")
            continue
        try:
            tools.append(_tool_of(name, entry, functions.get(name)))
        except UsageError as error:
            faults.append(f"`{name}`: {error}")
    faults += [f"The function `{name}` has no schema." for name in functions.keys() - {tool.name for tool in tools}]
    return tools


def parameters_of(schema: Schema, root: Schema) -> tuple[Parameter, ...]:
    """The parameters in an object's schema. `root` is the document that its references point into."""
    try:
        reader = _Reader(root)
        return tuple(fields_of(reader.object_type(reader.flatten(schema), 0)))
    except (TypeError, AttributeError, RecursionError, re.error) as error:
        raise UsageError(f"the parameters are not a valid JSON Schema ({error}).") from None


def dereference(node: Schema, root: Schema) -> Schema:
    """Follows `$ref` within the document. Nothing is ever fetched."""
    followed = set()
    while (pointer := node.get("$ref")) is not None:
        if not pointer.startswith("#") or pointer in followed:
            raise UsageError(f"the reference `{pointer}` must point at a schema in the same document.")
        followed.add(pointer)
        target: Any = root
        for step in pointer.split("/")[1:]:
            target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, Mapping) else None
        if not isinstance(target, Mapping):
            raise UsageError(f"the reference `{pointer}` points at nothing.")
        node = {**target, **{key: value for key, value in node.items() if key != "$ref"}}
    return node


def _plain(value: Any) -> Any:
    """The SDKs' tool objects are pydantic models."""
    return value.model_dump(by_alias=True, exclude_none=True) if isinstance(value, BaseModel) else value


def _is_tool(schema: Any) -> bool:
    return isinstance(schema, Mapping) and isinstance(schema.get("function", {}), Mapping)


def _tool_of(name: str, entry: Schema, fn: Function | None) -> Tool:
    schema: Schema = next((entry[key] for key in _PARAMETER_KEYS if entry.get(key)), {})
    examples, description = entry.get("examples") or [], entry.get("description") or entry.get("title") or ""
    if not isinstance(examples, list | tuple) or not all(isinstance(example, str) for example in examples):
        raise UsageError("`examples` must be a list of requests, as text.")
    if not isinstance(description, str):
        raise UsageError("`description` must be text.")
    parameters, effect = parameters_of(schema, schema), _effect(entry.get("annotations"))
    return Tool(name, description.strip() or in_words(name), parameters, tuple(examples), effect=effect, fn=fn)


def _effect(annotations: Any) -> str | None:
    """By MCP's hints, in which a tool that is not read-only is destructive unless it says otherwise."""
    if not isinstance(annotations, Mapping) or not {"readOnlyHint", "destructiveHint"} & annotations.keys():
        return None
    if annotations.get("readOnlyHint"):
        return "reads"
    return "writes" if annotations.get("destructiveHint") is False else "destroys"


class _Reader:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._nodes = 0

    def flatten(self, schema: Schema | bool) -> Schema:
        """With its reference followed and its `allOf` merged in."""
        self._nodes += 1
        if self._nodes > MAX_SCHEMA_NODES:
            raise UsageError(f"the schema has more than {MAX_SCHEMA_NODES:,} parts.")
        own = {} if isinstance(schema, bool) else dereference(schema, self._root)
        merged: dict[str, Any] = {}
        for part in (*map(self.flatten, own.get("allOf", ())), own):
            properties = {**merged.get("properties", {}), **part.get("properties", {})}
            required = part.get("required")
            required = [*merged.get("required", ()), *(required if isinstance(required, list) else ())]
            merged |= {**part, "properties": properties, "required": required}
        return merged

    def object_type(self, schema: Schema, depth: int) -> Any:
        fields = {
            name: (Required if name in schema["required"] else NotRequired)[self._annotation(part, depth + 1)]
            for name, part in schema["properties"].items()
        }
        return TypedDict("Object", fields)  # type: ignore[operator]

    def _annotation(self, given: Schema, depth: int) -> Any:
        if depth > MAX_DEPTH + 2:
            return Any
        schema = self.flatten(given)
        alternatives = schema.get("anyOf") or schema.get("oneOf") or ()
        if "enum" in schema or "const" in schema:
            values = schema["enum"] if "enum" in schema else [schema["const"]]
            if not isinstance(values, list | tuple) or not values:
                raise UsageError("an `enum` must list at least one value.")
            types = [self._enum_type(schema, values)]
        elif alternatives:
            inherited = {"description": schema.get("description")}
            types = [self._annotation({**inherited, **part}, depth + 1) for part in alternatives]
        else:
            named = schema.get("type") or ("object" if schema["properties"] else "any")
            types = [self._type(name, schema, depth) for name in ([named] if isinstance(named, str) else named)]
        note = Note(
            description=schema.get("description") or "",
            default=schema.get("default"),
            options={
                str(part["const"]): part.get("description") or part.get("title")
                for part in alternatives
                if "const" in part
            },
            request_text=schema.get("x-request-text") is True,
        )
        return Annotated[reduce(operator.or_, types), note]

    @staticmethod
    def _enum_type(schema: Schema, values: Iterable[Any]) -> Any:
        one_of: Any = Literal[tuple(values)]
        # Hand-written schemas often put an array's `enum` on the array itself.
        return GenericAlias(list, one_of) if schema.get("type") == "array" else one_of

    def _type(self, name: str, schema: Schema, depth: int) -> Any:
        if name == "object":
            return self.object_type(schema, depth) if schema["properties"] else dict[str, Any]
        if name == "string" and schema.get("format") in _FORMATS:
            return _FORMATS[schema["format"]]
        if name == "string" and _ASKS_FOR_ISO_DAY.search(schema.get("description") or ""):
            return _FORMATS["date"]
        if name == "array":
            base: Any = GenericAlias(list, self._annotation(schema.get("items", {}), depth + 1))
        else:
            base = _SCALARS.get(name, Any)
        limits = {ours: schema[key] for key, ours in _LIMITS.get(name, {}).items() if schema.get(key) is not None}
        for strict, loose in (("gt", "ge"), ("lt", "le")):
            # OpenAPI 3.0 writes an exclusive bound as a flag beside the inclusive one.
            if isinstance(limits.get(strict), bool) and limits.pop(strict) and loose in limits:
                limits[strict] = limits.pop(loose)
        if name == "string" and "pattern" in schema:
            limits["pattern"] = re.compile(schema["pattern"])
        return Annotated[base, Field(**limits)]
