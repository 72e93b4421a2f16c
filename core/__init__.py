"""A model says what words mean; code decides what is true and what runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from groundrule import testing as testing
    from groundrule.cache import SemanticCache as SemanticCache
    from groundrule.dispatcher import Argument as Argument
    from groundrule.dispatcher import Call as Call
    from groundrule.dispatcher import Dispatcher as Dispatcher
    from groundrule.dispatcher import RequestText as RequestText
    from groundrule.errors import GroundruleError as GroundruleError
    from groundrule.errors import InputError as InputError
    from groundrule.errors import JudgeError as JudgeError
    from groundrule.errors import UsageError as UsageError
    from groundrule.grader import Grader as Grader
    from groundrule.grader import Report as Report
    from groundrule.grader.recording import record as record
    from groundrule.middleware import GroundruleMiddleware as GroundruleMiddleware
    from groundrule.middleware import Pipeline as Pipeline
    from groundrule.settings import Settings as Settings

# Names load on first use, so that `import groundrule` costs next to nothing.
_HOMES = {
    "Grader": "grader",
    "Report": "grader",
    "record": "grader.recording",
    "Dispatcher": "dispatcher",
    "Call": "dispatcher",
    "Argument": "dispatcher",
    "RequestText": "dispatcher",
    "SemanticCache": "cache",
    "Pipeline": "middleware",
    "GroundruleMiddleware": "middleware",
    "Settings": "settings",
    "GroundruleError": "errors",
    "InputError": "errors",
    "JudgeError": "errors",
    "UsageError": "errors",
    "__version__": "version",
}
__all__ = [name for name in _HOMES if not name.startswith("_")]


def __getattr__(name: str) -> Any:
    if name == "testing":
        return import_module("groundrule.testing")
    if name not in _HOMES:
        raise AttributeError(f"module 'groundrule' has no attribute {name!r}")
    return getattr(import_module(f"groundrule.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "testing"]
