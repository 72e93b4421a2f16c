"""The rows that a figure may be about, by their *slack*: how far each is from the plain reading.

At 0 the words say so; at 1 they allow it; at 2 they do not rule it out.
"""

from collections.abc import Iterator

from groundrule.grader.arithmetic.binding import groups
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.conditions import meeting_conditions
from groundrule.grader.tables.table import Rows, Table

MAX_NAMESAKES = 4
_MAX_RUN_ROWS = 400
_FEW_ROWS = 12


def rows_at(binding: Binding, slack: int) -> list[Rows]:
    if ("rows", slack) not in binding.choices:
        seen = {_identity(rows) for lower in range(slack) for rows in rows_at(binding, lower)}
        offered: dict[object, Rows] = {}
        for rows in (_said, _allowed, _not_ruled_out)[slack](binding):
            if rows and (identity := _identity(rows)) not in seen:
                offered.setdefault(identity, rows)
        binding.choices["rows", slack] = list(offered.values())
    return binding.choices["rows", slack]


def _said(binding: Binding) -> Iterator[Rows]:
    owners, described = binding.owners, binding.described
    yield from described
    if not owners.named and not described and "whole" not in binding.phrasing.cues:
        yield from (rows for rows in owners.hinted if len(rows) > 1 or not _is_a_sum(binding))
    if not described or (owners.named and not described[0].condition):
        together = "total" in binding.phrasing.cues and len(owners.readings[0]) > 1
        yield from owners.readings[:1] if together else owners.readings


def _is_a_sum(binding: Binding) -> bool:
    """ "That makes 2,000 in total" is not about the one row named before."""
    return "total" in binding.phrasing.cues and not any("total" in column.words for column in binding.columns)


def _allowed(binding: Binding) -> Iterator[Rows]:
    owners, table, stated = binding.owners, binding.table, binding.stated
    own = owners.readings[0]
    yield from (*owners.hinted, *owners.readings)
    if stated.linked_from == "versus" and len(own) == 1 and len(table.whole) == 2:
        yield groups.rest_of(own)
    yield from meeting_conditions(binding.scene, stated, own, binding.may_count and not binding.naming.tight)
    yield from groups.by_category(binding.phrasing.clause, own)
    yield from groups.keyed(stated, table)
    if owners.named and table.dated_measures and 1 < len(own) <= MAX_NAMESAKES:
        # A report repeats a line's name under each of its sections.
        yield from (table.overlap(dict.fromkeys(own.parts, table.row(row))) for row in own.indexes)
    if not binding.stays_with_its_owner:
        yield from (table.overlap({d: part for d, part in own.parts.items() if d is not left}) for left in own.parts)
        yield table.whole
        yield from groups.named_in([stated.passage], table)
        yield from map(table.row, sorted(table.total_rows))
    if binding.is_a_proportion and (not owners.named or binding.free_rows) and 1 < len(table.whole) <= _FEW_ROWS:
        yield from (
            map(table.row, table.whole.indexes) if len(table.measures) < 3 and not binding.phrasing.is_gap else ()
        )
    if binding.counts_rows and binding.may_count:
        yield from groups.by_sign(table, binding.named_nearby or [])


def _not_ruled_out(binding: Binding) -> Iterator[Rows]:
    if binding.stays_with_its_owner:
        return
    table, passage = binding.table, binding.stated.passage
    around = list(groups.named_around(passage, table, binding.scene.passages))
    yield from (rows for rows in around if len(rows) > 1 or not binding.keeps_to_its_names)
    if not binding.keeps_to_its_names:
        yield from (rows for mention in passage.mentions for rows in mention.rows.values() if rows.table is table)
    yield from groups.unlabelled(table)
    yield from groups.by_sign(table, binding.named_nearby or []) if binding.may_count else ()
    yield from map(groups.rest_of, around[:2]) if not binding.keeps_to_its_names else ()
    if not (
        binding.owners.named
        or binding.described
        or binding.says_which_member
        or binding.phrasing.cues & {"whole", "total"}
        or binding.phrasing.per
    ):
        yield from _runs(table)


def _runs(table: Table) -> Iterator[Rows]:
    """The halves and the ends of a table, which writers group without saying how many."""
    size = len(table.whole)
    for count in dict.fromkeys((size // 2, (size + 1) // 2, 2, 3)):
        if 1 < count < size <= _MAX_RUN_ROWS:
            yield from groups.ends(table, count, ())
            yield from groups.ends(table, count, (), top=False)


def _identity(rows: Rows) -> object:
    return tuple(rows.indexes) if len(rows) < 200 else (len(rows), rows.indexes[0], rows.indexes[-1], rows.label)
