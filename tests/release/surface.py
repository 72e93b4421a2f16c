"""The public surface as plain data, and the ways in which a later one can break programs written for an earlier."""

import dataclasses
import dis
import inspect
import re
import typing
from importlib import import_module
from itertools import pairwise
from pathlib import Path

from typer.main import get_command

import groundrule
from groundrule.cli.main import build_app
from groundrule.middleware.service import create_app

PAGE = Path(__file__).parents[2] / "docs" / "public-api.md"
_DUNDERS = {"__call__", "__enter__", "__exit__", "__aenter__", "__aexit__", "__iter__", "__len__", "_repr_html_"}


def surface():
    """Each entry has a name, and perhaps `positional`, `keywords`, `required`, `values` and `is_async`."""
    return dict(sorted([*_names(), *_commands(get_command(build_app()), "groundrule"), *_routes(), *_report()]))


def breaks(released, now):
    for name, old in released.items():
        if name not in now:
            yield f"{name} is gone"
            continue
        new = now[name]
        for listed in ("keywords", "values"):
            yield from (f"{name} lost {lost}" for lost in old.get(listed, []) if lost not in new.get(listed, []))
        yield from (f"{name} now requires {n}" for n in new.get("required", []) if n not in old.get("required", []))
        order = old.get("positional", [])
        if new.get("positional", [])[: len(order)] != order:
            yield f"{name} no longer takes {', '.join(order)} in that order"
        if old.get("is_async") != new.get("is_async"):
            yield f"{name} changed between sync and async"


def _entry(**parts):
    return {name: part for name, part in parts.items() if part}


def public_names():
    """By module, as the manual's table has them."""
    public = {}
    for row in re.findall(r"^\| `.*", PAGE.read_text("utf-8"), re.MULTILINE):
        paths, names = (re.findall(r"`(.+?)`", cell) for cell in row.split("|")[1:3])
        for path in paths:
            public[path] = {each for n in names for each in (import_module(path).__all__ if n == "__all__" else [n])}
    return public


def _names():
    for path, names in public_names().items():
        for name in names:
            thing = getattr(import_module(path), name)
            if inspect.isclass(thing):
                yield from _class(f"{path}.{name}", thing)
            else:
                yield f"{path}.{name}", _signature(thing) if inspect.isroutine(thing) else {}


def _class(path, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("groundrule")]
    members = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base), *_assigned(base))}
    members = {name for name in members if name in _DUNDERS or not name.startswith(("_", "model_"))}
    if getattr(cls, "_is_protocol", False):
        # Users implement these, so one more member would disqualify their classes.
        yield path, _entry(required=sorted(members))
    elif issubclass(cls, BaseException):
        yield path, _entry(values=[base.__name__ for base in cls.__mro__[1:-3]])
    else:
        yield path, _constructor(cls, ours)
    for name in members:
        member = getattr(cls, name, None)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        yield f"{path}.{name}", _signature(member) if is_method else {}


def _assigned(cls):
    """The attributes that `__init__` sets on `self`."""
    init = vars(cls).get("__init__")
    if dataclasses.is_dataclass(cls) or not inspect.isfunction(init):
        return []
    pairs = pairwise(dis.get_instructions(init))
    return [b.argval for a, b in pairs if b.opname == "STORE_ATTR" and a.argrepr.endswith("self")]


def _constructor(cls, ours):
    entry = _signature(cls)
    if "**" in entry.get("keywords", []) and not hasattr(cls, "model_fields"):  # They are passed on to the base.
        inherited = {name for base in ours[1:] for name in _signature(base).get("keywords", [])}
        entry["keywords"] = sorted({*entry["keywords"], *inherited})
    return entry


def _signature(function):
    positional, keywords, required = [], set(), []
    for p in inspect.signature(function).parameters.values():
        if p.kind is p.VAR_POSITIONAL:
            keywords.add("*")
        elif p.kind is p.VAR_KEYWORD:
            is_typed = typing.get_origin(p.annotation) is typing.Unpack
            keywords.update(typing.get_args(p.annotation)[0].__annotations__ if is_typed else ["**"])
        elif p.name != "self":
            positional += [p.name] * (p.kind is not p.KEYWORD_ONLY)
            keywords.update([p.name] * (p.kind is not p.POSITIONAL_ONLY))
            required += [p.name] * (p.default is p.empty)
    is_async = inspect.iscoroutinefunction(function)
    return _entry(positional=positional, keywords=sorted(keywords), required=required, is_async=is_async)


def _choices(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return typing.get_args(annotation)
    return [choice for part in typing.get_args(annotation) for choice in _choices(part)]


def _commands(command, path):
    annotations = inspect.get_annotations(inspect.unwrap(command.callback)) if command.callback else {}
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    flags = [flag for p in command.params if p not in arguments for flag in (*p.opts, *p.secondary_opts)]
    yield (
        f"$ {path}",
        _entry(
            positional=[p.name for p in arguments],
            keywords=sorted(flags),
            required=[p.opts[0] for p in command.params if p.required],
            values=[f"{p.opts[0]} {choice}" for p in command.params for choice in _choices(annotations.get(p.name))],
        ),
    )
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(subcommand, f"{path} {name}")


def _routes():
    pipeline = groundrule.Pipeline(grader=groundrule.Grader("none"), cache=groundrule.SemanticCache("none"))
    api = create_app(pipeline).openapi()
    models = api["components"]["schemas"]
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            parameters = operation.get("parameters", [])
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            body = _resolved(body, models)
            reply = operation["responses"].get("200", {}).get("content", {}).get("application/json", {})
            yield (
                f"{method.upper()} {path}",
                _entry(
                    keywords=sorted([*(p["name"] for p in parameters), *body.get("properties", {})]),
                    required=[*(p["name"] for p in parameters if p.get("required")), *body.get("required", [])],
                    values=sorted(_resolved(reply.get("schema", {}), models).get("properties", {})),
                ),
            )


def _resolved(schema, models):
    return models[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _report():
    whole = groundrule.Report.model_json_schema(mode="serialization")

    def fields(path, schema, within):
        if schema.get("$ref") in within:  # A model that holds its own kind.
            return
        within, schema = {*within, schema.get("$ref", "")}, _resolved(schema, whole["$defs"])
        for each in [*schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]:
            yield from fields(path, each, within)
        for name, each in schema.get("properties", {}).items():
            yield from fields(f"{path}.{name}", each, within)
        if "type" in schema:
            yield from ((path, value) for value in (schema["type"], *schema.get("enum", [])))

    found = {}
    for path, value in fields("JSON report", whole, set()):
        found.setdefault(path, set()).add(value)
    return [(path, {"values": sorted(values)}) for path, values in found.items()]
