import asyncio
import json
import threading

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from groundrule import Dispatcher, Grader, JudgeError, Pipeline, SemanticCache
from groundrule.grader.check import Inquiry, Outcome
from groundrule.grader.records import read_record
from groundrule.middleware import flow, jobs, stages
from groundrule.testing import ScriptedJudge
from tests.middleware import support
from tests.middleware.support import DOUBTFUL, QUESTION, ROWS, TRUE, WRONG, asking_grader, dispatcher, failing_judge


def true(question):
    return TRUE, ROWS


def cached(**options):
    return Pipeline(**{"grader": Grader("none"), "cache": SemanticCache("none")} | options)


def test_a_pass_is_replayed_with_its_report(guard):
    ask = guard(cached(), lambda question: {"answer": TRUE, "results": ROWS, "chart": "bar"})
    first, second = ask(QUESTION), ask(QUESTION)
    assert (first.hit, first.attempts, second.attempts) == (None, 1, 0)
    assert (second.answer, second.report, second.extra) == (TRUE, first.report, {"chart": "bar"})
    assert second.to_dict()["cache"]["entry"] == second.headers()["x-groundrule-cache-entry"] == second.hit.id


@pytest.mark.parametrize(
    ("answer", "results", "options"),
    [
        (WRONG, ROWS, {}),
        (WRONG, ROWS, {"on_fail": "report"}),
        (WRONG, ROWS, {"on_fail": "correct"}),
        (DOUBTFUL, ROWS, {}),
        (TRUE, None, {}),
        (TRUE, {"columns": 3, "rows": 4}, {}),
        ("Sorry, I could not look that up.", {"sql": "SELECT 1", "error": "timeout"}, {}),
        (TRUE, ROWS, {"grader": asking_grader(failing_judge())}),
        (TRUE, ROWS, {"mode": {"grade": "off"}}),
        (TRUE, ROWS, {"mode": {"store": "off"}}),
        (TRUE, ROWS, {"mode": {"store": "shadow"}}),
    ],
)
def test_nothing_but_a_full_pass_is_stored(guard, answer, results, options):
    pipeline = cached(**options)
    guard(pipeline, lambda question: (answer, results))(QUESTION)
    pipeline.flush()
    assert pipeline.cache.entries() == []


def test_a_retry_that_passes_is_what_is_stored(guard):
    ask = guard(cached(on_fail="retry"), lambda question, feedback: (TRUE if feedback else WRONG, ROWS))
    ask(QUESTION)
    assert ask(QUESTION).hit.answer == TRUE


def test_the_apps_error_reaches_the_caller_and_the_log(guard):
    log = []
    pipeline = cached(decision_log=log.append)
    with pytest.raises(ZeroDivisionError):
        guard(pipeline, lambda question: 1 / 0)(QUESTION)
    pipeline.flush()
    assert (log[0]["faults"], pipeline.cache.entries()) == (["app: ZeroDivisionError"], [])


@pytest.mark.parametrize("before", [1, None])
def test_the_data_version_is_read_before_the_app_runs(guard, before):
    version = [before]

    def app(question):
        version[0] = 2
        return TRUE, ROWS

    ask = guard(cached(cache=SemanticCache("none", data_version=lambda: version[0])), app)
    assert [ask(QUESTION).attempts for _ in range(3)] == [1, 1, 0]


def test_an_answer_made_across_an_invalidation_is_not_stored(guard):
    pipeline = cached()
    guard(pipeline, lambda question: (pipeline.cache.invalidate(tag="totals"), (TRUE, ROWS))[1])(QUESTION)
    assert pipeline.cache.entries() == []


def test_the_tables_read_become_tags(guard):
    pipeline = cached()
    guard(pipeline, true)(QUESTION)
    assert pipeline.cache.entries()[0].tags == ("totals",)


def test_scope_history_and_other_arguments_keep_answers_apart(guard):
    ask = guard(cached(), lambda question, region="north": (TRUE, ROWS))
    ask(QUESTION, scope="acme")
    for different in ({"scope": "globex"}, {"scope": None}, {"region": "south"}, {"history": ["Only May."]}):
        assert ask(QUESTION, **{"scope": "acme"} | different).hit is None
    assert ask(QUESTION, scope=None).hit is None
    assert ask(QUESTION, "north", scope="acme").hit


