from groundrule.grader.arithmetic.data.tables import Table
from groundrule.grader.arithmetic.figures.verify import FigureChecker
from groundrule.grader.arithmetic.reading.scene import Scene
from groundrule.grader.check import Case, Inquiry, Outcome


def check_arithmetic(case: Case) -> Inquiry:
    tables = [Table(r, n, case.rules, case.settings.dialect) for n, r in enumerate(case.results) if r.error is None]
    scene = Scene(case, tables, case.rules.aliases)
    rulings = list(FigureChecker(scene).run().rulings.values())
    outcome = Outcome([r.finding() for r in rulings if r.is_flagged], [r.claim(case.answer) for r in rulings])
    return Inquiry(lambda _: outcome)
