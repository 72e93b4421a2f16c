"""Writes the installed version's surface, and a small file of each format that it stores. Run it once a release:

python -m tests.release.pin tests/release/VERSION
"""

import json
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import groundrule
from groundrule import specs
from groundrule.calibration import Calibration
from groundrule.evaluation.batch import Checkpoint, Job, grade_entries, read_entries
from groundrule.grader.house_rules import load_house_rules
from groundrule.grader.records import Record
from groundrule.testing import ReplayJudge
from tests.cache.support import RedisServer
from tests.release import samples
from tests.release.surface import surface


def pin(folder):
    folder.mkdir(exist_ok=True)
    _write_entries(folder / "surface.json", surface())
    (folder / "rules.toml").write_text(samples.HOUSE_RULES)
    (folder / "rules.json").write_text(load_house_rules(folder / "rules.toml").model_dump_json(indent=1) + "\n")
    for write in (_caches, _gradings, _spec, _calibrations, _recording):
        write(folder)


def _write_entries(path, entries):
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
    path.write_text(f"{{\n{lines}\n}}\n")


def _caches(folder):
    _fill(folder / "cache.db")
    with tempfile.TemporaryDirectory() as scratch:
        server = RedisServer(shutil.which("redis-server"), scratch)
        try:
            _fill(server.url)
            keys = sorted(server.client.keys())
            _write_entries(folder / "redis.json", {key.decode(): _command_for(server.client, key) for key in keys})
        finally:
            server.stop()


def _fill(store):
    with groundrule.SemanticCache("local", store=store, ttl=None, clock=lambda: samples.NOW) as cache:
        cache.put("How many crates did Alder ship?", {"text": "1,200"}, scope="acme", tags=["depots"], seconds=2)
        cache.put("How many crates did Birch ship?", "800", scope="globex", key={"tool": "count"}, data_version=7)
        cache.put("What was revenue yesterday?", "€40", scope="acme", history=["Hello"], ttl=3600)
        cache.get("How many crates did Alder ship?", scope="acme")


def _command_for(client, key):
    """Commands, as DUMP's bytes belong to one server's version. Latin-1 keeps each byte."""
    match client.type(key):
        case b"string":
            command = [b"SET", client.get(key)]
        case b"set":
            command = [b"SADD", *sorted(client.smembers(key))]
        case b"hash":
            command = [b"HSET", *(part for pair in client.hgetall(key).items() for part in pair)]
        case b"zset":
            members = client.zrange(key, 0, -1, withscores=True)
            command = [b"ZADD", *(part for member, score in members for part in (repr(score).encode(), member))]
    return [part.decode("latin-1") for part in command]


def _gradings(folder):
    asked = {"question": samples.QUESTION, "asked_at": "2031-06-11", "results": samples.ROWS, "team": "north"}
    records = [Record(id=name, answer=answer, **asked).to_json() for name, answer in samples.ANSWERS.items()]
    (folder / "records.jsonl").write_text("\n".join(records) + "\n")
    job = Job(judge="local")
    with closing(Checkpoint(folder / "run.checkpoint", job)) as checkpoint:
        graded = list(grade_entries(read_entries(folder / "records.jsonl"), job, checkpoint=checkpoint))
    (folder / "run.fingerprint").write_text(job.fingerprint.hex() + "\n")
    reports = [json.dumps({"id": each.id} | json.loads(each.json)) for each in graded]
    (folder / "reports.jsonl").write_text("\n".join(reports) + "\n")


def _spec(folder):
    ours = {"cancel_order": {"examples": ["Stop order 77"], "floor": 0.6, "confirm": True}}
    spec = groundrule.Dispatcher.from_functions(samples.TOOLS, {"functions": ours}, judge="local").spec
    (folder / "spec.json").write_text(json.dumps(spec, indent=2) + "\n")


def _calibrations(folder):
    for part in ("grader", "dispatcher", "cache"):
        wording = specs.wording(part)
        calibration = Calibration(
            part=part,
            judge="typesafe/jev-1.14.0",
            question_version=wording.version,
            thresholds={name: round(value + 0.03, 2) for name, value in wording.thresholds["jev"].items()},
            temperature=1.5,
            note="Each is a little above the shipped one.",
            made_from={"model": "jev-1.14.0"},
        )
        (folder / f"calibration-{part}.json").write_text(calibration.model_dump_json(indent=1) + "\n")


def _recording(folder):
    judge = ReplayJudge(folder / "recording.json", record="local")
    judge.ask(samples.MESSAGE, samples.OWN_QUESTIONS)
    groundrule.Grader(judge).grade(samples.ANSWERS["invented"], samples.ROWS)
    groundrule.Grader(judge, checks=[samples.check_accidents]).grade(samples.ANSWERS["invented"], samples.ROWS)
    (folder / "recording.json.lock").unlink(missing_ok=True)


if __name__ == "__main__":
    pin(Path(sys.argv[1]))
