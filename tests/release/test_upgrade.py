"""Calibrations, checkpoints and recordings of 0.1.0 were made for its questions, and outlive a change to them."""

import json
import sqlite3
import subprocess
import sys
import warnings
from contextlib import closing
from dataclasses import replace

import pytest

from groundrule import Dispatcher, Grader, SemanticCache, specs
from groundrule.calibration import load_calibration, temperature_for, thresholds_for
from groundrule.evaluation.batch import Checkpoint, Job, grade_entries, read_entries
from groundrule.grader.check import Inquiry, Outcome
from groundrule.grader.prose import check_prose
from groundrule.judge import Noul
from groundrule.specs import Wording
from groundrule.testing import ReplayJudge, ScriptedJudge, UnscriptedQuestion
from tests.release import samples

JEV = ScriptedJudge({"*": None}, name="typesafe/jev-1.14.0")
SHIPPED = {
    "claims": {"claim_sure": 0.5},
    "figures": {"figure_sure": 0.8, "figure_fail": 0.9},
    "prose": {"prose_clear": 0.3, "prose_review": 0.5, "prose_fail": 0.8},
    "query": {"query_sure": 0.9, "query_leaning": 0.65},
}


def grader_wording(**versions):
    checks = tuple(Wording(f"grader/{name}", str(n), {}, {"jev": SHIPPED[name]}) for name, n in versions.items())
    thresholds = {name: value for check in versions for name, value in SHIPPED[check].items()}
    return Wording("grader", "+".join(f"{name}.{n}" for name, n in versions.items()), {}, {"jev": thresholds}, checks)


@pytest.mark.filterwarnings("error")
def test_a_calibration_holds_whole_while_the_questions_are_the_same(stored):
    fitted = load_calibration(stored / "calibration-grader.json")
    thresholds = thresholds_for(grader_wording(figures=1, prose=1, query=2), JEV, fitted)
    assert fitted.thresholds.items() <= thresholds.items()
    assert [temperature_for(check, thresholds) for check in ("figures", "prose", "query")] == [1.5] * 3


@pytest.mark.parametrize("version", ["1.1.2", "figures.1+prose.1+query.2"])
def test_a_calibration_keeps_what_still_applies_and_names_the_rest(stored, version):
    fitted = load_calibration(stored / "calibration-grader.json").model_copy(update={"question_version": version})
    named = r"no longer apply.*: figure_fail, figure_sure, query_leaning, query_sure, the temperature \(for claims and"
    with pytest.warns(UserWarning, match=named + r".*still apply: prose_clear, prose_fail, prose_review\."):
        thresholds = thresholds_for(grader_wording(claims=1, prose=1, query=3), JEV, fitted)
    assert [thresholds.get(name) for name in ("prose_review", "query_sure", "figure_sure")] == [0.53, 0.9, None]
    assert [temperature_for(check, thresholds) for check in ("claims", "prose", "query")] == [1, 1.5, 1]


def test_a_calibration_for_a_part_with_other_questions_gives_way_to_the_shipped_values(stored):
    later = replace(specs.wording("cache"), version="later")
    with pytest.warns(UserWarning, match=r"no longer apply.*: gate, the temperature\. Run `groundrule calibrate`"):
        assert thresholds_for(later, JEV, stored / "calibration-cache.json") == thresholds_for(later, JEV)


