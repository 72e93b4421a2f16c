"""The ways in which a measure may be added up over rows."""

from typing import Literal

Additivity = Literal["sum", "level", "distinct", "mean", "ratio", "extreme", "unknown"]
"""Only a `sum` is known to add up over rows. A `level` is a snapshot or a running total; `unknown` is a raw column."""
