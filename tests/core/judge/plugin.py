"""Fixtures for any test that needs a judge. tests/conftest.py loads this as a plugin."""

import pytest

from groundrule import Settings
from groundrule.errors import JudgeError
from groundrule.judge.embedded import files
from tests.core.judge.fake_jev import FakeJev


def pytest_collection_finish(session):
    """Fetch the models on a fresh machine, before pytest-socket confines each test to loopback."""
    if session.items and not session.config.option.collectonly:
        try:
            for pin in files.PINS:
                files.fetch(pin, Settings().models_dir)
        except JudgeError as error:
            # Tests that need the models then fail with the same advice, and the rest still run.
            session.config.get_terminal_writer().line(str(error), red=True)


@pytest.fixture
def jev():
    with FakeJev() as server:
        yield server
