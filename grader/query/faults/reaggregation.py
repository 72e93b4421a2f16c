"""A mean of means, and a sum of ratios, of means or of distinct counts."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from groundrule.grader.grain import naming
from groundrule.grader.grain.cardinality import Closure, is_key
from groundrule.grader.grain.joins import Field, JoinGraph
from groundrule.grader.grain.lineage import outputs
from groundrule.grader.grain.measures import Measures
from groundrule.grader.query.faults.fault import Fault, Select
from groundrule.grader.query.faults.probes import InCopy, Probe

_WEIGH = "Work it out from the underlying rows, or divide the sum of the numerators by the sum of the denominators."
_PLURALS = {"mean": "averages", "ratio": "ratios"}


def check_reaggregation(select: Select) -> Iterator[Fault]:
    for call in select.aggregates(exp.Sum, exp.Avg):
        if isinstance(call.this, exp.Distinct):
            yield from _of_distinct_values(select, call)
            continue
        node, frame = select.joined.frame.definition(_unscaled(call.this))
        found = frame.field(_unscaled(node))
        if found is None:
            yield from _of_row_ratios(select, call, _unscaled(node))
        elif found.source in select.grouped.rows:
            continue
        elif found.source.inner:
            yield from _of_groups(select, call, found)
        elif found.source.is_stored:
            yield from _of_stored(select, call, found)


def _unscaled(node: exp.Expr) -> exp.Expr:
    while True:
        if isinstance(node, exp.Paren | exp.Cast | exp.Round | exp.Coalesce):
            node = node.this
        elif isinstance(node, exp.Mul) and (node.left.is_number or node.right.is_number):
            node = node.right if node.left.is_number else node.left
        else:
            return node


def _of_groups(select: Select, call: exp.Expr, found: Field) -> Iterator[Fault]:
    assert found.source.inner
    steps = dict(outputs(found.source.inner)).get(found.column)
    if not steps or not steps[0][1].expression.args.get("group"):
        return
    (made, scope), is_sum = steps[0], isinstance(call, exp.Sum)
    inner, kind = select.joined.of(scope), Measures().of(made, scope)
    if kind == "distinct" and is_sum:
        yield from _of_distinct_counts(select, call, made, inner)
    elif kind in _PLURALS and not _is_a_share(made):
        what = f"{_PLURALS[kind]}, one for each group of `{found.source.name}`"
        if is_sum and not (kind == "mean" and select.says("means") and select.says("sums")):
            yield Fault(f"{select.quote(call)} adds up {what}, and they do not add up.", _WEIGH, "review")
        elif not is_sum and not _is_asked_of_groups(select, kind, inner):
            message = f"{select.quote(call)} averages {what}, so a small group weighs as much as a large one."
            is_direct = isinstance(_unscaled(made), exp.Avg) and found.source.frame is select.joined.frame
            prove = partial(_weighted, call, _unscaled(made), inner) if is_direct else None
            yield Fault(message, _WEIGH, "review", "review", prove)


def _is_a_share(made: exp.Expr) -> bool:
    """Parts of one whole do add up."""
    divisors = [division.expression for division in made.find_all(exp.Div)]
    return bool(divisors) and all(each.find(exp.Window, exp.Select) or not each.find(exp.AggFunc) for each in divisors)


def _is_asked_of_groups(select: Select, kind: str, inner: JoinGraph) -> bool:
    """As in "the average of the stores' averages" and "the average margin across stores"."""
    words = select.question_words
    if sum(word in naming.listed("means") for word in words) > 1 or select.question.says(["unweighted", "equally"]):
        return True
    keys = [found for key in inner.group_keys() for found in inner.frame.fields(key) if found]
    units = {word for found in keys for word in naming.words_of(inner.name_of(found))}
    units |= {found.source.noun[-1] for found in keys if is_key(found.source, {found.column})}
    units |= {
        word
        for output in inner.scope.expression.expressions
        if not output.find(exp.AggFunc)
        for word in naming.words_of(output.alias)
    }
    units |= {adverb for unit, adverb in naming.LISTS["adverbs"].items() if unit in units}
    shown = {
        word
        for key in select.joined.group_keys()
        for column in key.find_all(exp.Column)
        for word in naming.words_of(column.name)
    }
    units -= {*shown, *naming.listed("key_endings"), *naming.listed("labels")}
    if not select.says("means") or select.question.says(["overall"]):
        return False
    # "Across all stores" is everyone together. "Per store" and "the average store" make the store the unit.
    before = {words[at - 1] for at, word in enumerate(words) if at and word in units}
    return bool(before & (naming.listed("means") | {"per", "typical"})) or (kind == "ratio" and bool(before - {"all"}))


def _weighted(call: exp.Expr, mean: exp.Expr, inner: JoinGraph, probe: Probe) -> str | None:
    def rewrite(in_copy: InCopy) -> None:
        size = exp.Count(this=in_copy(mean).this.copy()).as_("group_size")
        in_copy(inner.scope.expression).select(size, copy=False)
        weight = exp.column("group_size")
        total = exp.Sum(this=exp.paren(in_copy(call).this.copy()) * weight)
        in_copy(call).replace(exp.paren(total / exp.Sum(this=weight.copy())))

    return probe.compare_rewritten("With each group weighted by its size", rewrite)


def _of_distinct_counts(select: Select, call: exp.Expr, made: exp.Expr, inner: JoinGraph) -> Iterator[Fault]:
    distinct = made.find(exp.Distinct)
    counted = distinct and inner.frame.field(distinct.expressions[0])
    if not distinct or not counted or select.question.says(["sum of", "add up", "added up", "summed"]):
        return
    if select.says("combinations"):  # Each group's distinct values, added up, are the distinct pairs.
        return
    # A value that decides its group is in no other. So is one whose groups the outer query keeps apart.
    kept = {column.name.lower() for key in select.joined.group_keys() for column in key.find_all(exp.Column)}
    apart = [steps[0][0] for name, steps in outputs(inner.scope) if name in kept and steps]
    fixed = Closure(inner, [counted, *filter(None, map(inner.frame.field, apart))])
    keys = [key for key in inner.group_keys() if key not in apart]
    if any(found not in fixed for key in keys for found in inner.frame.fields(key)):
        thing = select.quote(distinct.expressions[0])
        message = f"{select.quote(call)} adds up counts of distinct {thing}, so one that is in two groups counts twice."
        is_one_total = not select.node.args.get("group") and len(select.joined.sources) == 1
        prove = partial(_counted_once, inner) if is_one_total and not _filters_groups(select, inner) else None
        yield Fault(message, "Take one count(DISTINCT ...) over all the underlying rows.", "review", "review", prove)


def _filters_groups(select: Select, inner: JoinGraph) -> bool:
    return bool(select.joined.tests) or any(map(inner.scope.expression.args.get, ("having", "limit", "qualify")))


def _counted_once(inner: JoinGraph, probe: Probe) -> str | None:
    def rewrite(in_copy: InCopy) -> None:
        select = in_copy(inner.scope.expression)
        for output in list(select.expressions):
            if not output.find(exp.AggFunc):
                output.replace(exp.null().as_(output.alias_or_name or "ungrouped"))
        select.set("group", None)
        select.set("order", None)

    return probe.compare_rewritten("Counted once each", rewrite)


def _of_stored(select: Select, call: exp.Expr, found: Field) -> Iterator[Fault]:
    """A column's name may say that it holds a mean or a percentage."""
    words, is_sum = naming.words_of(select.joined.name_of(found)), isinstance(call, exp.Sum)
    means_asked = sum(word in naming.listed("means") for word in select.question_words)
    if naming.has(words, "means") and not is_sum and means_asked < 2 and not select.question.says(["unweighted"]):
        message = f"{select.quote(call)} averages a column of averages, so a small group weighs as much as a large one."
        yield Fault(message, "Weight each by the number of things that it is the average of.", "review")
    elif is_sum and select.question.text and not select.says("sums") and not select.question.says(["share"]):
        is_asked = select.says("means") or select.says("ratios")
        if is_asked and (naming.has(words, "means") or naming.has(words[-1:], "ratios")):
            yield Fault(f"{select.quote(call)} adds up rates or averages, and they do not add up.", _WEIGH, "review")


