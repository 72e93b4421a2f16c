"""A call as a person reads it in a terminal."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from groundrule.dispatcher.call import Argument, Call

SHOWN = 5
"""Options of each question, likeliest first."""


def explain(call: "Call") -> str:
    lines = [str(call), f"{call.status}, confidence {call.confidence:.2f}", "", "function"]
    lines += _ranked(call.tool.distribution)
    lines += _arguments(call.arguments, "")
    if call.missing:
        lines += ["", f"missing: {', '.join(call.missing)}"]
    if call.unread:
        lines += ["", f"unread: {'; '.join(call.unread)}"]
    lines += [line for other in call.others for line in ("", f"also: {other}")]
    if call.question:
        lines += ["", f"ask: {call.question}"]
    # A request's spans are among the options, and may hold a terminal's escape codes.
    return "\n".join(line if line.isprintable() else line.encode("unicode_escape").decode() for line in lines)


def _arguments(arguments: Mapping[str, "Argument"], prefix: str) -> Iterator[str]:
    for name, argument in arguments.items():
        if argument.fields:
            yield from _arguments(argument.fields, f"{prefix}{name}.")
        elif argument.decisions:
            outcome = "omitted" if argument.omitted else f"= {argument.value!r}"
            yield f"{prefix}{name} {outcome} ({argument.probability:.2f})"
            yield from () if argument.omitted else _ranked(argument.distribution)


def _ranked(distribution: Mapping[str, float]) -> list[str]:
    best = sorted(distribution.items(), key=lambda item: -item[1])[:SHOWN]
    return [f"  {probability:.2f}  {label}" for label, probability in best]
