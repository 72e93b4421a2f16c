"""The arithmetic check, from a case to its claims and findings."""

from collections.abc import Callable, Iterator

from groundrule.grader.arithmetic.comparisons.comparatives import check_comparatives
from groundrule.grader.arithmetic.comparisons.directions import check_directions
from groundrule.grader.arithmetic.comparisons.pairing import check_pairings
from groundrule.grader.arithmetic.comparisons.quantifiers import check_quantifiers
from groundrule.grader.arithmetic.comparisons.subjects import Settled
from groundrule.grader.arithmetic.comparisons.superlatives import check_superlatives
from groundrule.grader.arithmetic.comparisons.truncation import check_truncation
from groundrule.grader.arithmetic.data.tables import Table
from groundrule.grader.arithmetic.figures.verify import FigureChecker
from groundrule.grader.arithmetic.reading.passages import Passage
from groundrule.grader.arithmetic.reading.scene import Scene
from groundrule.grader.arithmetic.rulings import Ruling
from groundrule.grader.check import Case, Inquiry, Outcome

COMPARISONS: tuple[Callable[[Scene, Passage, Settled], Iterator[Ruling]], ...] = (
    check_superlatives,
    check_comparatives,
    check_directions,
    check_quantifiers,
    check_pairings,
    check_truncation,
)


def check_arithmetic(case: Case) -> Inquiry:
    tables = [Table(r, n, case.rules, case.settings.dialect) for n, r in enumerate(case.results) if r.error is None]
    scene = Scene(case, tables, case.rules.aliases)
    settled = FigureChecker(scene).run().rulings
    rulings = [
        *settled.values(),
        *(r for passage in scene.passages for check in COMPARISONS for r in check(scene, passage, settled)),
    ]
    outcome = Outcome([r.finding() for r in rulings if r.is_flagged], [r.claim(case.answer) for r in rulings])
    return Inquiry(lambda _: outcome)
