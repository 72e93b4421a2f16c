"""What a phrase about time means, and the days that it stands for once we know what day it is."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from groundrule.calendar import Calendar
from groundrule.text.calendar_units import MONTHS_IN, ONE_DAY, end_of, shift, start_of
from groundrule.text.dates import WrittenDate

_ROUND_DAYS = {"month": 30, "quarter": 90, "year": 365}
_MONDAY, _SATURDAY, _SUNDAY = 0, 5, 6


class DayRange(NamedTuple):
    """Both ends included. None is an open end."""

    first: date | None
    last: date | None


Readings = Callable[[date, Calendar], list[DayRange]]


@dataclass(frozen=True, slots=True)
class Meaning:
    key: str
    readings: Readings = lambda today, calendar: []
    """The likeliest first. There are none for what no calendar can settle, such as "last season"."""
    relative: bool = True
    doubtful: bool = False
    written: WrittenDate | None = None
    """For a date that is named and no more."""
    is_year: bool = False

    @property
    def lacks_year(self) -> bool:
        written = self.written
        return bool(written and not written.year and (written.month or written.quarter or written.half or written.week))


def _whole(first: date, unit: str, count: int = 1) -> DayRange:
    return DayRange(first, end_of(first, unit, count))


def _closed(ranges: Iterable[DayRange]) -> list[tuple[date, date]]:
    return [(first, last) for first, last in ranges if first and last]


def _starts(day: date, unit: str, calendar: Calendar, basis: str = "") -> list[date]:
    """Where the unit that holds `day` may be said to begin."""
    if unit not in MONTHS_IN:
        return [start_of(day, unit, weekday) for weekday in dict.fromkeys((calendar.week_start, _MONDAY, _SUNDAY))]
    fiscal = calendar.fiscal_year_start
    months = {"fiscal": (fiscal,), "calendar": (1,)}.get(basis) or ((1, fiscal) if unit == "year" else (fiscal, 1))
    return [start_of(day, unit, year_start=month) for month in dict.fromkeys(months)]


def stepped(unit: str, steps: int, basis: str = "") -> Meaning:
    """This month, last quarter, the year before last."""

    def readings(today: date, calendar: Calendar) -> list[DayRange]:
        if unit == "weekend":
            saturday = shift(start_of(today, "week", _SATURDAY), "week", steps + (today.weekday() < _SATURDAY))
            saturdays = [shift(saturday, "week", more) for more in ((0,) if steps else (0, -1))]
            # Many trades count the Friday in.
            return [_whole(day, "day", 2) for day in saturdays] + [_whole(day - ONE_DAY, "day", 3) for day in saturdays]
        found = [_whole(shift(first, unit, steps), unit) for first in _starts(today, unit, calendar, basis)]
        return found + (rolling(unit, steps).readings(today, calendar) if unit == "week" and abs(steps) == 1 else [])

    return Meaning(f"{basis} {unit}{steps:+}".strip(), readings, is_year=unit == "year")


def to_date(unit: str, basis: str = "") -> Meaning:
    def readings(today: date, calendar: Calendar) -> list[DayRange]:
        return [DayRange(first, today) for first in _starts(today, unit, calendar, basis)]

    return Meaning(f"{basis} {unit} to date".strip(), readings)


def rolling(unit: str, count: int, complete: bool = False) -> Meaning:
    """The last 3 months (a negative count) or the next 3, with or without the one that has begun."""

    def readings(today: date, calendar: Calendar) -> list[DayRange]:
        far, size, starts = shift(today, unit, count), abs(count), _starts(today, unit, calendar)
        whole = [_whole(shift(first, unit, count if count < 0 else 1), unit, size) for first in starts]
        if complete:
            return whole
        found = []
        for edge in dict.fromkeys(
            (far, shift(today, "day", count * _ROUND_DAYS[unit]) if unit in _ROUND_DAYS else far)
        ):
            if count < 0:
                found += [DayRange(edge + ONE_DAY, today), DayRange(edge, today), DayRange(edge, today - ONE_DAY)]
            else:
                found += [DayRange(today, edge), DayRange(today, edge - ONE_DAY), DayRange(today + ONE_DAY, edge)]
        for first in starts:
            for units in (size, size + 1) if size > 1 else ():
                begun = DayRange(shift(first, unit, 1 - units), today)
                found.append(begun if count < 0 else DayRange(today, end_of(first, unit, units)))
        return found + whole

    days_or_months = {"week": ("day", 7), "fortnight": ("day", 14), "year": ("month", 12)}
    name, factor = (unit, 1) if complete else days_or_months.get(unit, (unit, 1))
    return Meaning(f"{count * factor:+} {'whole ' * complete}{name}s", readings)


def ago(unit: str, count: int) -> Meaning:
    whole = stepped(unit, -count)

    def readings(today: date, calendar: Calendar) -> list[DayRange]:
        return [*whole.readings(today, calendar), _whole(shift(today, unit, -count), "day")]

    return replace(whole, readings=readings, doubtful=unit != "day")


def _in_year(written: WrittenDate, year: int, calendar: Calendar) -> list[DayRange]:
    with suppress(ValueError):  # 29 February, or week 53
        if written.month:
            return [_whole(date(year, written.month, written.day or 1), "day" if written.day else "month")]
        if written.week:
            return [_whole(date.fromisocalendar(year, written.week, 1), "week")]
        unit, place = ("quarter", written.quarter) if written.quarter else ("half", written.half)
        month = calendar.fiscal_year_start
        # A fiscal year goes by the year in which it ends, or by the one in which it begins.
        fiscal = [date(year - 1, month, 1), date(year, month, 1)] if month > 1 else [date(year, 1, 1)]
        plain = [date(year, 1, 1)]
        if place is None:
            return [_whole(first, "year") for first in (fiscal if written.fiscal else plain + fiscal)]
        return [_whole(shift(first, unit, place - 1), unit) for first in fiscal + ([] if written.fiscal else plain)]
    return []


def _occurrences(written: WrittenDate, near: date, calendar: Calendar) -> list[tuple[date, date]]:
    """Each time around `near` that a date with no year comes round, in order."""
    if written.month or written.quarter or written.half or written.week:
        years = range(near.year - 2, near.year + 3)
        return sorted({found for year in years for found in _closed(_in_year(written, year, calendar))})
    if written.day:
        days = [shift(near, "day", step) for step in range(-62, 63)]
        return [(day, day) for day in days if day.day == written.day]
    first = start_of(near, "week", written.weekday or 0)
    return [(day, day) for day in (shift(first, "week", step) for step in range(-2, 3))]


def named(written: WrittenDate, step: int | None = None) -> Meaning:
    """July, Q3 2025 or Friday; with a step, last July or next Friday."""
    key = " ".join(["fiscal"] * written.fiscal + [f"{part}={value}" for part, value in written.parts().items()])

    def readings(today: date, calendar: Calendar) -> list[DayRange]:
        if written.year:
            return _in_year(written, written.year, calendar)
        found = []
        two_ways = bool(written.quarter or written.half) and not written.fiscal
        for counted_by in dict.fromkeys((calendar, replace(calendar, fiscal_year_start=1) if two_ways else calendar)):
            found += _nearest(_occurrences(replace(written, fiscal=True), today, counted_by), today, step)
        return found

    is_year = written.parts().keys() == {"year"}
    key += "" if step is None else f"{step:+}"
    return Meaning(key, readings, not written.year, written.doubtful, written if step is None else None, is_year)


def _nearest(times: list[tuple[date, date]], today: date, step: int | None) -> list[DayRange]:
    past = [time for time in times if time[1] < today][::-1]
    now = [time for time in times if time[0] <= today <= time[1]]
    coming = [time for time in times if time[0] > today]
    if step is None or step == 0:
        this_year = [time for time in times if time[0].year == today.year][:1] if step == 0 and len(now) < 1 else []
        barely_begun = not now or today - now[0][0] <= (now[0][1] - now[0][0]) / 2
        chosen = now + (past[:1] if barely_begun else []) + ([] if now else coming[:1])
        chosen.sort(key=lambda time: time not in this_year)
    elif step < 0:
        # "Last March", said in May, may be two months back or fourteen.
        chosen = past[: 1 + (bool(past) and past[0][0].year == today.year and not now)]
    else:
        chosen = coming[: 1 + (bool(coming) and coming[0][0].year == today.year and not now)]
    return [DayRange(*time) for time in chosen]


def within(inner: Meaning, outer: Meaning) -> Meaning:
    """Q3 of last year, or Tuesday of last week."""
    written = inner.written
    assert written is not None
    if outer.written and outer.written.year:
        return named(replace(written, year=outer.written.year, fiscal=written.fiscal or outer.written.fiscal))

    def readings(today: date, calendar: Calendar) -> list[DayRange]:
        return [
            DayRange(*time)
            for first, last in _closed(outer.readings(today, calendar))
            for time in _occurrences(written, first, calendar)
            if first <= time[0] and time[1] <= last
        ]

    return Meaning(f"{inner.key} of {outer.key}", readings)


def joined(first: Meaning, last: Meaning) -> Meaning:
    """From one to the other. An end with no year takes the year that makes the range shortest."""

    def readings(today: date, calendar: Calendar) -> list[DayRange]:
        found: list[tuple[date, date]] = []
        if first.written and not first.written.year:
            for _, end in _closed(last.readings(today, calendar)):
                found += [(time[0], end) for time in _occurrences(first.written, end, calendar) if time[0] <= end][-1:]
        elif last.written and not last.written.year:
            for start, _ in _closed(first.readings(today, calendar)):
                found += [(start, end) for _, end in _occurrences(last.written, start, calendar) if end >= start][:1]
        else:
            starts, ends = (_closed(side.readings(today, calendar)) for side in (first, last))
            found = [(start, end) for start, _ in starts for _, end in ends if start <= end]
        # One that is under way comes before one that is over.
        return [DayRange(*time) for time in sorted(found, key=lambda time: not time[0] <= today <= time[1])]

    pinned = any(not side.relative and other.written for side, other in ((first, last), (last, first)))
    relative = not pinned and (first.relative or last.relative)
    doubtful = first.doubtful and last.doubtful
    if not relative:
        return Meaning(f"{first.key} to {last.key}", lambda _, calendar: readings(date.min, calendar), False, doubtful)
    return Meaning(f"{first.key} to {last.key}", readings, relative, doubtful)


def derived(name: str, whole: Meaning, derive: Callable[[date, date], list[DayRange]]) -> Meaning:
    def readings(today: date, calendar: Calendar) -> list[DayRange]:
        return [found for first, last in _closed(whole.readings(today, calendar)) for found in derive(first, last)]

    return Meaning(f"{name} {whole.key}", readings, whole.relative, whole.doubtful)


BOUNDS: dict[str, Callable[[date, date], list[DayRange]]] = {
    "since": lambda first, last: [DayRange(first, None), DayRange(last + ONE_DAY, None)],
    "after": lambda first, last: [DayRange(last + ONE_DAY, None)],
    "before": lambda first, last: [DayRange(None, first - ONE_DAY)],
    "until": lambda first, last: [DayRange(None, last), DayRange(None, first - ONE_DAY)],
    "as of": lambda first, last: [DayRange(None, last), DayRange(first, last), DayRange(None, first)],
    "around": lambda first, last: [],
    "start of": lambda first, last: [DayRange(first, first)],
    "end of": lambda first, last: [DayRange(last, last)],
}


def part(whole: Meaning, unit: str, count: int) -> Meaning:
    """The first two weeks of March, or with a negative count the last two."""

    def derive(first: date, last: date) -> list[DayRange]:
        return [_whole(first if count > 0 else shift(last + ONE_DAY, unit, count), unit, abs(count))]

    # "The first week of March" may as well be its first Monday to Sunday.
    meaning = derived(f"{count:+} {unit}s of", whole, derive)
    return replace(meaning, doubtful=meaning.doubtful or unit == "week")
