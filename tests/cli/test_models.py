import shutil

import pytest
from huggingface_hub import constants

from groundrule import Settings
from groundrule.judge import LocalJudge
from groundrule.judge.embedded import files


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
