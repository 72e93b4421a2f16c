"""A program written for a release works with every later one. To pass, restore the name: never edit the snapshot."""

import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from groundrule import Grader, Pipeline
from groundrule.middleware.service import create_app
from tests.release.surface import breaks, surface

SNAPSHOTS = sorted(Path(__file__).parent.glob("*/surface.json"))


def test_nothing_that_was_released_is_taken_away():
    now = surface()
    assert SNAPSHOTS
    assert [fault for snapshot in SNAPSHOTS for fault in breaks(json.loads(snapshot.read_text()), now)] == []


def test_the_routes_outside_the_schema_still_answer():
    app = create_app(Pipeline(grader=Grader("none")))
    client = TestClient(app, base_url="http://localhost", client=("127.0.0.1", 50000))
    assert [client.get(path).status_code for path in ("/", "/docs", "/openapi.json")] == [200] * 3
    assert [client.get(f"/v1/page/{name}").status_code for name in ("grade", "ask", "cache")] == [405] * 3


OLD = {"positional": ["a", "b"], "keywords": ["a", "b", "c"], "required": ["a"], "values": ["x"]}


@pytest.mark.parametrize(
    ("change", "faults"),
    [
        ({"positional": ["a", "b", "d"], "keywords": ["a", "b", "c", "d"], "required": [], "values": ["x", "y"]}, []),
        ({"keywords": ["a", "b"]}, ["f lost c"]),
        ({"values": []}, ["f lost x"]),
        ({"required": ["a", "d"]}, ["f now requires d"]),
        ({"positional": ["a", "d", "b"]}, ["f no longer takes a, b in that order"]),
        ({"is_async": True}, ["f changed between sync and async"]),
    ],
)
def test_adding_is_fine_and_taking_away_is_not(change, faults):
    assert list(breaks({"f": OLD}, {"f": OLD | change, "g": {}})) == faults
    assert list(breaks({"f": OLD}, {})) == ["f is gone"]
