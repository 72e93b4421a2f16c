"""What a quantity may be compared with: another row, an earlier period, another column or another result."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from groundrule.grader.arithmetic.binding import groups
from groundrule.grader.arithmetic.binding.phrasing import phrasing_of
from groundrule.grader.arithmetic.figures.agreement import Target
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import Measure, Quantity, measured, of_column, row_values
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import Passage
from groundrule.grader.tables.columns import Column, series
from groundrule.grader.tables.table import Dimension, Rows
from groundrule.grader.tables.timeline import Timeline

_MAX_RANKED_ROWS = 500
_EARLIER = listed("earlier_columns")


class Pair(NamedTuple):
    subject: Quantity
    """The later one, in time."""
    other: Quantity
    against: str
    directed: bool = True


def pairs(binding: Binding, own: Quantity, slack: int) -> Iterator[Pair]:
    """The pairs that the words allow at exactly this slack."""
    if slack > 2:
        return
    passage, cues = binding.stated.passage, binding.phrasing.far_cues
    if _is_the_base(binding, own):
        return
    if binding.phrasing.is_a_standing_gap:
        yield from [*_the_other_of_two(own), *_other_columns(own, None)] if slack == 1 else ()
        return
    named = [*named_pairs(own, _mentions(passage, passage.header)), *_named_columns(binding, own)]
    outright = _against_the_compared(binding, own)
    if (
        (other := binding.compared_column)
        and own.rows
        and own.column is not other
        and own.measure == of_column(own.column or other)
    ):
        outright = [
            Pair(own, quantity, f"column {other}") for quantity in filter(None, [measured(of_column(other), own.rows)])
        ]
    over_time = binding.phrasing.cues & {"up", "down"} and (binding.table.timelines or binding.table.dated_measures)
    if not outright and (said := binding.compared_cues):
        wanted = {{"high": "top", "low": "bottom", "mean": "mean"}[cue] for cue in said}
        outright = [pair for pair in _by_rank(own, said) if pair.against in wanted]
    if not outright and _names_both_ends(binding):
        yield from (
            [pair for pair in (*named, *in_time(own, cues)) if pair.against in ("time", "ends")] if slack == 0 else ()
        )
        return
    if slack == 0:
        yield from outright or named or [*in_time(own, cues), *across_periods(own)][:1]
    elif outright:
        yield from named if slack == 2 else _given(binding, own)
    elif slack == 1:
        yield from in_time(own, cues)
        yield from across_periods(own)
        yield from _rows_beside(own) if "earlier" in cues and not binding.table.timelines else ()
        yield from named_pairs(own, _mentions(*passage.earlier(1), *passage.above[:1]))
        yield from _other_columns(own, binding.named_nearby)
        yield from _given(binding, own)
        if not over_time:
            yield from _by_rank(own, cues)
        yield from _other_tables(binding, own, alike=True)
    else:
        yield from named_pairs(own, _mentions(*passage.earlier(3), binding.scene.question))
        yield from () if over_time else _by_rank(own, frozenset(["mean", "rest"]))
        yield from _other_columns(own, None)
        yield from _other_tables(binding, own, alike=False)
        yield from () if binding.compared_with else _steps(own)


def _is_the_base(binding: Binding, own: Quantity) -> bool:
    """In "Q2 was 46% higher than Q1", no change within Q1 is meant."""
    bases = binding.compared_with.rows.values() if binding.compared_with and binding.owners.close else ()
    return own.rows is not None and any(
        own.rows.members <= base.members and base.members.isdisjoint(binding.owners.readings[0].indexes)
        for base in bases
        if base.table is own.rows.table
    )


def _names_both_ends(binding: Binding) -> bool:
    """ "It rose 20% from February to March"."""
    passage = binding.stated.passage
    picks = (pick for dimension, pick in binding.owners.picks.items() if isinstance(dimension, Timeline))
    spans = (choice for pick in picks if pick.passage is passage for choice in pick.choices if len(choice) == 2)
    said = any(
        passage.key(a.first - 1) in ("from", "between") and a.first in passage.clause(binding.stated.first)
        for a, _ in spans
    )
    return said and binding.phrasing.is_gap and not binding.phrasing.per and "mean" not in binding.phrasing.cues


def _pair(own: Quantity, rows: Rows, against: str) -> Iterator[Pair]:
    if own.measure and rows and (other := measured(own.measure, rows)):
        yield Pair(own, other, against)


def _swapped(rows: Rows, dimension: Dimension, part: Rows) -> Rows:
    return rows.table.overlap({**rows.parts, dimension: part})


def _mentions(*passages: Passage | None) -> list[Mention]:
    return [mention for passage in passages if passage for mention in passage.mentions]


def _against_the_compared(binding: Binding, own: Quantity) -> list[Pair]:
    """A change runs forward in time, but "January had 20% more than April" is measured against April."""
    if (other := binding.compared_with) is None:
        return []
    return list(named_pairs(own, [other], binding.stated.passage.key(other.first - 1) not in ("to", "by", "in")))


def named_pairs(own: Quantity, mentions: Iterable[Mention], is_the_base: bool = False) -> Iterator[Pair]:
    rows = own.rows
    assert rows is not None
    for mention in mentions:
        for dimension, part in mention.rows.items():
            mine = rows.parts.get(dimension, None if rows.parts or rows.is_whole else rows)
            if mine is None or part.table is not rows.table or not part or not part.members.isdisjoint(mine.indexes):
                continue
            for pair in _pair(own, _swapped(rows, dimension, part), "named"):
                if isinstance(dimension, Timeline):
                    earlier = dimension.place.get(mine.indexes[0], 0) < dimension.place[part.indexes[0]]
                    yield (
                        Pair(pair.other, own, "time") if earlier and not is_the_base else pair._replace(against="time")
                    )
                else:
                    yield pair


def _named_columns(binding: Binding, own: Quantity) -> Iterator[Pair]:
    column = own.column
    if column is None or own.measure != of_column(column) or not column.heading_date:
        return
    passage = binding.stated.passage
    named = [other for mention in passage.mentions for other in mention.columns]
    yield from (pair for pair in _dated_pairs(own, [c for c in series(column) if c in named]) if column in named)


def _dated_pairs(own: Quantity, others: list[Column]) -> Iterator[Pair]:
    assert own.column and own.rows
    order = series(own.column)
    for other in others:
        if other is not own.column and (quantity := measured(of_column(other), own.rows)):
            later = order.index(own.column) > order.index(other)
            yield Pair(own, quantity, "time") if later else Pair(quantity, own, "time")


def across_periods(own: Quantity) -> Iterator[Pair]:
    """Against the column before, where periods run across the table."""
    column = own.column
    if column is None or own.rows is None or own.measure is None:
        return
    if own.measure.recipe == "mean" and column.heading_date:
        order = series(column)
        earlier = tuple(order[n - 1] for part in own.measure.columns if part in order and (n := order.index(part)))
        if len(earlier) == len(own.measure.columns) and (other := measured(Measure("mean", earlier), own.rows)):
            yield Pair(own, other, "time")
    elif own.measure != of_column(column):
        return
    elif column.heading_date:
        order = series(column)
        place = order.index(column)
        yield from _dated_pairs(own, [*order[max(place - 1, 0) : place], order[0], order[-1]])
    elif not column.is_earlier:
        for sibling in column.table.measures:
            if sibling.is_earlier and (quantity := measured(of_column(sibling), own.rows)):
                yield Pair(own, quantity, "time")


def in_time(own: Quantity, cues: frozenset[str]) -> Iterator[Pair]:
    """One period against those before it, or the last period of a stretch against its first."""
    rows = own.rows
    assert rows is not None and own.measure is not None
    for timeline in rows.table.timelines[:1]:
        places = sorted({timeline.place[row] for row in rows.indexes if row in timeline.place})
        if not places:
            continue

        def during(first: int, last: int, timeline: Timeline = timeline) -> Rows:
            return _swapped(rows, timeline, timeline.rows_between(first, last))

        first, last = places[0], places[-1]
        if timeline in rows.parts or len(places) == 1:
            length = last - first + 1
            year_ago = timeline.a_year_before(first)
            starts = [("previous", first - length), ("year", year_ago), ("first", 0)]
            for against, start in sorted(starts, key=lambda start: start[0] != "year") if "yearly" in cues else starts:
                if start is not None and 0 <= start < first:
                    yield from _pair(own, during(start, start + length - 1), against)
        if len(places) > 1 and (latest := measured(own.measure, during(last, last))):
            yield from _pair(latest, during(first, first), "ends")
            yield from _pair(latest, during(places[-2], places[-2]), "latest")


def _by_rank(own: Quantity, cues: frozenset[str]) -> Iterator[Pair]:
    """Against its neighbours in rank, the extremes, the average or the rest."""
    rows, measure = own.rows, own.measure
    assert rows is not None and measure is not None
    table = rows.table
    if len(table.whole) <= _MAX_RANKED_ROWS:
        among = table.whole if len(rows) == 1 else rows
        singles = [quantity for row in among.indexes if (quantity := measured(measure, table.row(row)))]
        singles.sort(key=lambda quantity: quantity.value, reverse=True)
        place = next(
            (n for n, single in enumerate(singles) if single.rows and single.rows.indexes[0] == rows.indexes[0]), None
        )
        if len(rows) == 1 and place is not None:
            for against, other in (("next", place + 1), ("above", place - 1), ("top", 0), ("bottom", len(singles) - 1)):
                if 0 <= other < len(singles) and other != place:
                    yield Pair(own, singles[other], against)
        elif len(singles) > 1:
            yield Pair(singles[0], singles[-1], "extremes", directed=False)
            yield Pair(singles[0], singles[1], "leaders", directed=False)
    if not rows.is_whole and cues & {"mean", "whole"} and (values := row_values(measure, table.whole)):
        yield Pair(own, Quantity(sum(values, Decimal(0)) / len(values), "mean", own.form, table.whole, measure), "mean")
    if not rows.is_whole and cues & {"rest", "whole", "those"}:
        yield from _pair(own, groups.rest_of(rows), "rest")
        yield from _pair(own, table.whole, "whole")


def _the_other_of_two(own: Quantity) -> Iterator[Pair]:
    """Where a label has two values, a gap is between them."""
    assert own.rows is not None
    for label in (label for label in own.rows.table.labels if len(label.distinct) == 2):
        sides = [own.rows.table.some(found, str(cell)) for cell, found in label.rows_by_cell.items()]
        one, other = (measured(own.measure, _swapped(own.rows, label, side)) if own.measure else None for side in sides)
        yield from [Pair(one, other, "the other", directed=False)] if one and other else ()


def _other_columns(own: Quantity, named: list[Column] | None) -> Iterator[Pair]:
    column = own.column
    if column is None or own.rows is None or own.measure != of_column(column):
        return
    for other in named or column.table.measures[:12]:
        alike = other.is_like(column)
        in_series = other.heading_date and column.heading_date and other in series(column)
        if other is not column and alike and not in_series and (quantity := measured(of_column(other), own.rows)):
            if column.is_earlier != other.is_earlier and column.words - _EARLIER == other.words - _EARLIER:
                yield Pair(quantity, own, "time") if column.is_earlier else Pair(own, quantity, "time")
            else:
                yield Pair(own, quantity, f"column {other}", directed=False)


def elsewhere(binding: Binding, own: Quantity, alike: bool) -> Iterator[Quantity]:
    """The like quantities of the other results: first in columns that share a word with this one."""
    words = own.column.words if own.column else frozenset()
    for sibling in binding.siblings:
        if sibling is not binding:
            for rows in dict.fromkeys((sibling.owners.readings[0], sibling.table.whole)):
                for column in sibling.table.measures[:12]:
                    if bool(column.words & words) == alike and (quantity := measured(of_column(column), rows)):
                        yield quantity


def _other_tables(binding: Binding, own: Quantity, alike: bool) -> Iterator[Pair]:
    return (Pair(own, other, "elsewhere", directed=False) for other in elsewhere(binding, own, alike))


def _steps(own: Quantity) -> Iterator[Pair]:
    """Each move from a row to the next, within a short stretch that names no period."""
    rows, measure = own.rows, own.measure
    if rows and measure and 2 < len(rows) <= 40:
        singles = [measured(measure, rows.table.row(row)) for row in rows.indexes]
        for before, after in pairwise(singles):
            if before and after:
                yield Pair(after, before, "step", directed=False)


def _rows_beside(own: Quantity) -> Iterator[Pair]:
    """ "The one before", where no dates say which way the rows run."""
    rows = own.rows
    if rows is not None and len(rows) == 1:
        for row in (row for row in (rows.indexes[0] - 1, rows.indexes[0] + 1) if 0 <= row < len(rows.table.rows)):
            yield from _pair(own, rows.table.row(row), "beside")


def _given(binding: Binding, own: Quantity) -> Iterator[Pair]:
    """Against a bar that the question sets: "it missed by 42 seconds"."""
    question = binding.scene.question
    for stated in question.figures[:3] if question and own.form in ("amount", "quotient") else ():
        for factor in Target(stated, phrasing_of(stated)).factors(own)[:1]:
            bar = Quantity(
                stated.figure.value / factor,
                stated.passage.quote(stated.first, stated.last, binding.scene.case.question or ""),
                "written",
            )
            yield Pair(own, bar, "given", directed=False)
