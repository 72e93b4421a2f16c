"""A recording outlives a kill, a full disk and other recorders."""

import json
import multiprocessing
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundrule import UsageError
from groundrule.judge import Choice, recording
from groundrule.testing import ReplayJudge, ScriptedJudge

ASKED = {"q": Choice("Which?", {"Zürich\u2028Nord": None, "none": None})}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "judge.json"


@pytest.fixture
def appending(monkeypatch):
    monkeypatch.setattr(recording, "_REPLACED_UP_TO_BYTES", 0)


def record(path, states, reply="none"):
    judge = ReplayJudge(path, record=ScriptedJudge({"q": reply}))
    return [judge.ask(state, ASKED).choice("q").choice for state in states]


def replay(path, states):
    judge = ReplayJudge(path)
    return [judge.ask(state, ASKED).choice("q").choice for state in states]


def record_until_killed(path):
    import resource

    # The system then ends this process in the middle of the write that passes the limit.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    record(path, map(str, range(100)))


def in_processes(target, *arguments):
    processes = [multiprocessing.get_context("spawn").Process(target=target, args=each) for each in arguments]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="there is no limit on a file's size to set")
def test_a_kill_in_the_middle_of_a_write_leaves_whole_json(path):
    assert in_processes(record_until_killed, (path,)) == [-signal.SIGXFSZ]
    kept = len(json.loads(path.read_bytes())["calls"])
    assert kept > 3
    assert replay(path, map(str, range(kept))) == ["none"] * kept


def test_an_append_cut_at_any_byte_loses_no_earlier_call_and_is_mended(path, appending):
    judge = ReplayJudge(path, record=ScriptedJudge({"q": "none"}))
    judge.ask("a", ASKED)
    before = path.read_bytes()
    judge.ask("b", ASKED)
    after = path.read_bytes()
    assert replay(path, "ab") == ["none"] * 2
    for cut in range(len(before) - 10, len(after)):
        path.write_bytes(after[:cut] + before[cut:])
        assert record(path, "ac", reply="Zürich\u2028Nord") == ["none", "Zürich\u2028Nord"]
        assert len(json.loads(path.read_bytes())["calls"]) in (2, 3)


def test_damage_in_the_middle_is_refused_and_not_written_over(path):
    record(path, "abc")
    damaged = path.read_bytes().replace(b"\n  },", b"\n  },\n<<<<<<< HEAD", 1)
    path.write_bytes(damaged)
    with pytest.raises(UsageError, match=r"judge\.json.*line"):
        record(path, "d")
    assert path.read_bytes() == damaged


def test_processes_that_record_at_once_keep_every_call(path):
    states = [[f"{name}{n}" for n in range(40)] for name in "ab"]
    assert in_processes(record, *((path, each) for each in states)) == [0, 0]
    assert replay(path, states[0] + states[1]) == ["none"] * 80


def test_threads_that_append_and_open_at_once_keep_every_call(path, appending):
    shared = ReplayJudge(path, record=ScriptedJudge({"q": "none"}))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: shared.ask(str(n), ASKED) if n % 5 else record(path, [str(n)]), range(60)))
    assert len(json.loads(path.read_bytes())["calls"]) == 60


def test_of_two_recorders_with_one_call_the_first_stands_for_both(path):
    late = ReplayJudge(path, record=ScriptedJudge({"q": "Zürich\u2028Nord"}))
    record(path, "a")
    assert [late.ask("a", ASKED).choice("q").choice, *replay(path, "a")] == ["none", "none"]


def test_a_recording_may_outgrow_a_document_written_by_hand(path):
    record(path, "a")
    path.write_bytes(path.read_bytes() + b" " * 2**24)
    assert replay(path, "a") == ["none"]
