"""Units of measure, and how they convert."""

from dataclasses import dataclass
from decimal import Decimal

from groundrule import specs


@dataclass(frozen=True, slots=True)
class Unit:
    name: str
    dimension: str
    size: Decimal
    """In the dimension's base unit."""


UNITS: dict[str, Unit] = {
    word.replace("_", " "): unit
    for dimension, sizes in specs.words("figures")["units"].items()
    for names, size in sizes.items()
    for unit in [Unit(names.split()[0], dimension, Decimal(size))]
    for word in names.split()
}
"""By every spelling, in lower case."""
