"""A request as it reads once its function is known."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import pairwise

from rapidfuzz.distance import OSA

from groundrule.dispatcher.embedded.scoring import CUES, stems
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.spans import FILLER
from groundrule.dispatcher.tools import Tool, in_words
from groundrule.judge import LocalModels
from groundrule.text.words import Token, stem, word_keys

MAX_WORDS_COMPARED = 40
_NEGATION_REACH = 4
_SHORTEST_SLIP = 6
_EXCEPTING = re.compile(
    r"\b(?:(?:any|every)(?:\w*| \w+) but|all but|(?:other|rather) than|(?:apart|aside) from|instead of)"
    r" (?:an? |the )?(?:\w+ n?or )?$",
    re.IGNORECASE,
)


class Reading:
    def __init__(self, tool: Tool, request: Request, models: LocalModels) -> None:
        self.tool, self.request, self.models = tool, request, models
        self.words = [token for token in request.tokens if token.is_word]
        self.stems = [stem(word.key) for word in self.words]
        self.own_stems = stems(f"{in_words(tool.name)} {tool.summary}")
        """They say which function is wanted, and so say little of its arguments."""

    def entail(self, hypothesis: str) -> float:
        return self.models.entail(self.request.text, hypothesis)

    def find(self, phrase: str) -> list[Token]:
        """Where the phrase stands, however it is inflected, spaced or hyphenated. An affirmed place comes first."""
        keys = word_keys(phrase)
        wanted, joined = list(map(stem, keys)), "".join(keys)
        places = [
            self.words[at : at + length]
            for at, word in enumerate(self.words)
            if keys and (self.stems[at] == wanted[0] or joined.startswith(word.key))
            for length in range(1, len(keys) + 2)
            if self.stems[at : at + length] == wanted or "".join(w.key for w in self.words[at : at + length]) == joined
        ]
        # "US" and "IT" are values where "us" and "it" are not.
        places = [place for place in places if joined not in FILLER or len(joined) > 2 or place[0].text.isupper()]
        return min(places, key=lambda place: self.is_negated(place[0]), default=[])

    def has_a_slip_for(self, key: str) -> bool:
        """Whether a word is one slip of the finger from it. Short words are too often one letter apart."""
        long_enough = (word.key for word in self.compared if min(len(word.key), len(key)) >= _SHORTEST_SLIP)
        return any(each[0] == key[0] and OSA.distance(each, key, score_cutoff=1) == 1 for each in long_enough)

    def having(self, wanted: Collection[str]) -> list[Token]:
        """The words with one of these stems."""
        return [word for word, its in zip(self.words, self.stems, strict=True) if its in wanted]

    def nearest(self, text: str, taken: Collection[Token] = ()) -> tuple[float, Token | None]:
        """The request's word that is closest in meaning, with its cosine."""
        if not (words := [word for word in self.compared if word not in taken]):
            return 0.0, None
        cosines = self.models.embed([word.key for word in words]) @ self.models.embed([text])[0]
        return float(cosines.max()), words[int(cosines.argmax())]

    def cosine(self, one: str, other: str) -> float:
        vectors = self.models.embed([one, other])
        return float(vectors[0] @ vectors[1])

    def before(self, start: int, count: int) -> list[str]:
        """The keys of the words that lead up to a place within its clause, nearest first."""
        return _within_clause([token for token in reversed(self.request.tokens) if token.end <= start], count)

    def after(self, end: int, count: int) -> list[str]:
        return _within_clause([token for token in self.request.tokens if token.start >= end], count)

    def is_negated(self, word: Token) -> bool:
        if any(key in CUES["negation"] or key.endswith("n't") for key in self.before(word.start, _NEGATION_REACH)):
            return True
        return _EXCEPTING.search(self.request.text, 0, word.start) is not None

    @cached_property
    def set_phrases(self) -> list[tuple[int, int]]:
        """Where two words in a row are the function's own or an option's: the "one" of "one way" counts nothing."""
        texts = [in_words(self.tool.name), self.tool.summary]
        texts += [label for parameter in self.tool.leaves for label in parameter.options]
        pairs = {pair for text in texts for pair in pairwise(map(stem, word_keys(text)))}
        return [
            (one.start, other.end)
            for one, other in pairwise(self.words)
            if (stem(one.key), stem(other.key)) in pairs and other.key not in FILLER
        ]

    @cached_property
    def compared(self) -> list[Token]:
        """The words that could stand for an option."""
        words = zip(self.words, self.stems, strict=True)
        kept = [word for word, its in words if word.key not in FILLER and its not in self.own_stems]
        return [word for word in kept if word.key.isalpha()][:MAX_WORDS_COMPARED]


def _within_clause(tokens: Sequence[Token], count: int) -> list[str]:
    keys: list[str] = []
    for token in tokens:
        if len(keys) == count or token.text in ".,;?!" or token.key == "but":
            break
        keys += [token.key] if token.is_word else []
    return keys
