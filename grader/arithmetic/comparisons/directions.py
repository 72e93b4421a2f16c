""" "Revenue fell in June", "it rose from 12 to 10", "orders grew every month"."""

from collections.abc import Iterator
from itertools import pairwise

from groundrule.grader.arithmetic.binding.owners import owners_of
from groundrule.grader.arithmetic.binding.picks import Spot
from groundrule.grader.arithmetic.comparisons.subjects import (
    Settled,
    is_asserted,
    measures_at,
    says_every_period,
    span_of,
)
from groundrule.grader.arithmetic.figures.partners import Pair, across_periods, in_time, named_pairs
from groundrule.grader.arithmetic.figures.quantities import COUNT, Quantity, measured, place_in_time
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.claims.receipts import exact
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.grader.tables.table import Rows, Table
from groundrule.text.words import singular, stem

_PERIODS = listed("period_words")
_REACH = 7
"""How many tokens may stand between the word and the figures that it is about."""


def check_directions(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    if passage.all_cues.isdisjoint(("up", "down", "moves")):
        return
    spoken_for = {ruling.direction_at for stated in passage.figures if (ruling := settled.get(stated))}
    for position, cues in enumerate(passage.cues):
        sign = ("up" in cues) - ("down" in cues) or ("moves" in cues and _for_better_or_worse(passage, position))
        if (
            sign
            and position not in spoken_for
            and _is_a_move(passage, position)
            and is_asserted(scene, passage, position)
        ):
            yield from filter(None, [_rule(scene, Spot(passage, position, position), sign, settled)])


def _for_better_or_worse(passage: Passage, position: int) -> int:
    """Which way "improved" points, where its subject says which way is good."""
    better = {"improv": 1, "worsen": -1}.get(stem(passage.key(position)), 0)
    subject = {singular(word) for word in passage.free_words(range(passage.clause(position).start, position))}
    return better * (-1 if subject & listed("low_is_good") else 1 if subject & listed("high_is_good") else 0)


def _is_a_move(passage: Passage, position: int) -> bool:
    word, before, after = passage.key(position), passage.key(position - 1), passage.key(position + 1)
    if word in ("up", "down"):
        return before in listed("before_up_or_down") or (after in ("from", "on") and not before.isalpha())
    return word not in listed("moves_of_a_gap") and after not in listed("after_fell_as_a_place")


def _rule(scene: ParsedAnswer, spot: Spot, sign: int, settled: Settled) -> Ruling | None:
    passage = spot.passage
    pairs, sure = ([] if says_every_period(passage, spot.first) else _written_pair(spot, settled)), True
    if not pairs:
        pairs, sure = _pairs_in_the_rows(scene, spot, settled)
    if not pairs:
        return None
    gaps = [
        Quantity(new.value - old.value, "{} - {}", "gap", new.rows, new.measure, (new, old), True)
        for new, old, *_ in pairs
    ]
    moved = [
        gap for gap in gaps if gap.value * sign > 0 or (gap.value and all(side.value < 0 for side in gap.operands))
    ]
    every_step = pairs[0].against == "every step"
    start, end = span_of(passage, spot.first, spot.last)
    if len(moved) == len(gaps) or (moved and not every_step):
        return Ruling(start, end, "verified" if sure and len(moved) == len(gaps) else "loose", moved[0])
    contrary = next(gap for gap in gaps if gap not in moved)
    new, old = contrary.operands
    facts = f"{new.words} is {exact(round(new.value, 4))}, after {exact(round(old.value, 4))}"
    message = f'"{scene.text[start:end]}" does not hold: {facts}.'
    last = (
        max((n for n in passage.clause(spot.first) if passage.key(n) in _PERIODS), default=spot.last)
        if every_step
        else spot.last
    )
    marked = span_of(
        passage,
        spot.first - (passage.key(spot.first) in ("up", "down") and passage.key(spot.first - 1).isalpha()),
        max(last, spot.last),
    )
    return Ruling(
        start, end, "wrong" if sure else "review", contrary, kind="comparison", message=message, marked=marked
    )


def _written_pair(spot: Spot, settled: Settled) -> list[Pair]:
    """ "From 10 to 12", "to 12 from 10", or "12, up from 10"."""
    passage = spot.passage
    after = [stated for stated in passage.figures if stated.first > spot.last][:3]
    if (
        not after
        or after[0].first - spot.last > _REACH
        or any(passage.cues_at(n) & {"up", "down"} for n in range(spot.last + 1, after[0].first))
    ):
        return []
    old = next((stated for stated in after[:2] if stated.before == "from" or _is_before_an_arrow(stated)), None)
    if old is None or (old is not after[0] and after[0].before != "to" and not _is_settled_as_a_gap(after[0], settled)):
        return []
    following = old.following if old.following and old.following.first - old.last < 10 else None
    if following and following.before not in ("to", "→"):  # "to a low of 540"
        following = following if (passage.key(following.first - 4), following.before) == ("to", "of") else None
    new = following or old.previous
    if (
        new is None
        or (new.figure.kind, new.figure.unit) != (old.figure.kind, old.figure.unit)
        or "ordinal" in (new.figure.kind,)
    ):
        return []
    if _is_settled_as_a_gap(new, settled) or any(settled[s].is_flagged for s in (new, old) if s in settled):
        return []
    sides = [Quantity(stated.figure.value, f"{stated.figure.value:,f}", "written") for stated in (new, old)]
    return [Pair(sides[0], sides[1], "written")] if sides[0].value != sides[1].value else []


def _is_before_an_arrow(stated: PlacedFigure) -> bool:
    return stated.figure.link == "to" and stated.after in ("→", "->")


def _is_settled_as_a_gap(stated: PlacedFigure, settled: Settled) -> bool:
    ruling = settled.get(stated)
    return ruling is not None and ruling.direction_at is not None


def _pairs_in_the_rows(scene: ParsedAnswer, spot: Spot, settled: Settled) -> tuple[list[Pair], bool]:
    passage = spot.passage
    clause = passage.clause(spot.first)
    reached = next(
        (s for s in passage.figures if s.before == "to" and 0 < s.first - spot.last <= _REACH and s.first in clause),
        None,
    )
    if reached:
        ruling = settled.get(reached)
        own = ruling.quantity if ruling and ruling.holds else None
        moves = _moves(own, passage, clause) if own and own.rows and own.measure and not own.operands else []
        return [pair for pair in moves if pair.other is not own] or moves, False
    if any(stated.first in clause for stated in passage.figures):
        return [], False
    every_step = says_every_period(passage, spot.first)
    if every_step and not listed("exceptions").isdisjoint(token.key for token in passage.tokens):
        return [], False
    if every_step and (steps := _steps_of_its_figures(passage, settled)):
        return steps, False
    pairs, sure = [], True
    for table in (t for t in scene.filled if t.timelines or t.dated_measures or (every_step and _runs_in_time(t))):
        measures, owners = measures_at(scene, spot, table, settled), owners_of(spot, table)
        if (not measures.named and len(table.measures) > 1 and not table.dated_measures) or not _has_a_plain_subject(
            scene, spot
        ):
            continue
        hinted = [] if passage.cues_in(clause) & {"total", "whole"} else owners.hinted
        said = [
            m
            for pick in owners.picks.values()
            if pick.passage is passage
            for m in pick.choices[0]
            if m.date and m.firm and m.first in clause
        ]
        sure = sure and measures.sure and (not hinted or bool(said))
        for rows in hinted if said and hinted else (*owners.readings, *hinted):
            for own in filter(None, (measured(measure, rows) for measure in measures.possible if measure != COUNT)):
                if every_step:
                    return _steps(own, rows), sure and len(measures.possible) == 1
                dated = any(timeline in rows.parts for timeline in table.timelines)
                pairs += _moves(own, passage, clause) + (
                    []
                    if dated or "whole" in passage.all_cues or passage.key(0) == "yes"
                    else _steps(own, rows)[:: 1 if _is_passing(passage, clause) else 10**6]
                )
    return [pair._replace(against="") for pair in pairs], sure


def _steps_of_its_figures(passage: Passage, settled: Settled) -> list[Pair]:
    """ "It fell each quarter: 62%, 56%, 52%"."""
    rulings = (settled.get(stated) for stated in passage.figures)
    levels = [r.quantity for r in rulings if r and r.holds and r.quantity and not r.quantity.operands]
    in_order = sorted(levels, key=place_in_time)
    is_a_series = len({level.measure for level in levels}) == 1 and len(set(map(place_in_time, levels))) == len(levels)
    return [Pair(new, old, "every step") for old, new in pairwise(in_order)] if is_a_series and levels[2:] else []


def _is_passing(passage: Passage, clause: range) -> bool:
    """ "It dipped briefly, then recovered" is true of any one step."""
    return (
        not listed("passing_words").isdisjoint(token.key for token in passage.tokens)
        or {"up", "down"} <= passage.all_cues
    )


def _has_a_plain_subject(scene: ParsedAnswer, spot: Spot) -> bool:
    """The words before the verb name a column or a row, and nothing else that could be what moved."""
    passage = spot.passage
    lead = passage.free_words(range(passage.clause(spot.first).start, spot.first))
    return not any(word in listed("derived_subjects") and not scene.vocabulary.knows(word) for word in lead)


def _moves(own: Quantity, passage: Passage, clause: range) -> list[Pair]:
    """A period that a later clause names is where it went next, and no part of this move."""
    so_far = (
        mention
        for mention in passage.mentions
        if mention.first < clause.stop or passage.key(mention.first - 1) == "from"
    )
    named = [pair for pair in named_pairs(own, so_far) if pair.against == "time"]
    implied = [*in_time(own, passage.all_cues), *across_periods(own)]
    previous = [
        pair for pair in implied if pair.against != "first" or "since" in passage.words or "whole" in passage.all_cues
    ]
    rows = own.rows
    is_a_stretch = (
        rows is not None and len(rows) > 1 and any(pair.against == "ends" for pair in implied) and not rows.is_whole
    )
    return (
        [pair for pair in implied if pair.against == "ends"]
        if is_a_stretch and "to" in passage.words
        else [*previous, *named]
    )


def _steps(own: Quantity, rows: Rows) -> list[Pair]:
    assert own.measure is not None
    for timeline in rows.table.timelines[:1]:
        places = sorted({timeline.place[row] for row in rows.indexes if row in timeline.place})[:400]
        periods = (rows.table.overlap({**rows.parts, timeline: timeline.rows_between(n, n)}) for n in places)
        levels = [level for period in periods if (level := measured(own.measure, period))]
        return [Pair(new, old, "every step") for old, new in pairwise(levels)][::-1]
    singles = (measured(own.measure, rows.table.row(row)) for row in rows.indexes[:400] if _runs_in_time(rows.table))
    return [Pair(new, old, "every step") for old, new in pairwise(filter(None, singles))][::-1]


def _runs_in_time(table: Table) -> bool:
    """Its rows are numbered periods, in order: day 1, day 2."""
    return any(key.words & _PERIODS and key.numbers == sorted(set(key.numbers)) for key in table.keys)
