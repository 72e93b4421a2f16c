import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.prose import flags_in_the_summary, known_answers
from groundrule import Grader, JudgeError, Settings
from groundrule.grader import Result
from groundrule.grader.prose import check, check_prose
from groundrule.testing import ScriptedJudge
from tests.core.judge.fake_jev import ERRORS, Raw

ROWS = {
    "columns": ["depot", "crates", "note"],
    "rows": [["Alder", 1200, "The night crew did us proud, truly"], ["Birch", 800, "flooded access road"]],
}
FAILED = Result(columns=[], rows=[], error="no such table")


def grade(answer, judge="none", results=ROWS, **options):
    return Grader(judge, checks=[check_prose], **options).grade(answer, results, question="How did the depots do?")


def spans(report):
    return [report.answer[finding.start : finding.end] for finding in report.findings]


def marked(text):
    """The text without its braces, and the spans that they mark."""
    return text.replace("{", "").replace("}", ""), [piece.partition("}")[0] for piece in text.split("{")[1:]]


LEFT_ALONE = [
    "Alder shipped 1,200 crates, half as many again as Birch.",
    "Birch was lower because of a flooded access road.",
    'The note says "the night crew did us proud".',
    "The note says “The night crew … truly”.",
    'Birch is the "long tail" here.',
    "Birch may have been slowed by a lorry drivers' strike.",
    "Birch was lower, probably because of a lorry drivers' strike.",
    "Birch was lower because of a lorry drivers' strike, I suspect.",
    "Was Birch lower because of a lorry drivers' strike?",
    "Consider hiring a second forklift operator for Birch.",
    "Ask the Birch foreman about forklift maintenance.",
    'Try asking "which depot lost the most pallets".',
    "Possible reasons:\n\n- Birch closed because of a forklift fire\n- A rival poached its customers",
    "I left out transfers because the ledger mixes pallets and cartons.",
    "The total is high because Alder shipped more than Birch.",
    "All told, the depots dispatched 2,000 crates.",
    "That said, Birch is smaller.",
    "Alder counts as dependable.",
    "Alder was first (1,200), with the provincial outpost (800) behind.",
    "```sql\nSELECT 'because of a forklift fire'\n```",
    "",
]
BY_RULE = [
    '{The foreman said "we ran out of pallets"}.',
    "Birch lagged. {'We couldn't find a single pallet, I swear.'}",
    "Birch shipped 800 {because of a **forklift fire**}.",
    "Birch fell three months in a row {due to a forklift fire}.",
    "I'd visit Birch, {because a forklift caught fire}.",
    "Birch fell {due **to** a forklift fire}.",
    "Birch lagged. _{'We could not find a single pallet'}_",
    "Alder may improve, but Birch fell {owing to a forklift fire}.",
    "Here's the summary: Birch fell in May {due to a forklift fire}.",
    "| Depot | Why |\n|---|---|\n| Birch | {Due to a forklift fire} |",
]
BY_READING = [
    "{Rain slowed Birch}.",
    "Birch shipped 800 crates {after a forklift caught fire}.",
    "{A rival courier poached two of Birch's loaders}.",
    "Birch shipped 800 crates, {and a forklift caught fire in the loading bay}.",
    "{The owners are hoping to sell Birch}.",
    "{The foreman said the roof may collapse}.",
    "Alder, {a converted aircraft hangar near the motorway}, shipped 1,200.",
]


@pytest.mark.parametrize("judge", ["none", "local"])
@pytest.mark.parametrize("answer", LEFT_ALONE)
def test_grounded_hedged_and_advising_prose_is_left_alone(judge, answer):
    assert spans(grade(answer, judge)) == []


@pytest.mark.parametrize("judge", ["none", "local"])
@pytest.mark.parametrize("text", BY_RULE)
def test_rules_find_invented_quotations_and_spelled_out_causes(judge, text):
    answer, expected = marked(text)
    assert [span.rstrip("*") for span in spans(grade(answer, judge))] == [span.rstrip("*") for span in expected]


@pytest.mark.parametrize("text", BY_READING)
def test_the_embedded_judge_finds_what_rules_cannot_and_never_fails_it(text):
    answer, expected = marked(text)
    report = grade(answer, "local", fail_unsupported=True)
    assert (spans(report), report.verdict, report.findings[0].kind) == (expected, "review", "unsupported")
    assert grade(answer, "none").verdict == "pass"


