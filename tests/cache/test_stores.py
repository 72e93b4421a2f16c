"""One suite for every store: the interface first, then the cache's promises on top of it."""

import math
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from groundrule.cache.stores import Entry
from groundrule.errors import InputError, UsageError
from tests.cache.support import REPHRASE, STORED, gullible, shown


def entry(id, **fields):
    usual = {"scope": "s", "partition": "p", "question": f"question {id}", "payload": "[1,null]"}
    return Entry(id=id, **usual | {"asked_on": date(2031, 6, 11), "stored_at": 100.0, "expires_at": math.inf} | fields)


def test_an_entry_comes_back_whole(open_store):
    odd = entry(
        "a",
        question="Ünï 'q' \"q\"; DROP TABLE entries; \r\n\0 *{}",
        tags=("a b", "ö"),
        data_version="v1",
        seconds=1.25,
        expires_at=1e9 + 0.123456,
        vector=bytes(range(256)),
    )
    open_store().put(odd)
    open_store().put(entry("b"))
    assert open_store().fetch(["b", "missing", "a"]) == [entry("b"), odd]
    assert open_store().fetch([]) == []


def test_a_reader_is_told_each_write_to_its_partition_once(open_store):
    store = open_store()
    for written in (entry("a"), entry("b"), entry("c", partition="other")):
        store.put(written)
    cursor, listings = store.changes("p", 0)
    assert listings == [entry("a").listing, entry("b").listing]
    assert store.changes("p", cursor)[1] == []
    store.delete(["id:b"])
    store.put(entry("a", terms="again"))
    assert store.changes("p", cursor)[1] == [entry("a", terms="again").listing]
    assert store.ids("p") == {"a"}


def test_a_replaced_entry_loses_its_old_labels(open_store):
    store = open_store()
    store.put(entry("a", tags=("old",)))
    store.put(entry("a", tags=("new",)))
    assert store.counters()["entries"] == 1
    assert (store.delete(["tag:old"]), store.delete(["tag:new"])) == (0, 1)


def test_the_least_recently_used_entry_makes_room(open_cache):
    cache = open_cache(limits={"max_entries": 3})
    for name in "abc":
        cache.put(name, name)
    cache.get("a")
    cache.put("d", "d")
    assert [name for name in "abcd" if cache.get(name)] == ["a", "c", "d"]


def test_expired_entries_make_room_first(open_cache, clock):
    cache = open_cache(limits={"max_entries": 2})
    cache.put("lasting", 1)
    cache.put("brief", 2, ttl=60)
    clock.now += 61
    cache.put("new", 3)
    assert cache.get("lasting") and cache.get("new")


def test_bytes_are_bounded_too(open_cache):
    cache = open_cache(limits={"max_bytes": 3500})
    for number in range(10):
        cache.put(f"q{number}", "x" * 1000)
    assert {entry.question for entry in cache.entries()} == {"q7", "q8", "q9"}


def test_threads_lose_no_entry_and_no_count(open_cache):
    cache = open_cache()

    def work(number):
        cache.put(f"question {number}", number)
        return cache.get(f"question {number}").answer

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(60))) == list(range(60))
    assert (cache.stats().entries, cache.stats().hits) == (60, 60)


def test_answers_are_json_and_each_hit_is_its_own_copy(open_cache):
    cache = open_cache()
    answer = {"rows": [[10**30, 0.1, None, "é\ud800"]]}
    cache.put(STORED, answer, metadata={"model": "m"})
    cache.get(STORED).answer["rows"].clear()
    assert (cache.get(STORED).answer, cache.get(STORED).metadata) == (answer, {"model": "m"})
    for not_json in (object(), math.nan, b"bytes"):
        with pytest.raises(InputError, match="must be JSON"):
            cache.put("other", not_json)


@pytest.mark.parametrize(
    "other", [{"scope": "zenith"}, {"scope": "ACME"}, {"scope": ""}, {"key": {"role": "clerk"}}, {"history": ["hi"]}]
)
def test_another_partition_never_reaches_the_judge(open_cache, other):
    cache = open_cache(judge := gullible())
    cache.put(STORED, "acme's", scope="acme")
    context = {"scope": "acme"} | other
    assert [cache.lookup(question, **context).reason for question in (STORED, REPHRASE)] == ["empty", "empty"]
    cache.put("crates that Alder shipped", "theirs", **context)
    assert cache.get(REPHRASE, **context).answer == "theirs"
    assert shown(judge) == {"crates that Alder shipped"}
    assert cache.get(REPHRASE, scope="acme").answer == "acme's"


