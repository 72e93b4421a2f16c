"""Which columns a run of words names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from groundrule.grader.lexicon import ABBREVIATIONS, SYNONYMS, listed
from groundrule.grader.tables.columns import Column
from groundrule.text.words import FUNCTION_WORDS, abbreviates, identifier_words, stem

NAMING = 0.5
"""The least score that names a column. Words such as "total" and "average" only break ties."""

_GENERIC = frozenset(stem(word) for word in listed("generic_column_words"))
_GENERIC_WEIGHT = 0.3
_SYNONYM_WEIGHT = 0.65
_UNSAID_PENALTY = 0.12
_BY_ITS_INGREDIENTS = 0.7

Place = tuple[Column, int, int]
"""A column, one of its phrases, and a word of that phrase."""


class Vocabulary:
    def __init__(self, columns: Iterable[Column]) -> None:
        self._by_stem: defaultdict[str, list[Place]] = defaultdict(list)
        self._short: defaultdict[str, list[tuple[str, Place]]] = defaultdict(list)
        self._initials: defaultdict[str, list[Place]] = defaultdict(list)
        self._looked_up: dict[str, list[tuple[Place, float]]] = {}
        self._known: dict[str, bool] = {}
        self._scored: dict[tuple[str, ...], dict[Column, float]] = {}
        for column in columns:
            for phrase, (words, _) in enumerate(column.phrases):
                for position, word in enumerate(words):
                    self._by_stem[stem(word)].append((column, phrase, position))
                    if phrase == 0 and len(word) <= 5 and word.isalpha():
                        self._short[word[0]].append((word, (column, phrase, position)))
                        self._initials[word].append((column, phrase, position))

    def knows(self, key: str) -> bool:
        if key not in self._known:
            self._known[key] = any(weight >= NAMING for _, weight in self._places(key))
        return self._known[key]

    def scores(self, keys: Sequence[str]) -> dict[Column, float]:
        """Higher for more of a column's words said, and fewer left unsaid: "rebates" is not "late rebates"."""
        words = tuple(keys)
        if words not in self._scored:
            self._scored[words] = self._score(words) if words else {}
        return self._scored[words]

    def _score(self, keys: Sequence[str]) -> dict[Column, float]:
        said: dict[tuple[Column, int], dict[int, float]] = {}
        for (column, phrase, position), weight in [
            *(p for key in keys for p in self._places(key)),
            *self._spelled_out(keys),
        ]:
            weights = said.setdefault((column, phrase), {})
            weights[position] = max(weight, weights.get(position, 0))
        scores: dict[Column, float] = {}
        for (column, phrase), weights in said.items():
            words, trust = column.phrases[phrase]
            unsaid = sum(position not in weights and stem(word) not in _GENERIC for position, word in enumerate(words))
            score = trust * sum(weights.values())
            score = min(score, _BY_ITS_INGREDIENTS + score / 20) if trust < 0.6 else score
            score = max(score - _UNSAID_PENALTY * min(unsaid, 3), min(score, NAMING))
            scores[column] = max(score, scores.get(column, 0))
        return scores

    def _places(self, key: str) -> list[tuple[Place, float]]:
        if key not in self._looked_up:
            self._looked_up[key] = self._look_up(key)
        return self._looked_up[key]

    def _look_up(self, key: str) -> list[tuple[Place, float]]:
        if not key or key in FUNCTION_WORDS:
            return []
        word = ABBREVIATIONS.get(key, key)
        root = stem(word)
        found = [(place, 1.0) for place in self._by_stem.get(root, ())]
        if root in _GENERIC:
            # A column that is called "total" and nothing more is named by that word.
            return [(place, _GENERIC_WEIGHT + 0.1 * (len(place[0].phrases[0][0]) == 1)) for place, _ in found]
        short = self._short.get(word[0], ())
        found += [(place, 0.9) for name, place in short if abbreviates(name, word) and stem(name) not in _GENERIC]
        if 1 < len(word) < 4:
            found += [(place, 0.8) for name, place in short if name[:-1] == word]
        if not found and word[0].isdigit() and word[-1].isalpha():
            found += [place for part in identifier_words(word)[:1] for place in self._places(part)]
        if not found and len(word) > 1:
            found += [(place, _GENERIC_WEIGHT) for name, place in short if len(name) == 1]
            found += [
                (place, _SYNONYM_WEIGHT) for other in SYNONYMS.get(root, ()) for place in self._by_stem.get(other, ())
            ]
        return found

    def _spelled_out(self, keys: Sequence[str]) -> list[tuple[Place, float]]:
        """ "Average order value" for `aov`."""
        if len(keys) < 2:
            return []
        initials = "".join(key[0] for key in keys if key not in FUNCTION_WORDS)
        return [
            (place, len(name) - 1.0 if len(name) > 2 else 0.45)
            for name, places in self._initials.items()
            if len(name) > 1 and name in initials
            for place in places
        ]
