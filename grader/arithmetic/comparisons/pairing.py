"""Names, categories and dates that are said of one thing must stand in one row."""

from collections.abc import Iterator
from itertools import pairwise

from groundrule.grader.arithmetic.binding.picks import skip_back
from groundrule.grader.arithmetic.comparisons.subjects import Settled, span_of
from groundrule.grader.arithmetic.figures.exemptions import is_speculative
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.mentions import Mention
from groundrule.grader.parsing.passages import Passage
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Dimension, Rows, Table
from groundrule.grader.tables.timeline import Timeline

_APART = frozenset(["not", "more", "less", "differs", "versus", "rest", "beats", "loses"])
_SEPARATORS = listed("separates_things")


class _Anchor:
    """A mention, as far as one table knows it."""

    def __init__(self, mention: Mention, passage: Passage, table: Table) -> None:
        self.mention, self.passage = mention, passage
        found = {dimension: rows for dimension, rows in mention.rows.items() if rows.table is table}
        self.dimension: Dimension = next(iter(found))
        self.sets: list[Rows] = list(found.values())

    def meets(self, other: "_Anchor") -> bool:
        return any(not mine.members.isdisjoint(theirs.members) for mine in self.sets for theirs in other.sets)


def check_pairings(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    if passage.beside and passage is not passage.beside[0]:
        return
    places = passage.beside or [passage]
    mentions = [(m, place) for place in places for m in place.mentions if m.firm and m.rows and _is_definite(m, place)]
    if len(mentions) < 2:
        return
    accused: set[Mention] = set()
    for table in scene.filled:
        anchors = [
            _Anchor(m, place, table) for m, place in mentions if any(rows.table is table for rows in m.rows.values())
        ]
        for one, other in pairwise(anchors):
            if (
                accused.isdisjoint((one.mention, other.mention))
                and _clash(one, other, anchors)
                and _are_said_together(scene, one, other)
            ):
                accused |= {one.mention, other.mention}
                yield _ruling(scene, one, other)


def _is_definite(mention: Mention, passage: Passage) -> bool:
    """A whole cell, or a date. "Since March" and "1959–1960" are the ends of a stretch, not the date of a row."""
    if mention.date is None:
        said = [token for token in passage.tokens[mention.first : mention.last + 1] if token.is_word]
        columns = [dimension for dimension in mention.rows if isinstance(dimension, Column)]
        if any(column.role == "key" for column in columns):
            return True
        is_a_name = any(token.text[0].isupper() for token in said) or len(said) > 1 or passage.sentence.kind == "cell"
        is_a_name |= said[0].key.isalpha() and not any(
            str(cell)[:1].isupper() for c in columns for cell in c.sample[:3]
        )
        return is_a_name and (mention.in_full or all(column.holds_short_names for column in columns))
    joints = (passage.key(skip_back(passage, mention.first - 1)), passage.key(mention.last + 1))
    return joints[0] not in listed("before_an_edge_of_time") and {"-", "–"}.isdisjoint(joints)


def _clash(one: _Anchor, other: _Anchor, anchors: list[_Anchor]) -> bool:
    if one.dimension is other.dimension or (one.mention.date and other.mention.date):
        return False
    for anchor, partner in ((one, other), (other, one)):
        empty = not any(anchor.sets)
        if empty and not (anchor.mention.date and anchor.mention.date.day and len(partner.sets[0]) == 1):
            return False
    # Each may have its match elsewhere in the sentence, or in another result.
    shared_tables = {r.table for r in one.mention.rows.values()} & {r.table for r in other.mention.rows.values()}
    if any(_Anchor(one.mention, one.passage, t).meets(_Anchor(other.mention, other.passage, t)) for t in shared_tables):
        return False
    matched = [
        any(anchor.meets(third) for third in anchors if third.dimension is partner.dimension)
        for anchor, partner in ((one, other), (other, one))
    ]
    return not any(matched)


def _are_said_together(scene: ParsedAnswer, one: _Anchor, other: _Anchor) -> bool:
    passage = other.passage
    if one.passage is not passage:
        return not any(
            len(anchor.passage.tokens) > anchor.mention.last - anchor.mention.first + 2 for anchor in (one, other)
        )
    between = range(one.mention.last + 1, other.mention.first)
    if passage.sentence.kind == "item" and one.mention.first == 0 and _closes_in_brackets(other.mention, passage):
        return True
    if len(between) > 12 or passage.cues_in(range(passage.clause(one.mention.first).start, between.stop)) & _APART:
        return False
    lone_row = any(len(anchor.sets[0]) <= 1 or isinstance(anchor.dimension, Timeline) for anchor in (one, other))
    apart = not _SEPARATORS.isdisjoint(passage.key(n) for n in between)
    return not apart and (lone_row or len(between) < 7) and not is_speculative(passage, other.mention.first, scene)


def _closes_in_brackets(mention: Mention, passage: Passage) -> bool:
    """ "- Claim 12: $500 (Ana Reyes)"."""
    return passage.key(mention.first - 1) == "(" and mention.last + 2 == len(passage.tokens)


def _ruling(scene: ParsedAnswer, one: _Anchor, other: _Anchor) -> Ruling:
    names = [anchor.passage.quote(anchor.mention.first, anchor.mention.last, scene.text) for anchor in (one, other)]
    start = span_of(one.passage, one.mention.first, one.mention.last)[0]
    end = span_of(other.passage, other.mention.first, other.mention.last)[1]
    return Ruling(start, end, "review", kind="entity", message=f"No row has both {names[0]} and {names[1]}.")
