""" "Alder and Birch are tied"."""

from collections.abc import Iterator

from groundrule.grader.arithmetic.binding.owners import owners_of
from groundrule.grader.arithmetic.binding.picks import Spot
from groundrule.grader.arithmetic.comparisons.subjects import Settled, is_asserted, span_of
from groundrule.grader.arithmetic.figures.quantities import of_column, shared_value
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.grader.parsing.passages import Passage


def check_ties(scene: ParsedAnswer, passage: Passage, settled: Settled) -> Iterator[Ruling]:
    """Only straight after the names or their verb, so that "virtually tied" is left alone."""
    for position, token in enumerate(passage.tokens if "each" in passage.all_cues else ()):
        subject = passage.mention_at.get(position - 1 - (passage.key(position - 1) in ("are", "were")))
        if token.key not in ("tied", "tie") or subject is None or not is_asserted(scene, passage, position):
            continue
        owners = [owners_of(Spot(passage, position, position), table) for table in scene.filled if table.measures]
        named = [
            (o.readings[0], pick.choices[0]) for o in owners for pick in o.picks.values() if subject in pick.choices[0]
        ]
        groups = [(rows, names) for rows, names in named if len(rows) == len(names) > 1]
        if not groups:
            continue
        start, end = span_of(passage, position, position)
        values = (shared_value(of_column(column), rows) for rows, _ in groups for column in rows.table.measures)
        if shared := next(filter(None, values), None):
            yield Ruling(start, end, "loose", shared)
        elif not any(
            stated.first in passage.clause(position) and stated.figure.kind != "ordinal" for stated in passage.figures
        ):
            rows, names = groups[0]
            marked = span_of(passage, names[0].first, position)
            message = f"{rows.label} have no value in common."
            yield Ruling(start, end, "review", kind="comparison", message=message, marked=marked)
