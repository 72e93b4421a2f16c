"""Numbers in words: "twenty-one", "three-quarters", "one in five", "doubled", "third"."""

import re
from decimal import Decimal
from typing import Literal, NamedTuple

from groundrule import specs

_LISTS = specs.words("figures")
CARDINALS: dict[str, int] = _LISTS["cardinals"]
ORDINALS: dict[str, int] = _LISTS["ordinals"]
_MULTIPLES: dict[str, str] = _LISTS["multiples"]
_GROUPS: dict[str, int] = _LISTS["groups"]
_PARTS = {"half": 2, "halves": 2, "quarter": 4} | {word: size for word, size in ORDINALS.items() if 2 < size <= 10}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_VULGAR = {"½": (1, 2), "⅓": (1, 3), "⅔": (2, 3), "¼": (1, 4), "¾": (3, 4)}

NUMBER_WORD_OPENERS = frozenset([*CARDINALS, *ORDINALS, *_MULTIPLES, "a", "half", "pair", "dozen"])

_NEXT_WORD = re.compile(r"[ -]?([A-Za-z]+|\d{1,4}\b)")
_ONE_IN = re.compile(r" (?:in|out of(?= every))(?: every)? ", re.IGNORECASE)
_AFTER_A_FRACTION = re.compile(rf"\s*(?:$|[^\w\s-]|(?:{'|'.join(_LISTS['after_a_fraction'])}|\w+er)\b)", re.IGNORECASE)
_BEFORE_A_PERIOD = re.compile(r"\b(?:first|second|last|latter|back|front|1st|2nd|the|each|other|top|bottom)[ -]$", re.I)


class Spelled(NamedTuple):
    value: Decimal
    step: Decimal
    kind: Literal["plain", "multiple", "fraction", "ordinal"]
    end: int


def read_number_words(text: str, start: int) -> Spelled | None:
    if text[start] in _VULGAR:
        return _fraction(*_VULGAR[text[start]], start + 1)
    word, end = _word_at(text, start)
    if word in _MULTIPLES:
        # "double-digit" and "triple-double" multiply nothing.
        joined = text[end : end + 1] == "-" or text[start - 1 : start] == "-" or text[end : end + 6] == " digit"
        return None if joined else Spelled(Decimal(_MULTIPLES[word]), Decimal(1), "multiple", end)
    if word in ORDINALS:
        return Spelled(Decimal(ORDINALS[word]), Decimal(1), "ordinal", end)
    if word == "half":
        return _half(text, start, end)
    if word in _GROUPS:
        # In "298 dozen" and "per dozen" it is a unit.
        is_a_count = (
            text[max(start - 4, 0) : start].lower() == "the " if word == "dozen" else text[end : end + 3] == " of"
        )
        return Spelled(Decimal(_GROUPS[word]), Decimal(1), "plain", end) if is_a_count else None
    count, end = _cardinal(text, start)
    if count is None:
        return None
    return _as_fraction(text, word, count, end) or _as_count(text, word, count, end)


def _word_at(text: str, position: int) -> tuple[str, int]:
    match = _NEXT_WORD.match(text, position)
    return (match[1].lower(), match.end()) if match else ("", position)


def _cardinal(text: str, start: int) -> tuple[int | None, int]:
    """Reads as far as the words make one number. A last scale word is left for the caller, as it sets the precision."""
    word, end = _word_at(text, start)
    if word != "a" and word not in CARDINALS:
        return None, end
    total, group = 0, CARDINALS.get(word, 1)
    while True:
        word, after = _word_at(text, end)
        if word == "and" and (group >= 100 or total) and group % 100 == 0:
            word, after = _word_at(text, after)
        room = 10 if group % 100 >= 20 and group % 10 == 0 else 100 if group % 100 == 0 and (group or total) else 0
        if word in CARDINALS and 0 < CARDINALS[word] < room:
            group += CARDINALS[word]
        elif word == "hundred" and 0 < group < 20:
            group *= 100
        elif word in _SCALES and not total and _word_at(text, after)[0] in CARDINALS:
            total, group = group * _SCALES[word], 0
        else:
            return total + group, end
        end = after


def _as_fraction(text: str, first_word: str, count: int, end: int) -> Spelled | None:
    word, after = _word_at(text, end)
    size = _PARTS.get(word) or (_PARTS.get(word[:-1]) if word.endswith("s") else None)
    if size and count < size and (text[end] == "-" or _AFTER_A_FRACTION.match(text, after)):
        return _fraction(count, size, after)
    if first_word != "a" and (joint := _ONE_IN.match(text, end)):
        word, after = _word_at(text, joint.end())
        size, after = (int(word), after) if word.isdigit() and int(word) <= 100 else _cardinal(text, joint.end())
        if size and count < size and word != "a":
            return _fraction(count, size, after)
    return None


def _as_count(text: str, first_word: str, count: int, end: int) -> Spelled | None:
    word, after = _word_at(text, end)
    if word == "dozen":
        return Spelled(Decimal(count * 12), Decimal(1), "plain", after)
    if first_word == "a" and count == 1 and word not in _SCALES:
        return None
    if count >= 20 and count % 10 == 0 and 0 < ORDINALS.get(word, 0) < 10 and text[end] == "-":
        return Spelled(Decimal(count + ORDINALS[word]), Decimal(1), "ordinal", after)
    if text[end : end + 11].lower() == " and a half":
        return Spelled(count + Decimal("0.5"), Decimal("0.5"), "plain", end + 11)
    return Spelled(Decimal(count), Decimal(1), "plain", end)


def _half(text: str, start: int, end: int) -> Spelled | None:
    if text[end : end + 1] == "-" or _BEFORE_A_PERIOD.search(text, max(0, start - 8), start):
        return None
    article, after = _word_at(text, end)
    if article not in ("a", "an"):
        return None if article in ("time", "year") else _fraction(1, 2, end)
    if _word_at(text, after)[0] == "dozen":
        return Spelled(Decimal(6), Decimal(1), "plain", _word_at(text, after)[1])
    return Spelled(Decimal("0.5"), Decimal("0.25"), "plain", after)


def _fraction(count: int, size: int, end: int) -> Spelled:
    return Spelled(Decimal(count) / size, Decimal(1) / size, "fraction", end)
