"""The answer and its question, read against the tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from decimal import Decimal
from itertools import chain

from groundrule.grader.check import Case
from groundrule.grader.parsing import implied
from groundrule.grader.parsing.buckets import Buckets
from groundrule.grader.parsing.mentions import Mention, MentionReader
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Table
from groundrule.grader.tables.vocabulary import Vocabulary
from groundrule.lazy import lazy
from groundrule.text.dates import find_dates
from groundrule.text.figures import Figure, find_figures
from groundrule.text.periods import find_periods
from groundrule.text.sentences import Sentence, read_markdown
from groundrule.text.words import Token, identifier_words, stem, tokenize

_RELATIVE = frozenset(["last", "this", "previous", "yesterday", "today"])

MAX_SENTENCE_TOKENS = 250
"""A longer run with no full stop is read in pieces, which keeps the time linear."""


class ParsedAnswer:
    def __init__(self, case: Case, tables: list[Table], aliases: Mapping[str, str]) -> None:
        self.case, self.tables = case, tables
        self.filled = [table for table in tables if table.rows]
        self.vocabulary = Vocabulary(c for table in tables for c in table.columns if c.role in ("measure", "key"))
        document = read_markdown(case.answer)
        self.text = document.text
        self._mentions = MentionReader(self.filled, self.vocabulary, f"{self.text} {case.question or ''}", aliases)
        self._has_timelines = case.today is not None and any(table.timelines for table in self.filled)
        self.has_dated_measures = any(table.dated_measures for table in self.filled)
        self._buckets = Buckets(self.filled)
        self._has_percentages = "%" in self.text or any(c.kind == "rate" for table in tables for c in table.measures)
        self.passages = [passage for sentence in document.sentences for passage in self._read(self.text, sentence)]
        self._link()

    @lazy
    def figures(self) -> list[PlacedFigure]:
        return [placed for passage in self.passages for placed in passage.figures]

    @lazy
    def figure_numbers(self) -> dict[PlacedFigure, int]:
        """From 1, as formulas and masks count them."""
        return {placed: number for number, placed in enumerate(self.figures, 1)}

    @lazy
    def given_numbers(self) -> frozenset[Decimal]:
        """The sizes of the numbers in the question, the SQL, and the columns' names and descriptions."""
        results = [table.result for table in self.tables]
        texts = [self.case.question, *(text for r in results for text in (r.sql, *r.columns, *r.descriptions.values()))]
        text = " ; ".join(filter(None, texts)).replace("_", " ")
        return frozenset(abs(figure.value) for figure in find_figures(text, skip=()))

    @lazy
    def known_words(self) -> frozenset[str]:
        """The first five letters of each word in the question, the SQL, the columns' names and their first cells."""
        columns = [column for table in self.tables for column in table.columns]
        texts = [self.case.question, *(text for t in self.tables for text in (t.result.sql, t.result.name))]
        texts += [cell[:400] for column in columns for cell in column.sample if isinstance(cell, str)]
        words = identifier_words(" ".join(filter(None, texts)))
        return frozenset(word[:5] for word in chain(words, *(column.words for column in columns)))

    @lazy
    def question(self) -> Passage | None:
        question = self.case.question or ""
        return next(iter(self._read(question, Sentence(0, len(question), "question"))), None)

    @lazy
    def given_words(self) -> frozenset[str]:
        """The stems of the words in the SQL, and in the names of the results and their columns."""
        results = [table.result for table in self.tables]
        texts = (text for result in results for text in (result.sql, result.name, *result.columns) if text)
        return frozenset(stem(word) for text in texts for word in identifier_words(text))

    def passages_in(self, start: int, end: int) -> list[Passage]:
        """Those that a span of the answer touches."""
        first = bisect_right(self.passages, start, key=lambda passage: passage.tokens[-1].end)
        return self.passages[first : bisect_left(self.passages, end, key=lambda passage: passage.tokens[0].start)]

    def quote(self, stated: PlacedFigure) -> str:
        """A figure as it is written, with its hedge and unit."""
        return stated.passage.quote(stated.first, stated.last, self.text)

    def scores_of(self, passage: Passage) -> dict[Column, float]:
        """How well a whole passage names each column."""
        return self.vocabulary.scores(passage.words)

    def _read(self, text: str, sentence: Sentence) -> list[Passage]:
        tokens = tokenize(text, sentence.start, sentence.end)
        pieces = (tokens[first : first + MAX_SENTENCE_TOKENS] for first in range(0, len(tokens), MAX_SENTENCE_TOKENS))
        return [self._passage(text, sentence, piece) for piece in pieces]

    def _passage(self, text: str, sentence: Sentence, tokens: list[Token]) -> Passage:
        start, end = tokens[0].start, tokens[-1].end
        passage = Passage(sentence, tokens, self._mentions.read(tokens, find_dates(text, start, end)))
        passage.mentions = [mention for mention in passage.mentions if not self._is_an_amount(passage, mention)]
        if self._has_timelines and any(token.key in _RELATIVE for token in tokens):
            self._add_relative_periods(passage, text)
        for mention in passage.mentions:
            for rows in mention.rows.values():
                rows.label = rows.label or passage.quote(mention.first, mention.last, text)
        names = [(tokens[m.first].start - start, tokens[m.last].end - start) for m in passage.mentions if m.firm]
        figures = find_figures(text[start:end], self.case.settings.locale, names)
        for figure in figures:
            figure.start, figure.end = figure.start + start, figure.end + start
            figure.lead, figure.unit_end = figure.lead + start, figure.unit_end + start
        if figures:
            figures += implied.articles_that_count(passage, figures, self.vocabulary)
            _place(passage, sorted(figures, key=lambda figure: figure.start))
            self._buckets.name_rows(passage)
            implied.read_ratios(passage)
            implied.read_splits(passage)
            implied.read_repeats(passage)
            if self._has_percentages and not self.vocabulary.knows("points"):
                implied.read_points(passage)
        return passage

    def _add_relative_periods(self, passage: Passage, text: str) -> None:
        """ "Last month" is a hint only: it may as well mean the last month of the rows."""
        tokens, start = passage.tokens, passage.tokens[0].start
        for period in find_periods(text[start : tokens[-1].end], self.case.today, self.case.settings.calendar):
            inside = [n for n, token in enumerate(tokens) if period.start <= token.start - start < period.end]
            if (
                inside
                and period.first
                and period.last
                and not any(inside[0] <= m.last and m.first <= inside[-1] for m in passage.mentions)
            ):
                passage.mentions += filter(
                    None, [self._mentions.during(inside[0], inside[-1], period.first, period.last)]
                )
        passage.mentions.sort(key=lambda mention: mention.first)

    def _is_an_amount(self, passage: Passage, mention: Mention) -> bool:
        """Four digits are a year if the data, the question or the calendar makes them likely."""
        if not mention.date or not mention.date.doubtful:
            return False
        if mention.columns or any(mention.rows.values()):
            return False
        digits, today = passage.key(mention.first), self.case.today
        if self.vocabulary.knows(passage.key(mention.last + 1)) and mention.first:
            return not any(digits in (table.result.sql or "") for table in self.tables)
        told = [self.case.question, *(text for table in self.tables for text in (table.result.sql, table.result.name))]
        return not (any(digits in (text or "") for text in told) or (today and abs(int(digits) - today.year) < 2))

    def _link(self) -> None:
        by_sentence = {passage.sentence: passage for passage in self.passages}
        lines: dict[int, list[Passage]] = {}
        last_prose: Passage | None = None
        for position, (passage, before) in enumerate(zip(self.passages, [None, *self.passages], strict=False)):
            sentence, passage.position = passage.sentence, position
            passage.above = [by_sentence[outer] for outer in sentence.above if outer in by_sentence]
            if sentence.kind == "cell":
                passage.header = by_sentence.get(sentence.header) if sentence.header else None
                passage.beside = lines.setdefault(sentence.line, [])
                passage.beside.append(passage)
                implied.read_heading(passage)
            elif sentence.kind == "item" and before and before.sentence.line == sentence.line:
                passage.previous = before
            elif sentence.kind == "prose":
                passage.previous, last_prose = last_prose, passage
            elif sentence.kind == "heading":
                last_prose = None


def parse_answer(case: Case) -> ParsedAnswer:
    tables = [Table(r, n, case.rules, case.settings.dialect) for n, r in enumerate(case.results) if r.error is None]
    return ParsedAnswer(case, tables, case.rules.aliases)


def _place(passage: Passage, figures: list[Figure]) -> None:
    ends = [token.end for token in passage.tokens]
    for figure in figures:
        stated = PlacedFigure(figure, passage, bisect_right(ends, figure.lead), bisect_left(ends, figure.unit_end))
        if passage.figures:
            stated.previous, passage.figures[-1].following = passage.figures[-1], stated
        passage.figures.append(stated)
