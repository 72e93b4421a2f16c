"""Rows with no match that a join was meant to keep, and loses or miscounts."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from groundrule.grader.grain import naming
from groundrule.grader.grain.cardinality import Closure, is_key
from groundrule.grader.grain.joins import Source
from groundrule.grader.grain.row_limits import conjuncts
from groundrule.grader.query.faults.counts import counted_by, is_a
from groundrule.grader.query.faults.fault import Fault, Select, whole_call
from groundrule.grader.query.faults.probes import InCopy, Probe

_NULL_IN_NULL_OUT = (
    *(exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.ILike, exp.Between, exp.In),
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Not, exp.Paren, exp.Cast, exp.Lower, exp.Upper, exp.Trim, exp.Abs),
    *(exp.Year, exp.Month, exp.Quarter, exp.Extract, exp.TimeToStr, exp.DateTrunc, exp.TimestampTrunc, exp.Date),
    *(exp.TsOrDsToDate, exp.TsOrDsToTimestamp, exp.Substring),
)


def check_outer_joins(select: Select) -> Iterator[Fault]:
    joins = select.node.args.get("joins") or []
    for at, join in enumerate(joins):
        optional = select.joined.frame.sources_of(join.this.alias_or_name.lower()) if join.side == "LEFT" else []
        if not optional:
            continue
        where = select.node.args.get("where")
        later = [each.args["on"] for each in joins[at + 1 :] if each.args.get("on") and not each.side]
        tests = [test for clause in (*([where.this] if where else []), *later) for test in conjuncts(clause)]
        rejecting = [test for test in tests if rejects_null(select, test, optional)]
        # `WHERE o.id IS NOT NULL` is an inner join on purpose.
        if rejecting and (_wants_the_unmatched(select) or not any(map(_is_not_null, rejecting))):
            yield from _undone(select, join, optional, rejecting, tests)
        elif not rejecting:
            yield from _half_undone(select, join, optional, tests)
            yield from _counts_the_missing(select, join, optional)
    if joins and select.scope is select.root and _wants_the_unmatched(select):
        yield from _inner_only(select)


def rejects_null(select: Select, test: exp.Expr, sources: list[Source]) -> bool:
    """Whether a row fails the test when all these sources' columns are NULL."""
    test = test.unnest()
    if isinstance(test, exp.And | exp.Or):
        return (any if isinstance(test, exp.And) else all)(
            rejects_null(select, part, sources) for part in test.flatten()
        )
    if _is_not_null(test):
        test = test.this.this if isinstance(test, exp.Not) else test.this
    if isinstance(test, exp.Column):
        found = select.joined.frame.field(test)
        return found is not None and found.source in sources
    parts = [test.this] if isinstance(test, exp.In) else list(test.iter_expressions())
    is_strict = isinstance(test, _NULL_IN_NULL_OUT)
    return is_strict and any(
        not isinstance(part.unnest(), exp.Connector | exp.Is) and rejects_null(select, part, sources) for part in parts
    )


def _is_not_null(test: exp.Expr) -> bool:
    inner = test.this if isinstance(test, exp.Not) else test
    is_negated = isinstance(test, exp.Not) != bool(inner.args.get("negate"))
    return isinstance(inner, exp.Is) and isinstance(inner.expression, exp.Null) and is_negated


def _wants_the_unmatched(select: Select) -> bool:
    """As "including those with no orders" and "show 0 if there are none" do."""
    keys = select.question.keys
    return any(
        key in naming.listed("includes")
        and naming.says_none(keys[at + 1 : at + 8])
        and not naming.says_none(keys[:at][-1:])
        for at, key in enumerate(keys)
    ) or bool(select.question.says(naming.LISTS["zero_if_none"]))


def _undone(
    select: Select, join: exp.Join, optional: list[Source], rejecting: list[exp.Expr], tests: list[exp.Expr]
) -> Iterator[Fault]:
    joined = select.joined
    keys = [side for pair in joined.equal for side in pair if side.source in optional]
    nulls = [joined.frame.field(test.this) for test in tests if isinstance(test, exp.Is) and not _is_not_null(test)]
    seeks_none = any(
        found and found.source in optional and (found in keys or is_key(found.source, {found.column}))
        for found in nulls
    )
    is_wanted = seeks_none or _seeks_a_count_of_zero(select) or _wants_the_unmatched(select)
    if is_wanted or _lists_the_left(select, optional, rejecting[0]):
        name = f"`{join.this.name or join.this.alias}`"
        in_where = not any(isinstance(test.find_ancestor(exp.Where, exp.Join), exp.Join) for test in rejecting)
        yield Fault(
            f"{select.quote(rejecting[0])} drops the rows with no match in {name}, which a LEFT JOIN keeps.",
            "Move that test into the join's ON clause." if in_where else "Make the later join a LEFT JOIN too.",
            "fail" if seeks_none else "review",
            "fail" if is_wanted else "review",
            partial(_moved_into, join, rejecting) if in_where and join.args.get("on") else None,
        )


