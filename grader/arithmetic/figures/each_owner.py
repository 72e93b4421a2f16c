"""One figure said of several rows: "Alder and Birch both shipped 800"."""

from groundrule.grader.arithmetic.figures.agreement import Target
from groundrule.grader.arithmetic.figures.binding import Binding
from groundrule.grader.arithmetic.figures.quantities import measured
from groundrule.grader.arithmetic.figures.readings import Reading
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.parsing.mentions import Mention


def check_each_owner(target: Target, reading: Reading, ruling: Ruling) -> None:
    """Changes the ruling if the figure is true of only some of them."""
    binding, quantity, stated = reading.binding, reading.quantity, target.stated
    is_one_rows = quantity.rows is not None and len(quantity.rows) == 1 and not quantity.operands
    if binding is None or quantity.measure is None or not is_one_rows or "each" not in target.phrasing.cues:
        return
    if stated.figure.link or stated.linked_from or quantity.form == "rank" or not (names := _names_before(binding)):
        return
    rounded = Target(stated, target.phrasing, rounded=True)
    for row in map(binding.table.row, binding.owners.readings[0].indexes):
        if (own := measured(quantity.measure, row)) and not rounded.agrees(own, reading.factor):
            ruling.status, ruling.kind = "review", "entity"
            ruling.message = f"{binding.scene.quote(stated)} does not hold for {row.label}."
            ruling.marked = stated.passage.tokens[names[0].first].start, stated.figure.end
            return


def _names_before(binding: Binding) -> list[Mention]:
    """A list in its own sentence, with one row to each name."""
    stated, owners = binding.stated, binding.owners
    lists = (pick.choices[0] for pick in owners.picks.values() if pick.passage is stated.passage)
    return next(
        (names for names in lists if len(names) == len(owners.readings[0]) > 1 and names[-1].last < stated.first), []
    )
