"""Which joins repeat a source's rows.

A row comes through once if it decides the row of every other source. So the columns that it fixes are followed through
the equalities, and a source is decided once they cover one of its keys.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

from sqlglot import exp

from groundrule.grader.grain import naming
from groundrule.grader.grain.joins import Field, JoinGraph, ScopedExpr, Source
from groundrule.grader.grain.lineage import outputs
from groundrule.grader.grain.row_limits import is_one_row

Evidence = Literal["declared", "named", "none"]
"""Why a source is taken to have many rows for one: its keys, its names, or only that nothing says otherwise."""


@dataclass(frozen=True)
class FanOut:
    by: Source
    evidence: Evidence
    is_child: bool
    """Its rows belong to the repeated ones, as items do to an order. If not, they are a second branch of the join."""
    beyond: frozenset[Source]
    """It, and the other sources that were still undecided."""
    is_narrowed: bool = False
    """A filter or a grouping may leave just one of its rows for each."""
    may_be_picked: bool = False
    """A test looks made to leave just one."""

    def reads(self, tests: Sequence[ScopedExpr]) -> bool:
        return any(not found or found.source in self.beyond for node, frame in tests for found in frame.fields(node))

    def under(self, tests: Sequence[ScopedExpr]) -> "FanOut":
        if any(_may_pick_one(test, self.by) for test in tests):
            return replace(self, evidence="none", is_narrowed=True, may_be_picked=True)
        return replace(self, is_narrowed=True) if self.reads(tests) else self


class Closure:
    """All that some columns and rows decide."""

    def __init__(self, joined: JoinGraph, fields: Iterable[Field] = (), rows: Iterable[Source] = ()) -> None:
        self.joined, self.fields, self.rows = joined, set(fields), set(rows)
        self._computed = list(_computed(joined))
        self.add()

    def __contains__(self, found: Field | None) -> bool:
        return found is not None and (found in self.fields or found.source in self.rows)

    def columns(self, source: Source) -> set[str]:
        return {found.column for found in self.fields if found.source is source}

    def add(self, *rows: Source) -> None:
        self.rows.update(rows)
        size = -1
        while size < (size := len(self.fields) + len(self.rows)):
            self.fields.update(*(pair for pair in self.joined.equal if pair[0] in self or pair[1] in self))
            self.fields.update(found for found, reads in self._computed if all(each in self for each in reads))
            columns: dict[Source, set[str]] = {each: set() for each in self.joined.sources if each not in self.rows}
            for source, column in self.fields:
                columns.get(source, set()).add(column)
            self.rows.update(source for source, fixed in columns.items() if is_key(source, fixed))


def _computed(joined: JoinGraph) -> Iterator[tuple[Field, frozenset[Field | None]]]:
    """Columns that equal a constant or an expression, with what that reads."""
    for test, frame in joined.tests:
        if isinstance(test, exp.EQ):
            for one, other in ((test.left, test.right), (test.right, test.left)):
                if found := frame.field(one):
                    yield found, frame.fields(other)
        elif isinstance(test, exp.In) and len(test.expressions) == 1 and (found := frame.field(test.this)):
            yield found, frame.fields(test.expressions[0])


def within_groups(joined: JoinGraph, rows: Iterable[Source] = ()) -> Closure:
    """What is fixed within one group. People group and filter by a name as if it were a key, so it counts as one."""
    keys = [joined.frame.definition(key) for key in joined.group_keys()]
    whole = [
        frame.fields(key) if key.find(exp.DPipe, exp.Concat, exp.ConcatWs) else {frame.field(key)}
        for key, frame in keys
    ]
    fixed = Closure(joined, filter(None, chain.from_iterable(whole)), rows)
    fixed.add(*[found.source for found in fixed.fields if _is_label(joined.name_of(found), found.source)])
    return fixed


def _is_label(column: str, source: Source) -> bool:
    """The row's own name, and not that of something it refers to. A table of years repeats each name."""
    words, keys = naming.words_of(column), source.declared.unique
    rest = {word for word in words if len(word) > 1} - {*source.noun, *naming.listed("labels")}
    return (
        naming.has(words, "labels") and rest <= naming.listed("parts_of_a_name") and (not keys or 1 in map(len, keys))
    )


def is_key(source: Source, columns: set[str]) -> bool:
    if source.inner:
        return _uncovered(source, columns) == []
    if any(columns.issuperset(key) for key in source.declared.unique):
        return True
    for column in columns - source.seems_unique.keys():
        source.seems_unique[column] = source.is_stored and _seems_unique(source, column)
    return any(source.seems_unique[column] for column in columns)