def _seeks_a_count_of_zero(select: Select) -> bool:
    return any(isinstance(test.left, exp.Count) and test.right.name == "0" for test in select.find_all(exp.EQ))


def _half_undone(select: Select, join: exp.Join, optional: list[Source], tests: list[exp.Expr]) -> Iterator[Fault]:
    """`o.status = 'open' OR o.id IS NULL` keeps who has no order, and still loses who has only closed ones."""
    for test in tests if _wants_the_unmatched(select) else ():
        parts = list(test.flatten()) if isinstance(test, exp.Or) else []
        rejecting = [part for part in parts if rejects_null(select, part, optional)]
        if rejecting and any(isinstance(part, exp.Is) for part in parts) and not _is_a_lookup(select, optional):
            message = f"{select.quote(test)} drops the rows whose matches in `{optional[0].name}` all fail it."
            prove = partial(_moved_into, join, [test]) if join.args.get("on") else None
            yield Fault(message, "Move that test into the join's ON clause.", "review", "fail", prove)


def _is_a_lookup(select: Select, optional: list[Source]) -> bool:
    others = [source for source in select.joined.sources if source not in optional]
    return Closure(select.joined, rows=others).rows >= set(optional)


def _lists_the_left(select: Select, optional: list[Source], test: exp.Expr) -> bool:
    """Its result is about all the left rows, and nothing says that those with no match are of no interest."""
    joined, node = select.joined, select.node

    def reads_right(expression: exp.Expr) -> bool:
        return any(found and found.source in optional for found in joined.frame.fields(expression))

    calls, keys = select.aggregates(exp.AggFunc), joined.group_keys()
    is_a_share = any(map(reads_right, calls)) and any(
        isinstance(call.this, exp.Star) and call.find_ancestor(exp.Div) for call in calls
    )
    if is_a_share or (select.question.negates and isinstance(test, exp.NEQ | exp.Not)):
        return True
    order, having = node.args.get("order"), node.args.get("having")
    takes_the_top = node.args.get("limit") and order and order.expressions[0].args.get("desc")
    is_of_all = bool(select.question.says(["every", "each", "all"]))
    asks_which = select.question.keys[:1] in (["which"], ["who"]) and not is_of_all and not node.args.get("limit")
    if takes_the_top or asks_which or (having and having.find(exp.GT, exp.GTE)):
        return False
    if _is_a_lookup(select, optional) and optional[0].is_stored and not node.find(exp.Coalesce):
        return False
    if not calls:
        return is_of_all
    return bool(keys) and not any(map(reads_right, keys)) and (is_of_all or any(map(reads_right, calls)))


def _moved_into(join: exp.Join, tests: list[exp.Expr], probe: Probe) -> str | None:
    def rewrite(in_copy: InCopy) -> None:
        for test in map(in_copy, tests):
            in_copy(join).on(test.copy(), copy=False)
            test.replace(exp.true())

    return probe.compare_rewritten("With the test in ON", rewrite)


def _counts_the_missing(select: Select, join: exp.Join, optional: list[Source]) -> Iterator[Fault]:
    joined = select.joined
    key = next(
        (column for column in join.find_all(exp.Column) if (f := joined.frame.field(column)) and f.source in optional),
        None,
    )
    for call in select.aggregates(exp.Count) if joined.group_keys() else ():
        counted, cells = counted_by(select, call), select.cells_of(call)
        if (
            not isinstance(call.this, exp.Star)
            or whole_call(call) is not call
            or (cells is not None and 1 not in cells)
        ):
            continue
        if counted and any(source.is_stored and is_a(source, counted.noun) for source in optional):
            yield Fault(
                f"{select.quote(call)} gives 1, not 0, for a row that has no match in `{optional[0].name}`.",
                f"Count a column of `{optional[0].name}` instead.",
                "review",
                "fail",
                partial(_counting, call, key) if key else None,
            )


def _counting(call: exp.Expr, key: exp.Expr, probe: Probe) -> str | None:
    return probe.compare_rewritten(
        "Counting only matches", lambda in_copy: in_copy(call).set("this", in_copy(key).copy())
    )


def _inner_only(select: Select) -> Iterator[Fault]:
    tree = select.node
    can_keep = tree.find(exp.Subquery, exp.With, exp.Exists) or any(
        join.side or not (join.args.get("on") or join.args.get("using")) for join in tree.args["joins"]
    )
    shows_none = any(cell is None or cell == 0 for row in select.query.result.rows[:200] for cell in row)
    if not can_keep and not shows_none and tree.args.get("group"):
        message = "The question asks for the rows that have no match too, but an inner join drops them."
        yield Fault(message, "Use a LEFT JOIN, with any test on the joined table in its ON clause.", "review")
