"""Finding known names in a text: in full, by surname or first name, by nickname, or by initials."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Generic, Literal, TypeVar

from nicknames import NickNamer

from groundrule.text.words import FUNCTION_WORDS, Token, singular, word_keys

K = TypeVar("K", bound=Hashable)

MAX_NAME_WORDS = 24
_JOINING_MARKS = frozenset(["-", "–", "/", "&", ".", "'s", "_", "(", ")", ",", ":", "+", "'", '"', "!", "#", "%"])
_PLURALS = {"children": "child", "people": "person", "men": "man", "women": "woman"}
_LOOSE_MARKS = frozenset(["(", ")", ",", ":", "'s"])


@dataclass(frozen=True, slots=True)
class NameMatch(Generic[K]):
    first: int
    last: int
    """The positions of its first and last tokens."""
    keys: tuple[K, ...]
    """Every name that the words fit equally well."""
    fit: Literal["full", "part", "weak"]
    """A part is written as a name is ("Rusk"); a weak one is in ordinary words ("the tent")."""


class NameIndex(Generic[K]):
    """`aliases` maps what people call a thing to its name."""

    def __init__(self, names: Iterable[tuple[str, K]], aliases: Mapping[str, str] | None = None) -> None:
        self._names: list[tuple[tuple[str, ...], K, str]] = []
        self._by_word: defaultdict[str, set[int]] = defaultdict(set)
        self._by_initials: defaultdict[str, set[int]] = defaultdict(set)
        also_called = defaultdict(list)
        for alias, name in (aliases or {}).items():
            also_called[name.casefold()].append(alias)
        for name, key in names:
            for spelling in (name, *also_called.get(name.casefold(), ())):
                self._add(spelling, key)

    def _add(self, name: str, key: K) -> None:
        words = name_words(name)
        if not 0 < len(words) <= MAX_NAME_WORDS:
            return
        for word in words:
            self._by_word[word].add(len(self._names))
        if len(words) > 1:
            self._by_initials["".join(word[0] for word in words if word not in FUNCTION_WORDS)].add(len(self._names))
        self._names.append((words, key, name))

    def find(self, tokens: Sequence[Token]) -> list[NameMatch[K]]:
        """The longest matches, from left to right."""
        matches: list[NameMatch[K]] = []
        position = 0
        while self._names and position < len(tokens):
            match = self._match_at(tokens, position) if tokens[position].is_word else None
            if match:
                matches.append(match)
            position = (match.last if match else position) + 1
        return matches

    def _match_at(self, tokens: Sequence[Token], first: int) -> NameMatch[K] | None:
        opening = tokens[first]
        word = _name_word(opening.key)
        fitting = self._by_word.get(word)
        if not fitting:
            return self._by_short_form(tokens, first) if opening.text[0].isupper() else None
        best = self._judge_run(tokens, first, first, [word], fitting)
        said, loosely_joined = [word], False
        for position in range(first + 1, min(len(tokens), first + 2 * MAX_NAME_WORDS)):
            token = tokens[position]
            if not token.is_word:
                if token.key not in _JOINING_MARKS:
                    break
                loosely_joined |= token.key in _LOOSE_MARKS
                continue
            word = _name_word(token.key)
            narrowed = {
                n for n in fitting & self._by_word.get(word, set()) if self._names[n][0].count(word) > said.count(word)
            }
            if not narrowed:
                if word in ("and", "of", "the") and len(said) > 1:
                    continue
                break
            fitting = narrowed
            said.append(word)
            match = self._judge_run(tokens, first, position, said, fitting)
            if match and (match.fit == "full" or not (loosely_joined and best and best.fit != "weak")):
                best = match
        return best

    def _judge_run(
        self, tokens: Sequence[Token], first: int, last: int, said: list[str], fitting: set[int]
    ) -> NameMatch[K] | None:
        content = {word for word in said if word not in FUNCTION_WORDS}
        whole = [n for n in fitting if len(self._names[n][0]) == len(said)]
        if not content:
            # A code such as "A" or "IT" counts only as it is spelled, and not where any word would have a capital.
            whole = [n for n in whole if first and not tokens[first].text.islower() and self._names[n][2][0].isupper()]
            return self._match(first, last, whole, "full") if whole else None
        if whole:
            return self._match(first, last, whole, "full")
        if said[0] in FUNCTION_WORDS or said[-1] in FUNCTION_WORDS or not any(_can_name(word) for word in content):
            return None
        if complete := [n for n in fitting if content >= _telling_words(self._names[n][0])]:
            return self._match(first, last, complete, "full")
        capitals = all(not token.text.islower() for token in tokens[first : last + 1] if token.key in content)
        named = capitals and tokens[first].text[0].isupper()
        return self._match(first, last, fitting, "part" if named or len(content) > 1 else "weak")

    def _by_short_form(self, tokens: Sequence[Token], first: int) -> NameMatch[K] | None:
        """ "NYC", "Bob Hale", "Alex"."""
        token = tokens[first]
        if token.key in FUNCTION_WORDS or not token.key.isalpha():
            return None
        if token.text.isupper():
            fitting = self._by_initials.get(token.key) if len(token.key) > 1 else None
            return self._match(first, first, fitting, "weak") if fitting else None
        given_names = _given_names(token.key)
        fitting = {
            n
            for name in given_names
            for n in self._by_word.get(singular(name), ())
            if self._names[n][0][0] == singular(name) and self._names[n][2][0].isupper()
        }
        following = tokens[first + 1] if first + 1 < len(tokens) else None
        if following and following.text[0].isupper():
            surnamed = self._by_word.get(_name_word(following.key), set())
            clipped = {n for n in surnamed if _clips(token.key, self._names[n][0][0])}
            fitting = (fitting & surnamed) | clipped
            return self._match(first, first + 1, fitting, "part") if fitting else None
        return self._match(first, first, fitting, "part") if fitting else None

    def _match(
        self, first: int, last: int, fitting: Iterable[int], fit: Literal["full", "part", "weak"]
    ) -> NameMatch[K]:
        return NameMatch(first, last, tuple(dict.fromkeys(self._names[n][1] for n in sorted(fitting))), fit)


@lru_cache(maxsize=8192)
def name_words(name: str) -> tuple[str, ...]:
    return tuple(_name_word(key) for key in word_keys(name))


def spoken_words(keys: Iterable[str]) -> set[str]:
    """Every word of a name that a text with these words could mean. Other names need no indexing."""
    spoken = set()
    for key in set(keys) - FUNCTION_WORDS:
        spoken |= {key, f"{key}s", singular(key), key.replace(",", ""), *_given_names(key)}
    return spoken


def _telling_words(name: tuple[str, ...]) -> set[str]:
    """ "The" may be left out of a name, and the "A" of "Line A" may not."""
    return {word for position, word in enumerate(name) if word not in FUNCTION_WORDS or (position and len(word) == 1)}


def _name_word(key: str) -> str:
    return key.replace(",", "") if key[0].isdigit() else _PLURALS.get(key) or singular(key)


def _can_name(word: str) -> bool:
    return len(word) > 1 and not word.isdigit() and (not word[0].isdigit() or word[-1].isalpha())


def _clips(said: str, known: str) -> bool:
    """ "Nico" for Nicolas, or "Juan" for the "J." of "J. Abdala"."""
    return known.startswith(said) or (len(known) == 1 and said.startswith(known))


@cache
def _nicknamer() -> NickNamer:
    return NickNamer()


@lru_cache(maxsize=8192)
def _given_names(key: str) -> frozenset[str]:
    return frozenset(_nicknamer().canonicals_of(key))
