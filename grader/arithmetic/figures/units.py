"""A figure of the right size can still be in the wrong currency, for the wrong stretch of time, or of other things."""

from collections.abc import Mapping

from groundrule.grader.arithmetic.binding.naming import can_hold
from groundrule.grader.arithmetic.figures.agreement import HUNDRED, Target
from groundrule.grader.arithmetic.figures.quantities import measured, of_column
from groundrule.grader.arithmetic.figures.readings import Reading
from groundrule.grader.arithmetic.figures.search import Search
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.tables.columns import Column
from groundrule.text.units import UNITS
from groundrule.text.words import identifier_words, singular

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
    sign = (stated.figure.currency or "")[-1:]
    if column and column.currency and sign in _SIGNS and sign != column.currency and _is_in_one_currency(reading):
        _doubt(ruling, f"{column} is in {column.currency}, not {sign}.")
        return
    if (
        column is None
        or reading.quantity.form not in ("amount", "gap")
        or "×" in reading.quantity.operation
        or "/" in reading.quantity.operation
    ):
        return
    words = column.phrases[0][0]
    stored = next((_PERIODS[word] for word in words if word in _PERIODS), None)
    said = next((word for word in map(singular, target.phrasing.per[:1]) if word in _PERIODS.values()), None)
    if reading.factor == column.scale and (divisor := _another_divisor(column, target.phrasing.per)):
        _doubt(ruling, f"{column} is not per {' '.join(divisor)}.")
        ends = (token.end for token in stated.passage.tokens[stated.last :] if token.key == divisor[-1])
        ruling.marked = (stated.figure.start, next(ends, stated.figure.end))
    elif noun := _another_thing(target, reading):
        _doubt(ruling, f"{stated.figure.value:,} is a sum of {column}, not a count of {noun}.")
        ruling.marked = (stated.figure.start, stated.passage.tokens[target.phrasing.noun_end].end)
    elif stored and said and stored != said and len(reading.quantity.rows or ()) == 1:
        per = (
            n for n in range(stated.last, len(stated.passage.tokens)) if stated.passage.key(n) in listed("period_words")
        )
        _doubt(ruling, f"{column} is for a {stored}, not a {said}.")
        ruling.marked = (stated.figure.start, stated.passage.tokens[next(per, stated.last)].end)


def _doubt(ruling: Ruling, message: str) -> None:
    ruling.status, ruling.kind, ruling.message = "review", "unit", message


def _is_in_one_currency(reading: Reading) -> bool:
    """Anything multiplied may have been converted."""
    quantity = reading.quantity
    multiplies = "×" in quantity.operation or (quantity.measure is not None and quantity.measure.recipe == "product")
    return not multiplies and all(leaf.column is None or leaf.column.kind != "rate" for leaf in quantity.leaves())


def _another_divisor(column: Column, per: list[str]) -> list[str] | None:
    """ "Per tonne", of a price per kilogram."""
    if not per:
        return None
    words = identifier_words(column.name)
    stored = UNITS.get(words[-1]) if len(words) > 1 and (column.currency or "per" in words) else None
    spellings = (said for said in (per, per[:1]) if " ".join(said) in UNITS)
    said = next(spellings, None) if stored else None
    unit = UNITS[" ".join(said)] if said else None
    return said if stored and unit and unit is not stored and unit.dimension == stored.dimension else None


def _another_thing(target: Target, reading: Reading) -> str | None:
    """`sum(quantity) AS units FROM orders` tells units from orders, so "383 orders" is not that column's."""
    column, binding, noun = reading.quantity.column, reading.binding, target.phrasing.noun
    if column is None or binding is None or len(noun) != 1 or target.stated.figure.kind != "plain":
        return None
    own, source = column.phrases[0][0], column.phrases[-1][0]
    names_what_it_counts = len(own) == 1 and singular(own[0]) != own[0] and own[0] in binding.scene.text
    tables = column.table.outline.tables if column.table.outline else []
    is_summed = source[-1:] == ["sum"] and names_what_it_counts
    return noun[0] if is_summed and binding.naming.strange_noun and noun[0] in tables else None


def check_scales(scene: ParsedAnswer, rulings: Mapping[PlacedFigure, Ruling]) -> None:
    """A column of fractions may as well hold small percentages, but not both: "65%" for 0.65 rules out "0.59%"."""
    percents = [
        (stated, ruling, quantity.column)
        for stated, ruling in rulings.items()
        if stated.figure.kind == "percent" and stated.figure.value and ruling.holds
        if (quantity := ruling.quantity) and quantity.form == "amount" and not quantity.operands
    ]
    of_fractions = {
        column for _, ruling, column in percents if ruling.factor == HUNDRED and ruling.status == "verified"
    }
    for stated, ruling, column in percents:
        if (
            column in of_fractions
            and ruling.factor == 1
            and abs(stated.figure.value) <= 2
            and not stated.figure.is_bound
        ):
            _doubt(ruling, f"The answer reads {column} as fractions, so {scene.quote(stated)} is 100 times too small.")


def in_another_dimension(scene: ParsedAnswer, search: Search) -> Ruling | None:
    """The very digits of a column in kilograms, given as litres."""
    figure = search.target.stated.figure
    for binding in search.bindings if figure.unit else ():
        for column in (column for column in binding.table.measures if column.unit and not can_hold(column, figure)):
            own = measured(of_column(column), binding.owners.readings[0])
            if own and column.unit and search.target.agrees(own, column.scale, strictly=True):
                message = f"{column} is in {column.unit.name}, so it does not give {scene.quote(binding.stated)}."
                marked = figure.start, figure.unit_end
                return Ruling(figure.start, figure.end, "review", own, kind="unit", message=message, marked=marked)
    return None
