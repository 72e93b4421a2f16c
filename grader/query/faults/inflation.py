"""The finding for an aggregate over rows that a join repeats, and the probe that measures by how much."""

from functools import partial
from typing import Literal, TypeAlias

from sqlglot import exp

from groundrule.grader.databases import ProbeError
from groundrule.grader.grain.cardinality import FanOut, is_key
from groundrule.grader.grain.joins import Source
from groundrule.grader.query.faults.fault import Fault, Select, whole_call
from groundrule.grader.query.faults.probes import InCopy, Probe, comparable, spelled
from groundrule.grader.query.issues import JudgeQuestion
from groundrule.grader.report import Severity

Kind: TypeAlias = Literal["sum", "mean", "count"]

_ROW_IDS = {"duckdb": "rowid", "sqlite": "rowid", "postgres": "ctid"}


def inflation(select: Select, call: exp.Expr, kind: Kind, of: Source, by: FanOut, intent: Severity | None) -> Fault:
    """`intent` is how sure it is that each row was meant to count once. The keys say whether it did."""
    one, child, measure = _one(of), f"`{by.by.name}`", select.quote(whole_call(call))
    is_sure = by.evidence == "declared" and not by.is_narrowed
    counts = f"{'counts' if is_sure else 'may count'} each {one} once for every row of {child} that it is joined to"
    if kind == "count":
        fix = f"Count the distinct keys of `{of.name}`, or test {child} with EXISTS instead of joining it."
    else:
        fix = f"Aggregate {child} in a subquery before joining it, or test it with EXISTS, or leave it out."
    blanks = {"parent": one, "child": by.by.name, "measure": measure}
    # A filter on the child often leaves one row each, and a mean is asked of just those.
    is_weak = kind == "mean" and by.is_narrowed and by.is_child and (by.evidence, intent) != ("declared", "fail")
    return Fault(
        f"{measure} {counts}.",
        fix,
        severity=None if by.evidence == "none" or is_weak else intent if is_sure else intent and "review",
        proven=intent,
        prove=partial(_prove, select, call, kind, of),
        for_judge=JudgeQuestion("weighting", "once", blanks, is_sure)
        if intent != "fail" and by.evidence != "none"
        else None,
    )


def _one(source: Source) -> str:
    is_a_plain_plural = source.is_stored and source.name.endswith("s") and not source.name.endswith("ies")
    return " ".join(source.noun) if is_a_plain_plural else f"row of `{source.name}`"


def _prove(select: Select, call: exp.Expr, kind: Kind, source: Source, probe: Probe) -> str | None:
    """Groups the joined rows by the source's own row, which gives each row's value and how often it was counted."""
    _, in_copy = probe.copy()
    keys = [*_row_keys(source, in_copy, probe), *(in_copy(key) for key in select.joined.group_keys())]
    own, whole = in_copy(select.node), in_copy(whole_call(call))
    value = in_copy(call).this
    value = exp.Literal.number(1) if value is None or isinstance(value, exp.Star) else value.copy()
    if isinstance(call, exp.Count):
        value = exp.case().when(value.is_(exp.null()).not_(), "1")
    if isinstance(whole, exp.Filter):
        value = exp.case().when(whole.expression.this.copy(), value)
    each = exp.select(exp.Max(this=value).as_("v"), exp.Count(this=value.copy()).as_("n"))
    for clause in ("from_", "joins", "where"):
        each.set(clause, own.args.get(clause))
    each = each.group_by(*(key.copy() for key in keys if key.find(exp.Column)))
    totals = exp.select("count(*)", "sum(n)", "sum(v)", "sum(v * n)").from_(each.subquery("each_row")).where("v <> 0")
    if kind == "mean":
        totals = totals.where("n > 0", append=False)
    # The CTEs that it can see, outermost first.
    holders = [node for node in _with_ancestors(own) if node.args.get("with_")]
    if ctes := [cte for node in reversed(holders) for cte in node.args["with_"].expressions]:
        inside = {id(node) for node in _with_ancestors(own)}
        visible = ctes[: next((at for at, cte in enumerate(ctes) if id(cte) in inside), None)]
        is_recursive = any(node.args["with_"].args.get("recursive") for node in holders)
        totals.set("with_", exp.With(expressions=visible, recursive=is_recursive) if visible else None)
    rows, counted, once, repeated = (float(cell or 0) for cell in probe.rows(totals)[0])
    if kind == "mean" and rows:
        once, repeated = once / rows, repeated / counted
    if comparable(once) == comparable(repeated):
        return None
    times = f"Each {_one(source)} is counted {counted / rows:.3g} times{'' if counted % rows == 0 else ' on average'}."
    figure = f"{kind} over all groups" if own.args.get("group") else kind
    return f"{times} Counted once each, the {figure} is {spelled(once)}, not {spelled(repeated)}."


def _with_ancestors(node: exp.Expr) -> list[exp.Expr]:
    return [node, *_with_ancestors(node.parent)] if node.parent else [node]


def _row_keys(source: Source, in_copy: InCopy, probe: Probe) -> list[exp.Expr]:
    """Columns that tell the source's rows apart, passed up through each subquery that lies between."""
    frame, joined = source.frame, source.frame.joined
    written = {column.name.lower(): column.this for column in frame.scope.columns}
    linked = {side.column for pair in joined.equal for side in pair if side.source is source}
    if linked and source.inner and is_key(source, linked):
        names = [written.get(name, exp.to_identifier(name)).copy() for name in sorted(linked)]
    elif source.is_stored and probe.database.has_row_ids(source.name):
        names = [exp.to_identifier(_ROW_IDS[probe.database.dialect])]
    elif key := next(iter(source.declared.unique), None) or [name for name in linked if is_key(source, {name})][:1]:
        names = [written.get(name, exp.to_identifier(name)).copy() for name in key]
    else:
        raise ProbeError(f"`{source.name}` has no key to tell its rows apart")
    keys: list[exp.Expr] = [
        exp.Column(this=name, table=_alias_in(frame.scope.expression, source.alias)) for name in names
    ]
    while frame.parent:
        passed = [f"row_key_{len(_with_ancestors(frame.scope.expression))}_{id(frame)}_{at}" for at in range(len(keys))]
        in_copy(frame.scope.expression).select(
            *(key.as_(name) for key, name in zip(keys, passed, strict=True)), copy=False
        )
        frame, alias = frame.parent
        keys = [exp.column(name, _alias_in(frame.scope.expression, alias)) for name in passed]
    return keys


def _alias_in(select: exp.Expr, alias: str) -> exp.Identifier | None:
    """As written, with any quotes."""
    for clause in (select.args["from_"], *(select.args.get("joins") or ())):
        if alias and clause.this.alias_or_name.lower() == alias:
            found: exp.Identifier = (clause.this.args.get("alias") or clause.this).this.copy()
            return found
    return None
