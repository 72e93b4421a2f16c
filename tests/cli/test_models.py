import shutil
from pathlib import Path

import pytest
from huggingface_hub import constants

from groundrule import Settings
from groundrule.judge import LocalJudge
from groundrule.judge.embedded import files
from tests.core.judge.test_embedded import link_models


@pytest.mark.skipif(Settings().models_dir is not None, reason="the models come from a folder, not from the cache")
def test_pull_makes_a_folder_that_works_with_no_cache(cli, tmp_path, monkeypatch):
    folder = tmp_path / "models"
    assert cli("models", "pull", "--to", folder).code == 0
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GROUNDRULE_MODELS_DIR", str(folder))
    assert cli("models", "status").code == 0
    assert LocalJudge().models.entail("It rains.", "It is raining.") > 0
    assert not (tmp_path / "cache").exists()
    shutil.rmtree(folder)


def test_status_names_what_is_missing(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDRULE_MODELS_DIR", str(tmp_path))
    finished = cli("models", "status")
    assert (finished.code, finished.out.count("missing")) == (1, len(files.PINS))
    assert "groundrule models pull" in finished.out


@pytest.mark.parametrize("file", ["model.safetensors", files.GRAPH_NAME])
@pytest.mark.parametrize("size", [0, 5000])
def test_status_names_a_file_that_is_empty_or_cut_short(cli, tmp_path, monkeypatch, file, size):
    source = files.fetch(files.ENTAILMENT, Settings().models_dir)
    link_models(tmp_path)
    cut = tmp_path / files.ENTAILMENT.name / file
    cut.unlink(missing_ok=True)
    with Path(files.entailment_graph(source) if file == files.GRAPH_NAME else source / file).open("rb") as whole:
        cut.write_bytes(whole.read(size))
    monkeypatch.setenv("GROUNDRULE_MODELS_DIR", str(tmp_path))
    finished = cli("models", "status")
    assert (finished.code, f"{cut} is damaged" in finished.out, "pull --force" in finished.out) == (1, True, True)
