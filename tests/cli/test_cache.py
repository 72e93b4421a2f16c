import json

import pytest

from groundrule import SemanticCache

ALDER = "How many crates did Alder ship?"


@pytest.fixture
def store(tmp_path):
    with SemanticCache("none", store=tmp_path / "cache.db") as cache:
        cache.put(ALDER, 1200, scope="acme", sql="SELECT * FROM loads", seconds=9)
        cache.put("depots \x1b[2J", 2, tags="\x1b[2J", data_version=3, key={"role": "clerk"}, ttl=None)
        cache.get(ALDER, scope="acme")
        cache.get(ALDER)
    return tmp_path / "cache.db"


def listed(cli, store, *options):
    return json.loads(cli("cache", "list", store, "--format", "json", *options).out)


def test_list(cli, store):
    newest, oldest = cli("cache", "list", store).out.splitlines()
    assert "no expiry, data version '3'" in newest and "\x1b" not in newest
    assert ALDER in oldest and "scope 'acme'" in oldest and "tags loads" in oldest
    assert [entry["question"] for entry in listed(cli, store, "--tag", "loads")] == [ALDER]
    assert cli("cache", "list", store, "--scope", "zenith").out == "No entries.\n"


def test_explain_and_report(cli, store):
    rephrase = "What is the number of crates that Alder shipped?"
    miss = cli("cache", "explain", store, "How many crates did Birch ship?", "--scope", "acme")
    assert miss.code == 1 and '"Birch" against "Alder"' in miss.out
    hit = cli("cache", "explain", store, rephrase, "--scope", "acme", "--format", "json")
    assert hit.code == 0
    assert cli("cache", "report", store, json.loads(hit.out)["hit"]["id"], rephrase).code == 0
    assert "miss (reported)" in cli("cache", "explain", store, rephrase, "--scope", "acme").out
    assert cli("cache", "report", store, "nonesuch", rephrase).code == 1


def test_explain_with_a_key_and_a_data_version(cli, store):
    asking = ("cache", "explain", store, "depots \x1b[2J", "--judge", "none", "--data-version", 3, "--key")
    assert [cli(*asking, key).code for key in ('{"role": "clerk"}', '"other"', "{")] == [0, 1, 2]


def test_evict(cli, store):
    assert cli("cache", "evict", store).code == cli("cache", "evict", store, "--all", "--scope", "acme").code == 2
    [entry] = listed(cli, store, "--scope", "acme")
    assert cli("cache", "evict", store, entry["id"]).out == "Removed 1 entry.\n"
    assert cli("cache", "evict", store, entry["id"]).code == 1
    assert cli("cache", "evict", store, "--data-version", 4).out == "Removed 0 entries.\n"
    assert cli("cache", "evict", store, "--all").out == "Removed 1 entry.\n"


def test_stats(cli, store):
    assert (
        "hits: 1 (50% of lookups; 1 in the same wording)\nmisses: 1\n  no_judge: 1" in cli("cache", "stats", store).out
    )
    assert json.loads(cli("cache", "stats", store, "--format", "json").out)["seconds_saved"] > 4


def test_a_missing_or_damaged_file_is_an_error_and_is_left_alone(cli, tmp_path):
    path = tmp_path / "typo.db"
    assert "no cache file" in cli("cache", "evict", path, "--all").err and not path.exists()
    path.write_text("depot,crates\n" * 100)
    assert [cli("cache", *words).code for words in (["list", path], ["explain", path, ALDER])] == [2, 2]
    assert path.read_text() == "depot,crates\n" * 100
