"""The rows that a claim is about, from the mentions that own it along each dimension."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product

from groundrule.grader.arithmetic.binding.picks import Pick, Spot, pick_owner, skip_back
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import Passage
from groundrule.grader.tables.table import Dimension, Rows, Table
from groundrule.grader.tables.timeline import Timeline
from groundrule.lazy import lazy

_MAX_READINGS = 8


@dataclass
class Owners:
    """The rows of one table that a claim may be about, likeliest first."""

    table: Table
    readings: list[Rows] = field(default_factory=list)
    """By the firm mentions; the whole table if there are none."""
    hinted: list[Rows] = field(default_factory=list)
    """The same, narrowed by weak words, earlier sentences or the question."""
    picks: dict[Dimension, Pick] = field(default_factory=dict)
    missing: Mention | None = None
    """A period that the claim names and the table lacks."""

    @lazy
    def named(self) -> bool:
        return any(pick.firm for pick in self.picks.values())

    @lazy
    def close(self) -> bool:
        return any(pick.close for pick in self.picks.values())

    @property
    def candidates(self) -> list[str]:
        firm = (m for pick in self.picks.values() if pick.firm for choice in pick.choices[:1] for m in choice)
        return next((mention.candidates for mention in firm if mention.candidates), [])


def owners_of(spot: Spot, table: Table, ignoring: Mention | None = None) -> Owners:
    owners = Owners(table)
    for dimension in _dimensions(spot, table):
        pick = pick_owner(spot, partial(_tells_apart, dimension, ignoring))
        if pick is None:
            continue
        if any(mention.rows[dimension] for choice in pick.choices for mention in choice):
            owners.picks[dimension] = pick
        elif pick.firm and pick.passage in (spot.passage, *spot.passage.beside) and len(table.timelines) == 1:
            owners.missing = pick.choices[0][0]
    firm = {dimension: pick for dimension, pick in owners.picks.items() if pick.firm}
    owners.readings = _readings(table, firm) or _readings_of_the_nearest(table, firm) or [table.whole]
    weak = [dimension for dimension in owners.picks if dimension not in firm]
    for narrowing in [weak, *([dimension] for dimension in weak if len(weak) > 1)] if weak else ():
        owners.hinted += _readings(table, firm | {dimension: owners.picks[dimension] for dimension in narrowing})
    return owners


def _tells_apart(dimension: Dimension, ignoring: Mention | None, mention: Mention) -> bool:
    return dimension in mention.rows and mention is not ignoring and not mention.rows[dimension].is_whole


def _dimensions(spot: Spot, table: Table) -> list[Dimension]:
    passage = spot.passage
    around = [passage, passage.header, *passage.beside, *passage.above, *passage.earlier(2), spot.question]
    found = (
        dimension
        for other in around
        if other
        for mention in other.mentions
        for dimension, rows in mention.rows.items()
        if rows.table is table
    )
    return list(dict.fromkeys(found))


def _readings(table: Table, picks: dict[Dimension, Pick]) -> list[Rows]:
    options = [
        [(dimension, rows) for choice in pick.choices for rows in _rows_of(choice, dimension, pick)]
        for dimension, pick in picks.items()
    ]
    return [rows for parts in islice(product(*options), _MAX_READINGS) if (rows := table.overlap(dict(parts)))]


def _readings_of_the_nearest(table: Table, picks: dict[Dimension, Pick]) -> list[Rows]:
    """Where the mentions share no row, each may be the owner."""
    for pick in picks.values():
        pick.close = False
    return [rows for dimension, pick in picks.items() for rows in _readings(table, {dimension: pick})]


def _rows_of(choice: list[Mention], dimension: Dimension, pick: Pick) -> Iterator[Rows]:
    sets = [mention.rows[dimension] for mention in choice]
    if isinstance(dimension, Timeline) and pick.passage and (stretch := _stretch(choice, dimension, pick.passage)):
        yield stretch
    if len(sets) == 1:
        yield sets[0]
    else:
        yield sets[0].table.some({row for rows in sets for row in rows.indexes}, " and ".join(s.label for s in sets))


def _stretch(choice: list[Mention], timeline: Timeline, passage: Passage) -> Rows | None:
    """ "From March to June", "since March", "through June"."""
    places = [timeline.place[row] for mention in choice for row in mention.rows[timeline].indexes]
    if not places:
        return None
    opening = passage.key(skip_back(passage, choice[0].first - 1))
    if opening == "of" and passage.key(choice[0].first - 2) in ("end", "start", "beginning"):
        opening = passage.key(skip_back(passage, choice[0].first - 3))
    if opening == "by" and passage.key(choice[0].first - 2) in listed("before_an_agent"):
        return None  # "followed by June"
    low, high, last = min(places), max(places), len(timeline.periods) - 1
    if len(choice) == 2 and (opening == "between" or passage.key(choice[0].last + 1) != "and"):
        opening = "from"
    elif opening == "from" and passage.key(choice[-1].last + 1) in ("on", "onward", "onwards"):
        opening = "since"
    elif len(choice) > 1 or opening == "from":
        return None
    ends = {"from": (low, high), "since": (low, last), "after": (high + 1, last), "before": (0, low - 1)}
    ends |= dict.fromkeys(("through", "by", "until"), (0, high))
    if opening not in ends:
        return None
    return timeline.rows_between(*ends[opening])
