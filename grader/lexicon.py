"""The word lists in `specs/words/arithmetic.json`, in the forms that the checks look them up."""

from collections import defaultdict
from functools import cache

from groundrule import specs
from groundrule.text.words import stem

_LISTS = specs.words("arithmetic")


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(_LISTS["lists"][name].split())


def _cues() -> dict[str, frozenset[str]]:
    found = defaultdict(set)
    for cue, phrases in _LISTS["cues"].items():
        for phrase in phrases.split():
            found[phrase.replace("_", " ")].add(cue)
    return {phrase: frozenset(cues) for phrase, cues in found.items()}


def _synonyms() -> dict[str, frozenset[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for group in _LISTS["synonyms"]:
        stems = {stem(word) for word in group.split()}
        for one in stems:
            found[one] |= stems - {one}
    return {one: frozenset(others) for one, others in found.items()}


CUES = _cues()
"""What a word, or two, signals: "rose" is `up`, and "in all" is `total`."""
COMPARING_CUES = frozenset(["more", "less", "up", "down", "moves", "differs", "gap", "versus", "beats", "loses"])
OPENS_A_CUE = frozenset(phrase.split()[0] for phrase in CUES)
SYNONYMS = _synonyms()
ABBREVIATIONS: dict[str, str] = _LISTS["abbreviations"]
