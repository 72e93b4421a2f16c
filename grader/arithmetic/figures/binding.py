"""A figure bound to one table, and what its words say of the rows and columns there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from groundrule.grader.arithmetic.binding import groups
from groundrule.grader.arithmetic.binding.naming import Naming, counted_kind, is_strange
from groundrule.grader.arithmetic.binding.owners import Owners
from groundrule.grader.arithmetic.binding.phrasing import Phrasing, noun_after
from groundrule.grader.arithmetic.figures.conditions import own_condition
from groundrule.grader.arithmetic.figures.quantities import Quantity
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Rows, Table
from groundrule.grader.tables.vocabulary import NAMING
from groundrule.lazy import lazy
from groundrule.text.words import abbreviates, stem

PROPORTIONS = ("percent", "fraction", "points", "multiple")

_ROW_WORDS = frozenset(stem(word) for word in listed("row_words"))
_COMPARING = frozenset(["more", "less", "differs", "up", "down"])


@dataclass(eq=False)
class Binding:
    scene: ParsedAnswer
    stated: PlacedFigure
    phrasing: Phrasing
    naming: Naming
    owners: Owners
    slack: int = 0
    """Of the table itself, where the words point at another."""
    siblings: "Sequence[Binding]" = ()
    """The figure's bindings to every table."""
    free_rows: bool = False
    """The plain reading is another figure's, so this one may have an owner whose name we did not see."""
    free_measure: bool = False
    """The plain reading is another figure's or nowhere near, so this one may be worked out from it."""
    borrowed: list[Quantity] = field(default_factory=list)
    """What the figures beside it were found to be: the 422 of "422 (49%)"."""
    choices: dict[tuple[str, int], list[Any]] = field(default_factory=dict)
    """The rows, measures and operations already worked out for each slack."""

    @property
    def table(self) -> Table:
        return self.owners.table

    @lazy
    def columns(self) -> list[Column]:
        return [column for column in self.naming.best if column.table is self.table]

    @lazy
    def other_columns(self) -> list[Column]:
        return [column for column in self.naming.others if column.table is self.table]

    @property
    def is_a_proportion(self) -> bool:
        return self.stated.figure.kind in PROPORTIONS

    @property
    def may_count(self) -> bool:
        figure = self.stated.figure
        if figure.unit and not self.table.timelines:
            return False
        return figure.kind in ("percent", "fraction", "multiple") or (figure.kind == "plain" and figure.step == 1)

    @lazy
    def described(self) -> list[Rows]:
        """The rows that its words describe rather than name."""
        stated, phrasing = self.stated, self.phrasing
        counts = stated.figure.kind == "plain" and not phrasing.is_whole and stated.following and self.counts_rows
        if counts and not self.table.capped and (met := own_condition(self.scene, stated, self.owners.readings[0])):
            return [met]
        if self.owners.close and "rest" not in phrasing.cues and not phrasing.is_whole:
            return []
        return groups.described(stated, self.table, self.columns, self.scene.passages)

    @lazy
    def attached(self) -> Mention | None:
        """The August of "$150 in August"."""
        stated = self.stated
        mention = stated.passage.mention_at.get(stated.last + 2) if stated.after in ("in", "on", "for", "at") else None
        return mention if mention and mention.firm and mention is not self.compared_with else None

    @lazy
    def _compared_at(self) -> int | None:
        """The position of what a gap or a multiple is held against."""
        stated, passage = self.stated, self.stated.passage
        if not (self.phrasing.is_gap or stated.figure.kind == "multiple"):
            return None
        position = stated.last + 1 if passage.cues_at(stated.last + 1) & _COMPARING else self.phrasing.noun_end + 1
        position = self.phrasing.past_its_rate(passage, position)
        if passage.key(position) == "as" and passage.key(position + 1) in ("many", "much"):  # "as many crates as"
            position = noun_after(passage, position + 1)[1] + 1
        ahead = range(position, min(position + 5, passage.clause(stated.last).stop))
        position = next((n for n in ahead if passage.key(n) == "than"), position)  # "more crates than"
        while passage.key(position) in listed("before_the_compared") or passage.cues_at(position) & _COMPARING:
            position += 1
        numbered = passage.mention_at.get(position + 1)  # "below grade 8"
        position += (
            numbered is not None
            and position not in passage.mention_at
            and passage.key(position + 1).isdigit()
            and not numbered.date
        )
        return position if position > stated.last + (stated.figure.kind != "multiple") else None

    @property
    def compared_with(self) -> Mention | None:
        """The Birch of "20% more than Birch", "twice Birch's" or "leads Birch by 20"."""
        passage = self.stated.passage
        beaten = passage.mention_at.get(self.stated.first - 2) if self.stated.before == "by" else None
        if beaten and self.phrasing.is_gap and passage.cues_at(beaten.first - 1) & {"beats", "loses"}:
            return beaten
        mention = None if self._compared_at is None else passage.mention_at.get(self._compared_at)
        opens_a_stretch = (
            mention is not None
            and mention.date
            and passage.key(mention.last + 1) == "to"
            and mention.last + 2 in passage.mention_at
        )
        return None if opens_a_stretch else mention

    @lazy
    def compared_column(self) -> Column | None:
        """The budget of "$400 over budget"."""
        position = self._compared_at
        if position is None or position - 1 <= self.stated.last or len(self.table.measures) < 2:
            return None
        if self.stated.passage.key(position - 1) in ("more", "fewer", "less", "extra", "additional"):
            return None  # "nine more orders" are orders
        if self.stated.figure.kind == "multiple" and self.stated.passage.key(position + 1) in ("of", "that"):
            return None  # and so are "twice the orders of Birch"
        if "threshold" in self.stated.passage.cues_at(position + 1):
            return None  # "below the pass mark" is below no column
        scores = self.scene.vocabulary.scores([self.stated.passage.key(position)])
        named = [column for column in self.table.measures if scores.get(column, 0) >= 0.8 and not column.is_change]
        return named[0] if len(named) == 1 else None

    @lazy
    def compared_cues(self) -> frozenset[str]:
        """Of "20% below the peak" or "above the five-year average"."""
        position, passage = self._compared_at, self.stated.passage
        if position is None or position - 1 <= self.stated.last or not passage.key(position)[:1].isalnum():
            return frozenset()
        return passage.cues_in(range(position, min(position + 4, passage.clause(position).stop))) & {
            "high",
            "low",
            "mean",
        }

    @property
    def compares_with_a_stranger(self) -> bool:
        """ "44 cm above normal"."""
        position, passage = self._compared_at, self.stated.passage
        if position is None or position - 1 <= self.phrasing.noun_end or position in passage.mention_at:
            return False
        return (
            passage.key(position).isalpha() and is_strange(self.scene, passage.key(position)) and not self.compared_cues
        )

    @lazy
    def named_nearby(self) -> list[Column] | None:
        """The columns that the sentence names, if it names several."""
        scores = self.scene.scores_of(self.stated.passage)
        named = [column for column in self.table.measures if scores.get(column, 0) >= NAMING]
        return named if len(named) > 1 else None

    @lazy
    def is_plain(self) -> bool:
        """One named row and no word of arithmetic: "Alder shipped 1,200"."""
        if self.is_a_proportion or self.phrasing.is_gap or self.phrasing.per or self.free_measure:
            return False
        return self.stays_with_its_owner and not self.phrasing.cues & {"mean", "running", "times", "each"}

    @lazy
    def stays_with_its_owner(self) -> bool:
        phrasing = self.phrasing
        if phrasing.is_whole or phrasing.is_baseline or phrasing.cues & {"whole", "rest", "those", "range"}:
            return False
        return self.owners.close and not self.free_rows

    @lazy
    def keeps_to_its_names(self) -> bool:
        """It may be a total of more rows than it names, but it is not some other row's own."""
        phrasing = self.phrasing
        looks_elsewhere = phrasing.is_whole or phrasing.is_baseline or phrasing.cues & {"rest", "range", "high", "low"}
        return self.owners.named and not self.free_rows and not looks_elsewhere

    @lazy
    def says_which_member(self) -> bool:
        """ "The highest attendance was 900" is the maximum, and "both had 900" is each one's."""
        stated, passage = self.stated, self.stated.passage
        if stated.following or stated.figure.hedge:
            return False
        if "each" in self.phrasing.cues:
            return self.owners.named
        clause = range(passage.clause(stated.first).start, stated.first)
        if stated.before not in ("is", "was") or not self.naming.named or any(n in passage.figure_at for n in clause):
            return False
        narrowed = "rest" in passage.all_cues or not listed("narrows_the_field").isdisjoint(passage.words)
        extremes = (n for n in clause if passage.cues[n] & {"high", "low"} and passage.key(n) not in ("top", "bottom"))
        return not narrowed and any(passage.key(n - 1) == "the" for n in extremes)

    @lazy
    def counts_a_kind(self) -> bool:
        """ "Three refunds", where each row is one event and no column holds a count."""
        kind = counted_kind(self.stated)
        has_it = kind is not None and any(rows.table is self.table for rows in kind.rows.values())
        return has_it and not self.columns and not self.other_columns

    @lazy
    def counts_rows(self) -> bool:
        """Its noun is what a row is: "seven accounts"."""
        if self.counts_a_kind:
            return True
        whole = self.stated.following if self.stated.figure.link == "of" else None
        if whole and whole.figure.value == len(self.table.whole) > 2 and not self.naming.tight:
            return True
        passage = self.stated.passage
        if self.stated.after == "of" and passage.key(self.stated.last + 2) in ("them", "these", "which"):
            return not any(column.additive and column.whole_numbers for column in self.table.measures)
        after_the_whole = range(whole.last + 1, min(whole.last + 3, len(passage.tokens))) if whole else range(0)
        said = self.phrasing.noun or passage.free_words(after_the_whole)
        return any(names_a_row(word, self.table) for word in said)


def names_a_row(word: str, table: Table) -> bool:
    if stem(word) in _ROW_WORDS or (bool(table.timelines) and word in listed("period_words")):
        return True
    return any(stem(word) == stem(noun) or abbreviates(noun, word) for noun in table.nouns)
