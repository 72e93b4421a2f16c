""" "Alder shipped the most", "revenue peaked in July", "the latest is Birch"."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from groundrule.grader.arithmetic.binding.owners import Owners, owners_of
from groundrule.grader.arithmetic.binding.phrasing import phrasing_of
from groundrule.grader.arithmetic.binding.picks import Spot, skip_back
from groundrule.grader.arithmetic.comparisons.subjects import (
    Settled,
    figure_given_for,
    is_asserted,
    judges_quality,
    measures_at,
    rivals_of,
    span_of,
)
from groundrule.grader.arithmetic.figures.partners import across_periods, in_time
from groundrule.grader.arithmetic.figures.quantities import Measure, Quantity, measured, of_column, row_values
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.claims.receipts import exact
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import Passage
from groundrule.grader.report import Status
from groundrule.grader.tables.table import Rows

_EXTREMES = frozenset(["high", "low", "extreme"])
_CHANGES = frozenset(["up", "down", "gap", "moves"])
_NARROWING = listed("narrows_the_field")


@dataclass
class Standing:
    """A subject's value, and the best of its rivals at the end that the claim is about."""

    own: Quantity
    holds: bool
    leader: Quantity


def check_superlatives(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    if passage.all_cues.isdisjoint(_EXTREMES):
        return
    for position in range(len(passage.tokens)):
        if (
            passage.cues[position] & _EXTREMES
            and _is_a_superlative(passage, position)
            and is_asserted(scene, passage, position)
            and (ruling := _rule(scene, Spot(passage, position, position, None, None), settled))
        ):
            yield ruling


def _is_a_superlative(passage: Passage, position: int) -> bool:
    word, before, after = passage.key(position), passage.key(position - 1), passage.key(position + 1)
    near = {passage.key(n) for n in range(position - 3, position)}
    if near & listed("before_no_superlative") or any(
        n in passage.figure_at for n in (position - 1, position - 2, position + 1)
    ):
        return False
    if _is_of_a_narrower_field(passage, position) or (before, after) == ("of", "-"):
        return False
    if word in ("most", "least"):
        return after != "of" and (
            before in ("the", "'s", "our", "your") or after in listed("adjectives_of_amount") | {"recent"}
        )
    if word in ("top", "bottom"):
        return before in ("on", "the", "is", "are", "sits", "sit") and after not in ("line", "end", "half", "tier")
    return word not in ("min", "max", "minimum", "maximum") and not (
        word == "peak" and after in listed("after_peak_as_a_label")
    )


def _is_of_a_narrower_field(passage: Passage, position: int) -> bool:
    """ "Birch is next, with the most of the rest" is. "Alder has the most, followed by Birch" is not."""
    clause = passage.clause(position)
    stop = next((n for n in range(position, clause.stop) if passage.key(n) in ("and", "followed")), clause.stop)
    return (
        not _NARROWING.isdisjoint(token.key for token in passage.tokens)
        or not listed("names_a_runner_up").isdisjoint(map(passage.key, range(stop)))
        or "rest" in passage.cues_in(range(clause.start, stop))
    )


def _rule(scene: ParsedAnswer, spot: Spot, settled: Settled) -> Ruling | None:
    passage, given = spot.passage, figure_given_for(spot, settled)
    standings: list[Standing] = []
    sure, names = True, []
    for table in scene.filled:
        owners = owners_of(spot, table)
        subjects = _subjects(owners, spot)
        if given and given.rows and given.rows.table is table:
            subjects = [rows for rows in subjects if given.rows.members <= rows.members] or subjects
        if not subjects:
            continue
        measures = measures_at(scene, spot, table, settled)
        names += [m for pick in owners.picks.values() if pick.passage is passage for m in pick.choices[0]]
        found = [s for rows in subjects for s in _standings(spot, owners, rows, measures.possible)]
        if not measures.known and not any(standing.holds for standing in found):
            return None
        standings += found
        sure = sure and measures.sure and owners.close
    if not standings:
        return None
    start, end = span_of(passage, spot.first, spot.last)
    if held := next((standing for standing in standings if standing.holds), None):
        return Ruling(start, end, "verified" if sure else "loose", held.own)
    own, leader = standings[0].own, standings[0].leader
    assert own.rows and leader.rows
    message = (
        f'"{scene.text[start:end]}" does not fit {own.rows.label}: {own.words} is {exact(round(own.value, 4))}, '
        f"against {exact(round(leader.value, 4))} for {leader.rows.label}."
    )
    status: Status = "wrong" if sure and len(standings) <= 2 else "review"
    return Ruling(start, end, status, own, kind="comparison", message=message, marked=_with_names(spot, names))


def _with_names(spot: Spot, names: list[Mention]) -> tuple[int, int]:
    return span_of(
        spot.passage, min([spot.first, *(m.first for m in names)]), max([spot.last, *(m.last for m in names)])
    )


def _subjects(owners: Owners, spot: Spot) -> list[Rows]:
    """The subject may come after the word, as in "the largest was Alder", but not in a later clause."""
    passage = spot.passage
    reach = passage.clause(spot.first).stop
    reach = passage.clause(reach).stop if passage.key(reach) in (":", "—", "–", "(") else reach
    after = [
        pick
        for pick in owners.picks.values()
        if not pick.firm
        and pick.passage is passage
        and all(m.firm and spot.last < m.first < reach for m in pick.choices[0])
    ]
    if not owners.named and not after:
        return []
    if (
        any(
            passage.key(n) in listed("new_subject") and passage.key(n + 1) not in listed("pronouns")
            for pick in owners.picks.values()
            if pick.passage is passage
            for n in range(pick.choices[0][-1].last, spot.first)
        )
        and not after
        and not owners.close
    ):
        return []
    return [rows for rows in (*owners.hinted, *owners.readings) if rows.parts]


def _standings(spot: Spot, owners: Owners, rows: Rows, measures: list[Measure]) -> Iterator[Standing]:
    passage = spot.passage
    if (latest := _means_the_latest(passage, spot.first)) is not None:
        yield from _in_date_order(rows, latest)
        return
    near = range(spot.first - 2, min(spot.first + 4, passage.clause(spot.first).stop))
    about_change = bool(passage.cues_in(near) & _CHANGES)
    about_change |= any(
        phrasing_of(s).is_gap and s.before == "of" for s in passage.figures if s.first in passage.clause(spot.first)
    )
    for dimension in rows.parts:
        pick = owners.picks[dimension]
        rivals = rivals_of(rows, dimension, pick.choices[0][0].date)
        several = len(pick.choices[0]) > 1 and len(rows) > 1
        if len(rows) == 1 and _shares_the_claim(spot, pick.choices[0][0]):
            rivals = [rival for rival in rivals if not _is_named_before(spot, rival)]
        for measure in measures if rivals else ():
            if about_change:
                yield from _by_change(
                    rows, rivals, measure, _ways_of_change(passage.cues[spot.first], passage.cues_in(near))
                )
            else:
                yield from _by_level(spot, rows, rivals, measure, several)


def _by_level(spot: Spot, rows: Rows, rivals: list[Rows], measure: Measure, several: bool) -> Iterator[Standing]:
    own = measured(measure, rows)
    others = [quantity for rival in rivals if (quantity := measured(measure, rival))]
    if (
        own is None
        or not others
        or (len({own.value, *(other.value for other in others)}) == 1 and measure.recipe == "count")
    ):
        return
    singles, rival_singles = row_values(measure, rows), [v for rival in rivals for v in row_values(measure, rival)]
    for sign in _ends(spot, own, others):
        leader = max(others, key=lambda other: sign * other.value)
        holds = sign * own.value >= sign * leader.value and not several
        if len(rows) > 1 and singles and rival_singles and measure.recipe != "count":
            best_rival = max(sign * value for value in rival_singles)
            holds = holds or (min if several else max)(sign * value for value in singles) >= best_rival
            holds = holds or sign * sum(singles) / len(singles) >= max(
                sign * other.value / len(other.rows or [0]) for other in others
            )
        yield Standing(own, holds, leader)


def _ends(spot: Spot, own: Quantity, others: list[Quantity]) -> list[int]:
    """1 for the high end and -1 for the low one, as far as the word and the column tell."""
    word, cues, column = spot.passage.key(spot.first), spot.passage.cues[spot.first], own.column
    stored = column is not None and own.measure == of_column(column)
    if word in ("best", "worst", "strongest", "weakest", "poorest"):
        good = _good_end(own, word)
        return [1, -1] if not good else [good] if word in listed("good_end") else [-good]
    if word in ("fastest", "quickest", "slowest") and stored and column and column.is_a_time:
        return [1] if word == "slowest" else [-1]
    if word in ("fastest", "quickest", "slowest") and _is_a_pace(own):
        return [-1] if word == "slowest" else [1]
    if word in listed("good_end") | listed("bad_end"):
        sign, last = (1, 0) if word in listed("good_end") else (-1, len(own.rows.table.rows) - 1 if own.rows else 0)
        in_order = own.rows is not None and last in own.rows.members
        return [sign, -sign] if in_order or column is None or column.low_is_good else [sign]
    by_size = word in listed("words_of_size") and min(other.value for other in [own, *others]) < 0
    if "extreme" in cues or by_size or judges_quality(spot):
        return [1, -1]
    return [1] if "high" in cues else [-1]


def _good_end(own: Quantity, word: str) -> int:
    """0 where nothing tells which end is the good one."""
    column = own.column
    if column is None or own.measure is None or own.measure.recipe not in ("column", "quotient"):
        return 0
    good = column.high_is_good - column.low_is_good
    if own.measure.recipe == "quotient":
        return good if own.measure.columns[1].kind == "count" and not column.is_a_time else 0
    if good < 0 and column.kind != "rate":
        return 0  # More hours may be good or bad.
    is_a_size = word in ("strongest", "weakest") and column.additive and len(column.table.measures) == 1
    return good or int(is_a_size)


def _is_a_pace(own: Quantity) -> bool:
    """So many an hour, where more is faster."""
    measure = own.measure
    return measure is not None and measure.recipe == "quotient" and measure.columns[1].is_a_time


def _ways_of_change(extreme: frozenset[str], around: frozenset[str]) -> tuple[int, ...]:
    """The biggest rise and the smallest fall are at the high end, and their opposites at the low one."""
    way = ("up" in around) - ("down" in around)
    return (way,) if way and "high" in extreme else (-way,) if way and "low" in extreme else (1, -1)


def _by_change(rows: Rows, rivals: list[Rows], measure: Measure, ways: tuple[int, ...]) -> Iterator[Standing]:
    """The biggest rise or fall, in size or in proportion; or, failing an order in time, in the measure itself."""

    def changes(subject: Rows) -> list[Quantity]:
        own = measured(measure, subject)
        pair = next((pair for pair in [*in_time(own, frozenset()), *across_periods(own)]), None) if own else None
        if own is None or pair is None:
            return []
        gap = pair.subject.value - pair.other.value
        sizes = (gap, gap / abs(pair.other.value or Decimal(1)))
        return [Quantity(size, "{} - {}", "gap", subject, measure, (pair.subject, pair.other)) for size in sizes]

    own, others = changes(rows), [found for rival in rivals if (found := changes(rival))]
    stored = measure.columns and (measure.columns[0].is_change or not own)
    if stored and (level := measured(measure, rows)):
        own, others = [level], [[quantity] for rival in rivals if (quantity := measured(measure, rival))]
    for way, quantity in enumerate(own if others else ()):
        alike = [found[way] for found in others if found[way].value * quantity.value > 0]
        for sign in (1, -1) if stored else ways:
            is_the_least = sign * quantity.value < 0 and alike  # The smallest rise is among those that rose.
            field = alike if is_the_least else [found[way] for found in others]
            leader = max(field, key=lambda other: sign * other.value)
            yield Standing(
                quantity,
                sign * quantity.value >= sign * leader.value or bool(stored and not measure.columns[0].is_change),
                leader,
            )


def _means_the_latest(passage: Passage, position: int) -> bool | None:
    word = passage.key(position + (passage.key(position) == "most"))
    return True if word in ("recent", "recently") else None


def _in_date_order(rows: Rows, latest: bool) -> Iterator[Standing]:
    table = rows.table
    for timeline in table.timelines:
        names = {dimension: part for dimension, part in rows.parts.items() if dimension is not timeline}
        subject = table.overlap(names) if names else rows
        places = [timeline.place[row] for row in subject.indexes if row in timeline.place]
        if places and len(subject) == 1:
            last = len(timeline.periods) - 1
            own = Quantity(
                Decimal(last - places[0] + 1),
                "rank by date",
                "rank",
                subject,
                Measure("column", (timeline.columns[0],)),
            )
            yield Standing(
                own, places[0] == last, Quantity(Decimal(1), "", "rank", table.row(timeline.periods[-1][1][0]))
            )


def _shares_the_claim(spot: Spot, subject: Mention) -> bool:
    """ "Alder (12) and Birch (11) are the highest"."""
    passage = spot.passage
    is_alone = not {"is", "was", "has"}.isdisjoint(map(passage.key, range(subject.last + 1, spot.first)))
    joint = skip_back(passage, subject.first - 1)
    follows_a_name = passage.key(joint - 1) in (")", ",") or joint - 1 in passage.mention_at
    return passage.key(joint) == "and" and follows_a_name and not is_alone


def _is_named_before(spot: Spot, rival: Rows) -> bool:
    mentions = (mention for mention in spot.passage.mentions if mention.last < spot.first)
    return any(
        rows.table is rival.table and rival.indexes[0] in rows.members and not rows.is_whole
        for m in mentions
        for rows in m.rows.values()
    )