def _seems_unique(source: Source, column: str) -> bool:
    if column in source.declared.references or any(column in key for key in source.declared.unique):
        return False
    joined = source.frame.joined
    targets = (target_of(Field(other, name)) for other in joined.sources for name in other.declared.references)
    if (source.name.lower(), column) in targets:
        return True
    others = (other.name for other in joined.sources if other.name != source.name)
    return naming.is_own_key(joined.name_of(Field(source, column)), source.name, others)


def target_of(found: Field) -> tuple[str, str] | None:
    """The table and column that a declared foreign key points to."""
    target = found.source.declared.references.get(found.column)
    return (target.split(".")[-2], target.split(".")[-1]) if target else None


def is_foreign(found: Field) -> bool:
    """It holds the key of some other table."""
    if target_of(found):
        return True
    name = found.source.frame.joined.name_of(found)
    others = (source.name for source in found.source.frame.joined.sources if source.is_stored)
    is_of_a_table = bool(naming.identified_by(name)) or any(naming.is_named_for(name, other) for other in others)
    return is_of_a_table and not is_key(found.source, {found.column})


def _uncovered(source: Source, columns: set[str]) -> list[Field | None] | None:
    """The group keys of a subquery that its `columns` leave open. None if it does not group its rows."""
    assert source.inner
    select = source.inner.expression
    if not isinstance(select, exp.Select):
        return None
    limit = select.args.get("limit")
    if is_one_row(select) or (limit and limit.text("expression") == "1"):
        return []
    inner = source.frame.joined.of(source.inner)
    keys, distinct = inner.group_keys(), select.args.get("distinct")
    if not keys or select.args.get("qualify") or (distinct and distinct.args.get("on")):
        return None
    shown = [steps[0][0] for name, steps in outputs(source.inner) if name in columns and steps]
    fixed = Closure(inner, filter(None, map(inner.frame.field, shown)))
    still_open = [
        key for key in keys if key not in shown and not all(each in fixed for each in inner.frame.fields(key))
    ]
    return [inner.frame.field(key) for key in still_open]


def repeats(joined: JoinGraph, rows: Sequence[Source]) -> Iterator[FanOut]:
    """The sources that may have many rows for one of `rows`, nearest first. The finest of `rows` comes first."""
    near, grouped, parents = Closure(joined, rows=rows), within_groups(joined, rows), [rows[0]]
    constant, by_group = Closure(joined), [ScopedExpr(key, joined.frame) for key in joined.group_keys()]
    while left := [source for source in joined.sources if source not in near.rows]:
        source = next((each for each in left if near.columns(each) - constant.columns(each)), left[0])
        if source not in grouped.rows:
            paired = {
                one.column
                for pair in joined.equal
                for one, other in (pair, pair[::-1])
                if one.source is source and other.source in near.rows
            }
            links = near.columns(source) - constant.columns(source) | paired
            evidence = _evidence(source, links, grouped.columns(source) - links)
            is_child = any(_belongs(source, near.columns(source), parent) for parent in parents)
            repeat = FanOut(source, evidence, is_child, frozenset(left))
            yield replace(repeat, is_narrowed=repeat.reads(by_group)).under(joined.tests)
        parents.append(source)
        near.add(source)
        grouped.add(source)


def _equal_to(joined: JoinGraph, fields: Iterable[Field]) -> set[Field]:
    same = set(fields)
    while more := [pair for pair in joined.equal if len(same.intersection(pair)) == 1 and pair[0] != pair[1]]:
        same.update(*more)
    return same


def _belongs(source: Source, links: set[str], parent: Source) -> bool:
    """The join is on the parent's own key, or on what may be."""
    same = _equal_to(source.frame.joined, (Field(source, column) for column in links))
    own = [found for found in same if found.source is parent]
    if is_key(parent, {found.column for found in own}):
        return True
    return bool(own) and not parent.declared.unique and not any(map(is_foreign, own))


