"""The query check's word lists, and when two words count as one."""

from collections.abc import Iterable
from functools import cache, lru_cache

from groundrule import specs
from groundrule.text.words import FUNCTION_WORDS, abbreviates, identifier_words, is_negation, singular, stem

LISTS = specs.words("query")


@cache
def listed(name: str, entry: str | None = None) -> frozenset[str]:
    return frozenset((LISTS[name][entry] if entry else LISTS[name]).split())


def any_listed(words: Iterable[str], name: str, entry: str | None = None) -> bool:
    known = listed(name, entry)
    return any(word in known or singular(word) in known for word in words)


def any_negation(words: Iterable[str]) -> bool:
    """Or a word that asks after what is absent, such as "missing"."""
    return any(is_negation(word) or word in listed("absences") for word in words)


def words_in(names: Iterable[str]) -> set[str]:
    return {word for name in names for word in _words_in(name)}


@lru_cache(maxsize=4096)
def _words_in(name: str) -> frozenset[str]:
    return frozenset(identifier_words(name)) - FUNCTION_WORDS


def same_word(one: str, other: str) -> bool:
    """As "engineers" and "engineering" are, or "qty" and "quantity"."""
    if one == other or one[:1] != other[:1]:
        return one == other
    if not (one.isalpha() and other.isalpha()):
        return one.removesuffix("s") == other.removesuffix("s")
    return abbreviates(one, other) or abbreviates(other, one) or stem(one) == stem(other)


def any_same_word(words: Iterable[str], others: Iterable[str]) -> bool:
    known = list(others)
    return any(same_word(word, other) for word in words for other in known)
