"""The arithmetic that a sentence can claim, and how far its words are from asking for each.

To add an operation, write the function that derives it and give it a line in the table.
"""

from collections.abc import Callable
from decimal import Decimal
from statistics import median
from typing import NamedTuple

from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.conditions import is_range
from groundrule.grader.arithmetic.figures.levels import (
    Derive,
    complement,
    distinct,
    each,
    elapsed,
    member,
    own_value,
    per_period,
    rank,
    statistic,
    weighted_mean,
)
from groundrule.grader.arithmetic.figures.relations import (
    across_results,
    difference,
    mean_change,
    percent_change,
    ratio,
    running_total,
    share,
)
from groundrule.grader.lexicon import COMPARING_CUES, listed
from groundrule.text.units import UNITS


class Operation(NamedTuple):
    name: str
    cost: Callable[[Binding], int | None]
    """The slack that it takes to read the figure this way, or None if the words rule that out."""
    derive: Derive
    reach: int = 0
    """How much more slack its choice of a second operand can take."""


def _cued(*cues: str, otherwise: int | None = None) -> Callable[[Binding], int | None]:
    def cost(binding: Binding) -> int | None:
        phrasing = binding.phrasing
        if not phrasing.cues.isdisjoint(cues):
            return int(phrasing.is_gap)
        if binding.is_plain and len(binding.owners.readings[0]) == 1:
            return None
        return 1 if not phrasing.far_cues.isdisjoint(cues) else otherwise

    return cost


def _mean_cost(binding: Binding) -> int | None:
    if "range" in binding.phrasing.cues and is_range(binding.stated):
        return None
    return 0 if binding.phrasing.per or "each" in binding.phrasing.cues else _cued("mean", otherwise=2)(binding)


def _extreme_cost(cue: str) -> Callable[[Binding], int | None]:
    def cost(binding: Binding) -> int | None:
        stated = binding.stated
        ranged = is_range(stated) if cue == "low" else stated.previous is not None and is_range(stated.previous)
        return (
            0
            if ranged and "range" in binding.phrasing.far_cues
            else _cued(cue, "extreme", "range", otherwise=2)(binding)
        )

    return cost


def _running_cost(binding: Binding) -> int | None:
    """ "The total passed 1,000 in March" is a running total too."""
    if binding.stated.figure.is_bound and "total" in binding.phrasing.cues:
        return 0
    return _cued("running", otherwise=2 if binding.table.timelines or binding.stated.passage.header else None)(binding)


def _share_cost(binding: Binding) -> int | None:
    if binding.stated.figure.kind not in ("percent", "fraction") and not binding.phrasing.cues & {"share", "ratio"}:
        return None
    if binding.phrasing.is_gap:
        return 2
    stored = binding.naming.named and any(column.kind == "rate" for column in binding.columns)
    return int(
        (stored or ("ratio" in binding.phrasing.cues and not binding.phrasing.noun_is_base))
        and "share" not in binding.phrasing.cues
    )


def _complement_cost(binding: Binding) -> int | None:
    if binding.stated.figure.kind not in ("percent", "fraction"):
        return None
    return 0 if binding.phrasing.cues & {"rest", "not"} else 2


def _gap_cost(binding: Binding) -> int | None:
    phrasing = binding.phrasing
    if phrasing.is_gap:
        return 0
    if (binding.is_plain and binding.naming.named) or phrasing.is_baseline:
        return None
    if phrasing.cues & COMPARING_CUES:
        return 1
    return 2 if phrasing.far_cues & COMPARING_CUES or not binding.is_plain else None


def _ratio_cost(binding: Binding) -> int | None:
    kind = binding.stated.figure.kind
    if (
        kind == "multiple"
        or "ratio" in binding.phrasing.cues
        or (kind == "fraction" and "as" in binding.phrasing.clause)
    ):
        return 0
    return 1 if kind in ("fraction", "percent") and not binding.phrasing.is_gap else None


def _per_period_cost(binding: Binding) -> int | None:
    said = set(binding.phrasing.per) & listed("period_words") or binding.phrasing.cues & {"periodic", "times"}
    return 1 if said else 2 if "periodic" in binding.phrasing.far_cues else None


def _rank_cost(binding: Binding) -> int | None:
    """ "The 46th minute" ranks nothing."""
    return 0 if binding.stated.figure.kind == "ordinal" and binding.stated.after not in UNITS else None


def _is_a_duration(binding: Binding) -> int | None:
    unit = binding.stated.figure.unit
    return 1 if unit and unit.size >= UNITS["days"].size and unit.dimension == "time" else None


OPERATIONS = (
    Operation("value", lambda _: 0, own_value, reach=2),
    Operation("each", _cued("each", otherwise=1), each),
    Operation("running total", _running_cost, running_total),
    Operation("share", _share_cost, share, reach=2),
    Operation("difference", _gap_cost, difference, reach=2),
    Operation("percent change", _gap_cost, percent_change, reach=2),
    Operation("ratio", _ratio_cost, ratio, reach=2),
    Operation("weighted mean", _cued("weighted", otherwise=1), weighted_mean),
    Operation("mean", _mean_cost, statistic("mean", lambda values: sum(values, Decimal(0)) / len(values))),
    Operation("median", _cued("median"), statistic("median", median)),
    Operation("maximum", _extreme_cost("high"), statistic("max", max)),
    Operation("minimum", _extreme_cost("low"), statistic("min", min)),
    Operation("sum", _cued("total", "those"), statistic("sum", lambda values: sum(values, Decimal(0)))),
    Operation("rank", _rank_cost, rank, reach=1),
    Operation("one of the rows", lambda _: 1, member, reach=1),
    Operation("distinct", lambda binding: int(not binding.counts_rows), distinct),
    Operation("elapsed", _is_a_duration, elapsed),
    Operation(
        "mean change", lambda b: 1 if b.phrasing.per or b.phrasing.cues & {"mean", "periodic"} else None, mean_change
    ),
    Operation("per period", _per_period_cost, per_period, reach=1),
    Operation("across results", lambda b: None if b.is_plain or len(b.siblings) < 2 else 2, across_results, reach=1),
    Operation("complement", _complement_cost, complement),
)