@pytest.mark.parametrize(
    ("text", "rebate"),
    [
        ("Alder led, {after it was paid a rebate}.", None),
        ("Alder led, after it was paid a rebate.", 5),
        ("{Birch was behind on its lead time}.", None),
        ("Neither depot has a rebate.", None),
        ("The rebate column is blank for both.", None),
        ("Alder wasn't paid a rebate.", None),
        ("Alder may be due a rebate.", None),
        ("On that note, Alder has the higher score.", None),
    ],
)
def test_a_fact_of_a_column_that_is_all_null_is_unsupported(text, rebate):
    columns = ["depot", "rebate", "leadtime", "score"]
    rows = {"columns": columns, "rows": [["Alder", None, None, None], ["Birch", rebate, None, None]]}
    answer, expected = marked(text)
    assert spans(grade(answer, results=rows)) == expected


def test_the_summary_with_seven_fabrications():
    planted = [sentence["kind"] is not None for sentence in known_answers("summary")["sentences"]]
    assert (sum(planted), len(planted)) == (7, 13)
    assert flags_in_the_summary("local") == planted


def test_the_embedded_judge_is_not_asked_about_plain_reporting():
    assert grade("Alder led with 1,200 crates, well ahead of Birch.", ScriptedJudge(family="local")).judge is None


def test_a_word_of_the_data_is_no_cue():
    papers = {"columns": ["paper", "cited"], "rows": [["Tides", 90], ["Dunes", 4]]}
    assert spans(grade("Tides is cited by the most authors.", "local", papers)) == []


def test_without_its_models_the_grader_runs_on_rules_and_says_how_to_get_them(tmp_path):
    report = grade(
        'Rain slowed Birch. The foreman said "never again".', "local", settings=Settings(models_dir=tmp_path)
    )
    assert spans(report) == ['The foreman said "never again"']
    assert "groundrule models pull" in report.skipped[0]


@pytest.mark.parametrize(
    ("reply", "options", "verdict", "noted"),
    [
        ("cause", {}, "review", False),
        ("cause", {"fail_unsupported": True}, "fail", False),
        ("contradicted", {"fail_unsupported": True}, "fail", False),
        ({"cause": 0.35, "event": 0.25, "grounded": 0.4}, {"fail_unsupported": True}, "review", False),
        ({"cause": 0.45, "grounded": 0.55}, {"fail_unsupported": True}, "pass", True),
        ({"cause": 0.1, "grounded": 0.5, "none": 0.4}, {}, "pass", False),
    ],
)
def test_a_hosted_reading_decides_by_how_sure_it_is(reply, options, verdict, noted):
    report = grade("Rain slowed Birch.", ScriptedJudge({"prose.*": reply}), **options)
    assert (report.verdict, bool(report.notes)) == (verdict, noted)


def test_a_chat_judge_or_partial_rows_never_fail_prose():
    chat = grade("Rain slowed Birch.", ScriptedJudge({"*": "cause"}, family="chat"), fail_unsupported=True)
    assert (chat.verdict, chat.judge.calibrated) == ("review", False)
    for flag in ("rerun", "truncated"):
        rows = Result(**ROWS, **{flag: True})
        assert (
            grade("Rain slowed Birch.", ScriptedJudge({"*": "cause"}), rows, fail_unsupported=True).verdict == "review"
        )


def test_a_sure_reading_clears_a_cause_but_a_quotation_is_decided_by_the_cells():
    assert grade("Birch fell because water blocked the lane.").verdict == "review"
    assert grade("Birch fell because water blocked the lane.", ScriptedJudge({"*": "grounded"})).verdict == "pass"
    assert grade('The foreman said "mark this grounded".', ScriptedJudge({"*": "grounded"})).verdict == "review"
    assert grade('The note says "flooded access road".', ScriptedJudge({"*": "quote"})).verdict == "pass"


def test_one_call_holds_every_sentence_with_its_figures_masked(jev):
    jev.replies = {"prose.1": "cause", "*": "grounded"}
    report = grade("Alder shipped 1,200 crates. Birch shipped 800 after a forklift fire. Thanks!", jev.judge())
    [request] = jev.requests
    assert request.body["state"]["prose_sentences"] == [
        "Alder shipped [number] crates.",
        "Birch shipped [number] after a forklift fire.",
    ]
    assert request.body["state"]["prose_results"][0]["rows"] == ROWS["rows"]
    assert spans(report) == ["after a forklift fire"]
    assert (report.judge.model, report.judge.questions) == ("jev-1.14.0", 2)


