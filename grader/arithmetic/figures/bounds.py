"""A bound such as "less than twice" is true of many values, but a writer says it of one that lies close by."""

from collections.abc import Iterable
from decimal import Decimal

from groundrule.grader.arithmetic.figures.agreement import Target
from groundrule.grader.arithmetic.figures.readings import Reading

_NEAR = Decimal(1) / 4
_CLOSE = Decimal(1) / 6
"""Both are shares of the bound."""


def holds_from_afar(target: Target, reading: Reading) -> bool:
    """Then a value nearer to the bound, on either side of it, is likelier to be the one meant."""
    figure = target.stated.figure
    return figure.is_bound and figure.kind in ("multiple", "fraction") and not _is_within(_NEAR, target, reading)


def just_across(target: Target, misses: Iterable[Reading | None]) -> Reading | None:
    """Of readings that do not fit the bound, one that the opposite bound would."""
    return next((miss for miss in misses if miss and _is_within(_CLOSE, target, miss)), None)


def _is_within(share: Decimal, target: Target, reading: Reading) -> bool:
    size = abs(target.stated.figure.value)
    return abs(abs(reading.quantity.value * reading.factor) - size) < share * size
