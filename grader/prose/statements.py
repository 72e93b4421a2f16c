"""An answer's sentences, and what the rules alone can say about them."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from groundrule.grader.check import Case
from groundrule.grader.prose import cues
from groundrule.grader.prose.clauses import Clause, read_clauses
from groundrule.grader.prose.vocabulary import Vocabulary
from groundrule.text.figures import find_figures
from groundrule.text.sentences import Sentence, read_markdown
from groundrule.text.words import FUNCTION_WORDS, word_keys

# Fewer words than this make a label or a fragment, not a statement.
MIN_WORDS = 3
_WORDS_THAT_MAKE_A_QUOTATION = 4
_NEW_WORDS_THAT_MAKE_A_CAUSE = 2
_BRACKETED_FIGURE = re.compile(r" {0,4}\(\W{0,4}\d")


@dataclass(frozen=True)
class Doubt:
    """A span that the rows may not support."""

    start: int
    end: int
    kind: str
    """"quote", "cause", "motive", "event", "contradicted" or "empty"."""
    fails: bool = False


@dataclass(eq=False)
class Statement:
    sentence: Sentence
    document: str
    vocabulary: Vocabulary
    locale: str

    @cached_property
    def text(self) -> str:
        return self.document[self.sentence.start : self.sentence.end]

    @cached_property
    def clauses(self) -> list[Clause]:
        return read_clauses(self.document, self.sentence)

    @cached_property
    def novel_words(self) -> dict[Clause, list[str]]:
        """The asserted clauses that use words from nowhere, with those words."""
        asserted = (
            clause for clause in self.clauses if clause.stance == "asserted" and not self._is_a_fragment(clause)
        )
        said = {clause: cues.IDIOMS.sub("", cues.GIVES_A_CAUSE.sub("", clause.text)) for clause in asserted}
        found = {clause: self.vocabulary.new_words(text) or self._told_motive(text) for clause, text in said.items()}
        return {clause: words for clause, words in found.items() if words}

    @cached_property
    def quotations(self) -> list[re.Match[str]]:
        return list(cues.QUOTATION.finditer(self.text))

    def doubts_by_rule(self) -> list[Doubt]:
        """What needs no judge: a quotation or a spelled-out cause that no cell holds, and a fact of an empty field."""
        doubts = [doubt for quoted in self.quotations if (doubt := self._invented_quotation(quoted))]
        if cues.GIVES_A_CAUSE.search(self.text):
            doubts += [
                Doubt(clause.start, clause.end, "cause")
                for clause, words in self.novel_words.items()
                if cues.GIVES_A_CAUSE.match(clause.text) and self._is_a_new_subject(clause, words)
            ]
        return doubts or self._facts_of_empty_fields()

    def _facts_of_empty_fields(self) -> list[Doubt]:
        if not self.vocabulary.names_an_empty_field(self.text) or cues.TELLS_OF_ABSENCE.search(self.text):
            return []
        return [
            Doubt(clause.start, clause.end, "empty")
            for clause in self.clauses
            if clause.stance == "asserted" and not self._is_a_fragment(clause)
            if self.vocabulary.names_an_empty_field(clause.text)
        ]

    def has_digits(self, clause: Clause) -> bool:
        return self.labels_a_figure(clause) or any(not f.spelled for f in find_figures(clause.text, self.locale))

    def labels_a_figure(self, clause: Clause) -> bool:
        """A figure follows in brackets, as in "the northern outpost (800)"."""
        return bool(_BRACKETED_FIGURE.match(self.document, clause.end))

    def cue(self, pattern: re.Pattern[str], text: str) -> str | None:
        """A phrase of the data's own is no cue: "cited" in a table of papers, "requested" as a status."""
        phrases = (match[0] for match in pattern.finditer(cues.IDIOMS.sub("", text)))
        return next((phrase for phrase in phrases if not self.vocabulary.holds(phrase)), None)

    def _told_motive(self, text: str) -> list[str]:
        """ "Acme plans to add seats" may be all column names, yet no row holds an intention."""
        return word_keys(self.cue(cues.TELLS_A_MOTIVE, text) or "")[:1]

    def _is_a_new_subject(self, clause: Clause, new_words: list[str]) -> bool:
        """Not one measure explained by another, as in "because its baskets are pricier than the rest"."""
        is_arithmetic = self.has_digits(clause) or cues.COMPARES.search(clause.text)
        return len(new_words) >= _NEW_WORDS_THAT_MAKE_A_CAUSE and not is_arithmetic

    def _invented_quotation(self, quoted: re.Match[str]) -> Doubt | None:
        words = quoted[1] or quoted[2]
        start = self.sentence.start + quoted.start()
        clause = self.clauses[bisect_right(self.clauses, start, key=lambda clause: clause.start) - 1]
        if clause.stance != "asserted":
            return None
        is_a_title = all(word[0].isupper() for word in words.split() if word.lower() not in FUNCTION_WORDS)
        is_a_sentence = len(words.split()) >= _WORDS_THAT_MAKE_A_QUOTATION and not is_a_title
        if not (self._reports_speech or is_a_sentence) or self.vocabulary.holds(words):
            return None
        return Doubt(clause.start, clause.end, "quote")

    @cached_property
    def _reports_speech(self) -> bool:
        return bool(cues.REPORTS_SPEECH.search(cues.IDIOMS.sub("", cues.QUOTATION.sub("", self.text))))

    def _is_a_fragment(self, clause: Clause) -> bool:
        count = len(word_keys(clause.text))
        if cues.GIVES_A_CAUSE.match(clause.text) or cues.MAY_GIVE_A_CAUSE.match(clause.text):
            return False
        if clause.text.startswith(("not ", "rather than ")):  # It only says what the clause before it does not mean.
            return True
        before_a_colon = self.document[clause.end : clause.end + 4].lstrip().startswith(":")
        return count < MIN_WORDS + (2 if before_a_colon or self.sentence.kind == "heading" else 0)


def read_statements(case: Case) -> list[Statement]:
    document = read_markdown(case.answer)
    vocabulary = Vocabulary(case)
    return [
        Statement(sentence, document.text, vocabulary, case.settings.locale)
        for sentence in document.sentences
        if sentence.kind != "header"
    ]
