import re

import pytest

from groundrule.evaluation.demo import stored_answers


@pytest.mark.parametrize("options", [["--judge", "none"], []], ids=["rules", "default judge"])
def test_the_demo_passes_its_true_answers_and_catches_the_wrong(cli, options):
    finished = cli("demo", *options)
    verdicts = {name: verdict for verdict, name in re.findall(r"^. ([A-Z ]+)  (\S+)$", finished.out, re.MULTILINE)}
    assert finished.code == 0
    for stored in stored_answers():
        assert (verdicts[stored["id"]] == "PASS") == stored["true"], finished.out
    assert {"FAIL", "NO EVIDENCE"} <= set(verdicts.values())
