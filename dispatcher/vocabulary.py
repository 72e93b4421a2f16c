"""The dispatcher's word lists, and when two words count as the same."""

from functools import lru_cache

from rapidfuzz.distance import OSA

from groundrule import specs
from groundrule.text.words import FUNCTION_WORDS, NEGATIONS, abbreviates, stem, word_keys

_LISTS = specs.words("dispatcher")
FILLER: frozenset[str] = FUNCTION_WORDS | frozenset(_LISTS["filler"].split())
"""Words that ask, and say nothing of what is asked for."""
CUES = {name: frozenset(words.split()) for name, words in _LISTS["cues"].items()}
CUES["negation"] |= NEGATIONS

_SHORTEST_SLIP = 5


def content_words(text: str) -> list[str]:
    return [key for key in dict.fromkeys(word_keys(text)) if key not in FILLER]


def stems(text: str) -> set[str]:
    return set(map(stem, content_words(text)))


def is_negation(key: str) -> bool:
    return key in CUES["negation"] or key.endswith("n't")


@lru_cache(maxsize=100_000)
def similarity(typed: str, word: str) -> float:
    """1 for a form of the word, less for a slip of the finger or a shortening, and 0 for another word."""
    if typed[0] != word[0]:
        return float(stem(typed) == stem(word))
    if stem(typed) == stem(word):
        return 1.0
    if min(len(typed), len(word)) >= _SHORTEST_SLIP and OSA.distance(typed, word, score_cutoff=1) == 1:
        return 0.8
    if abbreviates(typed, word) or abbreviates(word, typed):
        return 0.6
    return 0.4 if len(typed) == 2 and typed not in FILLER and typed[1] in word[1:] else 0.0
