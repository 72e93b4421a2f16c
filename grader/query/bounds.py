"""The minimums and maximums that a question names."""

import re
from dataclasses import dataclass

from groundrule.grader.query.question import ParsedQuestion
from groundrule.grader.query.vocabulary import LISTS
from groundrule.text.figures import Figure
from groundrule.text.words import FUNCTION_WORDS, word_keys

IN_WORDS = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}

_BY_HEDGE = {"over": ">", "at_least": ">=", "under": "<", "at_most": "<="}


@dataclass(frozen=True)
class Bound:
    figure: Figure
    operator: str
    text: str
    exact: bool
    """Whether the words settle if the figure itself is in: "at least" does, and "over" hardly."""
    ranged: bool
    """It is one end of "between"."""
    nouns: tuple[str, ...]
    """The words after the figure, which say what is counted."""
    nearby: tuple[str, ...]


def find_bounds(question: ParsedQuestion) -> list[Bound]:
    bounds, closes_a_range = [], False
    for figure in question.figures:
        comparison = _BY_HEDGE.get(figure.hedge or "")
        cue = " ".join(word_keys(question.text[figure.lead : figure.start]))
        ranged = figure.link == "between" or closes_a_range
        if ranged:
            comparison = "<=" if closes_a_range else ">="
        closes_a_range = figure.link == "between"
        for named, phrases in LISTS["bounds_before"].items():
            if comparison is None and question.follows(figure.start, phrases):
                comparison, cue = named, " ".join(question.before(figure.start, 2))
        if comparison and figure.kind in ("plain", "money", "percent") and cue not in LISTS["unsure_bounds"]:
            exact = not ranged and cue not in LISTS["loose_bounds"]
            bounds.append(_bound(question, figure, comparison, exact, ranged))
    return bounds


def _bound(question: ParsedQuestion, figure: Figure, comparison: str, exact: bool, ranged: bool) -> Bound:
    following = re.split(r"[,.;:?!)]", question.text[figure.end : figure.end + 60], maxsplit=1)[0]
    nouns = tuple(word for word in word_keys(following)[:3] if word not in FUNCTION_WORDS)
    nearby = (*nouns, *(word for word in question.before(figure.lead, 4) if word not in FUNCTION_WORDS))
    amount = question.text[figure.start : max(figure.end, figure.unit_end)]
    return Bound(figure, comparison, f"{IN_WORDS[comparison]} {amount}", exact, ranged, nouns, nearby)
