"""Whether a computed value is the written figure, given its precision, its hedge and its unit."""

from dataclasses import dataclass
from decimal import Decimal

from groundrule.grader.arithmetic.binding.phrasing import Phrasing
from groundrule.grader.arithmetic.figures.quantities import Measure, Quantity
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.grader.parsing.precision import INFINITY, interval, leeway, round_step
from groundrule.grader.tables.columns import Column
from groundrule.lazy import lazy
from groundrule.text.units import UNITS
from groundrule.text.words import stem

ONE, HUNDRED = Decimal(1), Decimal(100)
_SCALES = (Decimal(10**3), Decimal(10**6), Decimal(10**9))
_POINTS = frozenset(["point", "points", "pt", "pts"])
_SLIP = Decimal("0.25")
"""Of the last digit: what working from rounded cells can add to a derived figure."""


@dataclass
class Target:
    """A figure, ready to be compared with many quantities."""

    stated: PlacedFigure
    phrasing: Phrasing
    rounded: bool = False
    """Read as though it had "about" before it."""

    @lazy
    def allowed(self) -> tuple[Decimal, Decimal]:
        figure = self.stated.figure
        previous = self.stated.previous
        shares_a_hedge = (
            previous
            and previous.figure.hedge == "about"
            and previous.figure.kind == figure.kind
            and round_step(figure) >= 100 * figure.step
        )
        if (self.rounded or shares_a_hedge) and not figure.hedge:
            loose = leeway(figure)[1]
            return figure.value - loose, figure.value + loose
        return interval(figure)

    @lazy
    def nearby(self) -> tuple[Decimal, Decimal]:
        """A bound as a writer uses it of one value, which is not far off: "over 400" of 420."""
        figure, (low, high) = self.stated.figure, self.allowed
        reach = max(abs(figure.value) / 4, figure.step)
        return max(low, figure.value - reach) if low == -INFINITY else low, min(
            high, figure.value + reach
        ) if high == INFINITY else high

    def agrees(self, quantity: Quantity, factor: Decimal, strictly: bool = False) -> bool:
        """In size. The sign is judged apart, as the words may carry it."""
        figure, value = self.stated.figure, quantity.value * factor
        if figure.unit and figure.unit.dimension == "temperature" and factor != 1 and quantity.form == "amount":
            value += 32 if factor > 1 else -32 * factor
        low, high = self.nearby if strictly else self.allowed
        is_derived = quantity.operands or quantity.form == "quotient"
        if is_derived and figure.kind not in ("fraction", "multiple") and value != value.to_integral_value():
            if self._is_an_exact_count:
                return False
            low, high = low - figure.step * _SLIP, high + figure.step * _SLIP
        if figure.is_bound and quantity.form not in ("gap", "ratio"):
            is_strict = self.stated.passage.key(self.stated.first + 1) == "than" and figure.hedge in ("over", "under")
            return low <= value <= high and not (is_strict and value == figure.value)
        return low <= (-abs(value) if figure.value < 0 else abs(value)) <= high

    @lazy
    def _is_an_exact_count(self) -> bool:
        """Nobody rounds 2.5 to "three of them"."""
        figure, phrasing = self.stated.figure, self.phrasing
        small = figure.kind == "plain" and figure.step == 1 and abs(figure.value) < 13 and not figure.unit
        small &= figure.spelled or bool(phrasing.noun)
        return small and not (
            figure.hedge or self.rounded or phrasing.per or phrasing.is_gap or phrasing.cues & {"mean", "each"}
        )

    def factors(self, quantity: Quantity) -> list[Decimal]:
        """What turns the quantity into the figure's unit, likeliest first. Empty if nothing can."""
        figure, form, column = self.stated.figure, quantity.form, quantity.column
        if form == "written":
            return [ONE]
        if (figure.kind == "ordinal") != (form == "rank"):
            is_a_place = column is not None and (column.role == "key" or column.holds_ordinals)
            return [ONE] if is_a_place and form == "amount" and not quantity.operation else []
        if form in ("count", "rank"):
            return [ONE] if figure.kind in ("plain", "ordinal") else []
        if form == "days":
            return [UNITS["days"].size / figure.unit.size] if figure.unit and figure.unit.dimension == "time" else []
        if figure.kind in ("percent", "points", "fraction", "multiple"):
            return self._as_a_proportion(quantity)
        if form == "ratio":
            return [ONE, HUNDRED] if figure.kind == "plain" and not figure.unit and self._may_be_a_bare_ratio() else []
        if column is None:
            return []
        return self._as_an_amount(column, quantity)

    def _may_be_a_bare_ratio(self) -> bool:
        in_a_table = self.stated.passage.sentence.kind == "cell"
        return in_a_table or bool(self.phrasing.cues & {"ratio", "share"}) or bool(_POINTS & set(self.phrasing.noun))

    def _as_a_proportion(self, quantity: Quantity) -> list[Decimal]:
        kind, column = self.stated.figure.kind, quantity.column
        per_cent = HUNDRED if kind in ("percent", "points") else ONE
        if quantity.form in ("ratio", "quotient"):
            is_a_part = kind == "fraction" and not self.phrasing.is_gap and "as" not in self.phrasing.clause
            return [] if is_a_part and quantity.value > 1 else [per_cent]
        if column is None or column.kind in ("money", "count") or column.unit:
            return []
        if kind == "multiple":
            return [] if column.whole_numbers else [ONE]
        is_named = any(stem(word) in map(stem, column.phrases[0][0]) for word in self.phrasing.lead[-3:])
        is_named |= column.heading_date is not None and len(column.phrases[0][0]) == 1  # `jun` says no more than when.
        may_be_a_rate = (is_named or not column.whole_numbers) and all(abs(value) <= 100 for value in column.numbers)
        says_its_rates = column.table.outline or (
            not column.heading_date and any(c.kind == "rate" for c in column.table.measures)
        )
        too_large = not column.heading_date and any(abs(value) > 100 for value in column.numbers)
        if column.kind != "rate" and (says_its_rates or too_large) and not column.is_change and not may_be_a_rate:
            return []
        return [factor * per_cent / HUNDRED for factor in column.percent_factors]

    def _as_an_amount(self, column: Column, quantity: Quantity) -> list[Decimal]:
        figure = self.stated.figure
        if (
            quantity.measure
            and quantity.measure.recipe in ("quotient", "product")
            and len(quantity.measure.columns) == 2
        ):
            return self._as_a_formula(quantity.measure)
        if column.kind == "rate":
            if figure.kind == "money" or figure.unit:
                return [ONE] if not column.in_hundredths and "rate" in column.words else []
            factors = list(dict.fromkeys((*column.percent_factors, ONE)))
            return [*factors, *(factors[0] * factor for factor in self._as_the_figure_before(column))]
        factors = [column.scale * conversion for conversion in self._conversions(column)]
        if column.scale != 1 and figure.scale == 1 and not self._follows_a_scaled_figure():
            factors += self._conversions(column)
        if (
            figure.scale != 1
            and column.scale == 1
            and (_may_hide_a_scale(column) or column.name.lower().endswith("_m"))
        ):
            factors += _SCALES
        factors += self._as_the_figure_before(column)
        return factors

    def _follows_a_scaled_figure(self) -> bool:
        """After "$1.26M", "$480" is not in thousands."""
        previous = self.stated.previous
        return self.stated.figure.kind == "money" and previous is not None and previous.figure.scale != 1

    def _as_a_formula(self, measure: Measure) -> list[Decimal]:
        """A rate may be per 100 or per 1,000, and a product may be of a percentage."""
        first, second = measure.columns
        if measure.recipe == "product":
            own = second if second.unit and not first.unit else first
            factor = first.scale * second.scale * self._conversions(own)[0]
            return (
                [factor / HUNDRED * rate for rate in second.percent_factors] + [factor]
                if second.kind == "rate"
                else [factor]
            )
        factor = (
            first.scale
            / second.scale
            * (ONE if first.unit is second.unit and first.unit else self._conversions(first)[0])
        )
        found = [factor, *self._per_factors(second, factor)]
        figure = self.stated.figure
        is_a_count = figure.kind == "plain" and figure.step >= 1 and not figure.unit and not self.phrasing.per
        has_its_unit = (figure.unit or figure.scale != 1) and not self.phrasing.per
        return (
            found
            if is_a_count or has_its_unit or (len(found) > 1 and self.phrasing.per)
            else [*found, factor * HUNDRED, factor * _SCALES[0]]
        )

    def _as_the_figure_before(self, column: Column) -> list[Decimal]:
        """A bare figure keeps the unit and scale of the last one: "seven months, and Birch almost six"."""
        figure, previous = self.stated.figure, self.stated.previous
        if previous is None or figure.unit or figure.scale != 1 or figure.kind not in ("plain", previous.figure.kind):
            return []
        while previous.previous and not previous.figure.unit and previous.figure.scale == 1:
            previous = previous.previous
        unit, scale = previous.figure.unit, previous.figure.scale
        converts = unit is not None and column.unit is not None and unit.dimension == column.unit.dimension
        factor = column.scale / scale * (column.unit.size / unit.size if converts and unit and column.unit else 1)
        return [factor] if factor != 1 else []

    def _conversions(self, column: Column) -> list[Decimal]:
        figure = self.stated.figure
        if column.unit is UNITS["cents"]:
            return [column.unit.size] if figure.kind == "money" else [ONE] if figure.unit else [column.unit.size, ONE]
        if figure.unit and column.unit:
            factor = column.unit.size / figure.unit.size
            is_a_clock = figure.unit is UNITS["seconds"] and self.stated.passage.key(self.stated.last - 1) == ":"
            return [factor, factor / 60] if is_a_clock else [factor]  # 4:11 may be hours and minutes
        if figure.unit is UNITS["cents"]:
            return [HUNDRED]
        if figure.unit and figure.unit.dimension == "time" and column.kind is None and not column.holds_ordinals:
            smaller = [UNITS[name].size for name in ("minutes", "seconds", "hours", "days")]
            return [ONE, *(size / figure.unit.size for size in smaller if size < figure.unit.size)]
        return [ONE]

    def _per_factors(self, divisor: Column, factor: Decimal) -> list[Decimal]:
        """ "Per 1,000 visits", "per hour" of a column in minutes, or a bare percentage."""
        passage = self.stated.passage
        around = (
            other
            for place in (passage, passage.header, *passage.earlier(1), *passage.above[:1])
            if place
            for other in place.figures
        )
        found = [factor * other.figure.value for other in around if other.before in ("per", "/")][:1]
        unit = next((UNITS[word] for word in self.phrasing.per if word in UNITS), None)
        if unit and divisor.unit and unit.dimension == divisor.unit.dimension:
            found.append(factor * unit.size / divisor.unit.size)
        return [*found, HUNDRED] if self.stated.figure.kind == "plain" and self._may_be_a_bare_ratio() else found


def _may_hide_a_scale(column: Column) -> bool:
    """A report's table, with periods across the top, leaves "in millions" to a caption that we may not have."""
    table = column.table
    return table.outline is None and bool(table.dated_measures or any(other.scale != 1 for other in table.measures))
