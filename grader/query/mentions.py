"""The words in a question that may name a category or an entity."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.vocabulary import LISTS, any_listed, listed
from groundrule.text.units import UNITS
from groundrule.text.words import FUNCTION_WORDS, Token, singular, word_keys

Phrase = tuple[str, ...]

_QUOTED = re.compile(r"(?<!\w)(?:'([^']{2,60})'|\"([^\"]{2,60})\"|“([^”]{2,60})”|`([^`]{2,60})`|(/\w[\w/-]*))(?!\w)")
_CODE = re.compile(r"[A-Za-z]{1,4}\d[\w.]*")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    text: str
    words: Phrase
    kind: Literal["name", "acronym", "category"]
    """A name has capitals, quotes or a code's shape. A category is one of a known set, such as open and closed."""


def phrase_of(text: str) -> Phrase:
    return tuple(map(singular, word_keys(text)))


@cache
def _families() -> dict[Phrase, list[tuple[int, int]]]:
    """Each listed phrase, with the families and the groups within them that it belongs to."""
    places: dict[Phrase, list[tuple[int, int]]] = {}
    for family, groups in enumerate(LISTS["families"]):
        for group, members in enumerate(groups):
            for member in members.split(", "):
                places.setdefault(phrase_of(member), []).append((family, group))
    return places


@cache
def _countries() -> dict[Phrase, str]:
    from babel import Locale

    names = {code: name for code, name in Locale("en").territories.items() if code.isalpha()}
    countries = {phrase_of(spelling): code for code, name in names.items() for spelling in (code, name)}
    return countries | {("uk",): "GB", ("britain",): "GB", ("usa",): "US", ("america",): "US"}


@cache
def _states() -> dict[Phrase, str]:
    return {phrase_of(spelling): code for code, name in LISTS["us_states"].items() for spelling in (code, name)}


CODED_PLACES = {"countries": _countries, "states": _states}


def relation(one: Phrase, other: Phrase, places: Iterable[str] = ()) -> Literal["same", "sibling"] | None:
    """Whether two values are known to mean the same ("late", "delayed"), or to rule each other out."""
    mine, theirs = _families().get(one, ()), _families().get(other, ())
    if any(place in theirs for place in mine):
        return "same"
    if any(family == kin for family, _ in mine for kin, _ in theirs):
        return "sibling"
    for codes in (CODED_PLACES[kind]() for kind in places):
        if one in codes and other in codes:
            return "same" if codes[one] == codes[other] else "sibling"
    return None


def find_mentions(question: ParsedQuestion) -> list[Mention]:
    """In order, and not overlapping."""
    found = [*_quoted(question), *_aliased(question), *_capitalised(question), *_categories(question)]
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda mention: (mention.start, -mention.end)):
        if mention.words and (not kept or mention.start >= kept[-1].end) and not question.in_period(mention.start):
            kept.append(mention)
    return kept


def _mention(question: ParsedQuestion, run: list[Token], kind: Literal["name", "acronym", "category"]) -> Mention:
    start, end = run[0].start, run[-1].end
    return Mention(start, end, question.text[start:end], tuple(singular(token.key) for token in run), kind)


def _quoted(question: ParsedQuestion) -> Iterator[Mention]:
    for found in _QUOTED.finditer(question.text):
        group = found.lastindex or 0
        yield Mention(*found.span(group), found[group], phrase_of(found[group]), "name")


def _aliased(question: ParsedQuestion) -> Iterator[Mention]:
    """The house rules' aliases, under the names that they have in the data."""
    for alias, name in question.case.rules.aliases.items():
        words = word_keys(alias)
        if words and question.says([" ".join(words)]):
            at = next(at for at in range(len(question.keys)) if question.keys[at : at + len(words)] == words)
            said = _mention(question, question.tokens[at : at + len(words)], "name")
            yield Mention(said.start, said.end, said.text, phrase_of(name), "name")


def _capitalised(question: ParsedQuestion) -> Iterator[Mention]:
    content = [token for token in question.tokens[1:] if token.key not in FUNCTION_WORDS and token.key.isalpha()]
    if len(content) > 2 and not any(token.text.islower() for token in question.tokens):
        return
    runs: list[list[Token]] = []
    for token in question.tokens:
        joins = bool(runs) and question.text[runs[-1][-1].end : token.start] in (" ", "-", ". ", " & ")
        joins = joins and not question.opens_sentence(token)
        if _is_name_like(question, token) or (joins and len(token.text) == 1 and token.text.isupper()):
            if joins:
                runs[-1].append(token)
            else:
                runs.append([token])
    for run in runs:
        acronym = all(token.text.rstrip("s").isupper() and token.key.isalpha() for token in run)
        yield _mention(question, run, "acronym" if acronym else "name")


def _is_name_like(question: ParsedQuestion, token: Token) -> bool:
    if token.text == "US":
        return True
    if token.key in FUNCTION_WORDS or token.key in listed("not_names") or token.key in UNITS:
        return False
    if _CODE.fullmatch(token.text):
        return token.key not in LISTS["aggregates"]["percentile"]
    if token.text.islower() or not token.text[0].isalpha() or any_listed([token.key], "everyday_words"):
        return False
    return not question.opens_sentence(token) or question.text[token.end : token.end + 2] in ("'s", "’s")


def _categories(question: ParsedQuestion) -> Iterator[Mention]:
    words = [singular(key) for key in question.keys]
    for at, word in enumerate(words):
        if at + 1 < len(words) and (word, words[at + 1]) in _families():
            yield _mention(question, question.tokens[at : at + 2], "category")
        elif len(word) > 2 and (word,) in _families() and not _is_a_unit(question, at):
            yield _mention(question, question.tokens[at : at + 1], "category")


def _is_a_unit(question: ParsedQuestion, at: int) -> bool:
    """ "How many days", "per day" and "which teams" count or group by the thing, and pick no category."""
    key = question.keys[at]
    is_the_noun = key != singular(key) or at + 1 == len(question.keys) or question.keys[at + 1] in FUNCTION_WORDS
    grouped = is_the_noun and any_listed(question.keys[:at][-1:], "before_a_unit")
    return key in listed("units_of_stay") or (grouped and any_listed([key], "also_ordinary_words"))