@pytest.mark.parametrize("asked", [STORED, REPHRASE])
def test_reading_an_entry_does_not_prolong_it(open_cache, clock, asked):
    cache = open_cache(gullible())
    cache.put(STORED, 1, ttl=timedelta(minutes=10))
    for minute in range(10):
        assert cache.get(asked).age == 60 * minute
        clock.now += 60
    assert cache.lookup(asked).reason == "expired"


def test_an_entry_lasts_an_hour_unless_told_otherwise(open_cache, clock):
    cache = open_cache()
    cache.put("usual", 1)
    cache.put("lasting", 2, ttl=None)
    assert cache.put("never", 3, ttl=0) is None
    clock.now += 3599
    assert cache.get("usual")
    clock.now += 1
    assert not cache.get("usual") and cache.get("lasting")


@pytest.mark.parametrize("asked", [STORED, REPHRASE])
def test_a_new_data_version_misses(open_cache, asked):
    versions = [1]
    cache = open_cache(gullible(), data_version=lambda: versions[-1])
    cache.put(STORED, "old")
    versions.append(2)
    assert cache.lookup(asked).reason == "data_version"
    assert cache.get(asked, data_version="1").answer == "old"


@pytest.mark.parametrize(
    ("by", "left"),
    [
        ({"tag": "Orders"}, "bc"),
        ({"tag": "shop.orders"}, "abc"),
        ({"tag": "daily"}, "c"),
        ({"tag": "daily", "scope": "two"}, "ac"),
        ({"scope": "one"}, "b"),
        ({"scope": ""}, "abc"),
        ({"data_version": 7}, "ab"),
    ],
)
def test_invalidation(open_cache, by, left):
    cache = open_cache()
    cache.put("a", 1, scope="one", tags="daily", sql="SELECT * FROM orders")
    cache.put("b", 1, scope="two", tags=["daily"])
    cache.put("c", 1, scope="one", data_version=7)
    assert cache.invalidate(**by) == 3 - len(left)
    assert "".join(sorted(entry.question for entry in cache.entries())) == left


def test_invalidating_nothing_is_not_clearing(open_cache):
    cache = open_cache()
    cache.put(STORED, 1)
    with pytest.raises(UsageError):
        cache.invalidate()
    assert cache.clear() == 1


def test_workers_see_each_others_writes_evictions_and_counts(open_cache):
    one, other = open_cache(gullible()), open_cache(gullible())
    assert not other.get(REPHRASE)
    one.put(STORED, 1200, seconds=900)
    hit = other.get(REPHRASE)
    assert one.invalidate(hit.id) == 1
    assert not other.get(REPHRASE) and not other.get(STORED)
    stats = one.stats()
    assert (stats.hits, stats.same_wording_hits, stats.misses_by_reason, stats.stored) == (1, 0, {"empty": 3}, 1)
    assert 800 < stats.seconds_saved < 900


def test_a_reported_pairing_is_never_replayed_again(open_cache):
    cache = open_cache(gullible())
    cache.put(STORED, 1)
    assert cache.report_wrong(cache.get(REPHRASE))
    cache.clear()
    cache.put(STORED, 2)
    assert open_cache(gullible()).lookup(REPHRASE.upper()).reason == "reported"
    assert cache.get(STORED) and cache.get("Alder's crates shipped")
    assert cache.stats().reported == 1


def test_reporting_the_same_wording_removes_the_entry(open_cache):
    cache = open_cache()
    id = cache.put(STORED, 1)
    assert cache.report_wrong(id, STORED)
    assert not cache.get(STORED) and not cache.report_wrong(id, STORED)


def test_entries_are_listed_newest_first(open_cache, clock):
    cache = open_cache()
    for name in "abc":
        cache.put(name, 1, tags="t", ttl=100)
        clock.now += 10
    listed = [(entry.question, entry.age, entry.expires_in) for entry in cache.entries(tag="T", limit=2)]
    assert listed == [("c", 10, 90), ("b", 20, 80)]


def test_removed_and_stale_entries_do_not_crowd_the_shortlist(open_cache):
    cache = open_cache(gullible(), data_version=2)
    cache.put(STORED, "right")
    for number in range(15):
        cache.put(f"{REPHRASE} {number}", "gone", tags="gone")
        cache.put(f"{number} {REPHRASE}", "stale", data_version=1)
    cache.get(REPHRASE)
    cache.invalidate(tag="gone")
    assert cache.get(REPHRASE).answer == "right"
