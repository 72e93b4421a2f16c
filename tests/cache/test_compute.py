"""`get_or_compute` and the decorator."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundrule import SemanticCache
from groundrule.errors import UsageError
from groundrule.testing import ScriptedJudge
from tests.cache.support import REPHRASE, STORED, gullible


@pytest.fixture
def cache():
    return SemanticCache("none")


async def misses(cache, count):
    while cache.stats().misses < count:
        await asyncio.sleep(0.005)


def test_concurrent_identical_misses_run_once_a_scope(cache):
    runs = []

    def ask(scope):
        def compute():
            runs.append(scope)
            while cache.stats().misses < 8:
                time.sleep(0.005)
            return [scope]

        return cache.get_or_compute(STORED, compute, scope=scope)

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(ask, "ab" * 4))
    assert (sorted(runs), answers) == (["a", "b"], [["a"], ["b"]] * 4)
    assert len(set(map(id, answers))) == 8


async def test_tasks_share_one_run_even_if_some_are_cancelled(cache):
    runs, release = [], asyncio.Event()

    async def compute():
        runs.append(asyncio.current_task())
        await release.wait()
        return 1200

    tasks = [asyncio.create_task(cache.aget_or_compute(STORED, compute)) for _ in range(5)]
    await misses(cache, 5)
    while not runs:
        await asyncio.sleep(0.005)
    tasks.remove(runs[0])
    for cancelled in (tasks.pop(), runs[0]):
        cancelled.cancel()
    release.set()
    assert await asyncio.gather(*tasks) == [1200] * 3
    assert len(runs) == 2


def test_a_failure_is_raised_and_not_stored(cache):
    with pytest.raises(ZeroDivisionError):
        cache.get_or_compute(STORED, lambda: 1 / 0)
    assert cache.get_or_compute(STORED, lambda: 2) == 2


def test_an_answer_stored_while_the_judge_thought_is_not_made_again():
    def reply(state, question):
        cache.put(REPHRASE, "another caller's")
        return "none"

    cache = SemanticCache(ScriptedJudge({"*": reply}))
    cache.put(STORED, 1)
    assert cache.get_or_compute(REPHRASE, lambda: "again") == "another caller's"


def test_follow_ups_in_two_chats_share_no_run(cache):
    both = threading.Barrier(2, timeout=20)
    with ThreadPoolExecutor(2) as pool:
        answers = pool.map(lambda _: cache.get_or_compute("And the month before?", both.wait), range(2))
    assert sorted(answers) == [0, 1]


def test_an_answer_made_across_an_invalidation_is_not_stored(cache):
    assert cache.get_or_compute(STORED, lambda: cache.invalidate(tag="orders"), tags="orders") == 0
    assert not cache.get(STORED)


def test_an_answer_keeps_the_data_version_it_was_started_on():
    versions = [1]
    cache = SemanticCache("none", data_version=lambda: versions[-1])
    cache.get_or_compute(STORED, lambda: versions.append(2))
    assert cache.lookup(STORED).reason == "data_version"


def test_an_answer_that_is_not_json_is_returned_with_a_warning(cache, caplog):
    assert cache.get_or_compute(STORED, lambda: {1, 2}) == {1, 2}
    assert not cache.get(STORED) and "must be JSON" in caplog.text


def test_a_compute_that_asks_the_same_question_does_not_wait_for_itself(cache):
    assert cache.get_or_compute(STORED, lambda: cache.get_or_compute(STORED, lambda: 1)) == 1


def test_an_async_compute_needs_the_async_call(cache):
    with pytest.raises(UsageError, match="aget_or_compute"):
        cache.get_or_compute(STORED, lambda: asyncio.sleep(0))


async def test_the_decorator_keys_on_the_function_and_its_other_arguments():
    cache, runs = SemanticCache(gullible()), []

    @cache.cached(scope=lambda question, tenant, **_: tenant, ignore=["trace"])
    def answer(question, tenant, style="plain", trace=None):
        runs.append((tenant, style))
        return len(runs)

    @cache.cached(scope="acme", tags="crates")
    async def other(question):
        runs.append("other")
        return len(runs)

    assert answer(STORED, "acme") == answer(REPHRASE, tenant="acme", style="plain", trace=object()) == 1
    assert (answer(STORED, "zenith"), answer(STORED, "acme", style="long")) == (2, 3)
    assert await other(STORED) == await other(REPHRASE) == 4
    assert (cache.invalidate(tag="crates"), cache.invalidate(scope="acme")) == (1, 2)


def test_two_functions_of_one_shape_share_nothing(cache):
    @cache.cached()
    def short(question):
        return "short"

    @cache.cached()
    def long(question):
        return "long"

    assert (short(STORED), long(STORED)) == ("short", "long")


def test_a_method_must_say_whether_its_instances_share(cache):
    with pytest.raises(UsageError, match="instances would share"):
        cache.cached()(lambda self, question: 1)
