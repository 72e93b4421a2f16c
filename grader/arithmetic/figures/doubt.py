"""A figure that no reading gives is either wrong or misread by us. This weighs which."""

from collections.abc import Iterator, Mapping
from itertools import chain

from groundrule.grader.arithmetic.binding.naming import is_strange
from groundrule.grader.arithmetic.figures.agreement import ONE, Target
from groundrule.grader.arithmetic.figures.blame import accuse, explains, is_mixed_up, other_owner
from groundrule.grader.arithmetic.figures.neighbours import ratio_that_is_spelled_out
from groundrule.grader.arithmetic.figures.quantities import measured, of_column
from groundrule.grader.arithmetic.figures.readings import Reading
from groundrule.grader.arithmetic.figures.search import Search
from groundrule.grader.arithmetic.figures.units import in_another_dimension
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.lexicon import listed
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import PlacedFigure
from groundrule.text.units import UNITS

_SMALL = 12
"""Writers spell out numbers up to here, and most such numbers count the answer's own points."""
_MAX_SUSPECTS = 6
_VERY_NEAR = 12
_TOO_ROUGH = "it is too rough to check without knowing its rows"


def weigh(scene: ParsedAnswer, search: Search, rulings: Mapping[PlacedFigure, Ruling]) -> Ruling:
    stated, sure = search.target.stated, search.sure_reading
    figure = stated.figure
    if scene.tables and not scene.filled and not _is_about_the_text(scene, search, rulings):
        message = f"The query returned no rows, so nothing gives {scene.quote(stated)}."
        return Ruling(figure.start, figure.end, "wrong", message=message)
    if _is_about_the_text(scene, search, rulings):
        return Ruling(figure.start, figure.end, "unchecked", reason="its words name nothing that the rows measure")
    if not scene.tables:
        return Ruling(
            figure.start, figure.end, "review", message=f"No query succeeded, so nothing gives {scene.quote(stated)}."
        )
    if not sure and figure.kind in ("fraction", "multiple") and figure.spelled and search.too_rough:
        if ratio := ratio_that_is_spelled_out(search.target, rulings):
            return accuse(scene, search.target, Reading(ratio, ONE, 1, None), sure=False)
        if not _names_both_sides(search):
            return Ruling(figure.start, figure.end, "unchecked", reason=_TOO_ROUGH)
    if not sure and (mislabelled := in_another_dimension(scene, search)):
        return mislabelled
    reading = sure or _likeliest(search)
    if reading and reading.slack == 0 and (named := _of_another_row_named(search, reading, rulings)):
        return named
    ruling = accuse(scene, search.target, reading, sure is not None and not _leaves_doubt(search, sure))
    ruling.candidates = search.bindings[0].owners.candidates if search.bindings else []
    return ruling


def _names_both_sides(search: Search) -> bool:
    """ "Alder shipped twice what Birch did"."""
    binding = search.bindings[0]
    is_a_multiple = binding.stated.figure.kind == "multiple"
    return is_a_multiple and binding.compared_with is not None and any(r.quantity.operands for r in search.plainest)


def may_be_misread(search: Search) -> bool:
    """Not if its noun names its column, if it is a small count, or if it is that very measure of other rows."""
    target, figure = search.target, search.target.stated.figure
    if search.spent or not search.bindings:
        return search.spent
    is_precise, binding = abs(figure.value) >= 100 * figure.step, search.bindings[0]
    if not binding.free_measure and (
        (binding.naming.tight and target.phrasing.noun and (binding.is_plain or target.phrasing.is_gap))
        or (search.sure_reading and not is_precise)
    ):
        return False
    named = [reading for reading in search.plainest[:_MAX_SUSPECTS] if reading.binding and reading.binding.owners.named]
    return not (is_precise and any(other_owner(target, reading) for reading in named))


def is_a_slip(search: Search) -> bool:
    """The words ask for one value, or it lands very near one that they allow."""
    size = abs(search.target.stated.figure.value)
    near = (
        reading
        for reading in search.plainest
        if abs(abs(reading.quantity.value * reading.factor) - size) * _VERY_NEAR < size
    )
    return not search.spent and (
        search.sure_reading is not None
        or any(near)
        or any(b.described and "rest" in b.phrasing.cues and search.plainest for b in search.bindings)
    )


def _is_about_the_text(scene: ParsedAnswer, search: Search, rulings: Mapping[PlacedFigure, Ruling]) -> bool:
    """Small counts and ordinals mostly are: "two things stand out", "the first"."""
    stated, phrasing, sure = search.target.stated, search.target.phrasing, search.sure_reading
    figure = stated.figure
    if not search.bindings:
        return figure.kind == "ordinal" or (figure.spelled and figure.value < 3 and not scene.tables)
    binding = search.bindings[0]
    if figure.kind == "ordinal":
        says_when = stated.after in UNITS and any(column.is_a_moment for column in binding.columns)  # "the 46th minute"
        is_a_cell = says_when and binding.owners.named
        return not (search.plainest and (is_a_cell or (binding.owners.close and _claims_a_rank(stated))))
    if figure.kind != "plain" or figure.step != 1 or abs(figure.value) > _SMALL or binding.naming.tight:
        return False
    is_its_own_line = stated.passage.sentence.kind != "prose" and len(stated.passage.figures) == 1
    if binding.owners.close and (is_its_own_line or stated.passage.mention_at.get(stated.last + 1)):
        return False
    if sure:
        return not phrasing.is_gap and sure.quantity.form != "count" and search.is_far(sure)
    counted = binding.counts_rows and not figure.unit
    stands_out = (stated.first == 0 and stated.after != "of") or stated.before in ("all", "are", "were")
    is_past_all = figure.value > max(len(other.table.rows) for other in search.bindings) > 1
    stands_out |= phrasing.is_whole or (stated.before in ("the", "these") and is_past_all)
    counted |= (
        stated.before in ("all", "these")
        and is_past_all
        and not figure.unit
        and stated.after in listed("after_a_bare_count")
    )
    counted &= binding.owners.named or stands_out
    is_the_owners = binding.owners.close and (figure.link == "of" or (phrasing.is_gap and not figure.unit))
    before = rulings.get(stated.previous) if stated.previous and stated.first - stated.previous.last < 4 else None
    goes_on_from_it = (
        before is not None and before.holds and before.quantity is not None and before.quantity.form == "amount"
    )
    goes_on_from_it &= not phrasing.noun and stated.after in (".", ",", "") and figure.value > 1
    return figure.spelled and not (counted or is_the_owners or goes_on_from_it)


