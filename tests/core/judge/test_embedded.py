"""The real embedded models."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from huggingface_hub import constants

from groundrule import JudgeError, Settings
from groundrule.judge import Choice, LocalJudge, Noul, Score, local_models, resolve_judge, warm
from groundrule.judge.embedded import files, integers

# Entailment logit less the other, from a separate float32 implementation. The long ones reach the log-scale buckets.
RECORDED = [
    ("Sales will rise next year.", "This is a prediction about the future.", 0.553),
    ("Alder shipped 1,200 crates in May.", "This is a prediction about the future.", -9.701),
    ("The manager said, “We are proud.”", "Someone is quoted as saying something.", 5.883),
    ("Who reports to Ann?", "Who does Ann report to?", 5.070),
    ("Müller sold 3 crêpes in 東京.", "Something was sold.", 5.706),
    (
        "The north depot shipped more crates than the south depot did. " * 14,
        "The south depot shipped fewer crates.",
        2.617,
    ),
    ("Rain slowed the lorries, so fewer crates left the depot that week. " * 30, "One thing caused another.", 0.590),
]


@pytest.fixture
def judge():
    return resolve_judge("local")


def link_models(folder, pins=files.PINS):
    for pin in pins:
        for file in pin.files:
            (folder / pin.name / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / pin.name / file).symlink_to(files.fetch(pin, Settings().models_dir) / file)


def python(program, **environment):
    environment = {name: value for name, value in os.environ.items() if name != "GROUNDRULE_MODELS_DIR"} | environment
    return subprocess.Popen([sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize(("premise", "hypothesis", "score"), RECORDED, ids=range(len(RECORDED)))
def test_scores_match_recorded_logits(judge, premise, hypothesis, score):
    assert judge.models.entail(premise, hypothesis) == pytest.approx(score, abs=0.3)


def test_embeddings_are_unit_vectors_that_follow_meaning(judge):
    vectors = judge.models.embed(["total sales in May", "May's overall revenue", "a recipe for soup", ""])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.6 > 0.2 > vectors[0] @ vectors[2]
    assert judge.models.embed([]).shape == (0, 384)


def test_a_vector_does_not_depend_on_the_texts_beside_it(judge):
    texts = [f"{'many ' * (n % 3)}crates {n}" for n in range(170)] + ["crates 0"]
    together = judge.models.embed(texts)
    judge.models.forget()
    for place in (0, 1, 2, 168, 169, 170):
        assert judge.models.embed([texts[place]])[0] == pytest.approx(together[place], abs=1e-5)


def test_two_neighbouring_products_fit_in_sixteen_bits():
    rounded, _ = integers.round_weights(np.array([[1, 1, -1, 0], [-1, -1, 1, 0], [0, 0, 0, 0]], np.float32))
    assert 32_000 < np.abs(rounded[:, :2].sum(axis=1, dtype=int)).max() * 180 < 2**15


def test_a_caller_cannot_spoil_a_remembered_vector(judge):
    judge.models.embed(["crates"])[:] = 0
    assert judge.models.embed(["crates"]).any()


def test_odd_text_gets_a_score(judge):
    assert np.isfinite(judge.models.entail("word " * 1_000_000, "other " * 1000))
    assert np.isfinite(judge.models.entail("\ud800\0", ""))


def test_a_hint_gives_the_answer_or_abstains(judge):
    questions = {
        "pick": Choice("?", {"a": None, "b": None, "none": None}, hint=lambda models: {"b": 0.9, "none": 0.1}),
        "yes": Noul("?", hint=lambda models: float(models.entail("It rains.", "It is raining.") > 0)),
        "abstains": Noul("?", hint=lambda models: None),
    }
    answers = judge.ask("unused", questions)
    assert answers.choice("pick").probabilities == {"a": 0, "b": 0.9, "none": 0.1}
    assert (answers.noul("yes"), "abstains" in answers.by_id) == (1, False)
    assert files.ENTAILMENT.revision[:8] in answers.model


def test_questions_without_a_hint_are_read_against_the_state(judge):
    topics = dict.fromkeys(["weather", "music", "cooking", "cars", "tennis", "a refund", "gardens", "none"])
    questions = {"topic": Choice("?", topics), "mood": Score("?", ["The writer is angry.", "The writer is happy."])}
    answers = judge.ask({"message": "I am furious and I want a refund."}, questions)
    assert answers.choice("topic").choice == "a refund"
    assert answers.by_id["mood"].score < 0.1


async def test_the_event_loop_runs_while_the_judge_works(judge):
    released = threading.Event()
    asyncio.get_running_loop().call_later(0.01, released.set)
    answers = await judge.aask("", {"q": Noul("?", hint=lambda models: float(released.wait(20)))})
    assert answers.noul("q") == 1


def test_the_deadline_is_honoured_between_runs():
    runs = []
    slow = Noul("?", hint=lambda models: [runs.append(models.entail(f"{n} crates", "Crates.")) for n in range(500)])
    with pytest.raises(JudgeError, match="deadline"):
        LocalJudge(Settings(judge_deadline=0.02)).ask("", {"q": slow})
    assert len(runs) < 500


def test_judges_share_one_set_of_models_also_after_pickling(judge):
    assert local_models(judge) is LocalJudge().models is pickle.loads(pickle.dumps(judge)).models


def test_threads_get_the_scores_that_one_thread_gets(judge):
    premises = [f"Depot {n} shipped {'many ' * n}crates." for n in range(8)]
    alone = [judge.models.entail(premise, "Crates were shipped.") for premise in premises]
    judge.models.forget()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda premise: judge.models.entail(premise, "Crates were shipped."), premises)) == alone


def test_each_model_loads_on_its_own_from_a_named_folder(tmp_path):
    link_models(tmp_path, [files.EMBEDDING])
    judge = LocalJudge(Settings(models_dir=tmp_path))
    assert judge.models.embed(["crates"]).shape == (1, 384)
    with pytest.raises(JudgeError, match="groundrule models pull"):
        warm(judge)


def test_a_damaged_file_says_how_to_replace_it(tmp_path):
    link_models(tmp_path, [files.EMBEDDING])
    model = tmp_path / files.EMBEDDING.name / "onnx" / "model.onnx"
    model.unlink()
    model.write_text("<html>Sign in</html>")
    with pytest.raises(JudgeError, match="pull --force"):
        LocalJudge(Settings(models_dir=tmp_path)).models.embed(["crates"])


def test_with_no_network_and_no_files_it_says_how_to_get_them_and_tries_once(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        program = """
import logging, sys
from groundrule import JudgeError
from groundrule.judge import Noul, resolve_judge
logging.getLogger("groundrule").addHandler(logging.StreamHandler(sys.stdout))
for _ in range(3):
    try:
        resolve_judge("local").ask("hello", {"q": Noul("Hello.")})
    except JudgeError as error:
        print(error)
