import json
from random import Random

import pytest

from groundrule import Dispatcher, Grader, InputError, SemanticCache, UsageError, specs
from groundrule.evaluation.labelled import CacheTask, GradingTask, Judges, RoutingTask, calibrate, metrics
from groundrule.judge import NONE
from groundrule.testing import ScriptedJudge
from tests.evaluation.labelled.cases import DEPOTS, STORES, TOOLS, answer, lookup, picker, route, router, written


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(metrics, "_RESAMPLES", 5)


def word(number):
    return "zq" + "".join("bcdfghjklm"[int(digit)] for digit in str(number))


def routing(tmp_path, n, right=(0.9, 0.99), wrong=(0.6, 0.8)):
    """A judge that sends everything to `track`, and is less sure where a quarter of the requests are for nothing."""
    random, lines, replies = Random(0), [TOOLS], {}
    for number in range(n):
        lines.append(route(word(number), "track" if number % 4 else None))
        sure = random.uniform(*(right if number % 4 else wrong))
        replies[word(number)] = {"track": sure, NONE: 1 - sure}
    return RoutingTask(written(tmp_path, lines)), router(replies)


def test_a_floor_is_fitted_and_the_dispatcher_loads_it(tmp_path):
    task, judge = routing(tmp_path, 200)
    fit = calibrate(task, judge)
    assert (fit.standing, fit.after["wrong_route"].value, fit.after["function"].value) == ("promised", 0, 100)
    assert fit.before["wrong_route"].value > 15 and fit.fitted_on + fit.held_out == len(judge.calls) == 200
    dispatcher = Dispatcher.from_schemas(TOOLS["tools"], judge=judge, calibration=fit.calibration)
    assert [dispatcher(word(number)).name for number in (0, 1)] == [None, "track"]


def test_the_file_is_bound_to_its_judge_its_part_and_its_questions(tmp_path):
    task, judge = routing(tmp_path, 40)
    fitted = calibrate(task, judge).calibration
    for use in (
        lambda: Dispatcher.from_schemas(TOOLS["tools"], judge=ScriptedJudge(name="other"), calibration=fitted),
        lambda: SemanticCache(judge, calibration=fitted),
    ):
        with pytest.raises(UsageError, match="calibrate` again"):
            use()
    with pytest.warns(UserWarning, match="no longer apply.*floor"):
        Dispatcher.from_schemas(
            TOOLS["tools"], judge=judge, calibration=fitted.model_copy(update={"question_version": "0"})
        )


def test_too_few_cases_promise_nothing(tmp_path):
    fit = calibrate(*routing(tmp_path, 200), target=("wrong_route", 1))
    assert (fit.standing, fit.after["wrong_route"].value) == ("too_few", 0)
    assert "299 held-out cases" in fit.calibration.note
    with pytest.raises(InputError, match="Too few cases"):
        calibrate(*routing(tmp_path, 1))


def test_a_judge_that_is_sure_when_it_is_wrong_misses_the_target(tmp_path):
    assert calibrate(*routing(tmp_path, 100, right=(1, 1), wrong=(1, 1))).standing == "missed"


def test_the_held_out_labels_have_no_say_in_the_fit(tmp_path):
    task, judge = routing(tmp_path, 80, wrong=(0.5, 0.99))
    fit = calibrate(task, judge)
    wrongly_held_out = {miss.case for miss in fit.misses}
    assert wrongly_held_out
    lines = [TOOLS] + [
        route(case.line.request, (None if case.line.expect.name else "track"))
        if case.name in wrongly_held_out
        else route(case.line.request, case.line.expect.name)
        for case in task.cases
    ]
    again = calibrate(RoutingTask(written(tmp_path, lines)), judge)
    assert (again.calibration.thresholds, again.calibration.temperature, again.misses) == (
        fit.calibration.thresholds,
        fit.calibration.temperature,
        [],
    )


@pytest.mark.parametrize(("sure", "least", "most"), [(0.99, 3, 6), (0.75, 1, 1)])
def test_a_temperature_cools_a_judge_only_if_it_is_too_sure(tmp_path, sure, least, most):
    fit = calibrate(*routing(tmp_path, 300, right=(sure, sure), wrong=(sure, sure)), target=("wrong_route", 50))
    assert least <= fit.calibration.temperature <= most
    assert fit.after["calibration_error"].value < 0.1


def test_a_gate_is_fitted_saved_and_loaded_by_the_cache(cli, tmp_path):
    questions = [f"What were our sales, {word(number)}?" for number in range(120)]
    judge = picker({text: ("sales", 0.99 if number % 3 else 0.9) for number, text in enumerate(questions)})
    path = written(tmp_path, [*STORES, *(lookup(text, *["sales"] * bool(n % 3)) for n, text in enumerate(questions))])
    recording, saved = tmp_path / "judge.json", tmp_path / "fitted.json"
    calibrate(CacheTask(path), Judges(judge, record=recording))
    run = ["calibrate", "cache", path, "--replay", recording, "-o", saved]
    assert (cli(*run).code, "Too few" in json.loads(saved.read_text())["note"]) == (1, True)
    finished = cli(*run, "--max", "false_hit=10", "--format", "json")
    assert (finished.code, json.loads(finished.out)["after"]["hit"]["value"]) == (0, 100)
    for calibration, hits in ((None, [True, True]), (saved, [False, True])):
        cache = SemanticCache(judge, calibration=calibration)
        cache.put(STORES[0]["question"], "a")
        assert [cache.get(text) is not None for text in questions[:2]] == hits
    assert cli("eval", "cache", path, "--replay", recording, "--calibration", saved, "--max", "false_hit=0").code == 0


def test_the_graders_thresholds_are_fitted_end_to_end(tmp_path):
    doubt = specs.wording("grader").thresholds["jev"]["prose_review"] + 0.05

    def reply(state, name, question):
        chance = 0.97 if "audit" in str(state["prose_sentences"]) else doubt
        return {"event": chance, "grounded": 1 - chance} if name.startswith("prose.") else None

    true = [answer("The depots are Alder and Birch.", question=f"Which, {word(n)}?") for n in range(16)]
    wrong = [answer("There was an audit at Alder.", False, question=f"Why, {word(n)}?") for n in range(16)]
    judge = ScriptedJudge(reply)
    fit = calibrate(GradingTask(written(tmp_path, true + wrong)), judge)
    assert [fit.before["true_flagged"].value, fit.after["true_flagged"].value, fit.after["caught"].value] == [
        100,
        0,
        100,
    ]
    assert Grader(judge, calibration=fit.calibration).grade(true[0]["answer"], DEPOTS).verdict == "pass"
    assert len(judge.calls) == 33