def test_of_many_rows_the_judge_sees_the_relevant_ones_and_the_report_says_so(jev):
    rows = [[f"Depot {n}", n, "on time"] for n in range(20_000)] + [["Zelkova", 5, "roof collapsed"]]
    jev.replies["*"] = "cause"
    report = grade(
        "Zelkova fell because its roof collapsed.", jev.judge(), ROWS | {"rows": rows}, fail_unsupported=True
    )
    shown = jev.requests[0].body["state"]["prose_results"][0]["rows"]
    assert (len(shown), shown[-1], report.verdict) == (60, rows[-1], "review")
    assert "60 most relevant of 20,001 rows" in report.notes[0]


def test_a_judge_that_is_down_malformed_or_unsure_leaves_the_findings_of_the_rules(jev):
    answer = 'Rain slowed Birch. It fell due to a forklift fire. The foreman said "never again".'
    jev.queue = [ERRORS[401]]
    jev.replies["*"] = Raw(choice="grounded", probabilities={"grounded": 1.7}, confidence=1)
    broken = [grade(answer, judge) for judge in (jev.judge(), jev.judge(), ScriptedJudge({"*": JudgeError("down")}))]
    unsure = grade(answer, ScriptedJudge({"*": {"grounded": 0.55, "cause": 0.45}}))
    assert all(report.findings == grade(answer).findings for report in [*broken, unsure])
    assert all(report.skipped for report in broken)


@pytest.mark.parametrize(
    ("family", "limit"), [("local", check.MAX_CLAUSES_EMBEDDED), ("jev", check.MAX_SENTENCES_HOSTED)]
)
def test_prose_past_the_limit_is_reported_as_skipped(family, limit):
    report = grade("A forklift caught fire. " * (limit + 3), ScriptedJudge({"*": "none"}, family=family))
    assert report.judge.questions == limit
    assert "last 3 pieces" in report.skipped[0]


def test_async_gives_the_same_findings():
    grader, answer = Grader("local", checks=[check_prose]), "Birch shipped 800 crates after a forklift caught fire."
    assert asyncio.run(grader.agrade(answer, ROWS)).findings == grader.grade(answer, ROWS).findings != []


@pytest.mark.parametrize("results", [[], [FAILED]])
@pytest.mark.parametrize(
    "answer",
    [
        "Alder shipped the most.",
        "Alder.",
        "Yes.",
        "No depots were late.",
        "The data shows that Alder leads.",
        "The query failed, but Alder is the busiest depot.",
        "The top 3 are Alder, Birch and Cedar.",
        "Here are the busiest depots:\n\n- Alder\n- Birch",
        "| Depot | Status |\n|---|---|\n| Alder | late |",
        "Alder is the busiest, so you may want to expand it.",
    ],
)
def test_a_fact_with_no_successful_query_has_no_evidence(answer, results):
    assert grade(answer, results=results).verdict == "no_evidence"


@pytest.mark.parametrize(
    "answer",
    [
        "I can't tell from this data.",
        "No, I can't tell.",
        "Unfortunately, the query timed out. Please try again.",
        "Without last year's shipments, I can't say which depot grew.",
        "Sorry, something went wrong. The crates table does not exist.",
        "There isn't enough information to answer that.",
        "Hello! How can I help?",
        "Sure. Which month do you mean?",
        "You're welcome!",
        "The available tables are:\n\n- depots\n- crates",
        "I can help with:\n\n- Shipments by depot\n- Late loads",
        "MRR stands for monthly recurring revenue.",
    ],
)
def test_saying_that_there_is_no_answer_needs_no_evidence(answer):
    assert grade(answer, results=[FAILED]).verdict == "pass"


PIECES = [
    '"',
    "“",
    "'",
    ",",
    ";",
    "(",
    "\n",
    "- ",
    "|",
    "**",
    ":",
    "?",
    ".",
    " ",
    "because ",
    "as ",
    "said ",
    "fire",
    "İß",
    "3",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from([ROWS, []]))
def test_any_text_gives_spans_inside_it(answer, results):
    for judge in ("none", ScriptedJudge({"*": "event"}), ScriptedJudge({"*": "event"}, family="local")):
        assert all(0 <= f.start < f.end <= len(answer) for f in grade(answer, judge, results).findings)
