from decimal import Decimal

from groundrule.grader.evidence import Result
from groundrule.grader.formulas.evaluator import Evaluator
from groundrule.grader.house_rules import HouseRules
from groundrule.grader.tables.table import Table

DEPOTS = Result(
    ["depot", "crates", "loads", "opened", "record"],
    [
        ["Alder", 1200, 40, "2031-06-02", "11 - 7"],
        ["Birch", 800, None, "2031-06-07", "9 - 9"],
        ["Cedar", 650, 13, "2030-01-15", "4 - 14"],
        ["Dogwood", 430, 0, None, None],
    ],
)


def evaluator(*results, figures=()):
    tables = [Table(result, n, HouseRules(), "duckdb") for n, result in enumerate(results or [DEPOTS])]
    return Evaluator(tables, {n: Decimal(figure) for n, figure in enumerate(figures, 1)})
