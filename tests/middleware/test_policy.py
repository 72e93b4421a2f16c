import asyncio

import pytest

from groundrule import Grader, Pipeline, SemanticCache, UsageError
from groundrule.grader.check import Inquiry, Outcome
from groundrule.grader.report import Claim, Finding, Report
from groundrule.middleware.policy import feedback_on, note_on
from tests.middleware.support import (
    CORRECTED,
    DOUBTFUL,
    QUESTION,
    ROWS,
    TRUE,
    WRONG,
    asking_grader,
    broken_grader,
    failing_judge,
)

STAFF = {"columns": ["driver", "loads"], "rows": [["Ana Moreno", 14], ["Luis Moreno", 9], ["Kim Sato", 11]]}


def saying(*answers, results=ROWS):
    """An app that gives these answers in turn, and then the last again."""

    def app(question, feedback=None):
        app.feedback.append(feedback)
        answer = answers[min(len(app.feedback), len(answers)) - 1]
        if isinstance(answer, Exception):
            raise answer
        return answer, results

    app.feedback = []
    return app


@pytest.mark.parametrize("remedy", ["report", "annotate", "correct", "retry", "block"])
def test_a_true_answer_is_left_alone(guard, remedy):
    reply = guard(Pipeline("none", on_fail=remedy, on_review=remedy), saying(TRUE))(QUESTION)
    assert (str(reply), reply.verdict, reply.action, reply.attempts) == (TRUE, "pass", "none", 1)


def test_a_wrong_answer_gets_a_note_by_default(guard):
    reply = guard(Pipeline("none"), saying(WRONG))(QUESTION)
    assert (reply.verdict, reply.action) == ("fail", "annotated")
    assert reply.answer.startswith(f"{WRONG}\n\nNote: this answer does not agree with the data.\n- “2,300")
    assert "2,000" in reply.answer


def test_report_changes_no_word(guard):
    reply = guard(Pipeline("none", on_fail="report"), saying(WRONG))(QUESTION)
    assert (reply.answer, reply.verdict, reply.action) == (WRONG, "fail", "none")


def test_a_correction_says_what_it_replaced_and_is_neither_a_pass_nor_cached(guard):
    ask = guard(Pipeline("none", on_fail="correct", on_review="block", cache=SemanticCache("none")), saying(WRONG))
    reply = ask(QUESTION)
    assert (reply.answer, reply.verdict, reply.action) == (CORRECTED, "review", "corrected")
    assert (reply.first_report.answer, reply.first_report.verdict) == (WRONG, "fail")
    assert reply.to_dict(reports=False)["corrections"] == [{"was": "2,300", "now": "2,000", "start": 19, "end": 24}]
    assert (reply.report.answer, reply.report.counts["verified"], ask(QUESTION).hit) == (TRUE, 0, None)


def test_what_is_still_in_doubt_after_a_correction_keeps_its_place_and_its_remedy(guard):
    app = saying(f"Birch shipped 1,200 crates. {DOUBTFUL}")
    reply = guard(Pipeline("none", on_fail="correct", on_review="annotate"), app)(QUESTION)
    assert [reply.answer[finding.start : finding.end] for finding in reply.report.findings] == ["800", "37%"]
    assert (reply.action, reply.answer.count("Note: ")) == ("corrected", 2)
    blocked = guard(Pipeline("none", on_fail="correct", on_review="block"), app)(QUESTION)
    assert (blocked.action, "1,200" in str(blocked.to_dict())) == ("blocked", False)


def test_a_failure_that_is_not_safe_to_correct_leaves_every_figure_to_the_next_remedy(guard):
    def check(case):
        wrong = [Claim(text="2,300", start=19, end=24, status="wrong", right="2,000")]
        wrong.append(Claim(text="all", start=35, end=38, status="wrong"))
        spans = [claim.model_dump(include={"start", "end", "right"}) for claim in wrong]
        return Inquiry(
            lambda _: Outcome([Finding(kind="number", severity="fail", message="No.", **s) for s in spans], wrong)
        )

    reply = guard(Pipeline(grader=Grader("none", checks=[check]), on_fail="correct"), saying(WRONG))(QUESTION)
    assert (reply.answer.startswith(WRONG), reply.action, reply.corrections) == (True, "annotated", ())


@pytest.mark.parametrize(
    ("remedy", "answer", "noted"),
    [
        ("annotate", '{"total":950}', "2,000"),
        ("correct", '{"total":2000}', "“950”"),
        ("retry", '{"total":950}', "2,000"),
    ],
)
def test_json_stays_json_and_its_note_travels_beside_it(guard, remedy, answer, noted):
    reply = guard(Pipeline("none", on_fail=remedy), saying('{"total":950}', TRUE))(QUESTION)
    assert (reply.answer, noted in reply.to_dict()["note"]) == (answer, True)


def test_what_cannot_be_corrected_goes_to_the_next_remedy(guard):
    empty = {"columns": ["depot", "crates"], "rows": []}
    reply = guard(Pipeline("none", on_fail=["correct", "block"]), saying("Cedar shipped 40 crates.", results=empty))
    assert reply(QUESTION).action == "blocked"


def test_a_retry_is_given_the_findings(guard):
    app = saying(WRONG, TRUE)
    reply = guard(Pipeline("none", on_fail="retry"), app)(QUESTION)
    assert (reply.answer, reply.verdict, reply.action, reply.attempts) == (TRUE, "pass", "retried", 2)
    assert app.feedback[0] is None
    assert "2,300" in app.feedback[1] and "Write 2,000" in app.feedback[1]


@pytest.mark.parametrize("retries", [0, 1, 3])
def test_retries_are_bounded(guard, retries):
    reply = guard(Pipeline("none", on_fail="retry", retries=retries), saying(WRONG))(QUESTION)
    assert (reply.attempts, reply.verdict, reply.action) == (retries + 1, "fail", "annotated")


