"""Questions with right and wrong queries, graded on the rows that DuckDB returns."""

import json

import pytest

from benchmarks.query import CASES, read_pairs
from tests.grader.query.support import grade

PAIRS = [pair for path in sorted(CASES.glob("*.txt")) for pair in read_pairs(path)]
RIGHT = [pair for pair in PAIRS if not pair.fault]
WRONG = [pair for pair in PAIRS if pair.fault]
ANSWERS = [json.loads(line) for line in (CASES.parent / "chat-answers.jsonl").read_text("utf-8").splitlines()]


def test_the_right_pairs_are_many_and_in_every_dialect():
    assert len(RIGHT) >= 180
    assert {pair.dialect for pair in RIGHT} == {"duckdb", "postgres", "mysql", "sqlite", "bigquery", "snowflake"}


@pytest.mark.parametrize("judge", ["none", "local"])
def test_no_right_query_fails_and_hardly_any_is_doubted(judge):
    reports = {pair: pair.grade(judge) for pair in RIGHT}
    assert [
        pair for pair, report in reports.items() if report.verdict not in ("pass", "review") or report.skipped
    ] == []
    doubted = [pair for pair, report in reports.items() if report.verdict == "review"]
    assert len(doubted) <= 0.02 * len(RIGHT), doubted


@pytest.mark.parametrize("fault", sorted({pair.fault for pair in WRONG}))
def test_each_kind_of_wrong_query_is_caught(fault):
    caught = [
        any(finding.kind == "query" for finding in pair.grade().findings) for pair in WRONG if pair.fault == fault
    ]
    # With no judge, a name that the query lacks is only noted: it may be all that the table holds.
    assert sum(caught) >= (0.45 if fault == "missing" else 0.75) * len(caught)


@pytest.mark.parametrize(("judge", "recall"), [("none", 0.7), ("local", 0.8)])
def test_chat_answers(judge, recall):
    caught = []
    for case in ANSWERS:
        asked = {"answer": case["answer"], "asked_at": case["asked_at"], "judge": judge}
        flagged = bool(grade(case["question"], case["results"], **asked).findings)
        if any(error["kind"] == "query" for error in case["labels"].get("errors", ())):
            caught.append(flagged)
        else:
            assert not flagged, case["id"]
    assert sum(caught) >= recall * len(caught) > 0