def _claims_a_rank(stated: PlacedFigure) -> bool:
    passage = stated.passage
    after = stated.last + 1 + (stated.after == "-")
    if stated.before in listed("before_a_rank") or passage.key(after) == "place":
        return True
    stands_alone = stated.after in ("with", "at", "on", ",", ".")
    follows_its_subject = stated.first - 1 in passage.mention_at or stated.before in ("is", "was", "comes", "came")
    return bool(passage.cues_at(after) & {"high", "low", "extreme"}) or (follows_its_subject and stands_alone)


def _leaves_doubt(search: Search, sure: Reading) -> bool:
    target, binding = search.target, sure.binding
    figure = target.stated.figure
    looks_rounded = figure.step == 1 and int(figure.value) % 100 == 0
    if binding is None or (
        looks_rounded and Target(target.stated, target.phrasing, rounded=True).agrees(sure.quantity, sure.factor)
    ):
        return True
    if not binding.owners.named and _is_one_rows_cell(target, sure):
        return True
    if binding.owners.named and not binding.owners.close and not binding.described:
        return search.is_far(sure)
    is_another_rows = abs(figure.value) >= 100 * figure.step and other_owner(target, sure) is not None
    is_named = binding.naming.tight and (is_another_rows or not search.bindings[0].free_measure)
    is_explained = is_mixed_up(target, sure) or is_named
    return search.is_far(sure) and not is_explained and len(binding.table.measures) > 1


def _is_one_rows_cell(target: Target, sure: Reading) -> bool:
    """Then the sentence may name that row in words that we do not know."""
    rows, column = sure.quantity.rows, sure.quantity.column
    if (
        rows is None
        or column is None
        or not 1 < len(rows) <= _MAX_SUSPECTS
        or sure.quantity.operation in ("max", "min")
    ):
        return False
    cells = (measured(of_column(column), rows.table.row(row)) for row in rows.indexes)
    return any(cell and target.agrees(cell, sure.factor, strictly=True) for cell in cells)


def _of_another_row_named(search: Search, reading: Reading, rulings: Mapping[PlacedFigure, Ruling]) -> Ruling | None:
    """Where the sentence names the figure's real owner too, and gives it no other, we picked the wrong name."""
    stated, binding = search.target.stated, reading.binding
    if binding is None or binding.owners.close or (found := other_owner(search.target, reading)) is None:
        return None
    rival, factor = found
    assert rival.rows is not None
    named = (rows for mention in stated.passage.mentions for rows in mention.rows.values())
    if not any(
        rows.table is rival.rows.table and not rows.is_whole and rival.rows.members <= rows.members for rows in named
    ):
        return None
    own = reading.quantity.rows.parts.values() if reading.quantity.rows else ()
    if sum(not rival.rows.members <= part.members for part in own) > 1:
        return None
    others = (rulings.get(other) for other in stated.passage.figures if other is not stated)
    if any(ruling and ruling.status == "wrong" for ruling in others):
        return None
    reason = "it is the figure of a row that the sentence names"
    return Ruling(stated.figure.start, stated.figure.end, "loose", rival, factor, reason=reason)


def _likeliest(search: Search) -> Reading | None:
    """The reading to report: one that shows what the figure really is, or else one that comes near it."""
    plain = [] if search.spent else search.plainest[:_MAX_SUSPECTS]
    telling = (reading for reading in chain(plain, _of_other_columns(search)) if explains(search.target, reading))
    if _is_of_something_else(search):
        return next(telling, None)
    near = (reading for reading in plain if not search.is_far(reading))
    return next(chain(telling, near, filter(None, [search.closest]), plain), None)


def _is_of_something_else(search: Search) -> bool:
    """Its words name no row and no column, but something that we do not know, so no near miss is worth showing."""
    binding = search.bindings[0] if search.bindings else None
    if binding is None or binding.owners.named or binding.naming.named or len(binding.table.measures) < 2:
        return False
    return any(is_strange(binding.scene, word) for word in binding.phrasing.lead[:2])


def _of_other_columns(search: Search) -> Iterator[Reading]:
    """A figure of three digits or more does not stand in a cell by chance."""
    figure = search.target.stated.figure
    for binding in search.bindings[:1] if abs(figure.value) >= 100 * figure.step else ():
        for column in binding.table.measures[:_MAX_SUSPECTS] if binding.owners.named else ():
            quantity = measured(of_column(column), binding.owners.readings[0])
            yield from (
                (Reading(quantity, f, 1, binding) for f in search.target.factors(quantity)[:1]) if quantity else ()
            )
