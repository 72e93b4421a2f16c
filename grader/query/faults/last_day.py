"""A timestamp compared with a bare date, which is that day's first instant."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any

from sqlglot import exp

from groundrule.grader.grain import naming
from groundrule.grader.grain.joins import Field
from groundrule.grader.query.faults.fault import Fault, Select
from groundrule.grader.query.faults.probes import InCopy, Probe
from groundrule.grader.query.sql.datetimes import moment
from groundrule.grader.query.sql.parameters import bound_values


def check_last_day(select: Select) -> Iterator[Fault]:
    for test in select.find_all(exp.Between, exp.LTE, exp.GTE, exp.EQ):
        column, bound = test.this, test.args.get("high") or test.expression
        if isinstance(test, exp.GTE):
            column, bound = bound, column
        day = _day(select, bound) if isinstance(column, exp.Column) else None
        found = select.joined.frame.field(column) if day else None
        if not day or not found or not found.source.is_stored or _is_the_day_after(select, day, test):
            continue
        has_times = _has_times(select, found)
        if has_times is not False:
            following = day + timedelta(1)
            start = f">= '{day}' and " if isinstance(test, exp.EQ) else ""
            yield Fault(
                f"{select.quote(test)} stops at the first instant of {day}, and leaves out the rest of that day.",
                f"Test for {start}< '{following}'.",
                "review" if has_times else None,
                "fail",
                partial(_whole_day, test, column, day),
            )


def _day(select: Select, node: exp.Expr) -> date | None:
    """The day whose midnight `node` is."""
    while isinstance(node, exp.Cast | exp.Paren | exp.Date | exp.TsOrDsToDate) and len(
        list(node.iter_expressions())
    ) <= 1 + isinstance(node, exp.Cast):
        node = node.this
    value: Any = node.name if node.is_string else None
    if isinstance(node, exp.Placeholder | exp.Parameter):
        value = bound_values(node.root(), select.query.result.parameters).get(id(node))
    if isinstance(value, date) or (isinstance(value, str) and value[4:5] == value[7:8] == "-"):
        with suppress(ValueError):
            return moment(value).date() if moment(value).time() == time() and moment(value).year < 9999 else None
    return None


def _is_the_day_after(select: Select, day: date, test: exp.Expr) -> bool:
    """`BETWEEN '2031-03-01' AND '2031-04-01'` is all of March."""
    lasts = {reading.last for period in select.question.periods for reading in period.readings}
    return not isinstance(test, exp.EQ) and day not in lasts and (day.day == 1 or day - timedelta(1) in lasts)


def _has_times(select: Select, found: Field) -> bool | None:
    """By the values shown, else by the declared type, else by the name."""
    names = [name.lower() for name in select.query.result.columns]
    if found.column in names:
        with suppress(ValueError, AttributeError):
            cells = [row[names.index(found.column)] for row in select.query.result.rows[:200]]
            if shown := [cell for cell in cells if cell is not None]:
                return any(moment(cell).time() != time() for cell in shown) or (isinstance(shown[0], datetime) and None)
    kind = found.source.declared.types.get(found.column, "")
    if kind == "date":
        return False
    words = naming.words_of(select.joined.name_of(found))
    return "time" in kind or naming.has(words[-1:], "moments") or naming.has(words, "moment_types") or None


def _whole_day(test: exp.Expr, column: exp.Expr, day: date, probe: Probe) -> str | None:
    def rewrite(in_copy: InCopy) -> None:
        first, following = (exp.Literal.string(str(each)) for each in (day, day + timedelta(1)))
        rest = exp.and_(in_copy(column).copy() >= first, in_copy(column).copy() < following)
        in_copy(test).replace(exp.paren(exp.or_(in_copy(test).copy(), rest)))

    return probe.compare_rewritten("With all of that day", rewrite)
