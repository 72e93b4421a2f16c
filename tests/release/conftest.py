import shutil
from pathlib import Path

import pytest

from tests.cache.conftest import start_redis  # noqa: F401


@pytest.fixture
def stored(tmp_path):
    """A copy of what 0.1.0 wrote, as opening a file may migrate it."""
    return shutil.copytree(Path(__file__).with_name("0.1.0"), tmp_path / "stored")
