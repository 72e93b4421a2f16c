import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from groundrule.cli.main import main
from tests.core.judge.plugin import jev, pytest_collection_finish  # noqa: F401
from tests.postgres import postgres  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """Each worker loads the models, which pays only for the whole suite, and on more than one core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 4) if cores > 1 and config.args_source is not config.ArgsSource.ARGS else 0


@pytest.fixture(autouse=True)
def no_settings_from_the_shell(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GROUNDRULE_", "TYPESAFE_")) and name != "GROUNDRULE_MODELS_DIR":
            monkeypatch.delenv(name)


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs `groundrule ...` in this process."""

    def run(*arguments):
        try:
            main([str(argument) for argument in arguments])
            code = 0
        except SystemExit as stop:
            code = stop.code or 0
        return Finished(code, *capsys.readouterr())

    return run
