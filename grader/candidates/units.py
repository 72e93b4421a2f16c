"""What may turn a computed value into the unit and scale of the figure that states it."""

from collections.abc import Sequence
from decimal import Decimal

from groundrule.grader.formulas.tree import Formula, apply
from groundrule.grader.tables.columns import Column
from groundrule.text.figures import Figure
from groundrule.text.units import UNITS

_MULTIPLES = (100, 10**3, 10**6, 60, 12)
FACTORS = (Decimal(1), Decimal(10**9), *map(Decimal, _MULTIPLES), *(1 / Decimal(multiple) for multiple in _MULTIPLES))
"""Those that any column may need, as when it is in thousands and does not say so."""


def declared_factor(column: Column | None, figure: Figure) -> Decimal:
    """By what the column's name, SQL or description says of its unit and scale."""
    if column is None:
        return Decimal(1)
    if column.unit is UNITS["cents"] and figure.kind == "money":
        return column.unit.size
    if figure.unit is UNITS["cents"] and column.unit is None:
        return Decimal(100)
    converts = figure.unit and column.unit and figure.unit.dimension == column.unit.dimension
    return column.scale * (column.unit.size / figure.unit.size if converts and column.unit and figure.unit else 1)


def is_on_another_scale(figure: Figure, columns: Sequence[Column | None]) -> bool:
    """Degrees Celsius and Fahrenheit start from different zeros, so no factor turns one into the other."""
    stored = {c.unit for c in columns if c and c.unit and c.unit.dimension == "temperature"}
    return bool(stored and figure.unit and figure.unit.dimension == "temperature" and figure.unit not in stored)


def converted(formula: Formula, factor: Decimal, figure: Figure) -> Formula:
    """So that it gives the number as written: 87.6 for "$87.6K"."""
    factor /= figure.scale
    times, over = (Decimal(f"{float(by):.10g}") + 0 for by in (factor, 1 / factor))
    if times == 1:
        return formula
    return apply("/", formula, int(over)) if over == int(over) else apply("*", formula, times)
