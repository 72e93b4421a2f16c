"""A division of whole numbers, in a dialect that drops the remainder."""

from collections.abc import Iterator
from functools import partial

from sqlglot import exp

from groundrule.grader.grain import naming
from groundrule.grader.grain.joins import Field, Frame
from groundrule.grader.grain.lineage import outputs
from groundrule.grader.grain.measures import alternatives
from groundrule.grader.query.faults.fault import Fault, Select
from groundrule.grader.query.faults.probes import InCopy, Probe
from groundrule.grader.query.queries import as_number

_KEEPS_ITS_TYPE = (exp.Paren, exp.Neg, exp.Abs, exp.Sum, exp.Min, exp.Max, exp.Nullif, exp.Filter, exp.Window, exp.Lag)
_ALWAYS_WHOLE = (exp.Count, exp.CountIf, exp.RowNumber, exp.Rank, exp.Length, exp.DateDiff, exp.Predicate)


_Known = dict[tuple[int, Frame], bool | None]


def check_division(select: Select) -> Iterator[Fault]:
    known: _Known = {}
    for division in select.find_all(exp.Div, exp.IntDiv):
        is_written_so = isinstance(division, exp.IntDiv)
        truncates = is_written_so or (division.args.get("typed") and select.dialect == select.query.dialect)
        if not truncates or _is_on_purpose(select, division):
            continue
        sides = [_is_whole(side, select.joined.frame, known) for side in (division.left, division.right)]
        cells = select.cells_of(division)
        numbers = [cell for cell in cells or () if as_number(cell) is not None]
        if False in sides or (_is_alone(select, division) and any(float(cell) % 1 for cell in numbers)):
            continue
        # With no types to go by, the values tell: nothing but whole numbers came back.
        is_sure = None not in sides
        seems_so = bool(numbers) and all(isinstance(cell, int) or division.parent.key != "alias" for cell in numbers)  # type: ignore[union-attr]
        is_a_ratio = not is_written_so and not division.right.is_number
        yield Fault(
            f"{select.quote(division)} divides whole numbers, so {select.dialect} drops the remainder.",
            "Divide with `/`." if is_written_so else "Multiply the numerator by 1.0 before dividing.",
            "fail" if is_sure and is_a_ratio else "review" if is_sure or seems_so else None,
            "fail" if is_a_ratio else "review",
            partial(_exactly, division),
        )


def _is_on_purpose(select: Select, division: exp.Binary) -> bool:
    """As for a decade, a bucket, a middle position, or whole hours."""
    above = division.parent
    while isinstance(above, exp.Paren):
        above = above.parent
    if isinstance(above, exp.Floor) or (isinstance(above, exp.Cast) and above.to.this in exp.DataType.INTEGER_TYPES):
        return True
    if select.says("whole_numbers") or division.find_ancestor(exp.Limit, exp.Offset, exp.Group):
        return True
    if not division.right.is_number:
        return False
    has_a_remainder = any(each.right == division.right for each in select.find_all(exp.Mod))
    is_a_measure = division.left.find(exp.AggFunc) or division.find_ancestor(exp.Sum, exp.Avg)
    return has_a_remainder or not is_a_measure or select.output_of(division) is None


def _is_alone(select: Select, division: exp.Expr) -> bool:
    """The output is the quotient, at most rounded or scaled by a whole number."""
    output = select.output_of(division)
    above = division.parent
    while (
        output
        and above is not select.node
        and isinstance(above, exp.Paren | exp.Round | exp.Alias | exp.Mul | exp.Cast | exp.Coalesce)
    ):
        above = above.parent
    return above is select.node


def _is_whole(node: exp.Expr, frame: Frame, known: _Known) -> bool | None:
    """None if its type is not known."""
    if (id(node), frame) not in known:
        known[id(node), frame] = None  # A recursive CTE comes back to itself.
        known[id(node), frame] = _works_out_whole(node, frame, known)
    return known[id(node), frame]


def _works_out_whole(node: exp.Expr, frame: Frame, known: _Known) -> bool | None:
    if isinstance(node, exp.Column):
        step = frame.step(node)
        if isinstance(step, Field):
            return _holds_whole_numbers(step, known)
        return step and _is_whole(step.node, step.frame, known)
    if isinstance(node, exp.Literal | exp.Null | exp.Cast):
        return (
            node.to.this in exp.DataType.INTEGER_TYPES
            if isinstance(node, exp.Cast)
            else not node.is_number or node.is_int
        )
    if isinstance(node, _ALWAYS_WHOLE):
        return True
    if isinstance(node, exp.Subquery):
        inner = next((scope for scope in frame.scope.subquery_scopes if scope.expression is node.unnest()), None)
        is_plain = inner and isinstance(inner.expression, exp.Select)
        return (
            _is_whole(inner.expression.expressions[0].unalias(), frame.joined.of(inner).frame, known)
            if inner and is_plain
            else None
        )
    if not (parts := _typed_by(node)):
        return False if isinstance(node, exp.Avg | exp.Round | exp.Extract | exp.Anonymous) else None
    kinds = {_is_whole(part, frame, known) for part in parts}
    # PostgreSQL's sum of bigints, as counts are, is numeric.
    is_widened = (
        isinstance(node, exp.Sum) and node.root().meta["dialect"] == "postgres" and isinstance(node.this, exp.Column)
    )
    return False if False in kinds else None if None in kinds or is_widened else True


def _typed_by(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, _KEEPS_ITS_TYPE):
        return [node.this]
    return [node.left, node.right] if isinstance(node, exp.Div | exp.IntDiv) else alternatives(node)


def _holds_whole_numbers(found: Field, known: _Known) -> bool | None:
    source = found.source
    if source.inner:
        steps = dict(outputs(source.inner)).get(found.column)
        return _is_whole(steps[0][0], source.frame.joined.of(steps[0][1]).frame, known) if steps else None
    kind = source.declared.types.get(found.column)
    if kind:
        return naming.has(naming.words_of(kind)[:1], "integer_types")
    return None


def _exactly(division: exp.Binary, probe: Probe) -> str | None:
    def rewrite(in_copy: InCopy) -> None:
        copy = in_copy(division)
        copy.replace(exp.Div(this=exp.paren(copy.left) * exp.Literal.number("1.0"), expression=copy.right, typed=True))

    return probe.compare_rewritten("With the remainder", rewrite)
