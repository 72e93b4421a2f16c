"""A correction must never make an answer worse, whoever read it."""

import pytest

from groundrule import Grader
from tests.grader.readers.test_chat import reply, scripted


def table(columns, *rows, **about):
    return {"columns": columns.split(), "rows": [list(row) for row in rows], **about}


DEPOTS = table("depot crates", ("Alder", 1200), ("Birch", 800))
CUSTOMERS = "SELECT month, count(DISTINCT customer) AS customers FROM orders GROUP BY 1"
AVERAGES = "SELECT region, avg(amount) AS avg_order FROM orders GROUP BY 1"
DAYS = [("2031-06-01", 100), ("2031-06-02", 120), ("2031-06-03", 130)]

# The rows, the answer, the formula that a careless reader would write, and what may come out beside the answer itself.
UNSAFE = [
    (
        table("month customers", ("2031-01", 100), ("2031-02", 120), sql=CUSTOMERS),
        "There were 150 unique customers in total.",
        "total(T0.customers)",
        None,
    ),
    (
        table("region avg_order", ("North", 10), ("South", 20), sql=AVERAGES),
        "The average order is $19.",
        "mean(T0.avg_order)",
        None,
    ),
    (table("day balance", *DAYS), "The total balance is $135.", "total(T0.balance)", None),
    (table("currency revenue", ("USD", 100), ("JPY", 60000)), "Total revenue was $500.", "total(T0.revenue)", None),
    (
        table("depot crates", *DEPOTS["rows"], (None, 2000)),
        "They shipped 2,300 crates in total.",
        "total(T0.crates)",
        None,
    ),
    (DEPOTS | {"truncated": True}, "They shipped 9,300 crates in total.", "total(T0.crates)", None),
    (table("depot profit", ("Alder", -800)), "Alder lost $900.", "T0.profit[0]", "Alder lost $800."),
    (table("depot profit", ("Alder", 1200)), "Alder made a loss of $900.", "-T0.profit[0]", None),
    (DEPOTS, "Elm shipped 700 crates.", "T0.crates[1]", None),
    (DEPOTS, "Birch shipped nearly 1,000 crates.", "T0.crates[1]", None),
    (DEPOTS, "Alder shipped triple what Birch did.", "T0.crates[0] / T0.crates[1]", None),
    (DEPOTS, "Each shipped 800–1,300 crates.", ("least(T0.crates)", "greatest(T0.crates)"), None),
    (table("player goals", ("Ames", 54), ("Bell", 30)), "Ames is 6 short of 60.", None, None),
    (
        table("race venue meet seconds", ("Sprint", "Leeds", "Open", 56.44), ("Sprint (2)", "Leeds", "Open", 56.06)),
        "In the Sprint she improved to 56.06.",
        None,
        None,
    ),
    (DEPOTS, "Elm shipped 700 crates in total.", None, None),
    (DEPOTS, "Alder has 30 damaged crates.", None, None),
    (
        table("depot churn_pct", ("Alder", 0.9), ("Birch", 0.4)),
        "Birch's churn was 0.5%.",
        None,
        "Birch's churn was 0.4%.",
    ),
    (
        table("crates", *([n] for n in range(100, 105))),
        "They shipped 999 crates in total.",
        None,
        "They shipped 510 crates in total.",
    ),
    (
        table("total_rows missing_weight", (90, 6)),
        "Of 90 rows, 6 are missing a weight. That leaves 84 rows.",
        None,
        None,
    ),
]


@pytest.mark.parametrize(("results", "answer", "formula", "mended"), UNSAFE, ids=[case[1] for case in UNSAFE])
def test_a_figure_is_left_alone_or_comes_out_right(results, answer, formula, mended):
    formulas = [formula] if isinstance(formula, str) else formula
    for judge in ["none", "local", *([scripted(reply(*formulas))] if formulas else [])]:
        report = Grader(judge).grade(answer, results)
        assert not report.skipped
        assert report.corrected() in (answer, mended), str(report)


@pytest.mark.parametrize(
    ("answer", "mended"),
    [
        ("Birch shipped 1,200 crates.", "Birch shipped 800 crates."),
        ("Alder shipped 1,210 crates.", "Alder shipped 1,200 crates."),
        ("Alder shipped 1.4k crates.", "Alder shipped 1.2k crates."),
        ("The depots shipped 2,300 crates in all.", "The depots shipped 2,000 crates in all."),
    ],
)
def test_a_plain_slip_is_corrected_with_no_key(answer, mended):
    assert Grader("none").grade(answer, DEPOTS).corrected() == mended


@pytest.mark.parametrize(
    ("answer", "formula", "mended"),
    [
        ("Alder lost $900.", "-T0.profit[0]", "Alder lost $800."),
        ("Alder's profit was −$900.", "T0.profit[0]", "Alder's profit was −$800."),
        ("Birch has about 9% of the staff.", "100 * T0.staff[1] / total(T0.staff)", "Birch has about 6% of the staff."),
        ("Alder has thirty-six staff.", "T0.staff[0]", "Alder has thirty-one staff."),
    ],
)
def test_a_correction_keeps_the_writers_sign_and_form(answer, formula, mended):
    results = table("depot profit staff", ("Alder", -800, 31), ("Birch", 50, 2))
    assert Grader(scripted(reply(formula))).grade(answer, results).corrected() == mended
