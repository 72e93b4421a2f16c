"""The cache's word lists, in the forms that its code looks them up in."""

import re

from groundrule.specs import words
from groundrule.text.units import UNITS
from groundrule.text.words import NEGATIONS, singular, stem, tokenize

_LISTS = words("cache")


def _keys(phrase: str) -> tuple[str, ...]:
    return tuple(token.key for token in tokenize(phrase))


def _inverted(groups: dict[str, str]) -> dict[str, str]:
    return {word: name for name, members in groups.items() for word in members.split()}


_CONCEPTS = frozenset(_LISTS["same"])


def key_of(word: str) -> str:
    if len(word) > 1 and word in UNITS and word not in _CONCEPTS:
        word = UNITS[word].name
    return word if word in _CONCEPTS else stem(singular(word))


PHRASES: dict[tuple[str, ...], tuple[str, ...]] = {
    **{_keys(phrase): () for phrase in _LISTS["filler"].split(", ")},
    **{(word,): ("not",) for word in NEGATIONS},
    **{_keys(phrase): (concept,) for concept, phrases in _LISTS["same"].items() for phrase in phrases.split(", ")},
    **{_keys(phrase): tuple(map(key_of, meaning.split())) for phrase, meaning in _LISTS["rewrites"].items()},
}
"""What a run of words comes to. Filler comes to nothing."""
LONGEST_PHRASE = max(map(len, PHRASES))

OPERATOR_FAMILIES = {family: frozenset(keys.split()) for family, keys in _LISTS["operators"].items()}
OPERATORS = frozenset(_inverted(_LISTS["operators"]))
"""The concepts that say what to do with the data, not which data."""
OPPOSED: dict[str, list[list[frozenset[str]]]] = {
    guard: [[frozenset(map(key_of, side.split())) for side in group.split(" | ")] for group in groups]
    for guard, groups in _LISTS["opposed"].items()
}
SOFT_NEGATION = frozenset(_LISTS["soft_negation"].split())
NEGATING_PREFIXES = tuple(_LISTS["negating_prefixes"])
ASKS = _inverted(_LISTS["asks"])
YES_OR_NO = frozenset(_LISTS["yes_or_no"].split())
MARKERS = _inverted(_LISTS["markers"])
PRESENT = frozenset(_LISTS["present"].split())
MOVES_WITH_THE_DAY = re.compile(rf"\b(?:{_LISTS['moves_with_the_day'].replace(', ', '|')})\b", re.IGNORECASE)
FOLLOW_UP = re.compile("|".join(f"(?:{pattern})" for pattern in _LISTS["follow_up"]))
TITLES = frozenset(_LISTS["titles"].split())
WITHIN_A_PHRASE = frozenset(_LISTS["within_a_phrase"].split())
BOUND_AFTER = re.compile(r"\+| (?:or|and) \w+|-plus")
NOUNS = frozenset(_LISTS["interchangeable_nouns"].split())
VERB_FORMS = frozenset(_LISTS["not_nouns"].split())
JOINERS = frozenset(_LISTS["joiners"].split())
CHANGING_PREFIXES = tuple(_LISTS["changing_prefixes"])
ADJECTIVE_ENDINGS = tuple(_LISTS["adjective_endings"])
SIZES = frozenset(_LISTS["sizes"].split())
PAST = frozenset(_LISTS["past"].split())
RESTATED = [(re.compile(pattern, re.IGNORECASE), plain) for pattern, plain in _LISTS["restated"].items()]
RIVALS = [frozenset(group.split()) for group in _LISTS["rival_prepositions"]]
RANKING = frozenset(_LISTS["ranking"].split())
NOT_SUPERLATIVES = frozenset(_LISTS["not_superlatives"].split())
CLAIMS = [[frozenset(pole.split()) for pole in group.split(" | ")] for group in _LISTS["claims"]]
MONEY = frozenset(map(key_of, _LISTS["money"].split()))
WHOLE = re.compile(_LISTS["whole"], re.IGNORECASE)
OPENING = re.compile(_LISTS["opening"], re.IGNORECASE)
BEFORE_A_SUBJECT = re.compile(
    rf"(?:{_LISTS['opening']}(?:(?:all|the|of) )*|(?:which|what|how many) (?:of the )?)", re.IGNORECASE
)
WEIGHTY = frozenset(_LISTS["weighty"].split())
"""Small words that make no term, yet change the meaning when nothing else does."""
