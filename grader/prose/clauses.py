"""A sentence as clauses, each with the stance that the writer takes toward it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias

from groundrule.grader.prose import cues
from groundrule.text.sentences import Sentence

Stance: TypeAlias = Literal["asserted", "hedged", "advice", "aside"]
"""An aside is a question, a greeting, or a remark on the query and its limits."""

_BREAK = re.compile(r"[;()—]|[,:](?!\d)|\s[–-]+\s")
_FRESH_START = re.compile(r"(?:but|however|although|though|whereas|while)\b", re.IGNORECASE)
_AFTER_AS = re.compile(r" (?:well\b|of\b|.*\bas\b|(?:an? |the )?[\w-]+ *(?:[.,;:!?)]|$))")
_EDGES = " \t\r,;:.!?()—–-"
_SHORT_TAG_WORDS = 3
_LABEL_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Clause:
    start: int
    end: int
    text: str
    stance: Stance
    turns: bool
    """It follows a "but" or a semicolon, and so stands apart from what came before."""


def read_clauses(text: str, sentence: Sentence) -> list[Clause]:
    """A stance carries on to the clauses after it, until a "but" or a semicolon."""
    source = text[sentence.start : sentence.end]
    # Someone else's "I" or "maybe" says nothing of the writer's stance, and their commas end no clause.
    own_words = cues.QUOTATION.sub(lambda quoted: "x" * len(quoted[0]), source)
    own_words = cues.IDIOMS.sub(lambda idiom: "x" * len(idiom[0]), own_words)
    spans = list(_spans(own_words))
    opening = _of_the_whole(own_words, spans) or _inherited(text, sentence)
    clauses: list[Clause] = []
    carried: Stance = opening
    previous_end = 0
    for start, end in spans:
        words = own_words[start:end]
        marks = own_words[previous_end:start]
        turns = ";" in marks or bool(_FRESH_START.match(words))
        if turns or (clauses and _ends(carried, clauses[-1].text, marks, words)):
            carried = opening
        if carried == "asserted":
            carried = _own_stance(words, may_order=not clauses or ":" in marks or ";" in marks)
        clauses.append(Clause(sentence.start + start, sentence.start + end, source[start:end], carried, turns))
        previous_end = end
    return clauses


def labels_above(text: str, sentence: Sentence) -> list[str]:
    """The nearest headings and lead-in lines."""
    labels = (above for above in sentence.above[:2] if above.kind == "heading" or text[above.end - 1] == ":")
    return [text[max(label.start, label.end - _LABEL_CHARACTERS) : label.end] for label in labels]


def _ends(stance: Stance, before: str, marks: str, words: str) -> bool:
    """Advice does not cover its reasons. An aside covers them only if they are the writer's own, or for a failure."""
    gives_a_reason = bool(cues.GIVES_A_CAUSE.match(words)) or words.lower().startswith(("since ", "as "))
    if stance == "aside" and not cues.CANNOT_ANSWER.search(before):
        return ":" in marks or (gives_a_reason and not cues.SPEAKER.search(before))
    return stance == "advice" and gives_a_reason


def _spans(words: str) -> Iterator[tuple[int, int]]:
    cuts = {0, len(words), *(mark.start() for mark in _BREAK.finditer(words))}
    cuts.update(opener.start() for opener in cues.OPENS_A_CLAUSE.finditer(words) if not _joins_no_clause(opener))
    for start, end in pairwise(sorted(cuts)):
        piece = words[start:end]
        if stripped := piece.strip(_EDGES):
            first = start + len(piece) - len(piece.lstrip(_EDGES))
            yield first, first + len(stripped)


def _joins_no_clause(opener: re.Match[str]) -> bool:
    """ "As" opens no clause in "as many as", "such as" or "counts as late"."""
    if opener[0].lower() != "as":
        return False
    before = opener.string[max(0, opener.start() - 60) : opener.start()]
    after = opener.string[opener.end() : opener.end() + 60]
    return bool(re.search(r"\bas\b|\b(?:such|same|well) $", before) or _AFTER_AS.match(after))


def _of_the_whole(words: str, spans: list[tuple[int, int]]) -> Stance | None:
    """A question mark, or a closing tag such as ", I suspect", covers all of the sentence."""
    if words.rstrip(" )").endswith("?"):
        return "aside"
    tag = words[slice(*spans[-1])] if spans else ""
    return "hedged" if len(tag.split()) <= _SHORT_TAG_WORDS and cues.HEDGES.search(tag) else None


def _inherited(text: str, sentence: Sentence) -> Stance:
    """The items under "Possible reasons:" or "Next steps" are guesses or advice."""
    for label in labels_above(text, sentence):
        if cues.HEADS_ADVICE.search(label):
            return "advice"
        if cues.HEDGES.search(label):
            return "hedged"
    return "asserted"


def _own_stance(words: str, *, may_order: bool) -> Stance:
    if speech := cues.REPORTS_SPEECH.search(words):  # In "she said it may close", the doubt is hers.
        words = words[: speech.end()]
    if cues.ADVISES.search(words) or (may_order and cues.ORDERS.match(words) and not _is_a_noun_phrase(words)):
        return "advice"
    if cues.HEDGES.search(words):
        return "hedged"
    return "aside" if cues.ABOUT_THE_WORK.search(cues.CITES_THE_DATA.sub("", words)) else "asserted"


def _is_a_noun_phrase(words: str) -> bool:
    """ "Call volume was high" gives no order, and neither does "Note that ..."."""
    return bool(re.match(r"\w+ +(?:that\b|(?:\w+ +){0,2}(?:is|are|was|were|has|have|had)\b|\w+ +\w+ed\b)", words))
