"""A count of rows, where the rows are not the things to be counted."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from sqlglot import exp

from groundrule.grader.grain import naming
from groundrule.grader.grain.cardinality import FanOut, is_foreign, is_no_bridge, target_of
from groundrule.grader.grain.joins import Field, Source
from groundrule.grader.query.faults.fan_out import is_part_of, leads, most_severe, parts_of
from groundrule.grader.query.faults.fault import Fault, Select
from groundrule.grader.query.faults.inflation import inflation
from groundrule.grader.report import Severity
from groundrule.text.words import FUNCTION_WORDS, identifier_words, singular


class Counted(NamedTuple):
    noun: str
    may_recur: bool = False
    """In "how many tracks were sold", one track may count for each sale."""


def check_counts(select: Select) -> Iterator[Fault]:
    for call in counts_in(select):
        joined, counted = select.joined, counted_by(select, call)
        own = joined.frame.field(call.this) if isinstance(call, exp.Count) and call.this else None
        named = [source for source in joined.sources if counted and source.is_stored and is_a(source, counted.noun)]
        if own:
            yield from _of_a_quantity(select, call, own)
        if counted and not named:
            yield from _of_another_table(select, call, counted, own)
        if len(joined.sources) < 2 or not joined.is_followed:
            continue
        # With a table joined to itself, either side may be the one counted.
        candidates = [own.source] if own and (own.source in named or not named) else named
        if not candidates and not own and select.scope is select.root and _wants_distinct(select, counted):
            candidates = named = joined.sources[:1]
        found = [_repeated(select, call, source, counted if named else None) for source in candidates]
        if found and all(found):
            yield from found[0]


def _wants_distinct(select: Select, counted: Counted | None) -> bool:
    """ "How many different recipes", by a count that has no DISTINCT."""
    words = select.question_words
    stressed = (words[at + 1 : at + 3] for at, word in enumerate(words) if word in ("distinct", "unique", "different"))
    return counted is not None and any(counted.noun in following for following in stressed)


def _of_a_quantity(select: Select, call: exp.Expr, own: Field) -> Iterator[Fault]:
    is_a_quantity = naming.has(naming.words_of(select.joined.name_of(own))[-1:], "quantities")
    if is_a_quantity and not naming.says_none(select.question.keys):
        message = f"{select.quote(call)} counts the rows that have a quantity, and does not add the quantities up."
        yield Fault(message, "Use sum() for the units, or count(*) for the rows.", "review")


def counts_in(select: Select) -> Iterator[exp.Expr]:
    """With sums of ones and zeros."""
    for call in select.aggregates(exp.Count, exp.CountIf, exp.Sum):
        values, conditions = parts_of(call)
        is_a_tally = bool(conditions) and all(isinstance(value, exp.Literal | exp.Null) for value in values)
        if not isinstance(call.this, exp.Distinct) and (is_a_tally or not isinstance(call, exp.Sum)):
            yield call


def is_a(source: Source, noun: str) -> bool:
    """The rows of `people` are players, if their key is `player_id`."""
    if not naming.has(source.noun[-1:], "parties"):
        return source.noun[-1] == noun
    joined = source.frame.joined
    links = [joined.name_of(side) for pair in joined.equal for side in pair if side.source is source]
    return source.noun[-1] == noun or (
        len(links) > 0
        and {noun} == set(map(naming.identified_by, links))
        and not any(other.noun[-1] == noun for other in joined.sources)
    )


def counted_by(select: Select, call: exp.Expr) -> Counted | None:
    """What a count is said to count: by its alias, or else by the question."""
    output, wanted = select.output_of(call), _asked_for(select)
    words = identifier_words(output.alias) if output else []
    distinctive = [word for word in words if word not in naming.listed("count_words")]
    if output and output.find(exp.Div):
        # The alias names the ratio. Only "per order" says what a divisor counts.
        division = call.find_ancestor(exp.Div)
        is_divisor = division and any(node is call for node in division.expression.walk())
        per = [
            word
            for before, word in zip(select.question_words, select.question_words[1:], strict=False)
            if before == "per"
        ]
        return Counted(per[0]) if is_divisor and per else None
    if distinctive:
        head = next((word for word in distinctive if singular(word) != word), distinctive[-1])
        is_done_to = head != distinctive[-1] and "with" not in distinctive
        return Counted(singular(head), is_done_to or Counted(singular(head), True) in wanted)
    is_the_answer = select.scope is select.root and len(select.aggregates(exp.Count)) <= 1
    return wanted[0] if len(wanted) == 1 and is_the_answer else None


def _asked_for(select: Select) -> list[Counted]:
    keys, found = select.question.keys, []
    for at, key in enumerate(keys):
        if key in ("many", "most", "fewest") or (key == "of" and keys[at - 1] in ("number", "count")):
            phrase = list(takewhile(lambda word: word not in FUNCTION_WORDS, keys[at + 1 : at + 5]))
            head = next((place for place, word in enumerate(phrase) if singular(word) != word), 0)
            following = keys[at + head + 2 : at + head + 8]
            is_passive = naming.has(following[:2], "passive") and "there" not in following[:2]
            if phrase:
                is_an_object = key != "many" or naming.has(following[:1], "auxiliaries")
                may_recur = is_passive or (is_an_object and naming.has(following, "passes"))
                found.append(Counted(singular(phrase[head]), may_recur))
    return found


def _repeated(select: Select, call: exp.Expr, source: Source, counted: Counted | None) -> list[Fault]:
    if source in select.grouped.rows:  # Counting a group's own key is a way to count its rows.
        return []
    own, alias = call.this and select.joined.frame.field(call.this), counted_by(select, call)
    # A count of the source's own key, under a name that is no other table's.
    by_key = bool(own and any(own in pair for pair in select.joined.equal)) and not any(
        alias and is_a(each, alias.noun) for each in select.joined.sources
    )
    faults = [
        inflation(select, call, "count", source, repeat, intent)
        for repeat in select.repeats([source], parts_of(call)[1])
        if (intent := _intent(select, source, repeat, counted, by_key)) or counted
    ]
    return most_severe(faults)


def _intent(select: Select, source: Source, repeat: FanOut, counted: Counted | None, by_key: bool) -> Severity | None:
    is_first, is_unique = leads(select, source, repeat), select.question.says(["distinct", "unique", "different"])
    if not repeat.is_child:
        return "fail" if counted else "review"
    if counted is None:
        is_its_subject = select.is_about(source, rather_than=repeat.by) or (by_key and not select.speaks_of(repeat.by))
        return "review" if is_first and is_its_subject else None
    if is_part_of(source, repeat) or is_unique:
        return "fail" if select.is_about(source, rather_than=repeat.by) else "review"
    if select.is_about(repeat.by, rather_than=source) or select.speaks_of_each_time(source):
        return None
    return "review" if is_first or not counted.may_recur else None


def _of_another_table(select: Select, call: exp.Expr, counted: Counted, own: Field | None) -> Iterator[Fault]:
    """ "How many customers" by counting their orders, in a query that never reads `customers`."""
    joined = select.joined
    if not isinstance(call, exp.Count) or counted.noun not in select.question_words:
        return
    if own:
        target = naming.noun_of((target_of(own) or ("",))[0])[-1]
        is_its_key = counted.noun in (naming.identified_by(joined.name_of(own)), target) and is_foreign(own)
        # `record_id` or `sale_id` may well be the table's own key.
        may_be_own = naming.has([counted.noun], "many_each") and not target and not _is_line(own.source, counted.noun)
        keys = [own] if is_its_key and own.source.is_stored and not may_be_own else []
    else:
        keys = [
            found
            for source in joined.sources
            for found in (Field(source, column) for column in source.declared.references)
            if naming.noun_of((target_of(found) or ("",))[0])[-1] == counted.noun and len(joined.sources) == 1
        ]
    source = keys[0].source if keys else next((each for each in joined.sources if _is_line(each, counted.noun)), None)
    if not source or (not keys and own) or naming.has(source.noun[-1:], "one_each"):
        return
    fixed = select.grouped
    others = [Field(source, column) for column in fixed.columns(source)]
    if any(key in fixed for key in keys) or (any(map(is_foreign, others)) and not is_no_bridge(source)):
        return
    if _is_line(source, counted.noun) or not counted.may_recur:
        rows = f"{select.quote(call)} counts rows of `{source.name}`, and one {counted.noun} may have many."
        key = call.this if own else exp.column(keys[0].column, source.alias) if keys else None
        yield Fault(
            rows,
            f"Use count(DISTINCT {key.sql() if key else f'the key of the {counted.noun}'}).",
            "review",
            "review",
            (
                lambda probe: probe.compare_rewritten(
                    "Counted once each", lambda in_copy: in_copy(call).set("this", _distinct(key))
                )
            )
            if key
            else None,
        )


def _distinct(key: exp.Expr) -> exp.Expr:
    return exp.Distinct(expressions=[key.copy()])


def _is_line(source: Source, noun: str) -> bool:
    return source.is_stored and source.noun[-2:-1] == (noun,) and naming.has(source.noun[-1:], "parts_of_a_whole")
