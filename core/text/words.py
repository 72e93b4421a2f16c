"""Words: where they stand in a text, and the forms under which two of them count as the same."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from snowballstemmer.english_stemmer import EnglishStemmer

from groundrule import specs
from groundrule.deadline import checkpoint

_LISTS = specs.words("english")
FUNCTION_WORDS: frozenset[str] = frozenset(_LISTS["function_words"].split())
NEGATIONS: frozenset[str] = frozenset(_LISTS["negations"].split())
"""The plain ones. A part adds the words that negate only in its own kind of text."""
_IRREGULAR: dict[str, str] = {form: base for base, forms in _LISTS["irregular"].items() for form in forms.split()}

_WORD = r"[^\W_]+(?:(?<=\d)[.,]\d[^\W_]*)*(?:['’](?![sS]\b)[^\W\d_]+)?"
_WORDS = re.compile(rf"(?<=\w)['’][sS]\b|({_WORD})")
_TOKENS = re.compile(rf"({_WORD})|(?<=[\w.)])['’][sS]\b|->|[^\s\w]")
_IDENTIFIER_PARTS = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+|[%$€£#]")


class Token(NamedTuple):
    """A word, or a mark such as a comma. The possessive ending is a mark of its own."""

    text: str
    key: str
    """Without case or accents."""
    start: int
    end: int
    is_word: bool


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    checkpoint()
    return [
        Token(match[0], fold(match[0]), match.start(), match.end(), match.lastindex is not None)
        for match in _TOKENS.finditer(text, start, len(text) if end is None else end)
    ]


def any_of(phrases: Iterable[str], space: str = r"\ ") -> str:
    """A regular expression for any of the phrases, the longest first, with `space` for each space."""
    return "|".join(re.escape(phrase).replace(r"\ ", space) for phrase in sorted(phrases, key=len, reverse=True))


def is_negation(key: str) -> bool:
    return key in NEGATIONS or key.endswith("n't")


def word_keys(text: str) -> list[str]:
    """The keys of the words alone."""
    return [word for word in _WORDS.findall(fold(text)) if word]


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=20_000)
def stem(key: str) -> str:
    """The same for "ship", "ships" and "shipped", and for "won" and "wins"."""
    # A stemmer keeps its work on itself, so threads cannot share one.
    stemmed: str = EnglishStemmer().stemWord(_IRREGULAR.get(key, key))
    return stemmed


def singular(key: str) -> str:
    """Gentler than `stem`, for names: "Billing" is not "Bill"."""
    if len(key) < 3 or key[-1] != "s" or key.endswith(("ss", "us", "is")) or key in FUNCTION_WORDS:
        return key
    if key.endswith("ies"):
        return key[:-3] + "y"
    return key[:-2] if key.endswith(("sses", "xes", "ches", "shes")) else key[:-1]


def identifier_words(name: str) -> list[str]:
    """The words of a name in any case style: `avgOrderValue`, `TEAM-PTS_QTR1`."""
    return [fold(part) for part in _IDENTIFIER_PARTS.findall(name)]


def abbreviates(short: str, word: str) -> bool:
    """Whether `short` is the start of `word` ("rev"), or `word` with vowels and more left out ("qty", "accts")."""
    if len(short) < 3 or len(short) >= len(word) or short[0] != word[0]:
        return False
    if word.startswith(short) or (len(short) > 3 and word.startswith(short.removesuffix("s"))):
        return True
    if any(letter in "aeiou" for letter in short[1:]):
        return False
    letters = iter(word)
    return all(letter in letters for letter in short.removesuffix("s")) and len(short.removesuffix("s")) > 1
