import pytest

from groundrule import Grader
from groundrule.grader.claim_check import check_claims
from tests.grader.arithmetic.case_files import MARK, read_cases

CASES = list(read_cases())
GRADER = Grader(judge="none", checks=[check_claims])


def test_the_case_files_were_found():
    assert len(CASES) > 250


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    report = GRADER.grade(case.answer, case.results, question=case.question, asked_at="2031-06-02")
    verdict, *kind = case.expected
    assert not report.skipped
    assert report.verdict in (("fail", "review") if verdict == "flag" else (verdict,)), str(report)
    assert case.formula is None or report.claims[-1].receipt.expression == case.formula
    if verdict == "pass":
        assert report.counts["unchecked"] == 0 or kind == ["unchecked"], str(report)
        assert not kind or report.counts[kind[0]], str(report)
    elif mark := MARK.search(case.marked):
        start = mark.start()
        (finding,) = report.findings
        assert [finding.kind] == kind
        assert finding.start <= start and start + len(mark[1]) <= finding.end, str(report)
        if mark[2]:
            assert finding.right == mark[2]
            assert report.corrected() == MARK.sub(r"\2", case.marked)
