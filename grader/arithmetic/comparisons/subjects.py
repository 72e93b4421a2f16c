"""What a claim with no figure is about: its measures, and the rows that it is held against."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import permutations

from groundrule.grader.arithmetic.binding.naming import Naming, is_strange, naming_of
from groundrule.grader.arithmetic.binding.phrasing import Phrasing, noun_after
from groundrule.grader.arithmetic.binding.picks import Spot
from groundrule.grader.arithmetic.figures.binding import names_a_row
from groundrule.grader.arithmetic.figures.exemptions import is_speculative
from groundrule.grader.arithmetic.figures.quantities import COUNT, Measure, Quantity, of_column
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.lexicon import CUES, listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Dimension, Rows, Table
from groundrule.grader.tables.timeline import Timeline
from groundrule.grader.tables.vocabulary import NAMING
from groundrule.text.dates import PARTS, WrittenDate
from groundrule.text.words import FUNCTION_WORDS

Settled = Mapping[PlacedFigure, Ruling]
"""The rulings on the answer's figures."""

MAX_RIVALS = 2_000


@dataclass
class Measures:
    """Those that a claim may be about. It holds if it is true of any."""

    possible: list[Measure] = field(default_factory=list)
    sure: bool = False
    named: bool = False
    known: bool = True
    """False where the words speak of something that no column is called."""


def is_asserted(scene: ParsedAnswer, passage: Passage, position: int) -> bool:
    """Not denied, supposed, hedged or part of a column's name."""
    if (
        passage.sentence.kind == "header"
        or position in passage.figure_at
        or scene.vocabulary.knows(passage.key(position))
    ):
        return False
    before = range(passage.clause(position).start, position)
    hedged = not listed("hedging_words").isdisjoint(passage.key(n) for n in range(max(0, position - 4), position))
    return not (hedged or "not" in passage.cues_in(before) or is_speculative(passage, position, scene))


def measures_at(scene: ParsedAnswer, spot: Spot, table: Table, settled: Settled) -> Measures:
    phrasing = _phrasing_at(scene, spot, table)
    naming = naming_of(scene, spot, phrasing, lambda column: column.table is table)
    given = figure_given_for(spot, settled)
    if given and given.measure and given.rows and given.rows.table is table and not _names_another(naming, given):
        return Measures([given.measure], naming.named and naming.best == [given.column], naming.named)
    near = quantities_near(spot, settled)
    by_figures = [q.measure for q in near if q.measure and q.rows and q.rows.table is table and q.form != "written"]
    vague = (
        naming.strange_noun
        or judges_quality(spot)
        or any(word.startswith(("un", "non")) and is_strange(scene, word) for word in phrasing.noun)
    )
    if vague:
        columns = naming.possible
    else:
        by_an_adjective = spot.passage.key(spot.first + 1) in listed("adjectives_of_amount")
        columns = naming.best if naming.named or by_an_adjective or not by_figures else []
    possible = (
        [*by_figures, *map(of_column, columns)]
        if vague or not naming.tight
        else [*map(of_column, columns), *by_figures]
    )
    clause = spot.passage.clause(spot.first)
    derived = "per" in map(spot.passage.key, clause) or spot.passage.cues_in(clause) & {"mean", "ratio", "share"}
    is_stored = naming.tight and any(not column.additive for column in naming.best)
    is_given = any(len(measure.columns) > 1 for measure in by_figures)
    divisors = _divisors(scene, spot)
    if vague or (derived and not is_stored and not is_given):
        possible += (m for m in _formulas(table, naming, vague) if not _is_upside_down(spot, m, divisors))
    if rates := [m for m in possible if m.recipe == "quotient" and divisors.get(m.columns[1], 0) >= NAMING]:
        possible = [*(m for m in possible if m.recipe == "column" and not m.columns[0].additive), *rates]
    if phrasing.noun == ["rate"] and not (naming.named or by_figures) and (rates := _parts_of_wholes(table)):
        possible, vague = rates, False
    elif not naming.named and not by_figures:
        possible.append(COUNT)
    possible = list(dict.fromkeys(possible))
    known = naming.named or bool(by_figures) or not naming.strange_noun or len(naming.best) < len(table.measures)
    known |= spot.passage.key(spot.first) in listed("words_of_amount") or (
        judges_quality(spot) and len(table.measures) == 1
    )
    single = len([measure for measure in possible if measure != COUNT]) == 1
    return Measures(possible, single and not vague, naming.named, known)


