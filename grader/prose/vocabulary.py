"""Which of a clause's words come from nowhere: not the rows, the query or the question, nor the language of reports."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain

from groundrule import specs
from groundrule.grader.check import Case
from groundrule.grader.prose.empty_fields import empty_fields, field_named
from groundrule.text.words import FUNCTION_WORDS, abbreviates, identifier_words, singular, stem, tokenize, word_keys

_PREFIX = 3
_SAMPLE = 100


class Vocabulary:
    """The words of one case's evidence. The cells are read only if a word is found nowhere else."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._results = [result for result in case.results if result.error is None]
        self._held: dict[str, bool] = {}
        self._column_words: dict[tuple[int, int], set[str]] = {}

    def new_words(self, text: str) -> list[str]:
        keys = dict.fromkeys(key.partition("'")[0] for key in word_keys(text) if not key.endswith("n't"))
        content = (key for key in keys if len(key) > 2 and key.isalpha() and key not in FUNCTION_WORDS)
        return [key for key in content if stem(key) not in _reporting_stems() and not self._has(key)]

    def holds(self, quotation: str) -> bool:
        """Whether the words stand together in a cell, a label or the question. An ellipsis may skip some."""
        if quotation not in self._held:
            pieces = [word_keys(piece) for piece in quotation.replace("...", "…").split("…")]
            self._held[quotation] = all(
                self._all_words.issuperset(words) and f" {' '.join(words)} " in self._running_text
                for words in pieces
                if words
            )
        return self._held[quotation]

    def names_a_field(self, text: str) -> bool:
        """Whether the text gives a column's name and a name from that column, as "the auditor, Ann Li" does."""
        stems = set(map(stem, word_keys(text)))
        names = {token.key for token in tokenize(text) if token.text[0].isupper() and len(token.key) > 1}
        return any(
            not names.isdisjoint(self._words_in(number, column))
            for number, result in enumerate(self._results)
            for column, label in enumerate(result.columns)
            if stems.issuperset(map(stem, identifier_words(label)))
        )

    def names_an_empty_field(self, text: str) -> bool:
        """Not by a word that any report may use, or one that the cells or the question have in another sense."""
        words = field_named(text, self._empty_fields) if self._empty_fields else None
        if words is None or stem(words) in _reporting_stems():
            return False
        texts = (text.lower() for text in (self._case.question or "", *self._cells))
        return not any(words in text or singular(words) in text for text in texts)

    @cached_property
    def _empty_fields(self) -> set[str]:
        return empty_fields(self._results)

    @cached_property
    def topics(self) -> list[str]:
        """The labels, and the words of the categories: the texts that recur in a result's first rows."""
        cells = Counter(
            cell for result in self._results for row in result.rows[:_SAMPLE] for cell in row if isinstance(cell, str)
        )
        words = (word for cell, count in cells.items() if count > 1 for word in word_keys(cell) if word.isalpha())
        return list(dict.fromkeys([*self._labels, *words]))

    @cached_property
    def _labels(self) -> list[str]:
        """The words that say what the data is about."""
        words = dict.fromkeys(word for label in self._label_texts() for word in identifier_words(label))
        return [word for word in words if word.isalpha() and word not in FUNCTION_WORDS]

    def _has(self, key: str) -> bool:
        root = stem(key)
        if root in self._label_stems or any(abbreviates(label, key) for label in self._short_labels[key[0]]):
            return True
        return any(stem(word) == root for word in self._words_by_prefix.get(key[:_PREFIX], ()))

    def _words_in(self, number: int, column: int) -> set[str]:
        if (number, column) not in self._column_words:
            cells = {row[column] for row in self._results[number].rows if isinstance(row[column], str)}
            self._column_words[number, column] = set(word_keys("\n".join(cells))) - FUNCTION_WORDS
        return self._column_words[number, column]

    def _label_texts(self) -> Iterator[str]:
        yield self._case.question or ""
        for result in self._results:
            yield from (result.name or "", *result.columns, *result.descriptions.values(), result.sql or "")
            yield str(result.parameters or "")
        yield from self._case.rules.aliases
        for rule in self._case.rules.columns.values():
            yield from (rule.meaning or "", rule.unit or "", *chain.from_iterable(rule.codes.values()))

    @cached_property
    def _label_stems(self) -> set[str]:
        return set(map(stem, self._labels))

    @cached_property
    def _short_labels(self) -> defaultdict[str, list[str]]:
        """Column names are often clipped ("rev", "qty"). By first letter."""
        by_letter = defaultdict(list)
        for word in {word for result in self._results for name in result.columns for word in identifier_words(name)}:
            by_letter[word[0]].append(word)
        return by_letter

    @cached_property
    def _cells(self) -> list[str]:
        cells = chain.from_iterable(row for result in self._results for row in result.rows)
        return list({str(cell) for cell in cells if isinstance(cell, str | list | tuple | dict)})

    @cached_property
    def _all_words(self) -> set[str]:
        return set(word_keys("\n".join(chain(self._cells, self._label_texts()))))

    @cached_property
    def _words_by_prefix(self) -> dict[str, list[str]]:
        """By their first letters, so that only a few are ever stemmed."""
        by_prefix = defaultdict(list)
        for word in self._all_words:
            by_prefix[word[:_PREFIX]].append(word.partition("'")[0])
        return by_prefix

    @cached_property
    def _running_text(self) -> str:
        return "".join(f" {' '.join(word_keys(text))} \n" for text in chain(self._cells, self._label_texts()))


@cache
def _reporting_stems() -> frozenset[str]:
    groups = specs.words("prose")["reporting_words"].values()
    return frozenset(stem(word) for lines in groups for line in lines for word in line.split())
