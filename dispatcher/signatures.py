"""From Python functions to tools, and back to a call of the function."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Annotated, Any, TypeAlias, get_type_hints

import docstring_parser
from pydantic.fields import FieldInfo

from groundrule.dispatcher import handlers
from groundrule.dispatcher.parameters import parameter_of
from groundrule.dispatcher.tools import Kind, Parameter, Tool, in_words
from groundrule.errors import UsageError

Function: TypeAlias = Callable[..., Any]
Functions: TypeAlias = Mapping[str, Function] | Iterable[Function]


def tools_of(functions: Functions, faults: list[str]) -> list[Tool]:
    """A tool a function. What is wrong with any of them is added to `faults`."""
    if isinstance(functions, str) or not isinstance(functions, Iterable):
        raise UsageError("Pass the functions as a list, or as a dict by name.")
    named = functions.items() if isinstance(functions, Mapping) else ((None, fn) for fn in functions)
    tools = []
    for given_name, fn in named:
        name = given_name or getattr(_defined(fn), "__name__", "<lambda>")
        if not callable(fn):
            faults.append(f"`{given_name or fn}` is not a function.")
        elif name == "<lambda>":
            faults.append("A lambda has no name. Pass the functions as a dict by name.")
        else:
            tools.append(_tool_of(name, fn, faults))
    return tools


def unusable_parameters(tool: Tool) -> list[str]:
    """A fault for each required parameter that no request could ever fill."""
    return [
        f"`{tool.name}`: `{parameter.path}` is required, and no request can fill its type. Use a Literal, an Enum, "
        "bool, str, a number or a date; or give it a default, or bind it with `functools.partial`."
        for parameter in _required_leaves(tool.parameters)
        if parameter.kind is Kind.OTHER
    ]


def invoke(fn: Function, kwargs: Mapping[str, Any]) -> Any:
    """Call by keyword, except where the signature has positional-only parameters or `Field(...)` as a default."""
    positional, keywords = [], dict(kwargs)
    for name, declared in inspect.signature(fn).parameters.items():
        if name not in keywords and isinstance(declared.default, FieldInfo):
            keywords[name] = declared.default.get_default(call_default_factory=True)
        if declared.kind is declared.POSITIONAL_ONLY:
            positional.append(keywords.pop(name, declared.default))
    return fn(*positional, **keywords)


def _tool_of(name: str, fn: Function, faults: list[str]) -> Tool:
    defined = _defined(fn)
    docstring = docstring_parser.parse(inspect.getdoc(defined) or "")
    described = {item.arg_name: item.description or "" for item in docstring.params}
    bound = fn.keywords if isinstance(fn, partial) else {}
    parameters, injected = [], []
    for declared in inspect.signature(fn).parameters.values():
        if declared.kind in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD) or declared.name in bound:
            continue
        try:
            if handlers.is_injected(annotation := _annotation_of(declared, defined), declared.default):
                injected.append(declared.replace(kind=declared.KEYWORD_ONLY, annotation=annotation))
            else:
                parameters.append(_parameter_of(declared, annotation, described.get(declared.name, "")))
        except (NameError, AttributeError, SyntaxError, TypeError) as error:
            fault = f"`{name}`: the type of `{declared.name}` cannot be read ({error})."
            if declared.default is declared.empty:
                faults.append(fault)
            else:
                warnings.warn(f"{fault} Its default always stands.", stacklevel=2)
    tool = Tool(name, (docstring.description or "").strip() or in_words(name), tuple(parameters), fn=fn)
    return handlers.with_injection(tool, injected, partial(invoke, fn)) if injected else tool


def _annotation_of(declared: inspect.Parameter, defined: Any) -> Any:
    if declared.annotation is not declared.empty:
        return _resolved(declared.annotation, defined)
    return type(declared.default) if isinstance(declared.default, bool | int | float | str) else Any


def _parameter_of(declared: inspect.Parameter, annotation: Any, description: str) -> Parameter:
    default, required = declared.default, declared.default is declared.empty
    if isinstance(default, FieldInfo):
        annotation, required, default = Annotated[annotation, default], default.is_required(), default.default
    return parameter_of(
        declared.name, annotation, required=required, description=description, default=None if required else default
    )


def _resolved(annotation: Any, defined: Any) -> Any:
    """One annotation at a time, so that a return type imported only for type checking does no harm."""
    owner = getattr(defined, "__self__", None)
    code = defined if inspect.isroutine(defined) else defined.__init__ if inspect.isclass(defined) else defined.__call__
    nearby = dict(vars(owner if inspect.isclass(owner) else type(owner))) if owner is not None else {}
    nearby = {name: value for name, value in nearby.items() if not inspect.isroutine(value)}
    holder = SimpleNamespace(__annotations__={"it": annotation})
    return get_type_hints(holder, getattr(code, "__globals__", {}), nearby, include_extras=True)["it"]


def _defined(fn: Any) -> Any:
    """The function as it was written, under any partials and decorators."""
    while isinstance(fn, partial):
        fn = fn.func
    return inspect.unwrap(fn)


def _required_leaves(parameters: Iterable[Parameter]) -> Iterable[Parameter]:
    for parameter in parameters:
        if parameter.required:
            yield from _required_leaves(parameter.fields) if parameter.fields else (parameter,)
