import json
from functools import partial
from itertools import count

import pytest

from groundrule import Grader, InputError, JudgeError
from groundrule.evaluation.labelled import CacheTask, GradingTask, Judges, RoutingTask, evaluate, grading, metrics
from groundrule.grader.check import Inquiry, Outcome
from groundrule.grader.report import Finding
from groundrule.judge import NONE, Choice
from groundrule.testing import ScriptedJudge
from tests.evaluation.labelled.cases import STORES, TOOLS, answer, flagging, lookup, picker, route, router, written

REQUESTS = [
    route("Order large crates", "order", size="large"),
    route("Order crates", "order"),
    route("Track my parcel", "track"),
    route("Sing", None),
]
REPLIES = {"Order large crates": "order", "Order crates": "order", "Track my parcel": "track", "Sing": "track"}


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(metrics, "_RESAMPLES", 5)


def values(measures, *names):
    return [measures[name].value for name in names]


def finding(start=None, end=None, kind="number", severity="fail"):
    return Finding(kind=kind, severity=severity, message="Doubted.", start=start, end=end)


def test_the_real_grader_beside_its_baselines(tmp_path):
    lines = [
        answer("Alder shipped 1,200 crates."),
        answer("The depots shipped 2,000 crates in all."),
        answer("Birch shipped 1,200 crates.", False, ("entity", "Birch shipped 1,200")),
    ]
    found = evaluate(GradingTask(written(tmp_path, lines)), "none")
    assert values(found.measures, "caught", "true_flagged", "recall_entity") == [100, 0, 100]
    assert values(found.beside["majority"], "caught", "true_flagged") == [0, 0]
    assert values(found.beside["similarity alone"], "caught", "true_flagged") == [0, 50]


def test_a_finding_counts_only_on_its_error_and_only_once(tmp_path, monkeypatch):
    flags = {
        "aa bb": [finding(0, 5)],
        "cc dd": [finding(0, 3)],
        "ee": [finding(kind="query", severity="review")],
        "ff": [finding(0, 2, "unsupported", "review")],
    }
    monkeypatch.setattr(grading, "Grader", partial(Grader, checks=[flagging(flags)]))
    lines = [
        answer("aa bb", False, ("number", "aa"), ("unit", "bb"), team="x"),
        answer("cc dd", False, ("number", "dd"), id="off"),
        answer("ee") | {"labels": {"ok": False, "errors": [{"kind": "query"}]}},
        answer("ff", id="alarm"),
        answer("gg", team="x"),
    ]
    found = evaluate(GradingTask(written(tmp_path, lines)), "none", by=["team"])
    assert values(found.measures, "caught", "caught_failed", "balanced") == pytest.approx([200 / 3, 100 / 3, 175 / 3])
    assert values(found.measures, "true_flagged", "true_failed", "recall", "precision") == [50, 0, 50, 50]
    assert found.confusion == {"true": {"wrong": 1, "true": 1}, "wrong": {"wrong": 2, "flagged elsewhere": 1}}
    assert [miss.case for miss in found.misses] == ["off", "alarm"]
    assert found.slices["team"]["x"]["accuracy"].value == 100


def asks_about(case):
    """Doubts an answer that starts with "ask", if the judge does."""

    def conclude(answers):
        reading = answers and answers.choice("doubt")
        return Outcome(findings=[finding(0, 3)] if reading and reading.choice == "wrong" else [])

    questions = {"doubt": Choice("?", {"fine": None, "wrong": None})} if case.answer.startswith("ask") else {}
    return Inquiry(conclude, questions, {"answer": case.answer})


def test_the_graders_oracle_is_limited_only_by_what_is_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(grading, "Grader", partial(Grader, checks=[asks_about]))
    task = GradingTask(written(tmp_path, [answer("ask me", False), answer("never", False), answer("ask again")]))
    found = evaluate(task, ScriptedJudge({"*": "fine"}), oracle=True)
    assert [each["caught"].value for each in (found.measures, found.beside["oracle"])] == [0, 50]
    assert found.beside["oracle"]["true_flagged"].value == found.beside["rules alone"]["caught"].value == 0


def test_a_failed_call_is_never_scored(tmp_path, monkeypatch):
    monkeypatch.setattr(grading, "Grader", partial(Grader, checks=[asks_about]))
    out = JudgeError("out")
    for task, lines, judge in (
        (GradingTask, [answer("ask me"), answer("fine")], ScriptedJudge({"*": out})),
        (RoutingTask, [TOOLS, route("Sing", None), REQUESTS[2]], router(REPLIES | {"Sing": out})),
        (
            CacheTask,
            [*STORES, lookup("What were our costs?"), lookup("Show our sales", "sales")],
            picker({"What were our costs?": out, "Show our sales": ("sales", 1)}),
        ),
    ):
        found = evaluate(task(written(tmp_path, lines)), judge)
        assert (found.measures["accuracy"].n, found.beside["majority"]["accuracy"].n) == (1, 1)
        assert (found.measures["failures"].value, [each.what for each in found.failures]) == (50, ["out"])


