"""Working out what a column is: a measure or a label, in what unit, and by which words it goes."""

import re
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from groundrule.grader.lexicon import ABBREVIATIONS, listed
from groundrule.grader.tables.cells import written_number
from groundrule.grader.tables.columns import Column
from groundrule.text.dates import WrittenDate, as_date, completed, find_dates
from groundrule.text.units import UNITS, Unit
from groundrule.text.words import FUNCTION_WORDS, identifier_words, singular

if TYPE_CHECKING:
    from groundrule.grader.tables.outline import Expression

_MONEY, _RATE, _COUNT = listed("money_columns"), listed("rate_columns"), listed("count_columns")
_NOT_ADDITIVE, _CHANGE, _KEYS = listed("not_additive_columns"), listed("change_columns"), listed("key_columns")
_LOW_IS_GOOD = listed("low_is_good")
_SCALES = {"thousand": 3, "k": 3, "000": 3, "million": 6, "mn": 6, "billion": 9, "bn": 9, "micro": -6}
_CURRENCIES = {"dollars": "$", "euros": "€", "gbp": "£", "jpy": "¥", "inr": "₹"}
_DATE_PARTS = {
    "year": (listed("year_columns"), range(1000, 2100)),
    "quarter": (listed("quarter_columns"), range(1, 5)),
    "month": (listed("month_columns"), range(1, 13)),
    "week": (listed("week_columns"), range(54)),
    "hour": (listed("hour_columns"), range(24)),
}


def profile(column: Column, description: str, unit: str, expression: "Expression | None", caption: str) -> None:
    """Fill in what the column's name, description, SQL and first cells tell."""
    name = identifier_words(re.sub(r"(?i)count_star", "count", column.name))
    own = [ABBREVIATIONS.get(word, word) for word in name]
    told = identifier_words(description.partition(";")[0])
    column.phrases = [(_content(own), 1.0), (_content(told), 1.0)] if told else [(_content(own), 1.0)]
    if expression and expression.words:
        source = [ABBREVIATIONS.get(word, word) for word in dict.fromkeys(expression.words)]
        # A column worked out from several others is not called by the name of any one of them.
        trust = 0.55 if expression.subtracts or expression.divides or expression.adds else 0.7
        column.phrases.append((_content([*source, expression.aggregate or ""]), trust))
    column.whole_numbers = all(value == value.to_integral_value() for value in column.numbers)
    _read_role(column, own, expression)
    if column.role == "measure":
        _read_nature(column, [*identifier_words(unit), *own, *told], expression)
        _read_scale(column, [*identifier_words(unit), *own, *told], caption)
        dates = find_dates(column.name.replace("_", " "))
        column.heading_date = completed(_merged(dates)) if dates else None


def _content(words: list[str]) -> list[str]:
    return [word for word in words if word and word not in FUNCTION_WORDS] or words


def _merged(dates: list[WrittenDate]) -> WrittenDate:
    parts: dict[str, Any] = {part: value for written in reversed(dates) for part, value in written.parts().items()}
    return WrittenDate(**parts)


def _read_role(column: Column, name: list[str], expression: "Expression | None") -> None:
    sample, aggregate = column.sample, expression.aggregate if expression else None
    if len(column.numbers) * 2 <= len(sample) or not sample:
        dated = sum(as_date(cell) is not None for cell in sample[:8])
        column.role = "date" if dated * 2 > len(sample[:8]) else "label"
        return
    column.role = "measure"
    if not column.whole_numbers or aggregate not in (None, "group", "rank"):
        return
    is_an_amount = (expression is not None and (expression.rescaled or expression.divides)) or (
        len(name) > 1 and len(name[-1]) == 1
    )
    for part, (names, possible) in (
        () if is_an_amount and not (expression and expression.date_part) else _DATE_PARTS.items()
    ):
        called_so = (expression and expression.date_part == part) or (name and names.issuperset(name[-1:]))
        if called_so and all(int(value) in possible for value in column.numbers):
            column.role, column.date_part = "date", part
            return
    leads_a_grouping = aggregate == "group" and column.index == 0
    is_a_flag = column.index == 0 and len(column.table.rows) == 2 and set(column.numbers) == {0, 1}
    is_serial = len(column.numbers) > 4 and all(b - a == 1 for a, b in pairwise(column.numbers))
    if is_serial or is_a_flag or leads_a_grouping or aggregate == "rank" or (name and name[-1] in _KEYS):
        column.role = "key"


