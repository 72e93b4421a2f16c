"""From a call in the tree to the date function that it stands for."""

from dataclasses import replace
from datetime import datetime

from sqlglot import exp

from groundrule.grader.query.sql import datetimes
from groundrule.grader.query.sql.datetimes import Function
from groundrule.grader.query.sql.plan import Term

_TO_MOMENT = {"tsordstotimestamp", "tsordstodatetime", "timestamp", "datetime", "timestrtotime", "julianday"}

_TO_DAY = {"tsordstodate", "date", "datestrtodate"}

_SIGNS = {
    kind + verb: sign
    for kind in ("date", "datetime", "timestamp", "tsords")
    for verb, sign in (("add", 1), ("sub", -1))
}


def date_function(node: exp.Expr, kind: str, given: dict[str, Term]) -> tuple[Function, list[Term]] | None:
    parts = list(given.values())
    unit_node = node.args.get("unit")
    unit = datetimes.unit_named(unit_node.name) if unit_node else ""
    if kind in _TO_DAY or kind in _TO_MOMENT:
        finish = datetimes.midnight if kind in _TO_DAY else datetimes.moment
        modifiers = [part.value for part in parts[1:] if "/" not in part.value]
        return Function(lambda value: finish(datetimes.modified(value, modifiers))), parts[:1]
    if kind in ("extract", "date_part", "datepart"):
        name = node.this.name if kind == "extract" else parts[0].value
        return datetimes.PARTS[datetimes.unit_named(name)], parts[-1:]
    if kind in datetimes.PARTS:
        return datetimes.PARTS[kind], parts[:1]
    if kind.endswith("trunc") and unit_node:
        week_start = {"monday": 0, "sunday": 6}[unit] if isinstance(unit_node, exp.WeekStart) else None
        return datetimes.truncation(unit if week_start is None else "week", week_start or 0), [given["this"]]
    if kind in ("timetostr", "tochar", "strftime"):
        if isinstance(parts[0].value, str) and "%" in parts[0].value:
            parts[:2] = parts[1], parts[0]
        written, steps = datetimes.formatting(parts[1].value), [part.value for part in parts[2:]]
        return replace(written, apply=lambda value: written.apply(datetimes.modified(value, steps))), parts[:1]
    return _date_arithmetic(kind, unit, given)


def _date_arithmetic(kind: str, unit: str, given: dict[str, Term]) -> tuple[Function, list[Term]] | None:
    parts = list(given.values())
    if kind == "interval":
        return Function(lambda amount: datetimes.interval(amount, unit)), parts
    if kind in _SIGNS or kind == "addmonths":
        unit, sign = unit or ("month" if kind == "addmonths" else "day"), _SIGNS.get(kind, 1)
        moved = Function(lambda value, amount: datetimes.add(value, datetimes.interval(amount, unit).times(sign)))
        return moved, [given["this"], given["expression"]]
    if kind in ("datediff", "timestampdiff", "datetimediff"):
        apart = Function(lambda later, earlier: datetimes.difference(later, earlier, unit or "day"))
        return apart, [given["this"], given["expression"]]
    if kind == "lastday":
        return Function(lambda value: datetimes.last_day(value, unit or "month"), grain=unit or "month"), parts[:1]
    if kind == "datefromparts":
        return Function(lambda *fields: datetime(*map(int, fields))), parts  # type: ignore[arg-type]
    if kind in ("strtodate", "strtotime"):
        return Function(datetime.strptime), parts[:2]
    return None
