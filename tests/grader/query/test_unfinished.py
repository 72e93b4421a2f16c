"""A period that is not over, read as a fall. The question is asked on 20 May 2026."""

import pytest

from tests.grader.query.support import grade, result

DAILY = "SELECT day, count(*) AS bookings FROM bookings GROUP BY 1"
DAYS = [["2026-05-18", 410], ["2026-05-19", 422], ["2026-05-20", 180], ["2026-05-21", 0]]
MONTHLY = "SELECT date_trunc('month', day) AS month, {} FROM bookings GROUP BY 1"
MONTHS = [["2026-03-01", 900], ["2026-04-01", 800], ["2026-05-01", 500]]
YEARLY = "SELECT year(day) AS year, count(*) AS bookings FROM bookings {} GROUP BY 1"
BESIDE = (
    "SELECT count(*) FILTER (day >= '2026-05-01') AS now,"
    " count(*) FILTER (day >= '2026-04-01' AND day < '{}') AS before FROM bookings"
)


@pytest.mark.parametrize(
    ("sql", "rows", "answer", "verdict"),
    [
        (DAILY, DAYS, "Bookings have collapsed.", "review"),
        (DAILY, [[19, 422], [20, 180], [21, 0]], "Bookings have collapsed.", "review"),
        (DAILY, DAYS, "Bookings fell from 422 to 180.", "review"),
        (DAILY, DAYS, "Bookings are down to 180, but today is not over.", "pass"),
        (DAILY, DAYS, "There were 422 on the 19th.", "pass"),
        (DAILY, [["2026-05-18", 422], ["2026-05-19", 180]], "Bookings have collapsed.", "pass"),
        (DAILY, [*DAYS[:3], ["2026-05-21", 90]], "Arrivals drop off toward the weekend.", "pass"),
        (MONTHLY.format("count(*) AS n"), MONTHS, "Bookings dropped in May.", "review"),
        (MONTHLY.format("count(*) AS n"), MONTHS, "Bookings dropped in April.", "pass"),
        (MONTHLY.format("avg(fee) AS fee"), MONTHS, "Fees dropped in May.", "pass"),
        (YEARLY.format(""), [[2025, 900], [2026, 400]], "Bookings are down in 2026.", "review"),
        (YEARLY.format("WHERE month(day) <= 3"), [[2025, 900], [2026, 400]], "Bookings are down in 2026.", "pass"),
        (BESIDE.format("2026-05-01"), [[500, 800]], "Bookings are down 38%.", "review"),
        (BESIDE.format("2026-04-21"), [[500, 800]], "Bookings are down 38%.", "pass"),
        (BESIDE.format("2026-05-01").replace(">= '2026-05", ">= '2026-06"), [[0, 800]], "They fell to 0.", "review"),
    ],
)
def test_a_fall_is_doubted_only_in_a_period_that_is_not_over(sql, rows, answer, verdict):
    report = grade("How are bookings going?", result(sql, rows), answer=answer)
    assert (report.verdict, "not over" in str(report.findings)) == (verdict, verdict == "review")