def _evidence(source: Source, links: set[str], also_fixed: set[str]) -> Evidence:
    if source.inner:
        return _evidence_of_groups(source, links | also_fixed) if links else "none"
    joined, declared = source.frame.joined, source.declared
    if not source.is_stored or naming.has(source.noun[-1:], "one_each"):
        return "none"
    if not links:
        is_unjoined = not also_fixed and not any(source is side.source for pair in joined.equal for side in pair)
        return "named" if is_unjoined and (declared.unique or naming.has(source.noun, "many_each")) else "none"
    if partly := [key for key in declared.unique if links & set(key)]:
        return _evidence_of_part(source, partly[0], links, also_fixed)
    # Two of its columns may be unique together, as those of a bridge table and of a yearly table are.
    is_pair = len(links) > 1 or any(_may_complete_a_key(Field(source, column)) for column in also_fixed)
    if is_pair:
        return "named" if is_no_bridge(source) else "none"
    link = Field(source, next(iter(links)))
    if target_of(link):
        return "declared" if declared.unique else "named"
    return "named" if _seems_many(link) else "none"


def _evidence_of_part(source: Source, key: Sequence[str], links: set[str], also_fixed: set[str]) -> Evidence:
    """Part of a key is fixed. Other columns may stand in for the rest, as `day` and `hour` do for `time_hour`."""
    others = (links | also_fixed) - set(key)
    missing = set(key) - links - also_fixed
    heads = {word for column in missing for word in naming.words_of(column)[-1:]}
    if any(heads.intersection(naming.words_of(column)) for column in others):
        return "none"
    # Another table's key may stand in for a running number, and hardly for a third table's key.
    is_number_missing = not any(target_of(Field(source, column)) for column in missing)
    if is_number_missing and any(is_foreign(Field(source, column)) for column in others):
        return "none"
    return "named" if others & links else "declared"


def _may_complete_a_key(found: Field) -> bool:
    words = naming.words_of(found.source.frame.joined.name_of(found))
    is_in_its_name = any(len(word) > 3 and word in found.source.name.lower()[1:] for word in words[-1:])
    return is_foreign(found) or is_in_its_name or naming.has(words, "steps")


def is_no_bridge(source: Source) -> bool:
    """Its rows are events, or things that other tables refer to."""
    is_event = naming.has(source.noun[-1:], "many_each") and not naming.has(source.noun[-1:], "once_a_pair")
    return is_event or source.frame.joined.schema.is_referred_to(source.name.lower())


def _seems_many(link: Field) -> bool:
    joined, source = link.source.frame.joined, link.source
    name = joined.name_of(link)
    if naming.has(naming.words_of(name)[-1:], "labels") and not is_foreign(link):
        return False
    if naming.has(source.noun[-1:], "many_each") or source.declared.unique:
        return True
    read = [
        found for column in joined.scope.columns if (found := joined.frame.field(column)) and found.source is source
    ]
    if any(found != link and is_key(source, {found.column}) for found in read) and not _is_label(name, source):
        return True  # It has a key of its own, and is joined by something else.
    partners = [each for each in _equal_to(joined, [link]) if each.source.is_stored and each != link]
    if not is_foreign(link) or any(is_key(each.source, {each.column}) for each in partners):
        return is_foreign(link) or any(each.source.noun[-1] in source.noun[:-1] for each in partners)
    # A key need not be named for its table, as with `people.player_id`. Such a table is read for its names.
    is_named = any(_is_label(joined.name_of(found), source) for found in read)
    return not is_named and not naming.has(source.noun[-1:], "parties")


def _evidence_of_groups(source: Source, known: set[str]) -> Evidence:
    """`GROUP BY id, name` has one row an id, and `GROUP BY id, month` has many."""
    still_open = _uncovered(source, known)
    if not still_open:
        return "none"
    is_sure = any(not key or is_foreign(key) or key.source.declared.unique for key in still_open)
    names = [key.source.frame.joined.name_of(key) for key in still_open if key]
    return "named" if is_sure or not any(naming.has(naming.words_of(name), "labels") for name in names) else "none"


def _may_pick_one(test: ScopedExpr, source: Source) -> bool:
    """As a test on a row number, a flag such as `is_primary`, a range of validity or a subquery may."""
    node, frame = test
    read = frame.fields(node)
    own = [found for found in read if found and found.source is source]
    for column in node.find_all(exp.Column):
        defined = frame.definition(column)
        if defined.node.find(exp.Window) and any(source in defined.frame.sources_of(a) for a in defined.frame.members):
            return True
    if None in read and len(read) > 1:
        return True
    if not own:
        return False
    if len({found.source for found in read if found}) > 1 or node.find(exp.Select) or isinstance(node, exp.Is):
        return True
    words = [word for found in own for word in naming.words_of(frame.joined.name_of(found))]
    is_a_range = isinstance(node, exp.LT | exp.LTE | exp.GT | exp.GTE | exp.Between)
    return naming.has(words, "validity") or (not is_a_range and naming.has(words, "pick_one"))
