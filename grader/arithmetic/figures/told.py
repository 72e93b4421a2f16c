"""What the judge surely read of one figure, and how that overrides what the rules read."""

from dataclasses import dataclass, replace

from groundrule.grader.arithmetic.binding.naming import Naming
from groundrule.grader.arithmetic.binding.owners import Owners
from groundrule.grader.arithmetic.binding.phrasing import Phrasing
from groundrule.grader.arithmetic.binding.picks import Pick
from groundrule.grader.tables.columns import Column
from groundrule.grader.tables.table import Rows

NO_CLAIMS = {"forecast": "a forecast", "offer": "an offer or a suggestion", "echo": "restated from the question"}
"""The roles in which a figure says nothing about the rows, each with its reason."""

_CUES = {"value": None, "sum": "total", "mean": "mean", "rate": "ratio", "share": "share", "running": "running"}


@dataclass(frozen=True)
class Told:
    role: str | None = None
    rows: Rows | None = None
    column: Column | None = None
    operation: str | None = None
    probability: float = 1.0
    """Of the least sure of these."""

    def phrasing(self, by_rules: Phrasing) -> Phrasing:
        if self.operation is None:
            return by_rules
        if self.operation == "change":
            return replace(by_rules, is_gap=True, is_baseline=False)
        cues = by_rules.cues - {*_CUES.values(), "gap"} | set(filter(None, [_CUES[self.operation]]))
        return replace(by_rules, cues=cues, far_cues=cues, is_gap=False, direction=0)

    def naming(self, by_rules: Naming) -> Naming:
        if self.column is None:
            return by_rules
        return Naming([self.column], named=True, tight=True, possible=by_rules.possible)

    def owners(self, by_rules: Owners) -> Owners:
        """The rules' other dimensions stand: the judge names the depot, and the sentence still says March."""
        if self.rows is None or self.rows.table is not by_rules.table:
            return by_rules
        picks = {dimension: pick for dimension, pick in by_rules.picks.items() if pick.firm}
        picks |= {dimension: Pick([[]], close=True) for dimension in self.rows.parts}
        readings = [by_rules.table.overlap({**rows.parts, **self.rows.parts}) for rows in by_rules.readings]
        return Owners(by_rules.table, [rows for rows in readings if rows] or [self.rows], picks=picks)
