"""A figure of the right size can still be in the wrong currency, or for the wrong stretch of time."""

from groundrule.grader.arithmetic.figures.agreement import Target
from groundrule.grader.arithmetic.figures.search import Reading
from groundrule.grader.arithmetic.lexicon import listed
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.text.words import singular

_SIGNS = frozenset("$€£¥₹")
_PERIODS = {
    "annual": "year",
    "yearly": "year",
    "quarterly": "quarter",
    "monthly": "month",
    "weekly": "week",
    "daily": "day",
    "hourly": "hour",
}


def check_unit(target: Target, reading: Reading, ruling: Ruling) -> None:
    """Changes the ruling if the column's name gives another currency or period."""
    stated, column = target.stated, reading.quantity.column
    if (
        column is None
        or reading.quantity.form not in ("amount", "gap")
        or "×" in reading.quantity.operation
        or "/" in reading.quantity.operation
    ):
        return
    sign = (stated.figure.currency or "")[-1:]
    words = column.phrases[0][0]
    stored = next((_PERIODS[word] for word in words if word in _PERIODS), None)
    said = next((word for word in map(singular, target.phrasing.per[:1]) if word in _PERIODS.values()), None)
    if column.currency and sign in _SIGNS and sign != column.currency:
        ruling.status, ruling.kind = "review", "unit"
        ruling.message = f"{column} is in {column.currency}, not {sign}."
    elif stored and said and stored != said and len(reading.quantity.rows or ()) == 1:
        per = (
            n for n in range(stated.last, len(stated.passage.tokens)) if stated.passage.key(n) in listed("period_words")
        )
        ruling.status, ruling.kind = "review", "unit"
        ruling.message = f"{column} is for a {stored}, not a {said}."
        ruling.marked = (stated.figure.start, stated.passage.tokens[next(per, stated.last)].end)
