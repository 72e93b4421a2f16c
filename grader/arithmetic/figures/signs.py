"""A figure of the right size can still point the wrong way, or be points passed off as percent."""

from groundrule.grader.arithmetic.figures.agreement import Target
from groundrule.grader.arithmetic.figures.readings import Reading
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.text.rewriting import rewrite


def check_sign(scene: ParsedAnswer, target: Target, reading: Reading, ruling: Ruling) -> None:
    """Changes the ruling if the figure's direction, sign or unit is not that of the value it matched."""
    stated, phrasing, quantity = target.stated, target.phrasing, reading.quantity
    figure, column = stated.figure, quantity.column
    written = scene.quote(stated)
    actual = (quantity.value > 0) - (quantity.value < 0)
    said = (1 if figure.value > 0 else -1) if figure.signed else phrasing.direction
    is_a_stored_change = not quantity.operands and column is not None and column.is_change and _has_both_signs(reading)
    if not actual or not figure.value or (figure.is_bound and not said):
        return
    said = said if figure.signed or phrasing.direction_at is not None or quantity.form == "written" else 0
    if said == -actual and (quantity.directed or is_a_stored_change) and not _counts_a_loss(reading):
        if _order_is_the_writers(target, reading):
            return
        if phrasing.direction_at is not None and _may_point_either_way(
            stated.passage.key(phrasing.direction_at), reading
        ):
            return
        owners = reading.binding.owners if reading.binding else None
        is_guessed = reading.slack > 0 or (owners is not None and bool(owners.hinted) and not owners.named)
        ruling.status = "review" if is_guessed and quantity.form != "written" else "wrong"
        ruling.kind = "comparison"
        ruling.message = (
            f"The size of {written} is right, but {quantity.words} is {'positive' if actual > 0 else 'negative'}."
        )
        if phrasing.direction_at is not None and not figure.signed:
            word = stated.passage.tokens[phrasing.direction_at]
            ruling.marked = (min(word.start, figure.start), max(word.end, figure.end))
    elif (
        quantity.form == "amount"
        and not quantity.operands
        and _is_a_column(reading)
        and _has_the_wrong_sign(target, reading, actual)
    ):
        ruling.status = "wrong" if figure.signed and reading.slack == 0 else "review"
        ruling.message = f"The rows have {_signed(scene, target, reading)}, not {written}."
    elif figure.kind == "percent" and quantity.form == "gap" and phrasing.direction and stated.before != "of":
        ruling.status, ruling.kind = "review", "unit"
        ruling.message = f"{written} is the gap in percentage points, not a change in percent."


def _order_is_the_writers(target: Target, reading: Reading) -> bool:
    """With no year, Q4 may come before Q1 or after it. "From 1.1% to 1.6%" says which."""
    column, new = reading.quantity.column, target.stated.previous
    old = new.previous if new and new.linked_from == "to" else None
    is_yearless = column is not None and column.heading_date is not None and column.heading_date.year is None
    return bool(is_yearless and old and new and (new.figure.value - old.figure.value) * target.phrasing.direction > 0)


def _signed(scene: ParsedAnswer, target: Target, reading: Reading) -> str:
    figure = target.stated.figure
    value = reading.quantity.value * reading.factor
    return rewrite(scene.text[figure.start : figure.end], figure, value, scene.case.settings.locale)


def _has_both_signs(reading: Reading) -> bool:
    """Otherwise the column may hold the size of a fall as a positive number."""
    column = reading.quantity.column
    return column is not None and (reading.quantity.value < 0 or any(value < 0 for value in column.numbers))


def _counts_a_loss(reading: Reading) -> bool:
    """Between two negative amounts, "churn grew" is said of their size."""
    operands = reading.quantity.operands
    return len(operands) == 2 and all(operand.value < 0 for operand in operands)


def _has_the_wrong_sign(target: Target, reading: Reading, actual: int) -> bool:
    figure, column = target.stated.figure, reading.quantity.column
    if figure.signed:
        return (figure.value > 0) != (actual > 0) and (actual < 0 or not (column and column.low_is_good))
    if (
        actual > 0
        or figure.bracketed
        or column is None
        or (all(value <= 0 for value in column.numbers) and len(column.numbers) > 1)
    ):
        return False
    passage = target.stated.passage
    words = {token.key for token in passage.tokens}
    return not (
        target.phrasing.far_cues & {"down", "less", "gap", "differs", "loses"}
        or words & listed("negative_words")
        or target.phrasing.is_gap
    )


def _may_point_either_way(word: str, reading: Reading) -> bool:
    """A runner is behind with a greater time. And a gap has no direction unless we know whose it is."""
    quantity, binding = reading.quantity, reading.binding
    column = quantity.column
    if binding is None or column is None:
        return False
    between_rows = quantity.against in ("named", "next", "above", "top", "bottom", "rest")
    bases = binding.compared_with.rows.values() if binding.compared_with else ()
    is_against_the_base = any(
        side.rows and side.rows.indexes == base.indexes for side in quantity.operands[1:] for base in bases
    )
    if between_rows and not binding.owners.named and not is_against_the_base:
        return True
    unnamed = not binding.naming.named and len(binding.columns) > 1
    return word in listed("ranking_words") and (column.low_is_good or unnamed or column.is_a_time)


def _is_a_column(reading: Reading) -> bool:
    """A difference of two columns has whichever sign their order gives it."""
    return reading.quantity.measure is not None and reading.quantity.measure.recipe != "difference"