def figure_given_for(spot: Spot, settled: Settled) -> Quantity | None:
    """The value that a superlative comes with: "the lowest, at $185", "the largest crowd (900)"."""
    passage = spot.passage
    stated = next((stated for stated in passage.figures if stated.first > spot.last), None)
    if stated is None or passage.cues[spot.first].isdisjoint(("high", "low", "extreme")):
        return None
    between = range(spot.last + 1, stated.first - 1)
    stays_with_it = len(between) < 5 and all(
        n not in passage.mention_at and (passage.key(n) not in FUNCTION_WORDS or passage.key(n) == "per")
        for n in between
    )
    stays_with_it &= passage.key(spot.last + 1) != "often" and stated.after not in ("is", "was")
    ruling = settled.get(stated) if stays_with_it and stated.before in ("at", "(", ",") else None
    quantity = ruling.quantity if ruling and ruling.holds else None
    is_a_level = quantity is not None and not quantity.operands and quantity.form in ("amount", "quotient", "ratio")
    return quantity if is_a_level else None


def _names_another(naming: Naming, given: Quantity) -> bool:
    """ "The most crates, at $4 each" is about crates."""
    measure = given.measure
    return naming.tight and measure is not None and (measure.recipe != "column" or given.column not in naming.best)


def judges_quality(spot: Spot) -> bool:
    """ "Most efficient" may be any measure, at either end. "Most popular" is a plain amount."""
    passage = spot.passage
    adjective = passage.key(spot.first + 1) if passage.key(spot.first) in ("most", "least", "more", "less") else ""
    endings = ("ent", "ant", "ble", "ive", "ed", "ul", "ous", "ate", "tic", "ly", "al")
    return (
        adjective.endswith(endings)
        and adjective not in listed("adjectives_of_amount")
        and not passage.key(spot.first + 2).endswith("s")
    )


def _phrasing_at(scene: ParsedAnswer, spot: Spot, table: Table) -> Phrasing:
    passage = spot.passage
    clause = passage.clause(spot.first)
    noun, end = ([], spot.last) if passage.key(spot.last + 1) == "per" else noun_after(passage, spot.last)
    if passage.key(end + 1) in ("of", "in", "on", "by", "for") and not any(map(scene.vocabulary.knows, noun)):
        noun = [*noun, *noun_after(passage, end + 1)[0]]
    noun = [word for word in noun if scene.vocabulary.knows(word) or not names_a_row(word, table)]
    joints = (n for n in range(clause.start, spot.first) if passage.key(n) == "and" and n - 1 not in passage.mention_at)
    opening = max(joints, default=clause.start)
    lead, words = (passage.free_words(range(opening, stop)) for stop in (spot.first, clause.stop))
    return Phrasing(noun=noun, lead=lead, clause=words)


def _parts_of_wholes(table: Table) -> list[Measure]:
    """What a bare "rate" may be, where the table holds only counts."""
    counts = [column for column in table.measures if column.additive and column.whole_numbers]
    pairs = permutations(counts, 2) if len(counts) == len(table.measures) < 5 else ()
    return [Measure("quotient", (part, whole)) for part, whole in pairs if sum(part.numbers) < sum(whole.numbers)]


def _formulas(table: Table, naming: Naming, vague: bool) -> Iterator[Measure]:
    """Money is divided by counts, and not counts by money."""
    additive = [column for column in table.measures[:8] if column.additive]
    for top, bottom in permutations(additive, 2):
        named = vague or not naming.tight or top in naming.best or bottom in naming.best
        if named and (bottom.kind != "money" or top.kind == "money") and top in naming.possible:
            yield Measure("quotient", (top, bottom))
        if vague and top.is_like(bottom) and top.index < bottom.index:
            yield Measure("difference", (top, bottom))