def test_routing_scores_open_values_and_how_often_a_sure_call_is_wrong(tmp_path):
    tool = {"name": "find", "parameters": {"properties": {"town": {"type": "string"}, "top": {"type": "integer"}}}}
    labels = {"in Tulsa": {"town": "tulsa"}, "in Boise": {}, "in Reno, 4k": {"town": "Reno", "top": 4000}}
    lines = [
        {"op": "route", "request": text, "expect": {"name": "find", "open": each}} for text, each in labels.items()
    ]
    script = {"__tool__": "find", "find.top": "none", "find.town": lambda state, _: state[3:].split(",")[0]}
    task = RoutingTask(written(tmp_path, [{"op": "tools", "tools": [tool]}, *lines]))
    found = evaluate(task, ScriptedJudge(script), oracle=True)
    assert values(found.measures, "call", "whole", "sure_wrong") == [100, pytest.approx(33.3, abs=0.1), 50]
    assert found.beside["oracle"]["whole"].value == 100


def test_routing_scores_the_function_and_the_whole_call(tmp_path):
    judge = router(REPLIES, size="large")
    found = evaluate(RoutingTask(written(tmp_path, [TOOLS, *REQUESTS])), judge, oracle=True)
    assert values(found.measures, "function", "call", "wrong_route", "abstained") == [75, 50, 25, 0]
    assert "wanted order(), got order(size='large')" in str(found.misses[0])
    assert values(found.beside["oracle"], "function", "call") == [100, 100]
    assert [found.beside[name]["function"].value for name in ("majority", "rules alone")] == [50, 100]
    assert found.beside["similarity alone"]["function"].value == 100
    assert found.spent["calls"] == len(judge.calls) == 4


def test_another_value_can_be_accepted(tmp_path):
    line = REQUESTS[1] | {"expect": {"name": "order", "also_accept": {"size": ["large"]}}}
    task = RoutingTask(written(tmp_path, [TOOLS, line]))
    assert [evaluate(task, router(REPLIES, size)).measures["call"].value for size in ("large", None, "small")] == [
        100,
        100,
        0,
    ]


def test_the_cache_says_what_lost_each_hit_and_the_oracle_what_the_guards_allow(tmp_path):
    replies = {
        "Show our sales": ("sales", 0.99),
        "Tell me our sales": ("sales", 0.4),
        "List our staff": ("sales", 0.99),
        "What were our costs?": ("sales", 0.1),
    }
    lines = [
        *STORES,
        lookup("Show our sales", "sales"),
        lookup("Tell me our sales", "sales"),
        lookup("List our staff", "staff"),
        lookup("What were our sales over 500?", "sales"),
        lookup("What were our costs?"),
    ]
    judge = picker(replies)
    found = evaluate(CacheTask(written(tmp_path, lines)), judge, oracle=True)
    assert values(found.measures, "hit", "false_hit", "replayed_wrongly") == [25, 20, 50]
    assert values(found.beside["oracle"], "hit", "false_hit") == [75, 0]
    for miss, cause in zip(found.misses, ("the judge gave 0.40", "replayed “What were", "dropped by"), strict=True):
        assert cause in miss.what


def test_repeats_show_drift_and_shuffling_shows_a_lean_to_the_first_option(tmp_path):
    task, turns = RoutingTask(written(tmp_path, [TOOLS, *REQUESTS[2:]])), count()

    def drift(reply):
        found = evaluate(
            task, ScriptedJudge({"__tool__": reply, "order.size?": False, "order.size": "small"}), repeat=4
        )
        return [*values(found.measures, "drift", "shuffled_drift"), found.drift["drift"].largest_shift]

    assert drift("track") == [0, 0, 0]
    assert drift(lambda _, question: next(iter(question.options))) == [0, 100, 0]
    wavering = drift(lambda *_: {"track": (p := 0.9 if next(turns) < 2 else 0.7), NONE: 1 - p})
    assert wavering == [0, 0, pytest.approx(0.2)]


def test_a_hosted_judge_is_really_asked_again_and_its_run_replays_with_no_key(tmp_path, jev, monkeypatch):
    monkeypatch.setenv("GROUNDRULE_JUDGE_API_BASE", jev.url)
    monkeypatch.setenv("TYPESAFE_API_KEY", "key")
    task, recording = RoutingTask(written(tmp_path, [TOOLS, *REQUESTS])), tmp_path / "run.json"
    live = evaluate(task, Judges("typesafe/jev-1.14.0", record=recording), repeat=2)
    assert len(jev.requests) == live.spent["calls"] == 12
    assert live.spent["input_tokens"] > 0 and list(live.provenance["models"]) == ["jev-1.14.0"]
    monkeypatch.delenv("TYPESAFE_API_KEY")
    again = evaluate(task, Judges(replay=recording), repeat=2)
    assert (again.measures, again.drift, again.spent["calls"], len(jev.requests)) == (live.measures, live.drift, 0, 12)
    assert {name: again.provenance[name] == live.provenance[name] for name in ("questions", "models")} == {
        "questions": True,
        "models": True,
    }
    unheard = evaluate(RoutingTask(written(tmp_path, [TOOLS, route("New", None)])), Judges(replay=recording))
    assert "does not hold" in unheard.failures[0].what


