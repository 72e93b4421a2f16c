"""What code can read in a question: a row of terms, each under a key that stands for its meaning."""

import decimal
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache
from typing import Literal, TypeAlias

from groundrule.cache import vocabulary
from groundrule.cache.periods import named_periods
from groundrule.cache.request import QUOTED, tidy
from groundrule.calendar import Calendar
from groundrule.text.figures import MAX_DIGITS, Figure, find_figures
from groundrule.text.words import FUNCTION_WORDS, Token, fold, tokenize

MAX_JUDGED_CHARACTERS = 600

Kind: TypeAlias = Literal["word", "name", "operator", "number", "period"]

# What must match letter for letter: versions (3.10 is not 3.1), padded numbers, addresses, and C++ or A-.
_CODE = re.compile(
    r"(?<![\w$€£.,:])(?:[vV]?(\d+(?:\.\d+){2,})\b|[vV](\d+(?:\.\d+)?)\b|\d+\.\d*[1-9]0\b(?! ?%)|0\d+\b"
    r"|[\w.+-]{1,64}@[\w.-]+\w|[A-Z]{1,2}(?:\+\+|[#+-])(?!\w))"
)
_EXACT = decimal.Context(prec=2 * MAX_DIGITS)
_SIGNS = {"$": "USD", "dollar": "USD", "€": "EUR", "euro": "EUR", "£": "GBP", "¥": "JPY", "yen": "JPY"}
_SYMBOLS = {">": "above", "<": "below"}


@dataclass(frozen=True, slots=True)
class Term:
    key: str
    kind: Kind
    text: str
    start: int
    end: int
    marker: str = ""
    """The preposition that governs it: "to" for both words of "to the main depot"."""
    bound: str = ""
    unit: str = ""
    """The bound and unit are a number's."""


@dataclass(frozen=True)
class Reading:
    text: str
    terms: tuple[Term, ...]
    words: tuple[str, ...]
    """Every word as written, without case."""
    day: date

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(term.key for term in self.terms)

    @cached_property
    def asks(self) -> str:
        """The kind of answer wanted: "count", "yes or no", "who", "which" and so on, or "" if it does not say."""
        if "count" in self.keys and not self.keys & {"high", "low", "sort"}:
            return "count"
        if self.words and self.words[0] in vocabulary.YES_OR_NO and self.words[1:2] != ("you",):
            return "yes or no"
        if len(self.terms) > 1 and self.words[:2] == ("what", fold(self.terms[0].text)) and self.words[1][-1] == "s":
            return "which"  # "what songs"
        return next((vocabulary.ASKS[word] for word in self.words if word in vocabulary.ASKS), "")

    @cached_property
    def opening(self) -> str:
        """The words that only say that something is wanted: "Show me", "What are"."""
        match = vocabulary.OPENING.match(self.text)
        return match[0] if match else ""

    def of_kind(self, *kinds: Kind) -> list[Term]:
        return [term for term in self.terms if term.kind in kinds]


@lru_cache(maxsize=4096)
def read(question: str, day: date, calendar: Calendar, locale: str) -> Reading:
    """`day` is the one from which relative periods count."""
    text = tidy(question)
    for pattern, plain in vocabulary.RESTATED:
        text = pattern.sub(plain, text)
    tokens = tokenize(text)
    values = _values(text, day, calendar, locale)
    terms = sorted([*values, *_wording(text, tokens, values)], key=lambda term: term.start)
    return Reading(
        text, tuple(_with_markers(terms, tokens)), tuple(token.key for token in tokens if token.is_word), day
    )


def terms_of(question: str) -> str:
    """The question's stems in alphabetical order, for the shortlist."""
    keys = {token.key for token in tokenize(question[:MAX_JUDGED_CHARACTERS]) if token.is_word}
    meanings = (vocabulary.PHRASES.get((key,), [vocabulary.key_of(key)]) for key in keys - FUNCTION_WORDS)
    return " ".join(sorted({key for meaning in meanings for key in meaning}))


def numbers_in(text: str) -> list[Term]:
    return [term for figure in find_figures(text) if (term := _number(text, figure))]


def is_follow_up(question: str) -> bool:
    """Whether it plainly leans on an earlier turn, as "And the month before?" does."""
    return vocabulary.FOLLOW_UP.search(tidy(question).lower()) is not None


def _values(text: str, day: date, calendar: Calendar, locale: str) -> list[Term]:
    """Periods, codes, figures and quoted text. Where two overlap, the earlier of these wins."""
    found = [Term(p.key, "period", text[p.start : p.end], p.start, p.end) for p in named_periods(text, day, calendar)]
    found += [Term(fold(m[1] or m[2] or m[0]), "number", m[0], *m.span()) for m in _CODE.finditer(text)]
    figures = find_figures(text, locale, skip=[(term.start, term.end) for term in found])
    found += [term for figure in figures if (term := _number(text, figure))]
    for match in QUOTED.finditer(text):
        if len(match[0]) <= 4:  # a letter or two, which would otherwise pass for an article
            found.append(Term(fold(match[0][1:-1]), "name", match[0][1:-1], *match.span()))
    kept: list[Term] = []
    for term in found:
        if not any(term.start < other.end and other.start < term.end for other in kept):
            kept.append(term)
    return kept


