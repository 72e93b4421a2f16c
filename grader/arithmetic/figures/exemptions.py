"""Figures that claim nothing about the rows, each with the reason."""

import re
from decimal import Decimal
from functools import lru_cache

from groundrule.grader.arithmetic.binding.groups import is_bare, selection
from groundrule.grader.arithmetic.binding.phrasing import Phrasing
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.lazy import lazy
from groundrule.text.figures import Figure, find_figures

SPECULATIVE = "a forecast, an offer or a suggestion"
ECHO = "restated from the question or the query"
_WHAT_IF = re.compile(r"\b(what|how (much|many)( \w+)?) would (?!be\b|you\b)|\bwhat if\b", re.IGNORECASE)
_SCALE_TOPS = (5, 10, 100)


def never_a_claim(stated: PlacedFigure) -> str | None:
    """Told by its place alone."""
    figure, passage = stated.figure, stated.passage
    if passage.sentence.kind == "header":
        return "part of a column heading"
    if passage.header and passage.sentence.column == 0 and passage.header.key(0) in listed("position_headings"):
        return "a list marker"
    if (
        stated.before == "per"
        or (stated.before == "every" and passage.key(stated.first - 2) == "for")
        or (stated.before in ("×", "x", "*", "÷") and figure.kind == "plain" and figure.step == 1)
    ):
        return "a constant in a formula"
    if figure.spelled and figure.value == 1 and figure.kind == "plain" and _is_a_pronoun(stated):
        return "a pronoun"
    if _tops_a_scale(stated):
        return "the top of a scale"
    if stated.after == "-" and passage.key(stated.last + 2) in listed("after_a_label_number"):
        return "part of a label"
    return None


def _is_denied(stated: PlacedFigure) -> bool:
    """ "None of the 12 accounts" still says that there are 12."""
    passage = stated.passage
    before = range(max(passage.clause(stated.first).start, stated.first - 6), stated.first)
    is_the_whole = (passage.key(stated.first - 2), stated.before) == ("of", "the")
    return not is_the_whole and any("not" in passage.cues[n] and passage.key(n + 1) != "-" for n in before)


def _is_a_pronoun(stated: PlacedFigure) -> bool:
    return (
        stated.before in listed("before_pronoun_one")
        or stated.after in ("back", "off", "away")
        or (stated.after == "of" and not (stated.following and stated.following.first - stated.last < 5))
    )


def is_speculative(passage: Passage, position: int, scene: ParsedAnswer) -> bool:
    """A modal verb covers the rest of its sentence; "if" and "forecast" cover their own clause."""
    if passage.key(len(passage.tokens) - 1) == "?":
        return True
    stops = [
        n
        for n in range(position)
        if passage.key(n) in (";", "but", "because", "since", "given", "although") or _ends_an_opinion(passage, n)
    ]
    clause = passage.clause(position)
    if "will" in passage.cues_in(range(stops[-1] if stops else 0, max(position + 1, min(clause.stop, position + 6)))):
        return True
    labels = [passage.header, *passage.beside[:1], *passage.above[:1]]
    hints = [(passage, n) for n in clause] + [
        (p, n) for p in labels if p and len(p.tokens) < 12 for n in range(len(p.tokens))
    ]
    return any("forecast" in place.cues[n] and not scene.vocabulary.knows(place.key(n)) for place, n in hints)


def _ends_an_opinion(passage: Passage, position: int) -> bool:
    """After "I'd be wary, though:" come the facts; after "this would give:" they do not."""
    return passage.key(position) == ":" and passage.key(0) in ("i'd", "i", "we'd")


