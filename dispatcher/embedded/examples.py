"""What a function's examples teach, where they carry their arguments."""

from collections import defaultdict

from groundrule.dispatcher.embedded.candidates import Candidate, Candidates
from groundrule.dispatcher.tools import Parameter, Tool, in_words
from groundrule.dispatcher.vocabulary import stems
from groundrule.text.words import stem, word_keys

_SAME_WORDS = 7.0
_SAME_LEAD = 4.0
"""These are added to a candidate's log odds."""


def taught_by_examples(found: Candidates) -> dict[Candidate, float]:
    """An open value teaches its words and the word that leads to it. An option teaches the words left over for it."""
    taught: dict[Candidate, float] = {}
    keys, lessons = found.encoding.keys, _lessons(found.tool)
    for each in found.all:
        said = " ".join(keys[slice(*each.run)])
        if (each.parameter, "value", said) in lessons:
            taught[each] = _SAME_WORDS
        elif each.run[0] and (each.parameter, "lead", keys[each.run[0] - 1]) in lessons:
            taught[each] = _SAME_LEAD - (each.run[1] - each.run[0] - 1)
    for (parameter, kind, word), labels in lessons.items():
        for at in (at for at, key in enumerate(keys) if kind == "option" and len(labels) == 1 and stem(key) == word):
            (label,) = labels
            value = parameter.options[label].value if parameter.options else label == "true"
            if not found.encoding.negations[at]:
                taught[Candidate(parameter, label, value, (at, at + 1), {})] = _SAME_WORDS
    return taught


def _lessons(tool: Tool) -> dict[tuple[Parameter, str, str], set[str]]:
    lessons: dict[tuple[Parameter, str, str], set[str]] = defaultdict(set)
    parameters, own = {each.path: each for each in tool.leaves}, stems(f"{in_words(tool.name)} {tool.summary}")
    for text, arguments in tool.worked_examples:
        keys, left, unspelled = word_keys(text), stems(text) - own, []
        for path, given in arguments.items():
            parameter = parameters[path]
            for value in given if isinstance(given, list) else [given]:
                label = str(value).lower() if isinstance(value, bool) else str(value)
                said = word_keys(parameter.words if isinstance(value, bool) else label)
                at = next((at for at in range(len(keys)) if keys[at : at + len(said)] == said), None)
                left -= set(map(stem, said)) | stems(parameter.words)
                if parameter.options or isinstance(value, bool):
                    unspelled += [(parameter, label)] * (at is None)
                elif at is not None:
                    lessons[parameter, "value", " ".join(said) if isinstance(value, str) else ""].add(label)
                    lessons[parameter, "lead", keys[at - 1] if at else ""].add(label)
                    left.discard(stem(keys[at - 1]) if at else "")
        for word in left if len(unspelled) == 1 else ():
            lessons[unspelled[0][0], "option", word].add(unspelled[0][1])
    return lessons