def _read_nature(column: Column, words: list[str], expression: "Expression | None") -> None:
    named = {singular(word) for word in words}
    aggregate = expression.aggregate if expression else None
    divides = expression is not None and expression.divides
    texts = [figure for cell in column.sample if isinstance(cell, str) and (figure := written_number(cell))]
    is_a_rate = _RATE & (set(words) if column.whole_numbers else named)  # `conversions` are counted.
    source = None if is_a_rate else expression  # `avg(has_meter) AS share` is not in metres.
    column.unit = _unit(column, words, source) or next((figure.unit for figure in texts), None)
    in_percent = sum(figure.kind == "percent" for figure in texts) * 2 > len(column.numbers)
    reads = column.phrases[-1][0] if expression and not (divides or expression.tests) else ()
    of_money = named & _MONEY or _CURRENCIES.keys() & set(reads)
    marked = {"%", "percent", "percentage"} & named or in_percent
    marked = marked or (
        expression is not None
        and divides
        and expression.times_hundred
        and not column.unit
        and not named & _MONEY
        and "per" not in words
    )
    if marked or (is_a_rate and not named & _MONEY and not column.unit and aggregate != "count"):
        column.kind, column.unit = "rate", None
        column.in_hundredths = expression.times_hundred if expression else in_percent
    elif aggregate == "count" and not divides:
        column.kind, column.unit = "count", None
    elif column.unit is UNITS["cents"] or (of_money and not column.unit and not named & _COUNT):
        column.kind = "money"
    elif named & _COUNT and not column.unit and not divides:
        column.kind = "count"
    elif (
        not column.unit
        and not column.whole_numbers
        and len(column.numbers) > 1
        and all(0 <= v <= 1 for v in column.numbers)
    ):
        column.kind = "rate"
    column.in_basis_points = "bps" in words
    column.kind = "rate" if column.in_basis_points else column.kind
    is_converted = expression is None or expression.rescaled or expression.multiplies
    sourced = [sign for word, sign in _CURRENCIES.items() if not is_converted and word in column.phrases[-1][0]]
    column.currency = next(
        (sign for word, sign in _CURRENCIES.items() if word in words), sourced[0] if len(sourced) == 1 else None
    )
    column.additive = (column.kind == "rate" and _adds_up_to_a_whole(column.numbers)) or not (
        column.kind == "rate"
        or named & _NOT_ADDITIVE
        or aggregate in ("average", "median", "minimum", "maximum")
        or divides
    )
    column.is_a_moment = _is_a_point_in_time(words)
    column.additive &= not column.is_a_moment
    column.is_change = bool(named & _CHANGE) or (expression is not None and expression.subtracts)
    column.low_is_good = bool(named & _LOW_IS_GOOD)
    column.high_is_good = bool(named & listed("high_is_good")) and not column.low_is_good


def _is_a_point_in_time(words: list[str]) -> bool:
    """ "Minute of the shift" says when, and "minutes of downtime" how long."""
    return any(
        word in UNITS
        and UNITS[word].dimension == "time"
        and singular(word) == word
        and len(word) > 3
        and following == "of"
        for word, following in pairwise(words)
    )


def _adds_up_to_a_whole(shares: list[Decimal]) -> bool:
    return len(shares) > 2 and any(abs(sum(shares) / whole - 1) < 0.006 for whole in (Decimal(1), Decimal(100)))


def _unit(column: Column, words: list[str], expression: "Expression | None") -> Unit | None:
    if any(isinstance(cell, timedelta) for cell in column.sample[:1]):
        return UNITS["seconds"]
    if _CURRENCIES.keys() & set(words) and not any(UNITS.get(word) is UNITS["cents"] for word in words):
        return None  # `eur_kg` is a price.
    if column.name.lower().endswith(("_p", "_c")) and column.whole_numbers and _MONEY & set(map(singular, words)):
        return UNITS["cents"]
    if (
        expression
        and not expression.rescaled
        and not expression.divides
        and not expression.tests
        and expression.aggregate != "count"
    ):
        words = [*words, *(word for word in expression.words if word in UNITS and word not in listed("period_words"))]
    for position, word in enumerate(words):
        before = words[position - 1] if position else ""
        counts_periods = before.isdigit() and word not in ("s", "ms")  # `sales_30d`, and not `p95_s`
        if word not in UNITS or before in listed("before_no_unit") or counts_periods:
            continue
        # "min" leads a name as "minimum", a lone letter needs a word before it, and "month" is a period.
        closes_the_name = 0 < position == len(identifier_words(column.name)) - 1 and word in listed("unit_letters")
        spelled = (position or (len(word) > 1 and (word != "min" or len(words) == 1))) and word not in listed(
            "no_units"
        )
        if closes_the_name or spelled:
            return UNITS[word]
    return None


def _read_scale(column: Column, words: list[str], caption: str) -> None:
    if column.kind == "rate":
        return
    in_money = column.kind == "money" and column.name.lower().endswith(("_m", "_mm"))
    if in_money or re.search(r"[$€£]\s?m\b", column.name, re.IGNORECASE):
        words = ["million"]
    from_caption = [word for word in identifier_words(caption) if len(word) > 2]
    powers = (_SCALES[singular(word)] for word in [*words, *from_caption] if singular(word) in _SCALES)
    column.scale = Decimal(10) ** (0 if "per" in words else next(powers, 0))
