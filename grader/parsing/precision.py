"""Which values a written figure stands for, and how easily one of them turns up by chance."""

from decimal import Decimal
from enum import IntEnum

from groundrule.text.figures import Figure

INFINITY = Decimal("Infinity")
_LEAST_CHANCE, _BOUND_CHANCE = 1e-4, 0.15


class Fit(IntEnum):
    NONE = 0
    MARGINAL = 1
    """Just outside what rough words allow. People differ on where that ends."""
    LOOSE = 2
    """A true writer might have put it so: rounded with no hedge, or worked out from rounded cells."""
    EXACT = 3


def fit(figure: Figure, value: Decimal, is_derived: bool) -> Fit:
    """`value` has the figure's scale applied."""
    low, high = interval(figure)
    size = abs(figure.value)
    if figure.is_bound and figure.value < 0 and not low <= value <= high:
        low, high = (
            (-INFINITY, figure.value) if figure.is_lower_bound else (figure.value, INFINITY)
        )  # Said of its size.
    if low <= value <= high:
        return Fit.LOOSE if figure.is_bound and abs(value - figure.value) > max(size, figure.step) else Fit.EXACT
    miss = min(abs(value - low), abs(value - high))
    is_rough = figure.kind == "fraction" or (figure.kind == "multiple" and figure.step >= 1)
    if figure.is_bound:
        return Fit.MARGINAL if miss < min(figure.step / 2, size / 50) else Fit.NONE
    if is_derived and not is_rough and value != value.to_integral_value() and miss < min(figure.step / 2, size / 25):
        return Fit.LOOSE
    if figure.hedge or is_rough:
        return Fit.MARGINAL if miss <= (high - low) / 3 else Fit.NONE
    place = round_step(figure)
    looks_rounded = place >= 100 * figure.step and size >= 10 * place
    return Fit.LOOSE if looks_rounded and abs(value - figure.value) <= place / 2 else Fit.NONE


def reach(figure: Figure) -> tuple[Decimal, Decimal]:
    """No value outside this fits at all."""
    low, high = interval(figure)
    if figure.is_bound:
        return (-INFINITY, INFINITY) if figure.value < 0 else (low - figure.step, high + figure.step)
    margin = max(high - low, round_step(figure) if abs(figure.value) >= 10 * round_step(figure) else 0)
    return low - margin, high + margin


def chance(figure: Figure) -> float:
    """That an unrelated value of about its size agrees: next to none for 48,213, and one in nine for 3."""
    if figure.is_bound:
        return _BOUND_CHANCE
    low, high = interval(figure)
    return max(_LEAST_CHANCE, float((high - low) / (3 * max(abs(figure.value), high - low, figure.step))))


def round_step(figure: Figure) -> Decimal:
    """The place that a figure may have been rounded to: 100 for "1,200", and 5 for "35"."""
    if figure.step < figure.scale or not figure.value:
        return figure.step
    place = Decimal(1).scaleb(int(figure.value.normalize().as_tuple().exponent))
    return place * 5 if place == figure.step and figure.value % (place * 5) == 0 else max(place, figure.step)


def leeway(figure: Figure) -> tuple[Decimal, Decimal]:
    """How far off a figure may be: as written, and with a word such as "about"."""
    size = abs(figure.value)
    if figure.kind == "fraction":
        return min(size / 12, Decimal("0.025")), min(size / 8, Decimal("0.045"))
    if figure.kind == "multiple" and figure.step >= 1:
        return min(size / 12, figure.step / 2), min(size / 7, max(figure.step * Decimal("0.6"), size / 20))
    rounded = min(round_step(figure) / 2, size * Decimal("0.12"))
    return figure.step / 2, max(figure.step * Decimal("0.75"), rounded, min(size / 50, figure.step * 5))


def interval(figure: Figure) -> tuple[Decimal, Decimal]:
    """The values that the figure stands for. A bound is open on one side."""
    value, (exact, loose) = figure.value, leeway(figure)
    wide = max(loose * Decimal("1.5"), abs(value) / 25)
    match figure.hedge:
        case "about":
            return value - loose, value + loose
        case "nearly":
            return (value - wide, value + exact) if value >= 0 else (value - exact, value + wide)
        case "just_over":
            return value - exact / 4, value + max(wide, figure.step if figure.kind == "plain" else wide)
        case "over" | "at_least":
            return value, INFINITY
        case "under" | "at_most":
            return -INFINITY, value
    return value - exact, value + exact
