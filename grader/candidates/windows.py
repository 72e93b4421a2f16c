"""An answer in stretches that a reader takes in at once, each with the question and what it stands under."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import Passage, PlacedFigure

MAX_WORDS = 200
MAX_FIGURES = 30
_MAX_QUESTION_WORDS = 50
_MAX_CONTEXT_WORDS = 100


class Word(NamedTuple):
    """A token, or a whole figure, whose key is then empty."""

    key: str
    start: int
    end: int
    passage: Passage
    position: int
    """Among the passage's tokens."""
    figure: PlacedFigure | None
    mention: Mention | None


@dataclass(frozen=True, eq=False)
class Window:
    words: list[Word]
    first_read: int
    """The words before this one are only context."""

    @property
    def figures(self) -> list[int]:
        return [n for n in range(self.first_read, len(self.words)) if self.words[n].figure]


def windows(answer: ParsedAnswer, most_words: int = MAX_WORDS) -> Iterator[Window]:
    question = words_of(answer.question)[:_MAX_QUESTION_WORDS] if answer.question else []
    read: list[Word] = []
    figures = 0
    for passage in answer.passages:
        words = words_of(passage)
        is_full = len(read) + len(words) > most_words or figures + len(passage.figures) > MAX_FIGURES
        if read and is_full:
            yield _with_context(answer, question, read)
            read, figures = [], 0
        read += words
        figures += len(passage.figures)
    if read:
        yield _with_context(answer, question, read)


def words_of(passage: Passage) -> list[Word]:
    mentions = {n: m for m in sorted(passage.mentions, key=lambda m: m.firm) for n in range(m.first, m.last + 1)}
    words: list[Word] = []
    for n, token in enumerate(passage.tokens):
        placed = passage.figure_at.get(n)
        if placed is None or not (token.start < placed.figure.end and placed.figure.start < token.end):
            words.append(Word(token.key, token.start, token.end, passage, n, None, mentions.get(n)))
        elif not (words and words[-1].figure is placed):
            words.append(Word("", placed.figure.start, placed.figure.end, passage, n, placed, None))
    return words


def _with_context(answer: ParsedAnswer, question: list[Word], read: list[Word]) -> Window:
    first = read[0].passage
    header = answer.passages_in(first.header.sentence.line, first.header.sentence.line + 300) if first.header else []
    before = {
        *first.above,
        *(passage for passage in header if passage.sentence.kind == "header"),
        *first.beside,
        *first.earlier(2),
    }
    earlier = sorted((passage for passage in before if passage.position < first.position), key=lambda p: p.position)
    context = [*question, *[word for passage in earlier for word in words_of(passage)][-_MAX_CONTEXT_WORDS:]]
    return Window([*context, *read], len(context))
