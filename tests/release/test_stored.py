"""What 0.1.0 wrote opens whole, and can be used. To pass, write a migration: never write the files again."""

import json

import pytest

from groundrule import Dispatcher, Grader, Report, SemanticCache
from groundrule.evaluation.batch import read_records
from groundrule.grader.evidence import read_results
from groundrule.grader.house_rules import load_house_rules
from groundrule.testing import ReplayJudge
from tests.cache.support import gullible
from tests.release import samples


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def narrowed(now, then):
    """`now` without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: narrowed(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return now


@pytest.fixture(params=["sqlite", "redis"])
def store(request, stored):
    if request.param == "sqlite":
        return stored / "cache.db"
    server = request.getfixturevalue("start_redis")()
    for key, (command, *values) in json.loads((stored / "redis.json").read_text()).items():
        server.client.execute_command(command, key, *(value.encode("latin-1") for value in values))
    return server.url


def test_a_cache_still_hits(store):
    with SemanticCache("local", store=store, clock=lambda: samples.NOW + 60) as cache:
        assert (cache.stats().entries, cache.stats().stored, cache.stats().hits) == (3, 3, 1)
        assert cache.get("how many crates did Alder ship", scope="acme").answer == {"text": "1,200"}
        assert cache.get("How many crates were shipped by Alder?", scope="acme").answer == {"text": "1,200"}
        assert cache.get("What was revenue yesterday?", scope="acme", history=["Hello"]).answer == "€40"
        birch = {"question": "How many crates did Birch ship?", "key": {"tool": "count"}, "data_version": 7}
        assert cache.get(**birch, scope="globex").answer == "800"
        assert cache.get(**birch, scope="acme") is None


def test_a_cache_keeps_its_tags_and_expiry_and_takes_new_entries(store):
    with SemanticCache(gullible(), store=store, clock=lambda: samples.NOW + 3601) as cache:
        assert cache.get("What was revenue yesterday?", scope="acme", history=["Hello"]) is None
        assert cache.invalidate(tag="depots") == 1
        assert cache.get("How many crates did Alder ship?", scope="acme") is None
        cache.put("How many crates did Cedar ship?", "450", scope="acme")
        assert cache.get("How many crates did Cedar ship?", scope="acme").answer == "450"


def test_records_keep_every_cell_and_are_graded(stored, cli):
    records = list(read_records(stored / "records.jsonl"))
    assert {record.id: record.answer for record in records} == samples.ANSWERS
    for record in records:
        assert (record.question, record.asked_at, record.extra) == (samples.QUESTION, "2031-06-11", {"team": "north"})
        assert read_results(record.results) == read_results(samples.ROWS)
    graded = cli("grade", stored / "records.jsonl", "--judge", "none", "--format", "jsonl")
    assert [json.loads(line)["verdict"] for line in graded.out.splitlines()[:2]] == ["pass", "fail"]


def test_reports_keep_every_field_and_are_shown_corrected_and_compared(stored, cli):
    reports = {}
    for written in lines(stored / "reports.jsonl"):
        name = written.pop("id")
        reports[name] = Report.model_validate(written)
        assert narrowed(reports[name].model_dump(mode="json"), written) == written
    assert reports["wrong"].corrected() == samples.ANSWERS["true"]
    assert "1,200 is Alder" in str(reports["wrong"])
    assert "forklift" in reports["invented"]._repr_html_()
    cli("grade", stored / "records.jsonl", "--judge", "none", "-o", stored / "now.jsonl")
    now = [
        each | {"verdict": "pass", "findings": []} if each["id"] == "invented" else each
        for each in lines(stored / "now.jsonl")
    ]
    (stored / "now.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in now), "utf-8")
    compared = cli("compare", stored / "reports.jsonl", stored / "now.jsonl", "--format", "jsonl")
    assert (compared.code, [json.loads(line)["id"] for line in compared.out.splitlines()]) == (0, ["invented"])


def test_a_spec_still_routes(stored):
    written = json.loads((stored / "spec.json").read_text())
    dispatcher = Dispatcher.from_functions(samples.TOOLS, stored / "spec.json", judge="local")
    assert narrowed(dispatcher.spec, written) == written
    call = dispatcher("Cancel order 1042")
    assert (call.name, call.kwargs) == ("cancel_order", {"order_number": 1042})
    assert call.question.startswith("Shall I go ahead")


@pytest.mark.parametrize("name", ["rules.toml", "rules.json"])
def test_house_rules_still_bind(stored, name):
    written = json.loads((stored / "rules.json").read_text())
    assert narrowed(load_house_rules(stored / name).model_dump(mode="json"), written) == written
    result = {"sql": "SELECT count(*) AS loads FROM loads WHERE status = 7", "columns": ["loads"], "rows": [[0]]}
    report = Grader("none", rules=stored / name).grade("There are 0 loads.", result, question="How many are delayed?")
    assert [(finding.kind, finding.severity) for finding in report.findings] == [("query", "fail")]


def test_a_recording_still_replays(stored):
    judge = ReplayJudge(stored / "recording.json")
    answers = judge.ask(samples.MESSAGE, samples.OWN_QUESTIONS)
    assert (answers.choice("topic").choice, answers.noul("angry") > 0.7) == ("delivery", True)
    assert answers.by_id["mood"].score < 0.5
    report = Grader(judge, checks=[samples.check_accidents]).grade(samples.ANSWERS["invented"], samples.ROWS)
    assert [finding.message for finding in report.findings] == ["An accident."]
    assert report.judge.model.startswith("local/deberta-v3")
