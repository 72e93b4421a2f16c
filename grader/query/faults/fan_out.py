"""A sum or a mean over rows that a join repeats."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from groundrule.grader.grain import naming
from groundrule.grader.grain.cardinality import FanOut
from groundrule.grader.grain.joins import Source
from groundrule.grader.query.faults.fault import Fault, Select, whole_call
from groundrule.grader.query.faults.inflation import Kind, inflation
from groundrule.grader.report import Severity


def check_fan_out(select: Select) -> Iterator[Fault]:
    for call in select.aggregates(exp.Sum, exp.Avg, exp.Median):
        joined = select.joined
        if len(joined.sources) < 2 or not joined.is_followed:
            return
        values, conditions = parts_of(call)
        read = {found for value in values for found in joined.frame.fields(value)}
        if isinstance(call.this, exp.Distinct) or None in read:
            continue
        kind: Kind = "sum" if isinstance(call, exp.Sum) else "mean"
        if not read and kind == "mean":  # The share of rows that meet a condition.
            read, conditions = {found for each in conditions for found in joined.frame.fields(each)}, []
        fields = [found for found in read if found]
        rows = [source for source in joined.sources if any(found.source is source for found in fields)]
        if not rows or len(fields) < len(read):
            continue
        finest = min(rows, key=lambda source: sum(repeat.by in rows for repeat in select.repeats([source])))
        is_alone_in_group = finest in select.grouped.rows
        if kind == "mean" and is_alone_in_group:
            continue
        words = {word for found in fields for word in naming.words_of(joined.name_of(found))}
        repeats = select.repeats([finest, *(row for row in rows if row is not finest)], conditions)
        faults = [
            inflation(select, call, kind, finest, repeat, _intent(select, kind, finest, repeat, words))
            for repeat in (_beside_its_own_sum(select, finest, each) for each in repeats)
        ]
        yield from most_severe(faults)


def _beside_its_own_sum(select: Select, source: Source, repeat: FanOut) -> FanOut:
    """Columns of both sides can be summed at once only if they pair off one to one, which few tables do."""
    if repeat.evidence != "none" or repeat.may_be_picked or not leads(select, source, repeat):
        return repeat
    is_summed_too = repeat.by.is_stored and source.is_stored and repeat.by in select.summed
    return replace(repeat, evidence="named") if is_summed_too and not naming.has(repeat.by.noun, "one_each") else repeat


def most_severe(faults: list[Fault]) -> list[Fault]:
    order = (None, "review", "fail")
    return sorted(faults, key=lambda fault: (-order.index(fault.severity), -order.index(fault.proven)))[:1]


def parts_of(call: exp.Expr) -> tuple[list[exp.Expr], list[exp.Expr]]:
    """The values that an aggregate takes in, and the conditions of its CASE or FILTER."""
    whole, argument = whole_call(call), call.this
    conditions = [whole.expression.this] if whole is not call else []
    while isinstance(argument, exp.Paren | exp.Cast):
        argument = argument.this
    if isinstance(argument, exp.Predicate | exp.Connector) or isinstance(call, exp.CountIf):
        return [], [*conditions, argument]
    if not isinstance(argument, exp.Case | exp.If):
        return [argument] if argument else [], conditions
    arms = argument.args.get("ifs") or [argument]
    values = [*(arm.args["true"] for arm in arms), argument.args.get("default"), argument.args.get("false")]
    subject = [argument.this] if isinstance(argument, exp.Case) and argument.this else []
    return [value for value in values if value], [*conditions, *subject, *(arm.this for arm in arms)]


def leads(select: Select, source: Source, repeat: FanOut) -> bool:
    """A writer who starts from the child rows, and looks this source up, more likely means to count by them."""
    return select.joined.sources.index(source) < select.joined.sources.index(repeat.by)


def is_part_of(source: Source, repeat: FanOut) -> bool:
    """As `order_items` are of `orders`, and are not of `products`."""
    *whole, part = repeat.by.noun
    is_its_own = source.noun[-1] in whole if whole else naming.has(source.noun[-1:], "many_each")
    return is_its_own and part in naming.listed("parts_of_a_whole")


def _intent(select: Select, kind: Kind, source: Source, repeat: FanOut, words: set[str]) -> Severity | None:
    """Whether each row was meant to count once. An order's total was; a product's price counts for each sale."""
    is_whole = naming.has(words, "whole_amounts") or is_part_of(source, repeat) or source.inner is not None
    is_per_unit = naming.has(words, "unit_amounts") and not is_whole
    if not repeat.is_child:
        return "review" if is_per_unit else "fail"
    is_its_subject = select.is_about(source, rather_than=repeat.by) and not select.speaks_of_each_time(source)
    is_childs_subject = select.is_about(repeat.by, rather_than=source)
    is_first = leads(select, source, repeat)
    if kind == "mean":
        if is_part_of(source, repeat) and not is_childs_subject:
            return "fail"
        return "review" if not is_childs_subject and (is_first or is_its_subject) else None
    if is_whole:
        return "fail" if is_first or is_part_of(source, repeat) else "review"
    if is_per_unit:
        is_for_each = source in select.grouped.rows
        is_a_list = is_first and source.noun[-1] in repeat.by.noun  # Such as `playlist_tracks`.
        is_asked_as_it_is = is_first and not words.isdisjoint(select.question_words) and not select.says("passes")
        is_once = is_its_subject or is_a_list or (is_asked_as_it_is and not select.speaks_of(repeat.by))
        return "review" if is_once and not is_for_each else None
    return "review" if is_first or is_its_subject else None