def test_a_retry_that_breaks_does_not_lose_the_first_answer(guard):
    reply = guard(Pipeline("none", on_fail=["retry", "correct"], retries=3), saying(WRONG, OSError()))(QUESTION)
    assert (reply.answer, reply.action, reply.attempts, reply.faults) == (
        CORRECTED,
        "corrected",
        2,
        ("retry: OSError",),
    )


def test_an_app_with_no_feedback_parameter_finds_it_after_the_question(guard):
    def app(question):
        return (WRONG, ROWS) if question == QUESTION else TRUE * (question.startswith(QUESTION) and "2,000" in question)

    reply = guard(Pipeline("none", on_fail="retry"), app)(QUESTION)
    assert (reply.answer, reply.verdict) == (TRUE, "pass"), "the retry brought no rows, so the first rows stand"


def test_a_blocked_answer_is_not_in_what_a_client_is_sent(guard):
    reply = guard(Pipeline("none", on_fail="block", blocked_message="Ask a person."), saying(WRONG))(QUESTION)
    assert (reply.answer, reply.action, reply.report.answer) == ("Ask a person.", "blocked", WRONG)
    assert "2,300" not in str(reply.to_dict())


def test_the_users_function_decides(guard):
    pipeline = Pipeline("none", on_fail=lambda reply: f"Try {reply.report.findings[0].right}.")
    reply = guard(pipeline, saying(WRONG))(QUESTION)
    assert (reply.answer, reply.action) == ("Try 2,000.", "custom")
    assert guard(Pipeline("none", on_fail=lambda reply: None), saying(WRONG))(QUESTION).answer == WRONG


def test_what_the_users_function_raises_reaches_the_caller(guard):
    with pytest.raises(KeyError):
        guard(Pipeline("none", on_fail=lambda reply: {}["stop"]), saying(WRONG))(QUESTION)


def test_an_async_function_needs_an_async_app():
    async def handler(reply):
        return "Handled."

    async def app(question):
        return WRONG, ROWS

    pipeline = Pipeline("none", on_fail=handler)
    assert asyncio.run(pipeline(app)(QUESTION)).answer == "Handled."
    with pytest.raises(UsageError, match="must be async too"):
        pipeline(saying(WRONG))(QUESTION)


@pytest.mark.parametrize(("answer", "results", "verdict"), [(DOUBTFUL, ROWS, "review"), (TRUE, None, "no_evidence")])
def test_review_and_no_evidence_have_a_setting_of_their_own(guard, answer, results, verdict):
    app = saying(answer, results=results)
    left = guard(Pipeline("none", on_fail="block"), app)(QUESTION)
    assert (left.answer, left.verdict) == (answer, verdict)
    assert guard(Pipeline("none", on_review="block"), app)(QUESTION).action == "blocked"
    assert guard(Pipeline("none", on_review="annotate"), app)(QUESTION).answer.startswith(f"{answer}\n\nNote: ")


def test_an_ambiguous_name_comes_back_as_a_question(guard):
    reply = guard(Pipeline("none"), saying("Moreno drove 14 loads.", results=STAFF))("How many loads did Moreno drive?")
    assert (reply.answer, reply.action) == ("Which one do you mean: Ana Moreno or Luis Moreno?", "clarified")


def test_the_user_is_not_asked_about_a_name_that_the_app_chose(guard):
    reply = guard(Pipeline("none"), saying("Moreno drove 14 loads.", results=STAFF))("Who drove the most loads?")
    assert reply.answer == "Moreno drove 14 loads."
    assert "Ana Moreno or Luis Moreno" in reply.clarification


def test_a_fault_of_ours_leaves_the_answer_standing(guard):
    reply = guard(Pipeline(grader=broken_grader(), on_fail="block"), saying(TRUE))(QUESTION)
    assert (reply.answer, reply.verdict, reply.faults) == (TRUE, "error", ("grade: BrokenCheck",))


@pytest.mark.parametrize("grader", [broken_grader, lambda: asking_grader(failing_judge())])
def test_failing_closed_blocks_what_was_not_checked_in_full(guard, grader):
    assert guard(Pipeline(grader=grader(), fail_closed=True), saying(TRUE))(QUESTION).action == "blocked"
    assert guard(Pipeline(grader=grader()), saying(TRUE))(QUESTION).answer == TRUE


def test_a_judge_that_hangs_costs_its_readings_and_not_the_arithmetic(guard, hanging):
    pipeline = Pipeline(grader=asking_grader(hanging), deadline=2, on_fail="report")
    reply = guard(pipeline, saying(WRONG))(QUESTION)
    assert (reply.answer, reply.verdict, bool(reply.report.skipped)) == (WRONG, "fail", True)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"on_fail": "fix"}, "`on_fail` takes report, annotate"),
        ({"on_review": [3]}, "`on_review`"),
        ({"retries": 99}, "`retries`"),
        ({"deadline": 0}, "`deadline`"),
        ({"mode": "dark"}, "active, shadow, off"),
        ({"mode": {"grading": "off"}}, "the stages are route"),
        ({"cache": "cache.db"}, "`SemanticCache`"),
        ({"decision_log": "no/such/folder/log.jsonl"}, "cannot be written"),
    ],
)
def test_a_bad_option_is_named_at_once(options, named):
    with pytest.raises(UsageError, match=named):
        Pipeline("none", **options)


def test_a_note_shows_the_apps_user_no_sql_and_a_retry_does():
    report = Report(verdict="review", findings=[Finding(kind="query", severity="review", message="`a = 1` is odd.")])
    assert ("a = 1" in note_on(report), "a = 1" in feedback_on(report)) == (False, True)
