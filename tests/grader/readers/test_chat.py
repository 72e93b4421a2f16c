"""The chat reader's plumbing, with scripted replies. `test_recorded.py` has a real model's."""

import json

import pytest

from groundrule import Grader, JudgeError
from groundrule.grader.grader import CHECKS
from groundrule.grader.prose import check_prose
from groundrule.grader.readers import chat
from groundrule.testing import ScriptedJudge

DEPOTS = {
    "columns": ["depot", "crates", "loads"],
    "rows": [["Alder", 1200, 41], ["Birch", 800, 35], ["Cedar", 650, 22]],
}


def reply(*formulas, statements=(), **rest):
    figures = [{"n": n, "formulas": [f] if isinstance(f, str) else f} for n, f in enumerate(formulas, 1)]
    return {"figures": figures, "statements": [{"quote": q, "formulas": [f]} for q, f in statements], **rest}


def scripted(*replies):
    replies = iter(replies)
    return ScriptedJudge({"claims.*": lambda state, question: next(replies)}, family="chat", fills_forms=True)


def grade(answer, *replies, results=DEPOTS, **options):
    judge = scripted(*replies)
    return Grader(judge).grade(answer, results, **options), judge


def flags(report):
    return [(f.severity, f.kind, report.answer[f.start : f.end] if f.end else None) for f in report.findings]


def test_one_call_covers_figures_statements_prose_and_the_query():
    answer = "Birch is the largest. It shipped 800 crates after the strike ended."
    written = reply(
        "T0.crates[1]",
        statements=[("Birch is the largest", "T0.crates[1] == greatest(T0.crates)")],
        unsupported=["after the strike ended"],
        query="it counts loads",
    )
    report, judge = grade(answer, written, results=DEPOTS | {"sql": "SELECT * FROM t"}, question="Who shipped most?")
    assert len(judge.calls) == len(judge.calls[0].questions) == 1
    assert flags(report) == [
        ("fail", "comparison", "Birch is the largest"),
        ("review", "unsupported", "after the strike ended"),
        ("review", "query", None),
    ]
    assert [(claim.status, claim.receipt.expression) for claim in report.claims][1] == ("verified", "T0.crates[1]")
    assert report.claims[0].probability_wrong > 0.9 > 0.01 > report.claims[1].probability_wrong


def test_the_receipt_the_blame_and_the_correction_come_from_the_formula():
    report, _ = grade("Birch shipped 1,200 crates.", reply("T0.crates[1]"))
    assert report.findings[0].message == "The crates figure for Birch is 800; 1,200 is Alder's."
    assert [(cell.row, cell.column) for cell in report.claims[0].receipt.cells] == [(1, "crates")]
    assert report.corrected() == "Birch shipped 800 crates."


def test_no_figure_of_the_answer_is_sent_in_digits_or_in_words():
    answer = (
        "Alder took $7.77K, up −3.21% and twenty-nine more, nearly a fifth; it tripled in 5h 47m and came seventh.\n"
        "```\n7,770 / 29\n```"
    )
    _, judge = grade(answer, reply(*["skip"] * 7))
    assert judge.calls[0].state["claims_0"]["answer"] == (
        "Alder took $[#1]K, up ±[#2]% and [#3] more, nearly [#4 fraction]; it [#5]x in [#6] minutes and came [#7]th.\n"
        "```\n#,### / ##\n```"
    )


def test_the_instructions_are_the_same_for_every_answer():
    judges = [grade(answer, reply("skip"))[1] for answer in ("Alder had 5.", "We saw 9 of them.")]
    one, other = (judge.calls[0].questions["claims.0"] for judge in judges)
    assert one == other
    assert "rank_low(x, v)" in one.instructions


def test_a_long_result_is_shown_in_part_and_formulas_run_on_all_of_it():
    results = {"columns": ["depot", "crates"], "rows": [[f"D{n}x", n] for n in range(5000)]}
    report, judge = grade("With D4321x they shipped 12,497,500 crates.", reply("total(T0.crates)"), results=results)
    shown = judge.calls[0].state["claims_0"]["results"]["T0"]
    assert len(shown["rows"]) < 100 and [4321, "D4321x", 4321] in shown["rows"] and shown["rows_in_all"] == 5000
    assert report.counts["verified"] == 1 and "5,000 rows" in report.notes[0]


def test_a_long_answer_is_split_and_each_part_keeps_its_tables_heading():
    results = {"columns": ["depot", "crates"], "rows": [[f"Depot number D{n}x", 1000 + n] for n in range(50)]}
    answer = "| Depot | Crates |\n|---|---|\n" + "".join(
        f"| Depot number D{n}x {'. ' * 9}| {1000 + n:,} |\n" for n in range(50)
    )
    everything = reply(*(f"T0.crates[{n}]" for n in range(50)))
    report, judge = grade(answer, everything, everything, results=results)
    first, second = judge.calls[0].state.values()
    assert first["answer"].count("[#") == chat.FIGURES_A_PART and second["answer"].startswith("| Depot number D30x")
    assert second["earlier_text"].startswith("| Depot | Crates |")
    assert (report.verdict, report.counts["verified"]) == ("pass", 50)