"""
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        printed = python(program, HF_HUB_CACHE=str(tmp_path), HF_ENDPOINT=endpoint).communicate()[0]
    assert (printed.count("Fetching"), printed.count("Run `groundrule models pull` with")) == (1, 3)


def test_onnxruntimes_telemetry_is_off_before_it_is_imported(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    program = """
import os, sys
from groundrule.judge import LocalJudge
def stop_at_the_import(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(stop_at_the_import)
LocalJudge().warm()
"""
    models_dir = {"GROUNDRULE_MODELS_DIR": str(folder)} if (folder := Settings().models_dir) else {}
    assert python(program, **models_dir).communicate()[0] == "1\n"


def test_files_in_the_cache_are_used_without_a_download(monkeypatch, tmp_path):
    link_models(tmp_path, [files.EMBEDDING])
    snapshot = tmp_path / "models--Xenova--all-MiniLM-L6-v2" / "snapshots" / files.EMBEDDING.revision
    snapshot.parent.mkdir(parents=True)
    (tmp_path / files.EMBEDDING.name).rename(snapshot)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    assert files.fetch(files.EMBEDDING, None) == snapshot


def test_two_processes_starting_at_once_build_one_graph(tmp_path):
    link_models(tmp_path / "models", [files.ENTAILMENT])
    premise, hypothesis, score = RECORDED[0]
    program = f"from groundrule.judge import LocalJudge; print(LocalJudge().models.entail({premise!r}, {hypothesis!r}))"
    places = {"HF_HUB_CACHE": str(tmp_path / "cache"), "GROUNDRULE_MODELS_DIR": str(tmp_path / "models")}
    both = [python(program, **places), python(program, **places)]
    assert [float(process.communicate()[0]) for process in both] == pytest.approx([score, score], abs=0.3)
    [graph] = (tmp_path / "cache").rglob("*.onnx")
    graph.unlink()
