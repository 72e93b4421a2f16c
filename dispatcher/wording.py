"""The sentences put to the judge and to the user: the spec's where it has them, else the shipped templates."""

import json
from collections.abc import Container, Mapping, Sequence

from groundrule import specs
from groundrule.dispatcher.tools import Kind, Option, Parameter, Tool, first_sentence, in_words
from groundrule.judge import NONE

WORDING = specs.wording("dispatcher")
_TEXT = WORDING.questions
_CLARIFY = specs.words("dispatcher")["clarify"]

EXAMPLES_SHOWN = 5
"""To a hosted judge. The embedded one uses them all."""
MAX_DESCRIPTION = 1_500
"""Characters of a function's description that a hosted judge reads."""
MAX_OFFERED = 6
"""Options named in one clarifying question."""


def route_question() -> str:
    return str(_TEXT["route"]["question"])


def described(tool: Tool) -> str:
    """For a hosted judge."""
    worked = {text: f" with {json.dumps(arguments, default=str)}" for text, arguments in tool.worked_examples}
    examples = "; ".join(f'"{example}"{worked.get(example, "")}' for example in tool.examples[:EXAMPLES_SHOWN])
    shown = _TEXT["route"]["examples"].format(examples=examples) if examples else ""
    return (tool.description + shown)[:MAX_DESCRIPTION]


def way_out(taken: Container[str]) -> str:
    """The label of the option that means "none of these", which a function or a value may already have."""
    label = NONE
    while label in taken:
        label += "_of_these"
    return label


def nothing_fits(of: str) -> str:
    """The description of that option, in a "route" or a "value" question."""
    return str(_TEXT[of]["none"])


def question(parameter: Parameter) -> str:
    """For a set, `{}` stands for the member."""
    kind = "several" if parameter.many else parameter.kind.name.lower()
    return parameter.question or _about(parameter, _TEXT["questions"][kind])


def stated(parameter: Parameter) -> str:
    return parameter.stated or _about(parameter, _TEXT["stated"]["flag" if parameter.kind is Kind.FLAG else "value"])


def meaning(label: str, option: Option) -> str:
    return option.description or (in_words(label) if "_" in label else label)


def ask_for(missing: Sequence[Parameter]) -> str:
    return " ".join(map(_ask_for, missing))


def ask_which(tools: Sequence[Tool], *, any_fits: bool) -> str:
    if not tools:
        return str(_CLARIFY["declined"])
    actions = [lower_first(tool.summary) for tool in tools[:MAX_OFFERED]]
    template = _CLARIFY["nothing_fits" if not any_fits else "which" if len(actions) > 1 else "unsure"]
    return str(template.format(actions="; or ".join(actions) if any_fits else "; ".join(actions)))


def ask_to_confirm(tool: Tool, arguments: Mapping[str, object]) -> str:
    details = "; ".join(f"{in_words(name)}: {value}" for name, value in arguments.items())
    return str(_CLARIFY["confirm"].format(action=lower_first(tool.summary) + (f" ({details})" if details else "")))


def _about(parameter: Parameter, template: str) -> str:
    text = template.replace("{name}", parameter.words)
    return text + _TEXT["described"].format(description=parameter.description) if parameter.description else text


def _ask_for(parameter: Parameter) -> str:
    if parameter.clarify:
        return parameter.clarify
    about = f" ({lower_first(first_sentence(parameter.description))})" if parameter.description else ""
    subject = parameter.words + about
    if parameter.kind is Kind.FLAG:
        return str(_CLARIFY["flag"].format(subject=subject))
    if not parameter.options:
        return str(_CLARIFY["value"].format(subject=subject))
    offered = [lower_first(meaning(*item)) for item in list(parameter.options.items())[:MAX_OFFERED]]
    offered += [_CLARIFY["another"]] if len(parameter.options) > MAX_OFFERED else []
    listed = " or ".join(filter(None, [", ".join(offered[:-1]), offered[-1]]))
    return str(_CLARIFY["choice"].format(subject=subject, options=listed))


def lower_first(text: str) -> str:
    """Unless it has capitals further on, as a name or an acronym does."""
    return text[0].lower() + text[1:] if text and not any(map(str.isupper, " ".join(text.split()[:2])[1:])) else text