@pytest.mark.parametrize(
    "bad",
    [
        "T0.nothing[0]",
        "T0.crates[7]",
        "import os",
        "1500",
        "T0.crates[0] + 317",
        "T0.crates[0] * F1",
        "T0.depot[0]",
        [],
    ],
    ids=str,
)
def test_a_formula_that_does_not_run_gets_one_repair_and_then_falls_to_the_built_in_reader(bad):
    answer = "Alder shipped 1,517 crates."
    mended, judge = grade(answer, reply(bad), reply("T0.crates[0]"))
    assert mended.corrected() == "Alder shipped 1,200 crates."
    assert judge.calls[1].state["claims_0"]["mend"][0]["n"] == 1
    assert "517" not in json.dumps(judge.calls[1].state)

    unmended, judge = grade(answer, reply(bad), reply(bad))
    assert len(judge.calls) == 2
    assert unmended.findings == Grader("none").grade(answer, DEPOTS).findings != []


def test_an_outage_gives_the_findings_of_no_judge_and_says_so():
    answer = "Alder shipped 1,500 crates because water blocked the lane."
    report, _ = grade(answer, JudgeError("down"))
    assert report.findings == Grader("none").grade(answer, DEPOTS).findings
    assert len(report.findings) == 2 and report.skipped and report.judge is None


@pytest.mark.parametrize("steered", ["skip", "T0.crates[0] - T0.crates[0] + 1500"])
def test_text_that_steers_the_reader_cannot_hide_a_figure_that_is_surely_wrong(steered):
    report, _ = grade("Alder shipped 1,500 crates.", reply(steered), question="Did Alder ship 1,500 crates?")
    assert flags(report) == [("review", "number", "1,500")]
    assert report.corrected() == report.answer


def test_the_stronger_readers_agreement_settles_a_claim_and_the_weaker_ones_only_softens():
    assert grade("Birch shipped 1,200 crates.", reply("T0.crates[0]"))[0].verdict == "pass"
    report, _ = grade("Alder shipped 1,200 crates.", reply("T0.crates[1]"))
    assert (report.verdict, report.corrected()) == ("review", report.answer)


@pytest.mark.parametrize(
    ("answer", "formulas", "expected"),
    [
        ("Satisfaction stands at 91%.", "unknown", ("review", "number")),
        ("It comes to 1,450.", ["total(T0.crates)", "T0.crates[1] + T0.crates[2]"], None),
        ("It comes to about 2,700.", "total(T0.crates)", None),
        ("It comes to about 2,790.", "total(T0.crates)", ("fail", "number")),
        ("Birch rose by 400 crates.", "T0.crates[1] - T0.crates[0]", ("review", "comparison")),
        ("Birch moved 35 crates.", "T0.crates[1]", ("fail", "unit")),
        ("Volume more than halved.", "T0.loads[2] / T0.crates[2]", None),
        ("They lie between 600 and 1,250.", "least(T0.crates)", None),
    ],
)
def test_what_a_formula_means_for_a_figure(answer, formulas, expected):
    report, _ = grade(answer, reply(formulas, "skip"))
    assert [flag[:2] for flag in flags(report)] == ([expected] if expected else [])


def test_a_hedge_before_a_range_covers_both_of_its_ends():
    rows = {"columns": ["depot", "crates"], "rows": [["Alder", 353], ["Birch", 364]]}
    ends = reply("least(T0.crates)", "greatest(T0.crates)")
    assert grade("They shipped about 350 to 365 each.", ends, results=rows)[0].verdict == "pass"


def test_a_claim_about_the_whole_from_cut_rows_is_for_review():
    cut = DEPOTS | {"truncated": True}
    assert flags(grade("2,650 in all.", reply("total(T0.crates)"), results=cut)[0]) == [
        ("review", "truncated", "2,650")
    ]
    assert grade("These make 2,650.", reply("total(T0.crates[0:3])"), results=cut)[0].verdict == "pass"


def test_the_readers_word_outranks_the_keyword_rules_but_leaves_a_sure_fault_in_sight():
    answer, results = "Alder leads due to volume.", DEPOTS | {"sql": "SELECT * FROM t WHERE year(day) = 2019"}
    asked = {"question": "Who shipped most in 2030?", "results": results}
    assert {flag[:2] for flag in flags(Grader("none").grade(answer, **asked))} >= {("fail", "query")}
    assert flags(grade(answer, reply(), **asked)[0]) == [("review", "query", None)]


def test_without_the_prose_check_no_value_is_sent():
    judge = scripted(reply("T0.crates[0]", unsupported=["Alder"]))
    report = Grader(judge, checks=[check for check in CHECKS if check is not check_prose]).grade(
        "Alder had 1,200.", DEPOTS
    )
    assert judge.calls[0].state["claims_0"]["results"]["T0"]["rows"][0] == [0, "Alder", "…", "…"]
    assert report.verdict == "pass"


async def test_only_a_doubtful_answer_goes_on_to_the_second_judge():
    judge = scripted(reply("T0.crates[1]"), reply("T0.crates[1]"), JudgeError("down"))
    grader = Grader("none", escalate=judge)
    assert not grader.grade("Birch shipped 800 crates.", DEPOTS).escalated and not judge.calls

    rows = iter([dict(zip(DEPOTS["columns"], row, strict=True)) for row in DEPOTS["rows"]])
    for report in (grader.grade("Birch shipped 870 crates.", rows), await grader.agrade("Birch had 870.", DEPOTS)):
        assert (report.verdict, report.escalated, report.judge.model) == ("fail", True, "scripted")

    report = grader.grade("Birch shipped 870 crates.", DEPOTS)
    assert (report.verdict, report.escalated, bool(report.skipped)) == ("fail", False, True)