def test_a_cache_that_breaks_is_a_miss(guard):
    reply = guard(cached(cache=SemanticCache("none", data_version=lambda: 1 / 0)), true)(QUESTION)
    assert (reply.answer, reply.verdict, reply.faults) == (TRUE, "pass", ("cache: ZeroDivisionError",))


def test_the_routed_call_goes_to_the_app_and_into_the_key(guard):
    depots = iter(["Alder", "Birch", "Alder"])
    calls = []

    def app(question, call):
        calls.append(call.kwargs["depot"])
        return TRUE, ROWS

    ask = guard(cached(dispatcher=dispatcher(depot=lambda *_: next(depots))), app)
    hits = [bool(ask(question).hit) for question in (QUESTION, QUESTION, QUESTION.lower())]
    assert (calls, hits) == (["Alder", "Birch"], [False, False, True])


def test_a_call_that_needs_confirmation_is_never_replayed(guard):
    spec = {"functions": {"staff": {"description": "Dismiss the staff.", "confirm": True}}}
    confirming = Dispatcher.from_functions([support.staff], spec, ScriptedJudge({"__tool__": "staff"}))
    ask = guard(cached(dispatcher=confirming), true)
    assert [ask(QUESTION).attempts for _ in range(2)] == [1, 1]


def test_an_abstention_goes_on_to_the_app_unless_a_question_was_asked_for(guard):
    went_on = guard(Pipeline("none", dispatcher=dispatcher("none")), true)(QUESTION)
    assert (went_on.answer, went_on.call.name) == (TRUE, None)
    asked = guard(Pipeline("none", dispatcher=dispatcher("none"), clarify=True), true)(QUESTION)
    assert (asked.answer, asked.action, asked.attempts) == (asked.call.question, "clarified", 0)


def test_with_the_router_out_the_app_runs_and_the_cache_is_left_alone(guard):
    pipeline = cached(dispatcher=dispatcher(JudgeError("down")), clarify=True)
    reply = guard(pipeline, true)(QUESTION)
    assert (reply.answer, reply.call, reply.faults) == (TRUE, None, ("route: JudgeError",))
    assert pipeline.cache.stats().misses == pipeline.cache.stats().entries == 0


def test_a_router_that_hangs_is_given_up(guard, hanging):
    hung = Dispatcher.from_functions([support.staff], judge=hanging)
    reply = guard(Pipeline("none", dispatcher=hung, deadline=0.4), true)(QUESTION)
    assert (reply.answer, reply.faults) == (TRUE, ("route: TimeoutError",))


def test_shadow_changes_nothing_and_waits_for_nothing(guard, hanging):
    log = []
    hung = Dispatcher.from_functions([support.staff], judge=hanging)
    options = {"on_fail": "block", "fail_closed": False, "deadline": 600, "decision_log": log.append}
    pipeline = cached(grader=asking_grader(hanging), dispatcher=hung, mode="shadow", **options)
    reply = guard(pipeline, lambda question, call: (WRONG * (call is None), ROWS))(QUESTION)
    assert (reply.answer, reply.report, reply.action, log) == (WRONG, None, "none", [])
    hanging.released.set()
    assert pipeline.flush(60)
    assert (log[0]["verdict"], log[0]["action"], log[0]["would"]) == ("fail", "none", "block")


def test_a_cache_in_shadow_logs_its_hits_and_never_serves_them(guard):
    log, cache = [], SemanticCache("none")
    pipeline = cached(cache=cache, mode={"cache": "shadow"}, decision_log=log.append)
    for _ in range(2):
        assert guard(pipeline, true)(QUESTION).attempts == 1
        pipeline.flush()
    assert [entry["cache"]["hit"] for entry in log] == [False, True]
    assert guard(cached(cache=cache), true)(QUESTION).hit is None


def test_an_active_cache_stores_what_passed_in_shadow(guard):
    pipeline = cached(mode={"grade": "shadow"})
    assert guard(pipeline, true)(QUESTION).report is None
    pipeline.flush()
    assert guard(pipeline, true)(QUESTION).hit


def test_a_policy_in_shadow_reports_and_does_not_act(guard):
    reply = guard(Pipeline("none", on_fail="block", mode={"policy": "shadow"}), lambda q: (WRONG, ROWS))(QUESTION)
    assert (reply.answer, reply.verdict) == (WRONG, "fail")


