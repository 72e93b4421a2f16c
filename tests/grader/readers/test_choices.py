"""The reader for Jev, over HTTP. The server chooses by a script, so this tests plumbing and not accuracy."""

import json

import pytest

from groundrule import Grader
from groundrule.testing import ScriptedJudge
from tests.core.judge.fake_jev import FakeJev

DEPOTS = {
    "columns": ["depot", "crates", "loads"],
    "rows": [["Alder", 1237, 41], ["Birch", 846, 35], ["Cedar", 502, 22]],
}
BIRCH = {"kind": "value", "measure": "column crates", "rows": "row 2: Birch"}


class ChoosingJev(FakeJev):
    def __init__(self, *claims):
        super().__init__()
        self.claims = claims

    def _answer(self, name, question):
        part, number, slot = [*name.split("."), None][:3]
        if part == "claims":
            wanted = self.claims[int(number)].get(slot, "same" if slot.startswith("base") else "none")
        else:
            wanted = "grounded"
        given = {wanted: 1} if isinstance(wanted, str) else wanted
        assert given.keys() <= question["criteria"].keys(), question["criteria"]
        probabilities = dict.fromkeys(question["criteria"], 0) | given
        return {"type": "choice", "choice": max(given, key=given.get), "probabilities": probabilities, "confidence": 1}


def grade(answer, *claims):
    with ChoosingJev(*claims) as jev:
        report = Grader(jev.judge()).grade(answer, DEPOTS)
        assert not report.skipped and len(jev.requests) == 1
    return report


def test_its_choices_make_the_formula_and_the_correction():
    report = grade("Birch shipped 864 crates.", BIRCH)
    assert (report.verdict, report.claims[0].receipt.expression) == ("fail", "T0.crates[1]")
    assert report.corrected() == "Birch shipped 846 crates."


def test_it_is_asked_about_every_claim_in_one_request():
    more = {"kind": "greater", "measure": "column crates", "rows": "row 2: Birch", "base_rows": "row 1: Alder"}
    rate = BIRCH | {"kind": "ratio", "base_measure": "column loads"}
    report = grade("Birch shipped 846 crates, or 24 a load. That is more than Alder.", BIRCH, rate, more)
    assert [(claim.status, claim.receipt.expression) for claim in report.claims] == [
        ("verified", "T0.crates[1]"),
        ("verified", "T0.crates[1] / T0.loads[1]"),
        ("wrong", "T0.crates[1] > T0.crates[0]"),
    ]


@pytest.mark.parametrize(
    ("choices", "status"),
    [
        ({"rows": {"row 2: Birch": 0.6, "row 3: Cedar": 0.4}}, "loose"),
        ({"rows": {"row 2: Birch": 0.3, "none": 0.7}}, "review"),  # The built-in reader's, as this one had no idea.
        ({"kind": "no_claim"}, "exempt"),
        ({"kind": "not_in_the_rows"}, "review"),
    ],
)
def test_probabilities_multiply_and_an_unsure_reading_fails_nothing(choices, status):
    figure = 502 if status == "loose" else 7311
    assert grade(f"The magic number is {figure}.", BIRCH | choices).claims[0].status == status


def test_the_questions_about_claims_hold_no_figure_and_no_value():
    judge = ScriptedJudge({"*": None})
    Grader(judge).grade("The top two made 2,083 crates. Birch had 864, and two are over 700.", DEPOTS)
    (call,) = judge.calls
    state = {key: value for key, value in call.state.items() if key.startswith("claims")}
    sent = json.dumps([state, [[*q.options] for name, q in call.questions.items() if name.startswith("claims")]])
    assert "[#3]" in sent
    assert not any(text in sent for text in ("2,083", "864", "846", "1237", "700", "top two"))