def _of_row_ratios(select: Select, call: exp.Expr, node: exp.Expr) -> Iterator[Fault]:
    if not isinstance(node, exp.Div | exp.SafeDivide) or not node.expression.find(exp.Column):
        return
    is_of_the_whole = select.question.says(["overall"]) or (select.says("ratios") and not select.says("means"))
    if isinstance(call, exp.Avg) and is_of_the_whole:
        message = f"{select.quote(call)} averages each row's ratio, and the question asks for that of the whole."
        yield Fault(message, _WEIGH, "review")
    elif (
        isinstance(call, exp.Sum)
        and (select.says("ratios") or select.question.says(["per"]))
        and not select.says("sums")
        and _is_shown(select, call)
    ):
        yield Fault(f"{select.quote(call)} adds up each row's ratio, and ratios do not add up.", _WEIGH, "review")


def _is_shown(select: Select, call: exp.Expr) -> bool:
    """As an output that is named as a ratio."""
    output = select.output_of(call)
    words = naming.words_of(output.alias) if output and _unscaled(output.unalias()) is call else ()
    return naming.has(words, "ratios") or "per" in words


def _of_distinct_values(select: Select, call: exp.Expr) -> Iterator[Fault]:
    """The usual wrong cure for repeated rows."""
    read = select.joined.frame.fields(call.this)
    fixed = select.grouped
    if not all(found in fixed for found in read) and not select.question.says(["distinct", "unique", "different"]):
        is_keyed = any(found and is_key(found.source, {found.column}) for found in read)
        if not is_keyed:  # A key is mixed into the value to keep equal amounts apart.
            message = f"{select.quote(call)} takes equal values once, even where they belong to different rows."
            yield Fault(message, "Drop DISTINCT, and aggregate before any join that repeats the rows.", "review")