def test_each_hash_follows_its_own_part_of_the_file(tmp_path):
    def hashes(last):
        made = evaluate(RoutingTask(written(tmp_path, [TOOLS, last])), router(REPLIES)).provenance
        return [made[name] for name in ("inputs", "labels", "questions")]

    first = hashes(route("Sing", None))
    for line, changed in (
        (route("Sing", None) | {"note": "new"}, [False, False, False]),
        (route("Sing", "track"), [False, True, False]),
        (route("Track my parcel", None), [True, False, True]),
    ):
        assert [one != other for one, other in zip(first, hashes(line), strict=True)] == changed


@pytest.mark.parametrize(
    ("task", "lines", "named"),
    [
        (GradingTask, [answer("a"), {"answer": "a", "results": []}], "line 2: `labels` is missing"),
        (GradingTask, [answer("a") | {"labels": {"ok": "maybe"}}], "`labels.ok`"),
        (GradingTask, [answer("a") | {"labels": {"ok": False, "errors": [{"start": 0}]}}], "both `start` and `end`"),
        (GradingTask, [answer("a") | {"labels": {"ok": False, "errors": [{"start": 0, "end": 9}]}}], "past the end"),
        (RoutingTask, [TOOLS, route("Sing", "sing")], "line 2: `expect` names `sing`"),
        (RoutingTask, [route("Sing", None)], "--tools"),
        (RoutingTask, [TOOLS, TOOLS], "given twice"),
        (RoutingTask, [TOOLS, {"op": "route", "request": "Sing"}], "`expect` is missing"),
        (RoutingTask, STORES, "`op` must be tools or route"),
        (CacheTask, [*STORES, lookup("Sales?", "sales") | {"scope": "other"}], "no line stores in this scope"),
        (CacheTask, [lookup(" ") | {"op": "Lookup "}] * 25, r"it is blank\nAnd 5 more"),
    ],
)
def test_a_bad_line_is_named_before_anything_runs(tmp_path, task, lines, named):
    with pytest.raises(InputError, match=named):
        task(written(tmp_path, lines))


def test_a_spreadsheet_of_labels_is_read(tmp_path):
    rows = json.dumps([{"depot": "Alder", "crates": 1200}]).replace('"', '""')
    (tmp_path / "a.csv").write_text(
        f'Answer;Results;OK\nAlder shipped 1,200.;"{rows}";TRUE\nAlder shipped 9.;"{rows}"; no \n'
    )
    assert [case.ok for case in GradingTask(tmp_path / "a.csv").cases] == [True, False]


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        (["--min", "caught=100", "--max", "true_flagged=0"], 0, "similarity alone"),
        (["--max", "accuracy=50"], 1, "--max accuracy=50 is not met"),
        (["--min", "hit=50"], 2, "NAME is one of caught"),
        (["--no-examples"], 2, "not an option of grading"),
        (["--repeat", "2"], 2, 'the judge is "none"'),
        (["--by", "colour"], 2, "No case has the field `colour`"),
        (["-o", "missing/run.json"], 2, "cannot be written"),
    ],
)
def test_the_command(cli, tmp_path, options, code, said):
    path = written(tmp_path, [answer("Alder shipped 1,200 crates."), answer("Alder shipped 1,900 crates.", False)])
    finished = cli("eval", "grading", path, "--judge", "none", *options)
    assert (finished.code, said in finished.out + finished.err) == (code, True), finished


def test_failures_exit_2_unless_a_gate_allows_them_and_the_run_is_saved(cli, tmp_path):
    recording, saved = tmp_path / "judge.json", tmp_path / "run.json"
    evaluate(RoutingTask(written(tmp_path, [TOOLS, *REQUESTS])), Judges(router(REPLIES), record=recording))
    run = [
        "eval",
        "routing",
        written(tmp_path, [TOOLS, *REQUESTS, route("\x1b[2J[bold]", None)]),
        "--replay",
        recording,
    ]
    assert [cli(*run, *gate).code for gate in ([], ["--max", "failures=10"])] == [2, 1]
    assert cli(*run, "-o", recording).code == 2
    assert cli(*run, "--max", "failures=20", "-o", saved).code == 0
    assert json.loads(saved.read_text())["provenance"]["gates"] == [
        {"measure": "failures", "side": "max", "limit": 20, "met": True}
    ]


def test_the_embedded_judge_on_functions_of_ones_own(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDRULE_JUDGE_DEADLINE", "600")
    (tmp_path / "parcel_tools.py").write_text(
        'def track_parcel():\n    "Track a parcel."\n'
        'def tell_joke():\n    "Tell a joke."\n'
        "TOOLS = [track_parcel, tell_joke]\n"
    )
    path = written(tmp_path, [{"request": "Track my \x1b[2Jparcel", "expect": "tell_joke"}])
    finished = cli("eval", "routing", path, "--judge", "local", "--tools", f"{tmp_path}/parcel_tools.py:TOOLS")
    assert (finished.code, "\x1b" in finished.out) == (0, False)
    assert "wanted tell_joke(), got track_parcel()" in finished.out and "local/deberta" in finished.out
