"""The days that a query looks at, and how finely its rows are dated."""

from dataclasses import dataclass
from datetime import timedelta
from functools import reduce
from operator import and_

from groundrule.grader.query.queries import Query
from groundrule.grader.query.sql.days import (
    EARLIEST,
    EVERY_DAY,
    LATEST,
    Days,
    between,
    days_by_column,
    ends,
    grain_named,
    is_about_time,
)
from groundrule.text.dates import as_date

_GRAINS = ("day", "week", "month", "quarter", "year")


@dataclass(frozen=True)
class DateFilter:
    """The days that one set of a query's rows is limited to, and by which column."""

    column: str
    days: Days
    alone: bool = True
    """No other date column limits the same rows."""


def date_filters(query: Query) -> list[DateFilter]:
    found = []
    for rows in query.plan.slices:
        limits = {axis: days for axis, days in days_by_column(rows).items() if days != EVERY_DAY}
        found += [DateFilter(axis.rpartition(".")[2], days, len(limits) == 1) for axis, days in limits.items()]
        if len(limits) > 1 and (shared := reduce(and_, limits.values())):
            found.append(DateFilter("", shared, alone=False))
    return found


def grain_of_rows(query: Query) -> str | None:
    """How finely the rows are dated, if they are. The top few by some measure do not cover any period."""
    cuts = [cut for cut in query.plan.cuts if cut.outermost and query.drops_rows(cut)]
    if any(cut.sort and cut.sort.term.aggregates and not is_about_time(cut.sort.term) for cut in cuts):
        return None
    outputs = query.plan.outputs
    grains = [
        term.time_expr.grain
        if term.time_expr and term.time_expr.at
        else grain_named(term.names[0])
        if term.names
        else "day"
        for term in outputs
        if is_about_time(term) and not term.aggregates and not (term.time_expr and term.time_expr.shape == "intraweek")
    ]
    for position in range(len(query.result.columns)):
        shown = outputs[position] if not query.plan.star and position < len(outputs) else None
        if not (shown and (shown.aggregates or is_about_time(shown))) and as_date(query.sample(position)):
            grains.append("day")
    if query.plan.star and not query.result.rows:
        return "day"
    return min((grain or "day" for grain in grains), key=_GRAINS.index, default=None)


def spell_days(days: Days) -> str:
    if not days:
        return "no day"
    first, last = ends(days)
    if days != between(first, last):
        run = days >> (first - EARLIEST).days
        first_end = first + timedelta((~run & run + 1).bit_length() - 2)
        if (last - first).days > 36_500 and first.year == EARLIEST.year and first_end.year == first.year:
            return f"{first.day} {first:%B} to {first_end.day} {first_end:%B} of every year"
        return f"parts of {spell_days(between(first, last))}"
    if first == EARLIEST:
        return "all time" if last == LATEST else f"everything up to {last}"
    return f"everything from {first}" if last == LATEST else str(first) if first == last else f"{first} to {last}"
