"""The question, as the checks read it."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from groundrule.grader.check import Case
from groundrule.grader.query.vocabulary import LISTS, any_listed, any_negation
from groundrule.text.figures import Figure, find_figures
from groundrule.text.periods import Period, find_periods
from groundrule.text.words import FUNCTION_WORDS, Token, tokenize, word_keys

_SENTENCE = re.compile(r"(?:[^.?!\n]|\.(?! +[A-Z]|$)|(?<=\b[A-Z][a-z])\.|(?<=\b[A-Z])\.|(?<=\bvs)\.)+[.?!]*")
_ONE_UNIT = re.compile(r"\b((?:than|over|under|within|least|most) )(an?)(?= (?:minute|hour|day|week|month|year)\b)")
_NEGATED_BOUND = re.compile(r" not? \w+ than ")
_STATEMENT = re.compile(r"\W*(?:we|i|our|my|the|it|there|they|he|she)\b(?! (?:need|want|would like)|'d)", re.IGNORECASE)


class ParsedQuestion:
    def __init__(self, text: str, case: Case) -> None:
        self.text = text
        self.case = case
        self.tokens: list[Token] = [token for token in tokenize(text) if token.is_word]
        self.keys = [token.key for token in self.tokens]
        self.words = set(self.keys) - FUNCTION_WORDS
        self._line = f" {' '.join(self.keys)} "

    @cached_property
    def periods(self) -> list[Period]:
        return find_periods(self.text, self.case.today, self.case.settings.calendar)

    @cached_property
    def figures(self) -> list[Figure]:
        dates = [(period.start, period.end) for period in self.periods if not period.doubtful]
        # "Over an hour" is a figure, and keeps its place in the text when written as one.
        text = _ONE_UNIT.sub(lambda found: found[1] + "1".rjust(len(found[2])), self.text)
        return find_figures(text, self.case.settings.locale, skip=dates)

    @cached_property
    def negates(self) -> bool:
        """Whether it may be after what is absent, so that the SQL could rightly ask for the opposite."""
        keys = _NEGATED_BOUND.sub(" ", self._line).split()
        return any_negation(keys) or self.says(LISTS["exclusions"]) is not None

    @cached_property
    def compounds(self) -> set[str]:
        """Neighbouring words run together, as "e-bike" is in 'ebike'."""
        return {one + other for one, other in pairwise(self.keys)}

    @cached_property
    def compares(self) -> bool:
        return any_listed(self.keys, "comparison_words")

    @cached_property
    def wants_yes_or_no(self) -> bool:
        polite = self.keys[1:2] in (["you"], ["i"])
        return any_listed(self.keys[:1], "yes_or_no") and not polite and not self.says(["any", "anyone", "there"])

    @cached_property
    def answer_words(self) -> set[str]:
        """Without any SQL that the answer quotes."""
        return set(word_keys(re.sub(r"```.*?```", " ", self.case.answer, flags=re.DOTALL)))

    def says(self, phrases: Iterable[str]) -> str | None:
        """The first of the phrases, given in lower case, that the question has."""
        return next((phrase for phrase in phrases if f" {phrase} " in self._line), None)

    def before(self, offset: int, count: int) -> list[str]:
        return [token.key for token in self.tokens if token.end <= offset][-count:]

    def after(self, offset: int, count: int) -> list[str]:
        return [token.key for token in self.tokens if token.start >= offset][:count]

    def follows(self, offset: int, phrases: Iterable[str], skipping: int = 0) -> bool:
        """Whether one of the phrases comes just before `offset`, or with up to `skipping` words between."""
        words = self.before(offset, 3 + skipping)
        lines = [f" {' '.join(words[: len(words) - skipped])}" for skipped in range(min(skipping + 1, len(words)))]
        return any(line.endswith(f" {phrase}") for phrase in phrases for line in lines)

    def in_period(self, offset: int) -> bool:
        return any(period.start <= offset < period.end for period in self.periods)

    def is_background(self, offset: int) -> bool:
        """In "We moved in March. What is the rent?", the first sentence asks nothing."""
        return any(start <= offset < end for start, end in self._background)

    def opens_sentence(self, token: Token) -> bool:
        before = self.text[max(0, token.start - 6) : token.start].rstrip(" \"'“‘(*")
        return not before or (before[-1] in ".?!:\n" and not before.lower().endswith(("dr.", "vs.", "mr.", "ms.")))

    @cached_property
    def _background(self) -> list[tuple[int, int]]:
        sentences = [sentence for sentence in _SENTENCE.finditer(self.text) if sentence[0].strip()]
        statements = [s.span() for s in sentences if _STATEMENT.match(s[0]) and not s[0].endswith("?")]
        return statements if len(statements) < len(sentences) else []
