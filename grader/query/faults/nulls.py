"""Tests that NULL makes fail for every row: `= NULL`, and NOT IN a list that holds one."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from groundrule.grader.grain.cardinality import is_key
from groundrule.grader.grain.joins import JoinGraph
from groundrule.grader.grain.lineage import outputs
from groundrule.grader.query.faults.fault import Fault, Select
from groundrule.grader.query.faults.probes import InCopy, Probe
from groundrule.grader.report import Severity


def check_nulls(select: Select) -> Iterator[Fault]:
    for test in select.find_all(exp.EQ, exp.NEQ):
        if isinstance(test.left, exp.Null) or isinstance(test.right, exp.Null):
            fix = f"Write IS {'NOT ' * isinstance(test, exp.NEQ)}NULL."
            yield _never_true(select, test, fix)
    for member in select.find_all(exp.In):
        above = member.parent
        while isinstance(above, exp.Paren):
            above = above.parent
        if not isinstance(above, exp.Not):
            continue
        if any(isinstance(option, exp.Null) for option in member.expressions):
            yield _never_true(select, above, "Take NULL out of the list, and test for it with IS NOT NULL.")
        elif query := member.args.get("query"):
            yield from _not_in(select, member, query.unnest())


def _never_true(select: Select, test: exp.Expr, fix: str) -> Fault:
    # Beside an OR it may be a needless guard, as when a writer fills in `? = NULL OR ...`.
    severity: Severity = "review" if test.find_ancestor(exp.Or) else "fail"
    return Fault(f"{select.quote(test)} is never true, since nothing compares with NULL.", fix, severity)


def _not_in(select: Select, member: exp.In, query: exp.Expr) -> Iterator[Fault]:
    scope = next((scope for scope in select.scope.subquery_scopes if scope.expression is query), None)
    if scope is None or not isinstance(query, exp.Select) or len(query.expressions) != 1:
        return
    value = query.expressions[0].unalias()
    if not _may_be_null(select.joined.of(scope), value):
        return
    # One NULL lets no row through, so rows that came through show that there is none.
    rows = select.query.result.rows
    is_empty = not rows or (len(rows) == 1 and any(cell is None or cell == 0 for cell in rows[0]))
    is_a_branch = member.find_ancestor(exp.Case, exp.Filter, exp.Or) or select.scope is not select.root
    if is_empty or is_a_branch:
        yield Fault(
            f"NOT IN lets no row through if {select.quote(value)} holds a NULL{', and none came through' * is_empty}.",
            "Use NOT EXISTS, or keep NULL out of the subquery with IS NOT NULL.",
            "review" if is_empty else None,
            "fail",
            partial(_without_nulls, query, value),
        )


def _may_be_null(inner: JoinGraph, value: exp.Expr) -> bool:
    found = inner.frame.field(value)
    if not found:
        return False
    is_joined_on = any(found in pair for pair in inner.equal) and not any(
        j.side for j in inner.scope.expression.args.get("joins") or ()
    )
    is_tested = any(inner.frame.fields(test) == {found} for test, frame in inner.tests if frame is inner.frame)
    is_in_key = is_key(found.source, {found.column}) or any(found.column in key for key in found.source.declared.unique)
    if found.source.inner and not (is_joined_on or is_tested):
        steps = dict(outputs(found.source.inner)).get(found.column, ())
        return any(_may_be_null(inner.of(scope), node) for node, scope in steps)
    return not (is_joined_on or is_tested or is_in_key or found.column in found.source.declared.not_null)


def _without_nulls(query: exp.Select, value: exp.Expr, probe: Probe) -> str | None:
    def rewrite(in_copy: InCopy) -> None:
        in_copy(query).where(in_copy(value).copy().is_(exp.null()).not_(), copy=False)

    return probe.compare_rewritten("Without the NULLs", rewrite)
