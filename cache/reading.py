"""What code can read in a question: a row of terms, each under a key that stands for its meaning."""

import decimal
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache
from typing import Literal, TypeAlias

from groundrule.cache import vocabulary
from groundrule.cache.periods import period_key, spans_in
from groundrule.cache.request import QUOTED, tidy
from groundrule.calendar import Calendar
from groundrule.text.dates import WEEKDAYS
from groundrule.text.figures import MAX_DIGITS
from groundrule.text.spans import Span
from groundrule.text.words import FUNCTION_WORDS, Token, fold, singular, tokenize

MAX_JUDGED_CHARACTERS = 600

Kind: TypeAlias = Literal["word", "name", "operator", "number", "period"]

# What a figure's value would lose: versions (3.10 is not 3.1), padded numbers, and C++ or A-.
_LITERAL = re.compile(
    r"(?<![\w$€£.,:/-])(?:v(\d+(?:\.\d+)*)\b|\d+\.\d*[1-9]0\b(?! ?%|\.\d)|0\d+\b(?![:/-])"
    r"|[a-z]{1,2}(?:\+\+|[#+-])(?!\w))",
    re.IGNORECASE,
)
_LETTERS_THEN_DIGITS = re.compile(r"([^\W\d_]+)[-_]?(\d+)")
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
    size: str = ""
    """These are a number's, or a length of time's. The size is the same in any unit: "2 hours" and "120 min"."""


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


def may_be_a_name(term: Term) -> bool:
    """One word, and none that is known to mean something else."""
    word = fold(term.text)
    return word.isalpha() and (word,) not in vocabulary.PHRASES and singular(word) not in WEEKDAYS


def is_follow_up(question: str) -> bool:
    """Whether it plainly leans on an earlier turn, as "And the month before?" does."""
    return vocabulary.FOLLOW_UP.search(tidy(question).lower()) is not None


def _values(text: str, day: date, calendar: Calendar, locale: str) -> list[Term]:
    """Periods, codes, figures and quoted text. Where two overlap, the earlier found wins."""
    spans = spans_in(text, day, calendar, locale)
    found = [_term(text, span, key, "period") for span in spans if (key := period_key(span, text, day))]
    found += [Term(fold(m[1] or m[0]), "number", m[0], *m.span()) for m in _LITERAL.finditer(text)]
    found += [term for span in spans for term in _figures(text, span)]
    for match in QUOTED.finditer(text):
        if len(match[0]) <= 4:  # a letter or two, which would otherwise pass for an article
            found.append(Term(fold(match[0][1:-1]), "name", match[0][1:-1], *match.span()))
    kept: list[Term] = []
    for term in found:
        if not any(term.start < other.end and other.start < term.end for other in kept):
            kept.append(term)
    return kept


def _term(text: str, span: Span, key: str, kind: Kind) -> Term:
    size = f"{span.numbers[0] * span.unit.size:.6e} {span.unit.dimension}" if span.unit and span.numbers else ""
    return Term(key, kind, text[span.start : span.end], span.start, span.end, size=size)


def _figures(text: str, span: Span) -> list[Term]:
    said = text[span.start : span.end]
    if span.kind == "code" and (parts := _LETTERS_THEN_DIGITS.fullmatch(said)):  # as "B 17" would be read
        letters = Term(vocabulary.key_of(fold(parts[1])), "name", parts[1], span.start, span.start + parts.end(1))
        return [letters, Term(parts[2], "number", parts[2], span.start + parts.start(2), span.end)]
    if span.kind not in ("number", "range", "date", "word", "mark"):
        return [_term(text, span, span.key, "number")]
    if (
        span.kind == "number"
        and span.numbers[0] in (0, 1)
        and not any(map(str.isdigit, said))
        and span.hedge in ("", "at_least")
    ):
        # "The first one" and "zero orders" are wording more than figures, and "at least one" is "any".
        return [Term("", "word", said, span.lead or span.start, span.end)] if span.hedge and not span.unit else []
    unit = span.unit.name if span.unit else ""
    if span.currency:
        unit = _SIGNS.get(span.currency.lower().removesuffix("s"), span.currency.upper())
    places = list(span.places)
    if span.kind == "number":
        after = span.hedge and span.lead == span.start and vocabulary.BOUND_AFTER.match(text, span.end)
        places = [
            (span.lead if span.hedge and span.lead is not None else span.start, after.end() if after else span.end)
        ]
    elif span.kind == "range":
        places[-1] = places[-1][0], span.end
    measure = f" {span.measure}" if span.measure in ("percent", "points", "ordinal") else ""
    size = _term(text, span, "", "number").size if span.kind == "number" else ""
    return [
        Term(
            f"{number.normalize(_EXACT):f}{measure}", "number", text[start:end], start, end, "", span.hedge, unit, size
        )
        for number, (start, end) in zip(span.numbers, places, strict=False)
    ]


def _wording(text: str, tokens: Sequence[Token], values: Sequence[Term]) -> Iterator[Term]:
    taken = {place for value in values for place in range(value.start, value.end)}
    quoted = {place for match in QUOTED.finditer(text) for place in range(*match.span())}
    rest = "".join(" " if place in taken else character for place, character in enumerate(text))
    free = [token for token in tokenize(rest) if token.key != "-"]
    cased = _case_marks_names(tokens)
    position = 0
    while position < len(free):
        token = free[position]
        named = token.is_word and (token.start in quoted or (cased and _is_capitalised(text, token)))
        length, meaning = _phrase_at(free, position)
        end = free[position + length - 1].end
        if length == 1 and position and free[position - 1].key == "how" and _is_a_degree(token):
            yield Term(f"how {token.key}", "word", token.text, token.start, end, "how")
        elif named and length == 1 and not (meaning == () and token.key in vocabulary.TITLES):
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


def _is_a_degree(token: Token) -> bool:
    """As "high" is after "how", where it asks for a height and not for the highest."""
    return token.is_word and token.key not in FUNCTION_WORDS and token.key not in ("many", "much")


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
    return (replace(term, marker=term.marker or governing.get(term.start, "")) for term in terms if term.key)
