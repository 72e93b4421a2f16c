"""A figure bound to one table: the rows and measures that its words allow, by how far each is from the plain reading.

That distance is the *slack*. At 0 the words say so; at 1 they allow it; at 2 they do not rule it out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, permutations
from typing import TYPE_CHECKING

from groundrule.grader.arithmetic.binding import groups
from groundrule.grader.arithmetic.binding.naming import Naming, can_hold
from groundrule.grader.arithmetic.binding.owners import Owners
from groundrule.grader.arithmetic.binding.phrasing import Phrasing
from groundrule.grader.arithmetic.data.columns import Column, series
from groundrule.grader.arithmetic.data.tables import Rows, Table
from groundrule.grader.arithmetic.data.vocabulary import NAMING
from groundrule.grader.arithmetic.figures.conditions import meeting_conditions, own_condition
from groundrule.grader.arithmetic.figures.quantities import COUNT, Measure, Quantity, of_column, row_values
from groundrule.grader.arithmetic.lexicon import listed
from groundrule.grader.arithmetic.reading.mentions import Mention
from groundrule.grader.arithmetic.reading.passages import Stated
from groundrule.grader.arithmetic.reading.scene import Scene
from groundrule.text.words import abbreviates, stem

if TYPE_CHECKING:
    from groundrule.grader.arithmetic.figures.operations import Operation

_MAX_COMBINED_COLUMNS = 8
_MAX_NAMESAKES = 4
_PROPORTIONS = ("percent", "fraction", "points", "multiple")
_ROW_WORDS = frozenset(stem(word) for word in listed("row_words"))


@dataclass(eq=False)
class Binding:
    scene: Scene
    stated: Stated
    phrasing: Phrasing
    naming: Naming
    owners: Owners
    slack: int = 0
    """Of the table itself, where the words point at another."""
    siblings: "Sequence[Binding]" = ()
    """The figure's bindings to every table."""
    operations: "list[tuple[Operation, int]] | None" = None
    """Those that the words allow, each with its slack."""
    borrowed: list[Quantity] = field(default_factory=list)
    """What the figures beside it were found to be: the 422 of "422 (49%)"."""
    _rows: dict[int, list[Rows]] = field(default_factory=dict)
    _measures: dict[int, list[Measure]] = field(default_factory=dict)

    @property
    def table(self) -> Table:
        return self.owners.table

    @cached_property
    def columns(self) -> list[Column]:
        return [column for column in self.naming.best if column.table is self.table]

    @cached_property
    def other_columns(self) -> list[Column]:
        return [column for column in self.naming.others if column.table is self.table]

    @cached_property
    def described(self) -> list[Rows]:
        passage = self.stated.passage
        counts = self.stated.figure.kind == "plain" and self.counts_rows and not self.phrasing.is_whole
        if (
            counts
            and not self.table.capped
            and (met := own_condition(self.scene, self.stated, self.owners.readings[0]))
        ):
            return [met]
        if self.owners.close and "rest" not in self.phrasing.cues and not self.phrasing.is_whole:
            return []
        return groups.described(passage, self.table, self.columns, self.scene.passages)

    @cached_property
    def compared_with(self) -> Mention | None:
        """The Birch of "20% more than Birch" or "twice Birch's"."""
        passage, position = self.stated.passage, self.phrasing.noun_end + 1
        while passage.key(position) in listed("before_the_compared") or passage.cues_at(position) & {
            "more",
            "less",
            "differs",
        }:
            position += 1
        mention = passage.mention_at.get(position)
        compares = self.phrasing.is_gap or self.stated.figure.kind == "multiple"
        return mention if compares and position > self.stated.last + (self.stated.figure.kind != "multiple") else None

    @cached_property
    def named_nearby(self) -> list[Column] | None:
        """The columns that the sentence names, if it names several."""
        scores = self.scene.scores_of(self.stated.passage)
        named = [column for column in self.table.measures if scores.get(column, 0) >= NAMING]
        return named if len(named) > 1 else None

    @cached_property
    def is_plain(self) -> bool:
        """One named row and no word of arithmetic: "Alder shipped 1,200"."""
        if self.stated.figure.kind in _PROPORTIONS or self.phrasing.is_gap or self.phrasing.per:
            return False
        return self.stays_with_its_owner and not self.phrasing.cues & {"mean", "running", "times"}

    @cached_property
    def stays_with_its_owner(self) -> bool:
        phrasing = self.phrasing
        if phrasing.is_whole or phrasing.is_baseline or phrasing.cues & {"whole", "rest", "those", "range"}:
            return False
        return self.owners.close

    @cached_property
    def says_which_member(self) -> bool:
        """ "The highest attendance was 900" is the maximum, and "both had 900" is each one's."""
        stated, passage = self.stated, self.stated.passage
        clause = range(passage.clause(stated.first).start, stated.first)
        alone = not any(n in passage.figure_at for n in clause) and self.naming.named
        extreme = any(
            passage.cues[n] & {"high", "low"}
            and passage.key(n - 1) == "the"
            and passage.key(n) not in ("top", "bottom")
            for n in clause
        )
        narrowed = not listed("narrows_the_field").isdisjoint(passage.words) or "rest" in passage.all_cues
        if alone and extreme and stated.before in ("is", "was") and not narrowed and not stated.following:
            return True
        return "each" in self.phrasing.cues and self.owners.named and not stated.figure.hedge and not stated.following

    @cached_property
    def counts_rows(self) -> bool:
        """Its noun is what a row is: "seven accounts"."""
        whole = self.stated.following if self.stated.figure.link == "of" else None
        if whole and whole.figure.value == len(self.table.whole) > 2 and not self.naming.tight:
            return True
        nouns = self.table.nouns
        said = self.phrasing.noun or (self.stated.following and self._noun_of_the_whole()) or []
        periods = listed("period_words") if self.table.timelines else ()
        return any(
            stem(word) in _ROW_WORDS
            or word in periods
            or any(stem(word) == stem(n) or abbreviates(n, word) for n in nouns)
            for word in said
        )

    def _noun_of_the_whole(self) -> list[str]:
        whole = self.stated.following
        linked = whole is not None and self.stated.figure.link == "of"
        return (
            self.stated.passage.free_words(range(whole.last + 1, min(whole.last + 3, len(whole.passage.tokens))))
            if whole and linked
            else []
        )

    def rows_at(self, slack: int) -> list[Rows]:
        if slack not in self._rows:
            seen = {_identity(rows) for lower in range(slack) for rows in self.rows_at(lower)}
            offered = {_identity(rows): rows for rows in reversed(list(self._offer_rows(slack))) if rows}
            self._rows[slack] = [rows for key, rows in reversed(offered.items()) if key not in seen]
        return self._rows[slack]

    def _offer_rows(self, slack: int) -> Iterator[Rows]:
        owners, table, passage = self.owners, self.table, self.stated.passage
        if slack == 0:
            yield from self.described
            if not owners.named and not self.phrasing.cues & {"whole"}:
                yield from owners.hinted
            if not self.described or (owners.named and not self.described[0].condition):
                yield from owners.readings
        elif slack == 1:
            yield from (*owners.hinted, *owners.readings)
            counting = self._may_count and not self.naming.tight
            yield from meeting_conditions(self.scene, self.stated, owners.readings[0], counting)
            yield from groups.by_category(self.phrasing.clause, owners.readings[0])
            yield from groups.keyed(self.stated, table)
            if owners.named and table.dated_measures and 1 < len(owners.readings[0]) <= _MAX_NAMESAKES:
                yield from (
                    table.overlap(dict.fromkeys(owners.readings[0].parts, table.row(row)))
                    for row in owners.readings[0].indexes
                )
            if not self.stays_with_its_owner:
                yield from self._wider(owners.readings[0])
                yield from groups.named_in([passage], table)
                yield from map(table.row, table.total_rows)
        elif slack == 2 and not self.stays_with_its_owner:
            around = list(groups.named_around(passage, table, self.scene.passages))
            yield from around
            yield from (rows for mention in passage.mentions for rows in mention.rows.values() if rows.table is table)
            yield from groups.unlabelled(table)
            yield from groups.by_sign(table) if self._may_count else ()
            yield from map(groups.rest_of, around[:2])
            yield from self._runs()

    def _wider(self, rows: Rows) -> Iterator[Rows]:
        for dimension in rows.parts:
            yield self.table.overlap({other: part for other, part in rows.parts.items() if other is not dimension})
        yield self.table.whole

    def _runs(self) -> Iterator[Rows]:
        """The halves and the ends of a table, which writers group without saying how many."""
        size = len(self.table.whole)
        for count in dict.fromkeys((size // 2, (size + 1) // 2, 2, 3)):
            if 1 < count < size <= 400:
                yield from groups.ends(self.table, count, ())
                yield from groups.ends(self.table, count, (), top=False)

    def measures_at(self, slack: int) -> list[Measure]:
        if slack not in self._measures:
            seen = {measure for lower in range(slack) for measure in self.measures_at(lower)}
            offer = (self._named_measures, self._allowed_measures, self._other_measures)
            offered = dict.fromkeys(offer[slack]()) if slack < len(offer) else {}
            self._measures[slack] = [measure for measure in offered if measure not in seen]
        return self._measures[slack]

    @property
    def _may_count(self) -> bool:
        figure = self.stated.figure
        if figure.unit and not self.table.timelines:
            return False
        return figure.kind in ("percent", "fraction", "multiple") or (figure.kind == "plain" and figure.step == 1)

    def _named_measures(self) -> Iterator[Measure]:
        several = len(self.owners.readings[0]) > 1 or self.stated.figure.link == "of" or not self.owners.named
        counting = self._may_count and self.counts_rows and several
        if counting and not self.naming.tight:
            yield COUNT
            if self.stated.figure.kind == "plain":
                return
        if averages := self._means_over_periods:
            yield from averages
            return
        divisors = self._divisors()
        for column in self.columns:
            if not divisors or not column.additive or set(self.phrasing.per) & column.words:
                yield of_column(column)
            if column.additive:
                yield from (Measure("quotient", (column, divisor)) for divisor in divisors if divisor is not column)
        for period in self.naming.periods:
            yield from self._across([column for column in period if column in self.columns])

    @cached_property
    def _means_over_periods(self) -> list[Measure]:
        """Where periods run across the table, one row's average is over them. A period's own is of its two ends."""
        dated = [column for column in self.columns if column.heading_date and not column.words & {"average", "mean"}]
        if not dated or "mean" not in self.phrasing.cues or len(self.owners.readings[0]) > _MAX_NAMESAKES:
            return []
        named = [column for period in self.naming.periods for column in period]
        lots = []
        for order in dict.fromkeys(tuple(series(column)) for column in dated):
            places = [n for n, column in enumerate(order) if column in named]
            if len(places) == 1 or (places and "gap" in self.phrasing.cues):
                lots += [order[max(n - 1, 0) : n + 1] for n in reversed(places)]
            elif places:
                lots += [order[places[0] : places[-1] + 1]]
                lots += [tuple(order[n] for n in places)] if "and" in self.stated.passage.words else []
            else:
                lots.append(order)
        return [Measure("mean", lot[::-1]) for lot in dict.fromkeys(lots) if len(lot) > 1]

    def _divisors(self) -> list[Column]:
        """The orders of "$190 per order", or of "an average order of $190"."""
        averaged = "mean" in self.phrasing.cues and all(column.additive for column in self.columns)
        words = self.phrasing.per or (self.phrasing.lead if averaged else [])
        scores = self.scene.vocabulary.scores(words) if words else {}
        named = (column for column in self.table.measures if scores.get(column, 0) >= NAMING and column.additive)
        return [column for column in named if self.phrasing.per or not can_hold(column, self.stated.figure)]

    def _across(self, columns: list[Column]) -> Iterator[Measure]:
        if len(columns) > 1 and not self.phrasing.is_gap:
            yield Measure("mean" if "mean" in self.phrasing.cues else "sum", tuple(columns))

    def _allowed_measures(self) -> Iterator[Measure]:
        if self._means_over_periods:
            yield from self._across(self._span_of_periods())
            return
        yield from self._constant_sums()
        yield from map(of_column, (*self.columns, *self.other_columns))
        if self.phrasing.is_baseline:
            yield from (
                of_column(c) for c in self.table.measures if c.heading_date or c.words & listed("earlier_columns")
            )
        if self._may_count and (not self.naming.tight or self.counts_rows):
            yield COUNT
        if not self.naming.tight:
            yield from (of_column(key) for key in self.table.keys if can_hold(key, self.stated.figure))
        if not self.is_plain or not self.naming.named:
            yield from self._across(self._span_of_periods())
            yield from self._across([column for column in self.columns if column.additive])
        if self.phrasing.per or self.phrasing.cues & {"mean", "ratio"} or self._is_an_unstored_rate():
            yield from self._quotients(self.columns)

    def _span_of_periods(self) -> list[Column]:
        """ "From 2017 to 2019" takes in 2018."""
        dated = self.table.dated_measures
        named = [dated.index(column) for period in self.naming.periods for column in period if column in dated]
        return dated[min(named) : max(named) + 1] if named else dated

    def _is_an_unstored_rate(self) -> bool:
        return self.stated.figure.kind in _PROPORTIONS and not any(
            column.kind == "rate" for column in self.columns if self.naming.named
        )

    def _quotients(self, named: Sequence[Column]) -> Iterator[Measure]:
        additive = [column for column in self.table.measures if column.additive]
        for column in (column for column in named[:_MAX_COMBINED_COLUMNS] if column.additive):
            for other in (other for other in additive[:_MAX_COMBINED_COLUMNS] if other is not column):
                if self.phrasing.is_gap and other.heading_date and other is series(other)[-1]:
                    continue  # A change is measured against the earlier period.
                if other.kind != "money" or column.kind == "money" or self.phrasing.per:
                    yield Measure("quotient", (column, other))
                if self.stated.figure.kind in _PROPORTIONS:
                    yield Measure("quotient", (other, column))

    def _other_measures(self) -> Iterator[Measure]:
        if self._means_over_periods:
            return
        if self.naming.modified:
            yield from (m for m in self._combined(self.table.measures) if set(m.columns) & set(self.columns))
        if self.is_plain and self.naming.tight:
            yield from self._combined([*self.columns, *self.other_columns])
            return
        if not self.stays_with_its_owner or self.stated.figure.kind in _PROPORTIONS:
            yield from (
                of_column(c)
                for c in self.table.measures
                if self.stated.figure.kind in _PROPORTIONS or (not self.naming.tight and c in self.naming.possible)
            )
        yield from self._quotients([column for column in self.table.measures if column in self.naming.possible])
        yield from self._combined(self.table.measures)
        for first, second in permutations(self.table.measures[:_MAX_COMBINED_COLUMNS], 2):
            if second.additive and (first.additive or not self.owners.close or first.kind != "rate"):
                yield Measure("product", (first, second))

    def _constant_sums(self) -> Iterator[Measure]:
        """Columns that add up alike in every row are the parts of one thing: won, drawn and lost make played."""
        counts = [column for column in self.table.measures if column.additive][:_MAX_COMBINED_COLUMNS]
        if 2 < len(self.table.rows) <= 100 and self.naming.strange_noun:
            for start, stop in combinations(range(len(counts) + 1), 2):
                measure = Measure("sum", tuple(counts[start:stop]))
                if stop - start > 1 and len(set(row_values(measure, self.table.whole))) == 1:
                    yield measure

    def _combined(self, columns: Sequence[Column]) -> Iterator[Measure]:
        """Sums and differences of columns that are alike."""
        additive = [column for column in columns if column.additive][:_MAX_COMBINED_COLUMNS]
        is_rate = self.stated.figure.kind in _PROPORTIONS
        runs = [additive[start:stop] for start, stop in combinations(range(len(additive) + 1), 2) if stop - start > 2]
        for lot in (*runs, *map(list, combinations(additive, 2))):
            if len({(column.kind == "money", column.unit) for column in lot}) == 1:
                yield Measure("sum", tuple(lot))
                if all(column.heading_date for column in lot) and lot[0] in series(lot[1]):
                    continue  # A change from one period to another has a direction, and is an operation.
                if is_rate:
                    yield from (Measure("part", (one, *(c for c in lot if c is not one))) for one in lot)
                if len(lot) == 2:
                    yield Measure("difference", tuple(lot))
                    if is_rate:
                        yield from (Measure("margin", pair) for pair in permutations(lot))


def _identity(rows: Rows) -> object:
    return tuple(rows.indexes) if len(rows) < 200 else (len(rows), rows.indexes[0], rows.indexes[-1], rows.label)
