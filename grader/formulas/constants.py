"""Where a figure's formula may take its numbers from: cells, the question, the SQL and the table of units."""

from collections.abc import Collection, Iterator
from decimal import Decimal
from functools import cache, lru_cache
from itertools import permutations

from groundrule.grader.formulas.tree import Apply, ColumnRef, Constant, Formula, FormulaError, Select, walk
from groundrule.grader.formulas.values import as_number
from groundrule.text.units import UNITS

_TESTS = frozenset(["==", "!=", "<", "<=", ">", ">=", "in", "near", "contains", "top", "bottom", "part", "round"])
_CALENDAR = (13, 14, 26, 28, 30, 31, 32, 52, 360, 365, 366)
_SMALL = 12
_ROUNDED = Decimal("0.005")


def terms(formula: Formula) -> Iterator[Formula]:
    """The leaves whose values enter the result. What only picks rows is left out."""
    if isinstance(formula, Select):
        yield from terms(formula.source)
    elif not isinstance(formula, Apply):
        yield formula
    elif formula.operation not in _TESTS:
        for operand in formula.operands:
            yield from terms(operand)


def require_grounded(formula: Formula, given: Collection[Decimal], most_rows: int) -> None:
    """So that no text in a cell can talk a reader into a formula that only states a number."""
    if not any(isinstance(node, ColumnRef) for node in walk(formula)):
        raise FormulaError("It must read a cell or count rows.")
    for term in terms(formula):
        number = as_number(term.value) if isinstance(term, Constant) else None
        if number is None or abs(number) in given or is_a_unit_constant(abs(number)):
            continue
        if number != int(number) or abs(number) > most_rows:
            raise FormulaError(f"{term} is not in the question or the SQL, and converts no unit. Read it from a cell.")


@lru_cache(maxsize=1024)
def is_a_unit_constant(number: Decimal) -> bool:
    if number == number.to_integral_value() and (0 <= number <= _SMALL or number in _CALENDAR):
        return True
    is_a_power_of_ten = number.normalize().as_tuple().digits == (1,)
    return is_a_power_of_ten or any(abs(number - factor) <= factor * slack for factor, slack in _conversions())


@cache
def _conversions() -> set[tuple[Decimal, Decimal]]:
    """Each with how far it may be rounded. A whole number, such as 60, may not be."""
    pairs = permutations(set(UNITS.values()), 2)
    factors = {one.size / other.size for one, other in pairs if one.dimension == other.dimension}
    return {(factor, Decimal(0) if factor == int(factor) or factor > 100 else _ROUNDED) for factor in factors} | {
        (factor.quantize(Decimal(1).scaleb(-places)), Decimal(0))
        for factor in factors
        if 100 < factor < 10**5
        for places in range(3)
    }
