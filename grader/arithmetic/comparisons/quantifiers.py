""" "Every depot shipped over 500", "only Birch is late", "none fell below 10", "here are all the depots"."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

from groundrule.grader.arithmetic.binding.groups import named_in
from groundrule.grader.arithmetic.binding.owners import owners_of
from groundrule.grader.arithmetic.binding.phrasing import phrasing_of
from groundrule.grader.arithmetic.binding.picks import Spot
from groundrule.grader.arithmetic.comparisons.subjects import Settled, span_of
from groundrule.grader.arithmetic.figures.conditions import is_range, meeting
from groundrule.grader.arithmetic.figures.exemptions import is_speculative
from groundrule.grader.arithmetic.figures.quantities import COUNT, Quantity, known_values
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage, PlacedFigure
from groundrule.grader.tables.table import Rows, Table

_QUANTIFIERS = {
    "all": "all",
    "every": "all",
    "each": "all",
    "both": "all",
    "none": "none",
    "no": "none",
    "neither": "none",
    "only": "only",
}
_REACH = 12


def check_quantifiers(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    for position, token in enumerate(passage.tokens):
        quantifier = _QUANTIFIERS.get(token.key)
        if not quantifier or position in passage.mention_at or position in passage.figure_at:
            continue
        qualified = not listed("exceptions").isdisjoint(word.key for word in passage.tokens) or passage.key(
            position - 1
        ) in listed("softens_all")
        if qualified or is_speculative(passage, position, scene):
            continue
        named = {rows.table for mention in passage.mentions for rows in mention.rows.values() if rows}
        for table in sorted(scene.filled, key=lambda table: table not in named):
            ruling = _on_a_condition(scene, passage, position, quantifier, table) or _on_a_list(
                scene, passage, position, quantifier, table
            )
            if ruling:
                yield ruling
                break
    if ruling := _on_finding_nothing(scene, passage):
        yield ruling


def quantified_threshold(stated: PlacedFigure) -> bool:
    """Whether a bound is the condition of an "all", "none" or "only", and so no claim of its own."""
    passage = stated.passage
    return (stated.figure.is_bound or is_range(stated)) and any(
        _is_a_quantifier(passage, n) for n in range(max(0, stated.first - _REACH), stated.first)
    )


def _is_a_quantifier(passage: Passage, position: int) -> bool:
    word, before = passage.key(position), passage.key(position - 1)
    if word == "only":
        return before == "the" or position + 1 in passage.mention_at
    return (
        word in _QUANTIFIERS and before not in ("of", "across", "for", "in", "at") and passage.key(position + 1) != ","
    )


def _on_a_condition(
    scene: ParsedAnswer, passage: Passage, position: int, quantifier: str, table: Table
) -> Ruling | None:
    if not _is_a_quantifier(passage, position):
        return None
    stop = min(passage.clause(position).stop, position + _REACH)
    stop = min(passage.clause(stop).stop, position + _REACH) if passage.key(stop) == "with" else stop
    bound = next((s for s in passage.figures if position < s.first < stop and (s.figure.is_bound or is_range(s))), None)
    label = _label_said_of_them(passage, position, stop, quantifier, table)
    if (bound is None and label is None) or (
        bound and (phrasing_of(bound).is_gap or (bound.figure.spelled and bound.figure.step < 1))
    ):
        return None
    spot = Spot(passage, bound.first if bound else position, bound.last if bound else position, None, None)
    owners = owners_of(spot, table, ignoring=None if bound else passage.mention_at[label[0]])  # type: ignore[index]
    subjects = [*owners.readings, *owners.hinted]
    if quantifier == "only" and not owners.named:
        return None
    if (
        passage.key(position + 1) in ("other", "others", "three", "four", "two")
        and not owners.named
        and passage.key(position + 1) != ""
        and not _counts_them_all(passage, position, table)
    ) or (passage.key(position) == "both" and not owners.named and len(table.rows) > 2):
        return None
    tests = []
    for subject in subjects:
        fields = (
            [table.whole, *(p for p in subject.parts.values() if len(p) > len(subject))]
            if quantifier == "only"
            else [subject]
        )
        for among in fields:
            if bound:
                tests += [
                    (subject, rows, len(known_values(column, among))) for column, rows in meeting(scene, bound, among)
                ]
            elif label:
                tests.append((subject, table.some(among.members & label[1].members, label[1].label), len(among)))
    if not tests:
        return None
    last = bound.last if bound else passage.mention_at[label[0]].last  # type: ignore[index]
    start, end = span_of(passage, position, position)
    for subject, found, size in tests:
        if {"all": len(found) == size, "none": not found, "only": bool(found) and found.members <= subject.members}[
            quantifier
        ]:
            return Ruling(start, end, "verified" if len(tests) == 1 else "loose", _count(found))
    subject, found, size = tests[0]
    message = (
        f'"{passage.quote(position, last, scene.text)}" does not hold: {len(found)} of {size} rows have {found.label}.'
    )
    return Ruling(
        start,
        end,
        "wrong" if len(tests) == 1 and bound and size > 1 else "review",
        _count(found),
        kind="comparison",
        message=message,
        marked=span_of(passage, position, last),
    )


def _counts_them_all(passage: Passage, position: int, table: Table) -> bool:
    stated = passage.figure_at.get(position + 1)
    return stated is not None and stated.figure.value == len(table.whole)


def _label_said_of_them(
    passage: Passage, position: int, stop: int, quantifier: str, table: Table
) -> tuple[int, Rows] | None:
    """ "All five are Login issues", "the only Enterprise account"."""
    for n in range(position + 1, stop):
        mention = passage.mention_at.get(n)
        rows = next((rows for rows in mention.rows.values() if rows.table is table), None) if mention else None
        if mention is None or rows is None or mention.date or mention.first != n:
            continue
        said = {passage.key(k) for k in range(max(position, n - 3), n)}
        is_predicate = not said.isdisjoint(("is", "are", "was", "were")) and passage.key(mention.last + 1) not in (
            "or",
            "and",
            ",",
        )
        if (quantifier != "only" and is_predicate) or (
            quantifier == "only"
            and passage.key(position - 1) == "the"
            and n == position + 1
            and mention.last + 2 >= stop - 2
        ):
            return n, rows
    return None


def _count(rows: Rows) -> Quantity:
    return Quantity(Decimal(len(rows)), "", "count", rows, COUNT)


def _on_a_list(scene: ParsedAnswer, passage: Passage, position: int, quantifier: str, table: Table) -> Ruling | None:
    """ "Here is every depot:" above a list that leaves some out."""
    introduces = passage.key(0) in ("here", "these", "below", "all", "every") and quantifier == "all"
    if (
        not introduces
        or passage.key(position) in ("each", "both")
        or passage.key(position - 1) in ("of", "across", "for")
    ):
        return None
    following = scene.passages[passage.position + 1 :]
    items = [
        other for other in following[:5_000] if passage in other.above[:1] and other.sentence.kind in ("item", "cell")
    ]
    listed_rows = [rows for rows in named_in(items or [passage], table) if len(rows) > 2 - bool(items)]
    if (
        not listed_rows
        or any(mention.firm for mention in passage.mentions if mention.first < position + 4 or items)
        or any(stated.figure.is_bound for stated in passage.figures)
    ):
        return None
    if not items and ":" not in map(passage.key, range(position, len(passage.tokens))):
        return None
    shown = max(listed_rows, key=len)
    start, end = span_of(passage, position, position)
    if len(shown) >= len(table.whole) or len({item.sentence.line for item in items}) >= len(table.whole):
        return Ruling(start, end, "verified", _count(table.whole))
    message = f'"{scene.text[start:end]}" does not hold: the list has {len(shown)} of the {len(table.whole)} rows.'
    return Ruling(start, end, "wrong", _count(table.whole), kind="comparison", message=message)


def _on_finding_nothing(scene: ParsedAnswer, passage: Passage) -> Ruling | None:
    """ "Nothing matched" needs a result with no rows."""
    words = [token.key for token in passage.tokens]
    for position, pair in enumerate(pairwise(words)):
        if "_".join(pair) in listed("finding_nothing") and scene.tables and len(scene.passages) < 4:
            start, end = span_of(passage, position, position + 1)
            if empty := next((table for table in scene.tables if not table.rows), None):
                return Ruling(start, end, "verified", _count(empty.whole))
            if all(table.labels for table in scene.tables) and not any(p.figures or p.mentions for p in scene.passages):
                message = (
                    f"The answer says that nothing matched, but the query returned {len(scene.tables[0].rows):,} rows."
                )
                return Ruling(start, end, "review", _count(scene.tables[0].whole), kind="comparison", message=message)
    return None