def _number(text: str, figure: Figure) -> Term | None:
    start, end = min(figure.lead, figure.start), max(figure.end, figure.unit_end)
    bound = str(figure.hedge) if figure.is_bound else ""
    if figure.spelled and not bound and figure.value in (0, 1):
        return None  # "the first one" and "zero orders" are wording more than figures
    if bound and start == figure.start and (after := vocabulary.BOUND_AFTER.match(text, end)):
        end = after.end()
    if figure.spelled and figure.value == 1 and bound == "at_least":
        return Term("", "word", text[start:end], start, end)  # "at least one" is "any"
    unit = ""
    if figure.currency:
        unit = _SIGNS.get(figure.currency.lower().removesuffix("s"), figure.currency)
    elif figure.unit:
        unit = f"{figure.unit.size} {figure.unit.dimension}"
    key = f"{figure.value.normalize(_EXACT):f}"
    if figure.kind in ("percent", "points", "ordinal"):
        key += f" {figure.kind}"
    return Term(key, "number", text[start:end], start, end, bound=bound, unit=unit)


def _wording(text: str, tokens: Sequence[Token], values: Sequence[Term]) -> Iterator[Term]:
    taken = {place for value in values for place in range(value.start, value.end)}
    quoted = {place for match in QUOTED.finditer(text) for place in range(*match.span())}
    free = [token for token in tokens if token.start not in taken and token.key != "-"]
    cased = _case_marks_names(tokens)
    position = 0
    while position < len(free):
        token = free[position]
        named = token.is_word and (token.start in quoted or (cased and _is_capitalised(text, token)))
        length, meaning = _phrase_at(free, position)
        end = free[position + length - 1].end
        if named and length == 1 and not (meaning == () and token.key in vocabulary.TITLES):
            key = meaning[0] if meaning and len(meaning) == 1 else vocabulary.key_of(token.key)
            yield Term(key, "operator" if key in vocabulary.OPERATORS else "name", token.text, token.start, end)
        elif meaning is not None:
            for key in meaning:
                kind: Kind = "operator" if key in vocabulary.OPERATORS else "word"
                yield Term(key, kind, text[token.start : end], token.start, end)
        elif token.key.endswith("n't") or token.key in _SYMBOLS:
            yield Term(_SYMBOLS.get(token.key, "not"), "operator", token.text, token.start, end)
        elif token.is_word and token.key not in FUNCTION_WORDS:
            kind = "number" if any(map(str.isdigit, token.key)) else "word"
            yield Term(vocabulary.key_of(token.key), kind, token.text, token.start, end)
        position += length


def _phrase_at(tokens: Sequence[Token], position: int) -> tuple[int, tuple[str, ...] | None]:
    """The length and meaning of the longest listed phrase that starts here."""
    keys = tuple(token.key for token in tokens[position : position + vocabulary.LONGEST_PHRASE])
    for length in range(len(keys), 0, -1):
        if keys[:length] in vocabulary.PHRASES:
            return length, vocabulary.PHRASES[keys[:length]]
    return 1, None


def _case_marks_names(tokens: Sequence[Token]) -> bool:
    """It does not in a question that is typed in capitals, or as a title."""
    words = [token for token in tokens if token.is_word][1:]
    small = [token for token in words if token.key in FUNCTION_WORDS and token.key != "i"]
    return any(token.text.islower() for token in words) or not small


def _is_capitalised(text: str, token: Token) -> bool:
    if token.text.islower() or token.key.partition("'")[0] == "i" or any(map(str.isdigit, token.key)):
        return False
    before = text[: token.start].rstrip()
    opens_sentence = not before or (before[-1] in ".?!" and before.split()[-1][:-1].lower() not in vocabulary.TITLES)
    if len(token.text) > 1 and token.text.isupper():
        return token.key not in FUNCTION_WORDS or token.key in ("us", "it", "who")
    return not opens_sentence and (len(token.key) == 1 or token.key not in FUNCTION_WORDS)


def _with_markers(terms: Sequence[Term], tokens: Sequence[Token]) -> Iterator[Term]:
    """A preposition governs the terms after it, up to the next preposition, verb or mark."""
    starts = {term.start for term in terms}
    marker, governing = "", {}
    for token in tokens:
        governing[token.start] = marker
        if token.key in vocabulary.MARKERS:
            marker = vocabulary.MARKERS[token.key]
        elif (
            token.start not in starts
            and token.key not in vocabulary.WITHIN_A_PHRASE
            and (token.key in FUNCTION_WORDS or not token.is_word)
        ):
            marker = ""
    return (replace(term, marker=governing.get(term.start, "")) for term in terms if term.key)
