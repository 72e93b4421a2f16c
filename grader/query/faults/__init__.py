"""Faults in how a query joins, groups and divides, which no comparison with the question would show."""

from collections.abc import Callable, Iterator

from groundrule.grader.query.faults.counts import check_counts
from groundrule.grader.query.faults.division import check_division
from groundrule.grader.query.faults.fan_out import check_fan_out
from groundrule.grader.query.faults.fault import Fault, Select, selects_of
from groundrule.grader.query.faults.join_keys import check_join_keys
from groundrule.grader.query.faults.last_day import check_last_day
from groundrule.grader.query.faults.nulls import check_nulls
from groundrule.grader.query.faults.outer_joins import check_outer_joins
from groundrule.grader.query.faults.reaggregation import check_reaggregation

__all__ = ["RULES", "Fault", "Select", "selects_of"]

RULES: tuple[Callable[[Select], Iterator[Fault]], ...] = (
    check_join_keys,
    check_fan_out,
    check_counts,
    check_reaggregation,
    check_outer_joins,
    check_nulls,
    check_division,
    check_last_day,
)