def _divisors(scene: ParsedAnswer, spot: Spot) -> dict[Column, float]:
    passage = spot.passage
    return scene.vocabulary.scores([passage.key(n + 1) for n in passage.clause(spot.first) if passage.key(n) == "per"])


def _is_upside_down(spot: Spot, measure: Measure, divisors: Mapping[Column, float]) -> bool:
    """What follows "per" goes below the line, and so does the larger count in a rate."""
    if measure.recipe != "quotient":
        return False
    passage, (top, bottom) = spot.passage, measure.columns
    clause = passage.clause(spot.first)
    if divisors:
        return divisors.get(top, 0) > divisors.get(bottom, 0)
    are_counts = top.whole_numbers and bottom.whole_numbers and top.is_like(bottom) and top.kind != "money"
    is_a_rate = passage.cues_in(clause) & {"ratio", "share"} and "per" not in map(passage.key, clause)
    return bool(are_counts and is_a_rate) and sum(top.numbers) > sum(bottom.numbers)


def quantities_near(spot: Spot, settled: Settled) -> list[Quantity]:
    """What the figures that go with a claim were found to be: those of its clause, or one that hangs on it."""
    passage = spot.passage
    clause = passage.clause(spot.first)
    near = [stated for stated in passage.figures if stated.first in clause]
    following = next((stated for stated in passage.figures if stated.first >= clause.stop), None)
    if following and not near:
        between = passage.free_words(range(clause.stop, following.first))
        is_an_aside = not {"is", "was", "has", "had"}.isdisjoint(between)  # "Leeds, the busiest, is at 7%"
        near = (
            [following]
            if len(between) < 4
            and all(w in FUNCTION_WORDS or w in CUES or w.endswith("ing") for w in between)
            and not is_an_aside
            else []
        )
    rulings = (settled.get(stated) for stated in near if stated.figure.kind != "ordinal")
    return [ruling.quantity for ruling in rulings if ruling and ruling.quantity and ruling.status != "review"]


def rivals_of(rows: Rows, dimension: Dimension, date: WrittenDate | None = None) -> list[Rows]:
    """The same rows for every other value along one dimension."""
    table, own = rows.table, rows.parts[dimension]
    others = (table.some(found, label) for label, found in _groups(dimension, date) if found[0] not in own.members)
    swapped = (
        table.overlap({**rows.parts, dimension: other}) for other, _ in zip(others, range(MAX_RIVALS), strict=False)
    )
    return [rival for rival in swapped if rival and rival.indexes[0] not in table.total_rows]


def _groups(dimension: Dimension, date: WrittenDate | None) -> Iterator[tuple[str, list[int]]]:
    if not isinstance(dimension, Timeline):
        yield from ((str(cell), found) for cell, found in dimension.rows_by_cell.items() if cell is not None)
        return
    asked = date.parts() if date else {}
    finest = next((part for part in reversed(PARTS) if part in asked), "hour")
    parts = [finest] if finest in ("weekday", "hour") and date else PARTS[: PARTS.index(finest) + 1]
    grouped: dict[tuple[int | None, ...], list[int]] = {}
    for position, (period, _) in enumerate(dimension.periods):
        grouped.setdefault(tuple(period.get(part) for part in parts), []).append(position)
    for positions in grouped.values():
        label = dimension.label(positions[0], positions[-1])
        yield label, [row for position in positions for row in dimension.periods[position][1]]


def span_of(passage: Passage, first: int, last: int) -> tuple[int, int]:
    return passage.tokens[first].start, passage.tokens[last].end


def says_every_period(passage: Passage, position: int) -> bool:
    """ "Every month", in the clause at this position."""
    following = (
        n + 1 + (passage.key(n + 1) == "single")
        for n in passage.clause(position)
        if passage.key(n) in ("every", "each")
    )
    return any(passage.key(n) in listed("period_words") for n in following)
