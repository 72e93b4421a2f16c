"""The errors that groundrule raises. Each message names the cause and, where there is one, the next step."""

from pydantic import ValidationError


class GroundruleError(Exception):
    """The root of our errors."""


class UsageError(GroundruleError, ValueError):
    """A developer's mistake: a bad setting, spec, signature or file of rules."""


class InputError(GroundruleError, ValueError):
    """A record, request or result that cannot be read, or that passes a stated limit."""


class JudgeError(GroundruleError):
    """The judge gave no usable answer. This is never the same as the answer "none"."""


def describe_invalid(error: ValidationError) -> str:
    """Every fault on one line, each under the name of its field, without echoing the input."""
    return "; ".join(
        f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}" if fault["loc"] else fault["msg"]
        for fault in error.errors(include_url=False)
    )
