import json

import pytest

from tests.evaluation.batch.records import record, write_lines


def line(name, verdict, *messages):
    return {"id": name, "verdict": verdict, "findings": [{"message": message} for message in messages]}


@pytest.fixture
def compare(cli, tmp_path):
    def run(first, second, *options):
        return cli(
            "compare", write_lines(tmp_path / "a.jsonl", first), write_lines(tmp_path / "b.jsonl", second), *options
        )

    return run


FIRST = [line("a", "pass"), line("b", "fail", "Too high."), line(3, "pass"), line("gone", "pass")]
SECOND = [line("3", "pass"), line("b", "pass"), line("a", "review", "[red]Unsure\x1b."), line("new", "pass")]


def test_changes_are_listed_with_their_findings(compare):
    finished = compare(FIRST, SECOND)
    assert finished.code == 0
    assert finished.out.splitlines()[:7] == [
        "b  fail → pass",
        "  - Too high.",
        "a  pass → review",
        "  + [red]Unsure\\x1b.",
        "new  absent → pass",
        "gone  pass → absent",
        "5 records: 1 unchanged, 1 better, 1 worse, 1 added, 1 removed",
    ]


def test_a_worse_verdict_can_fail_a_build(compare):
    assert (compare(FIRST, SECOND, "--fail-if-worse").code, compare(FIRST, FIRST, "--fail-if-worse").code) == (1, 0)


@pytest.mark.parametrize(("ids", "options"), [([None] * 4, []), ("xxxx", []), ("abcd", ["--by", "position"])])
def test_records_with_no_usable_id_pair_in_order(compare, ids, options):
    lines = [line(name, verdict) for name, verdict in zip(ids, ["pass", "pass", "pass", "fail"], strict=True)]
    (change,) = compare(lines[:2], lines[2:], "--format", "jsonl", *options).out.splitlines()
    assert [json.loads(change)[key] for key in ("before", "after", "direction")] == ["pass", "fail", "worse"]


def test_records_in_place_of_reports_are_named(compare):
    finished = compare([record(1)], FIRST)
    assert (finished.code, "line 1: `verdict`" in finished.err) == (2, True)
