"""How a business counts its days, weeks and years."""

from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

from groundrule.errors import InputError


@dataclass(frozen=True, slots=True)
class Calendar:
    time_zone: str = "UTC"
    week_start: int = 0
    """0 is Monday, as in `date.weekday()`."""
    fiscal_year_start: int = 1
    """The month in which the fiscal year begins."""

    def day_of(self, moment: date) -> date:
        """The local day of a moment. One with no time zone is taken as local already."""
        if not isinstance(moment, datetime):
            return moment
        return (moment.astimezone(ZoneInfo(self.time_zone)) if moment.tzinfo else moment).date()


def read_moment(asked_at: date | str) -> date:
    if isinstance(asked_at, date):
        return asked_at
    try:
        return datetime.fromisoformat(asked_at.strip())
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"`asked_at` must be an ISO date or time such as 2031-06-02, not {asked_at!r:.60}.") from None