def test_off_runs_nothing(guard):
    router = dispatcher()
    pipeline = cached(grader=support.broken_grader(), dispatcher=router, mode="off")
    reply = guard(pipeline, true)(QUESTION)
    assert (reply.answer, reply.faults, router.judge.calls, pipeline.cache.stats().misses) == (TRUE, (), [], 0)


def test_work_in_shadow_is_dropped_rather_than_piled_up(monkeypatch, hanging, caplog):
    monkeypatch.setattr(jobs, "MAX_WAITING", 2)
    log = []
    pipeline = Pipeline(grader=asking_grader(hanging), mode="shadow", decision_log=log.append)
    assert [pipeline(true)(QUESTION).answer for _ in range(5)] == [TRUE] * 5
    hanging.released.set()
    pipeline.flush()
    assert (len(log), caplog.text.count("too many turns")) == (2, 3)


async def test_a_large_result_is_graded_off_the_event_loop():
    threads = []

    def check(case):
        threads.append(threading.current_thread())
        return Inquiry(lambda answers: Outcome())

    @Pipeline(grader=Grader("none", checks=[check]))
    async def ask(question, rows):
        return TRUE, {"columns": ["n"], "rows": [[n] for n in range(rows)]}

    await ask(QUESTION, 5), await ask(QUESTION, 5000)
    assert [thread is threading.current_thread() for thread in threads] == [True, False]


async def test_a_cancelled_turn_stays_cancelled():
    pipeline = cached()

    @pipeline
    async def ask(question):
        task.cancel()
        await asyncio.sleep(60)

    task = asyncio.create_task(ask(QUESTION))
    with pytest.raises(asyncio.CancelledError):
        await task
    assert pipeline.cache.entries() == []


def test_the_decision_log_holds_no_users_text(guard, tmp_path):
    path = tmp_path / "decisions.jsonl"
    pipeline = cached(dispatcher=dispatcher({"crates": 0.9, "none": 0.1}), on_fail="correct", decision_log=path)
    reply = guard(pipeline, lambda question: (WRONG, ROWS))("What did Zanzibar ship?", scope="kim@example.com")
    text = path.read_text()
    assert [word for word in ("Zanzibar", "kim@", "Alder", "2,300", "2,000", "shipped", "SELECT") if word in text] == []
    entry = json.loads(text)
    assert (entry["format"], entry["id"], entry["verdict"], entry["action"]) == (1, reply.id, "review", "corrected")
    assert [grade["findings"] for grade in entry["grades"]] == [{"number:fail": 1}]
    assert entry["route"]["candidates"]["crates"] == pytest.approx(0.9)
    assert entry["seconds"].keys() == {"route", "cache", "app", "grade", "policy"}
    assert entry["grades"][0]["grader_version"] == entry["version"]
    assert (entry["cache"]["reason"], entry["cost"]) == ("no_judge", 0)


def test_the_record_log_can_be_graded_again(guard, tmp_path):
    path = tmp_path / "records.jsonl"
    ask = guard(
        Pipeline("none", on_fail="retry", record_log=path), lambda q, feedback: (TRUE if feedback else WRONG, ROWS)
    )
    reply = ask(QUESTION, asked_at="2031-06-02")
    records = [read_record(json.loads(line)) for line in path.read_text().splitlines()]
    assert [(record.id, record.question) for record in records] == [(reply.id, QUESTION), (f"{reply.id}-2", QUESTION)]
    assert records[0].asked_at.startswith("2031-06-02")
    assert [Grader("none").grade(record.answer, record.results).verdict for record in records] == ["fail", "pass"]
    assert path.stat().st_mode & 0o077 == 0


def test_a_log_that_breaks_does_not_take_the_answer_down(guard):
    assert guard(Pipeline("none", decision_log=lambda entry: 1 / 0), true)(QUESTION).verdict == "pass"


def test_each_stage_has_a_span_with_no_users_text(guard, monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    for module in (flow, stages):
        monkeypatch.setattr(module, "tracer", provider.get_tracer("test"))
    guard(cached(dispatcher=dispatcher()), true)(QUESTION)
    *inner, outer = exporter.get_finished_spans()
    assert [span.name.split(".")[1] for span in inner] == ["route", "cache", "app", "grade", "policy", "store"]
    assert {span.parent.span_id for span in inner} == {outer.context.span_id}
    assert outer.attributes["groundrule.verdict"] == "pass"
    guard(Pipeline(grader=support.broken_grader()), true)(QUESTION)
    assert not any("shipped" in span.to_json() for span in exporter.get_finished_spans())
