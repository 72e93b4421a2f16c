"""The figures behind the report's chart over time."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

from groundrule.grader.report import Verdict

MAX_BARS = 60


@dataclass
class Bar:
    label: str
    first_day: str
    last_day: str
    verdicts: Counter[Verdict] = field(default_factory=Counter)


def bars_over_time(days: Mapping[str, Counter[Verdict]]) -> tuple[str, list[Bar]]:
    """The finest of day, week, month and year that fits, and a bar for each, with empty ones between."""
    if not days:
        return "day", []
    first, last = date.fromisoformat(min(days)), date.fromisoformat(max(days))
    span = (last - first).days
    unit = next((name for name, length in (("day", 1), ("week", 7), ("month", 30)) if span < length * MAX_BARS), "year")
    # One mistyped year must not fill the chart with empty bars.
    calendar = [first + timedelta(n) for n in range(span + 1)] if span < 365 * MAX_BARS else []
    bars: dict[str, Bar] = {}
    for day in calendar or sorted(map(date.fromisoformat, days)):
        text = day.isoformat()
        label = {"day": text, "week": str(day - timedelta(day.weekday())), "month": text[:7], "year": text[:4]}[unit]
        bar = bars.setdefault(label, Bar(label, text, text))
        bar.last_day = text
        bar.verdicts.update(days.get(text, ()))
    return unit, list(bars.values())
