"""A sentence, with everything that was read in it and the places that it takes context from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from groundrule.grader.lexicon import CUES, OPENS_A_CUE, listed
from groundrule.grader.parsing.mentions import Mention
from groundrule.lazy import lazy
from groundrule.text.figures import Figure
from groundrule.text.sentences import Sentence
from groundrule.text.words import Token

_CLAUSE_MARKS = frozenset([",", ";", ":", "(", ")", "—", "–", "·", "|", "•"])
_CLAUSE_WORDS = listed("clause_openers")
_NO_CUES: frozenset[str] = frozenset()


@dataclass(eq=False)
class PlacedFigure:
    """A figure in its passage."""

    figure: Figure
    passage: "Passage"
    first: int
    last: int
    """The positions of its first and last tokens, from the hedge to the unit."""
    previous: "PlacedFigure | None" = None
    following: "PlacedFigure | None" = None
    """Its neighbours in the passage."""
    phrasing: object = None
    """What the keyword rules read around it, kept here for them."""

    @property
    def before(self) -> str:
        return self.passage.key(self.first - 1)

    @property
    def after(self) -> str:
        return self.passage.key(self.last + 1)

    @property
    def is_a_verb(self) -> bool:
        """As "doubled" is."""
        return self.passage.key(self.last).endswith(("ed", "ing"))

    @property
    def other_end(self) -> "PlacedFigure | None":
        """Of the range that it is one end of. "To" makes a range only after a hedge: "about 350 to 365"."""
        for first, last in ((self, self.following), (self.previous, self)):
            link = first.figure.link if first and last else None
            if first and (link in ("between", "dash") or (link == "to" and first.figure.hedge == "about")):
                return last if first is self else first
        return None

    @property
    def linked_from(self) -> str | None:
        """How the figure before is joined to this one."""
        return self.previous.figure.link if self.previous else None


@dataclass(eq=False)
class Passage:
    sentence: Sentence
    tokens: list[Token]
    mentions: list[Mention]
    figures: list[PlacedFigure] = field(default_factory=list)
    position: int = 0
    """Among the answer's passages."""
    previous: "Passage | None" = None
    """The sentence before it in running text."""
    above: "list[Passage]" = field(default_factory=list)
    header: "Passage | None" = None
    beside: "list[Passage]" = field(default_factory=list)
    """The other cells of its table row."""

    def __post_init__(self) -> None:
        self._keys = {position: token.key for position, token in enumerate(self.tokens)}

    def key(self, position: int) -> str:
        return self._keys.get(position, "")

    def drop(self, figures: list[PlacedFigure]) -> None:
        """They turned out to be parts of something else."""
        self.figures = [stated for stated in self.figures if stated not in figures]
        for previous, stated, following in zip(
            [None, *self.figures], self.figures, [*self.figures[1:], None], strict=False
        ):
            stated.figure.link = stated.figure.link if stated.following is following else None
            stated.previous, stated.following = previous, following

    def quote(self, first: int, last: int, text: str) -> str:
        return " ".join(text[self.tokens[first].start : self.tokens[last].end].split())

    @lazy
    def mention_at(self) -> dict[int, Mention]:
        """The firm mention that each token is part of."""
        return {n: mention for mention in self.mentions if mention.firm for n in range(mention.first, mention.last + 1)}

    @lazy
    def figure_at(self) -> dict[int, PlacedFigure]:
        return {n: stated for stated in self.figures for n in range(stated.first, stated.last + 1)}

    @lazy
    def cues(self) -> list[frozenset[str]]:
        """What each token signals. Words inside a name signal nothing."""
        found = [self._cues_of(n) if token.key in OPENS_A_CUE else _NO_CUES for n, token in enumerate(self.tokens)]
        for position in (n for n, cues in enumerate(found) if "up" in cues or "down" in cues):
            self._cancel_opposites(found, position)
        return found

    def _cues_of(self, position: int) -> frozenset[str]:
        token, following = self.tokens[position], self.key(position + 1)
        in_an_idiom = "idiom" in CUES.get(f"{self.key(position - 1)} {token.key}", ())
        opens_one = following == "can" and "idiom" in CUES.get(f"can {self.key(position + 2)}", ())
        stated = self.figure_at.get(position)
        is_its_unit = stated is not None and stated.figure.end <= token.end  # A figure's own "%" or "min" says no more.
        if in_an_idiom or opens_one or is_its_unit or position in self.mention_at:
            return _NO_CUES
        return CUES.get(f"{token.key} {following}") or CUES.get(token.key, _NO_CUES)

    def _cancel_opposites(self, cues: list[frozenset[str]], position: int) -> None:
        """ "Increase / (decrease)" and "rose or fell" say that something changed, and not which way."""
        other = position + 2 + (self.key(position + 2) == "(")
        opposed = other < len(cues) and {"up", "down"} <= cues[position] | cues[other]
        if opposed and self.key(position + 1) in ("/", "or", "("):
            cues[position] = cues[other] = frozenset(["gap"])

    @lazy
    def all_cues(self) -> frozenset[str]:
        return _NO_CUES.union(*self.cues)

    def cues_in(self, positions: range) -> frozenset[str]:
        return _NO_CUES.union(*self.cues[max(positions.start, 0) : positions.stop])

    def cues_at(self, position: int) -> frozenset[str]:
        return self.cues[position] if 0 <= position < len(self.cues) else _NO_CUES

    def clause(self, position: int) -> range:
        """The tokens between the commas, brackets or conjunctions around a position."""
        return self._clauses[position]

    @lazy
    def _clauses(self) -> list[range]:
        starts = [0, *(n for n in range(1, len(self.tokens)) if self._opens_a_clause(n)), len(self.tokens)]
        return [range(start, stop) for start, stop in pairwise(starts) for _ in range(start, stop)]

    def _opens_a_clause(self, position: int) -> bool:
        token = self.tokens[position]
        if position in self.mention_at or position in self.figure_at:
            return False
        if token.key in ("–", "-"):
            return self.tokens[position - 1].end < token.start
        return token.key in _CLAUSE_MARKS or token.key in _CLAUSE_WORDS

    def free_words(self, positions: range) -> list[str]:
        """The words that are neither names nor figures. Dates stay, as they may be part of a column's name."""
        return [
            self.tokens[n].key
            for n in positions
            if self.tokens[n].is_word
            and (n not in self.figure_at or self.figure_at[n].figure.kind == "ordinal")
            and (n not in self.mention_at or self.mention_at[n].date)
        ]

    @lazy
    def words(self) -> list[str]:
        return self.free_words(range(len(self.tokens)))

    def earlier(self, most: int) -> Iterator["Passage"]:
        passage = self.previous
        while passage and most:
            yield passage
            passage, most = passage.previous, most - 1
