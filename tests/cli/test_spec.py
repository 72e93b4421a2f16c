import json
import sys

import pytest


def test_it_prints_a_spec_from_the_signatures(cli):
    spec = json.loads(cli("spec", "examples.shop.search:TOOLS").out)
    arguments = spec["functions"]["search_products"]["arguments"]
    assert arguments["query"] == {"request_text": True}
    assert arguments["sort"]["options"]["price_low_to_high"] == "price low to high"


def test_it_finds_a_module_in_the_current_folder_or_by_its_path(cli, tmp_path, monkeypatch):
    (tmp_path / "bell_tools.py").write_text("def ring(loud: bool = False):\n    'Ring the bell.'\ntools = [ring]")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    for target in ("bell_tools:tools", f"{tmp_path}/bell_tools.py:ring"):
        assert json.loads(cli("spec", target).out)["functions"]["ring"]["description"] == "Ring the bell."


@pytest.mark.parametrize(
    ("target", "message"),
    [("tools", "module:name"), ("no_such_module:x", "Cannot import"), ("json:x", "no `x`"), ("math:pi", "list")],
)
def test_a_bad_target_gets_one_line(cli, target, message):
    finished = cli("spec", target)
    assert finished.code == 2
    assert message in finished.err