@pytest.mark.parametrize("part", ["grader", "dispatcher", "cache"])
def test_each_threshold_of_a_calibration_is_in_use_today_or_is_named(stored, part):
    path, seen = stored / f"calibration-{part}.json", {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if part == "grader":
            spy = [lambda case: seen.update(case.thresholds) or Inquiry(lambda _: Outcome())]
            Grader(JEV, calibration=path, checks=spy).grade("Hello.", samples.ROWS)
        elif part == "dispatcher":
            seen = Dispatcher.from_functions(samples.TOOLS, judge=JEV, calibration=path).thresholds
        else:
            seen = {"gate": SemanticCache(JEV, calibration=path).gate}
    dropped = "".join(str(each.message).partition("still apply")[0] for each in caught)
    for name, value in load_calibration(path).thresholds.items():
        assert (seen.get(name) == value) != (name in dropped), name


@pytest.mark.filterwarnings("ignore:This calibration")
def test_a_check_that_keeps_its_thresholds_keeps_their_temperature(stored):
    version = f"prose.{specs.wording('grader/prose').version}"
    judge = ScriptedJudge({"prose.*": {"cause": 0.6, "none": 0.4}}, name=JEV.name)

    def verdict(temperature):
        changes = {"question_version": version, "thresholds": {"prose_review": 0.58}, "temperature": temperature}
        fitted = load_calibration(stored / "calibration-grader.json").model_copy(update=changes)
        return Grader(judge, calibration=fitted, checks=[check_prose]).grade("Rain slowed Birch.", samples.ROWS).verdict

    assert (verdict(1), verdict(3)) == ("review", "pass")


def reports_in(checkpoint):
    with closing(sqlite3.connect(checkpoint)) as db:
        return db.execute("SELECT key, report FROM reports").fetchall()


@pytest.mark.filterwarnings("ignore:.*does not reuse")
def test_a_checkpoint_resumes_the_job_that_made_it(stored):
    class Released(Job):
        fingerprint = bytes.fromhex((stored / "run.fingerprint").read_text())

    job = Released(judge=ScriptedJudge())
    with closing(Checkpoint(stored / "run.checkpoint", job)) as checkpoint:
        graded = list(grade_entries(read_entries(stored / "records.jsonl"), job, checkpoint=checkpoint))
    assert [(each.resumed, each.verdict) for each in graded] == [(True, "pass"), (True, "fail"), (True, "review")]


def test_a_run_goes_on_from_an_older_checkpoint_and_neither_mixes_nor_loses_its_reports(stored, cli):
    checkpoint = (stored / "run.checkpoint").rename(stored / "out.jsonl.checkpoint")
    earlier = reports_in(checkpoint)
    with pytest.warns(UserWarning, match=r"from groundrule 0\.1\.0 .*afresh.*To finish the earlier run") as caught:
        finished = cli("grade", stored / "records.jsonl", "--judge", "local", "-o", stored / "out.jsonl")
    assert any("version 1.1.2 of the questions" in str(each.message) for each in caught)
    assert (finished.code, "came from the checkpoint" in finished.out) == (1, False)
    reports = [json.loads(line) for line in (stored / "out.jsonl").read_text().splitlines()]
    assert [report["id"] for report in reports] == list(samples.ANSWERS)
    assert {each["judge"]["question_version"] for each in reports if each["judge"]} == {specs.wording("grader").version}
    assert set(earlier) < set(reports_in(checkpoint))


def test_the_command_line_shows_a_warning_as_a_plain_line(stored):
    command = [sys.executable, "-c", "from groundrule.cli.main import main; main()", "grade", stored / "records.jsonl"]
    options = ["--judge", "none", "--dry-run", "--checkpoint", stored / "run.checkpoint"]
    finished = subprocess.run([*command, *options], capture_output=True, text=True, check=True)
    assert finished.stderr.startswith(f"groundrule: {stored / 'run.checkpoint'} holds ")


def check_tone(case):
    return Inquiry(lambda _: Outcome(), {"tone": Noul("Is it rude?")})


def test_a_recording_that_lacks_a_newer_question_says_how_to_add_it_and_keeps_its_calls(stored):
    def grade(judge):
        checks = [samples.check_accidents, check_tone]
        return Grader(judge, checks=checks).grade(samples.ANSWERS["invented"], samples.ROWS)

    path = stored / "recording.json"
    earlier = json.loads(path.read_text())["calls"]
    with pytest.raises(UnscriptedQuestion, match=r'tone.*upgrade.*record="local"'):
        grade(ReplayJudge(path))
    recorded = grade(ReplayJudge(path, record=ScriptedJudge({"*": True}, name="local", family="local")))
    assert grade(ReplayJudge(path)).findings == recorded.findings != []
    assert earlier.items() <= json.loads(path.read_text())["calls"].items()