class Excuses:
    """Reasons that apply only once a figure has failed to agree with the rows."""

    def __init__(self, scene: ParsedAnswer) -> None:
        self._scene = scene

    def for_figure(self, stated: PlacedFigure, phrasing: Phrasing, surely_bound: bool) -> str | None:
        figure = stated.figure
        if _is_denied(stated):
            return "denied, not claimed"
        if selection(stated) and (
            stated.before in listed("selects_from_the_top") | listed("selects_from_the_bottom") or figure.value < 6
        ):
            return "says how many rows are meant"
        if _is_a_window(stated):
            return "the length of a period"
        if stated.before == "/" and figure.value in _SCALE_TOPS:
            return "the top of a scale"
        if self._is_an_aim(stated, phrasing):
            return "a target, which the rows do not hold"
        if is_bare(stated) and not phrasing.noun and self._is_a_key(figure) and stated.before in listed("before_a_key"):
            return "names a row"
        passage = stated.passage
        near = range(stated.first - 3, stated.last + 3)
        bars = (
            n for n in near if "threshold" in passage.cues_at(n) and not self._scene.vocabulary.knows(passage.key(n))
        )
        by_a_bar = next(bars, None) is not None and not phrasing.is_gap
        if (figure.is_bound or by_a_bar or not surely_bound or stated.after == "-") and self._is_an_echo(figure):
            return ECHO
        if not surely_bound and self._is_in_a_heading(stated):
            return "part of a column's name"
        if by_a_bar and not surely_bound and _is_round(figure):
            return "a threshold"
        return "the answer to a what-if" if self._is_a_what_if and not surely_bound else None

    @lazy
    def _is_a_what_if(self) -> bool:
        return _WHAT_IF.search(self._scene.case.question or "") is not None

    def _is_an_aim(self, stated: PlacedFigure, phrasing: Phrasing) -> bool:
        """ "A target of 95%", "the 48-hour limit"."""
        before = stated.passage.key(stated.first - 1 - (stated.before in ("of", "is", "was", "(", ":")))
        words = [] if phrasing.is_gap else [before, *phrasing.noun[:2], stated.after]
        return any(word in listed("aims") and not self._scene.vocabulary.knows(word) for word in words)

    def _is_in_a_heading(self, stated: PlacedFigure) -> bool:
        """The 7 of "day 7" or "7-day", for a column called `d7` or `downloads_7d`."""
        figure, scene = stated.figure, self._scene
        columns = [c for table in scene.tables for c in table.measures if f"{figure.value:f}" in c.phrases[0][0]]
        hyphened = "-" in (stated.after, stated.passage.key(stated.last - 1)) and not (
            figure.link or stated.linked_from
        )
        follows_its_word = stated.before in listed("period_words") or any(stated.before in c.words for c in columns)
        return bool(columns) and (hyphened or follows_its_word)

    def _is_a_key(self, figure: Figure) -> bool:
        return any(int(figure.value) in key.distinct for table in self._scene.filled for key in table.keys)

    def _is_an_echo(self, figure: Figure) -> bool:
        scales = (1, Decimal("0.01")) if figure.kind == "percent" else (1, 100) if figure.kind == "money" else (1,)
        sizes = {abs(figure.value) * scale for scale in scales}
        if figure.unit:
            sizes |= {figure.value * figure.unit.size / size for size in (1, 60, 3600, 86400)}
        return not sizes.isdisjoint(self._given)

    @lazy
    def _given(self) -> set[Decimal]:
        """The figures in the question, the SQL, and the names of the results."""
        scene = self._scene
        texts = [scene.case.question]
        for table in scene.tables:
            result = table.result
            texts.append(result.name)
            texts += [str(result.parameters or ""), *(table.outline.literals if table.outline else ())]
        return {value for text in texts if text for value in _values_in(text, scene.case.settings.locale)}


@lru_cache(maxsize=1024)
def _values_in(text: str, locale: str) -> list[Decimal]:
    return [abs(figure.value) for figure in find_figures(text, locale, skip=()) if figure.kind != "ordinal"]


def _is_a_window(stated: PlacedFigure) -> bool:
    """ "In the last 30 days", "a 12-month contract"."""
    unit = stated.figure.unit
    if stated.after in ("straight", "consecutive", "successive"):
        return stated.passage.key(stated.last + 2) in listed("period_words")
    if unit is None or unit.dimension != "time":
        return False
    hyphened = stated.passage.key(stated.last - 1) == "-"
    return hyphened or stated.before in listed("before_a_window") or stated.after in ("ago", "earlier")


def _tops_a_scale(stated: PlacedFigure) -> bool:
    """The 5 of "4.2 out of 5"."""
    score = stated.previous if stated.linked_from == "of" else None
    return score is not None and score.figure.step < 1 and stated.figure.value in _SCALE_TOPS


def _is_round(figure: Figure) -> bool:
    return len(figure.value.normalize().as_tuple().digits) <= 2
