"""Whether the words leave any doubt about a reading. Only a firm one can fail an answer."""

from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import Quantity
from groundrule.grader.arithmetic.figures.readings import Reading


def is_firm(reading: Reading) -> bool:
    """Whether the words leave no doubt about the rows, the column and the arithmetic."""
    binding = reading.binding
    return binding is not None and all(
        test(binding, reading.quantity) for test in (_firm_rows, _firm_column, _firm_arithmetic)
    )


def _firm_rows(binding: Binding, quantity: Quantity) -> bool:
    owners, phrasing, stated = binding.owners, binding.phrasing, binding.stated
    if owners.named and len(owners.readings[0]) == 1 and {"those", "total"} <= phrasing.cues:
        return False
    if any(binding.compared_with in pick.choices[0] for pick in owners.picks.values()):
        return False
    if owners.candidates or owners.missing or (phrasing.is_baseline and not owners.close):
        return False
    if (
        stated.after in ("of", "out")
        and stated.figure.kind == "plain"
        and not (stated.figure.link and binding.naming.named)
    ):
        return len(binding.described) == 1 and binding.described[0].condition is not None  # It is a part, but which?
    whole_is_meant = len(binding.table.rows) == 1 or bool(phrasing.cues & {"total", "whole", "mean", "median"})
    whole_is_meant = (whole_is_meant or binding.says_which_member) and all(len(rows) == 1 for rows in owners.hinted)
    is_described = (
        len(binding.described) == 1
        and quantity.rows is not None
        and quantity.rows.indexes == binding.described[0].indexes
    )
    return owners.named or is_described or whole_is_meant


def _firm_column(binding: Binding, quantity: Quantity) -> bool:
    naming, phrasing = binding.naming, binding.phrasing
    if (naming.modified and not phrasing.is_gap) or (phrasing.is_whole and len(binding.table.measures) > 1):
        return False
    if binding.counts_a_kind:
        return False  # One row may stand for several things of a kind.
    only_choice = (
        len(naming.best) == 1
        and (not naming.strange_noun or phrasing.noun_is_base)
        and not (naming.others and phrasing.noun and not phrasing.noun_is_base)
    )
    return naming.tight or only_choice or (quantity.form == "count" and _surely_counts_rows(binding))


def _surely_counts_rows(binding: Binding) -> bool:
    """A verb may share its stem with what a row is."""
    is_a_verb = any(word.endswith("ed") for word in binding.phrasing.noun[-1:])
    return binding.counts_rows and not (binding.stated.figure.unit or is_a_verb)


def _firm_arithmetic(binding: Binding, quantity: Quantity) -> bool:
    phrasing, column = binding.phrasing, quantity.column
    if quantity.form == "ratio" and not phrasing.is_gap and binding.stated.figure.kind != "multiple":
        passage = binding.stated.passage
        if any(
            binding.stated.last < mention.first <= phrasing.noun_end + 1
            for mention in passage.mentions
            if not mention.date
        ):
            return False  # It may be a share of those rows.
        says_share = phrasing.noun_is_base or "share" in phrasing.cues
        return says_share and (
            len(binding.table.measures) == 1 or "whole" in phrasing.cues or "share" in phrasing.clause
        )
    in_its_clause = (
        m for m in binding.stated.passage.mentions if m.first in binding.stated.passage.clause(binding.stated.first)
    )
    partner_is_said = binding.compared_with is not None or len(list(in_its_clause)) > 1
    if binding.compares_with_a_stranger or (quantity.against == "named" and not partner_is_said):
        return False
    if quantity.operands or quantity.form != "amount" or column is None:
        return True
    if binding.is_a_proportion:
        return column.kind == "rate" and not phrasing.is_gap
    unexplained = phrasing.per or phrasing.cues & {"mean", "times", "periodic", "each"}
    return not (unexplained and quantity.operation in ("", "sum") and column.additive)
