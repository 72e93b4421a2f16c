"""The gate, and all else that code decides around the judge."""

import itertools
import json
import threading

import pytest

from groundrule import SemanticCache, Settings, specs
from groundrule.calibration import Calibration
from groundrule.errors import InputError, JudgeError, UsageError
from groundrule.judge import NONE
from groundrule.testing import ScriptedJudge
from tests.cache.support import REPHRASE, STORED, gullible, shown, voting
from tests.core.judge.fake_jev import ERRORS, Reply

TWIN = "crates that Alder shipped"
DAY = 86_400


def holding(judge, *questions, **options):
    cache = SemanticCache(judge, **options)
    for question in questions:
        cache.put(question, question)
    return cache


@pytest.fixture(params=["sync", "async"])
def look(request):
    async def look_up(cache, question):
        return cache.lookup(question) if request.param == "sync" else await cache.alookup(question)

    return look_up


@pytest.mark.parametrize("asked", [STORED, "  Crates shipped\nby ALDER? "])
def test_the_same_wording_hits_with_no_model(asked):
    judge = ScriptedJudge()
    hit = holding(judge, STORED).get(asked)
    assert (hit.answer, hit.same_wording, hit.probability, judge.calls) == (STORED, True, 1, [])


def test_case_counts_inside_quotes():
    assert not holding("none", "rows with code 'ab'").get("rows with code 'AB'")


def test_without_a_judge_only_the_same_wording_hits():
    assert holding("none", STORED).lookup(TWIN).reason == "no_judge"


@pytest.mark.parametrize(
    ("votes", "replayed"),
    [
        ({STORED: 0.82, NONE: 0.18}, STORED),
        ({STORED: 0.82, TWIN: 0.18, NONE: 0}, STORED),
        ({STORED: 0.51, TWIN: 0.29, NONE: 0.19}, STORED),
        ({STORED: 0.29, TWIN: 0.51, NONE: 0.19}, TWIN),
        ({STORED: 0.8, NONE: 0.2}, STORED),
        ({STORED: 0.79, NONE: 0.21}, None),
        ({NONE: 0}, None),
    ],
)
async def test_the_gate_is_on_one_less_the_probability_of_none(look, votes, replayed):
    lookup = await look(holding(voting(votes), STORED, TWIN), REPHRASE)
    assert (lookup.hit and lookup.hit.answer) == replayed
    assert (lookup.probability, lookup.gate) == (pytest.approx(1 - votes[NONE]), 0.8)


def test_a_subsets_total_is_not_the_overall_total():
    overall = "What is the total of all orders?"
    lookup = holding(voting({overall: 0.71}), overall).lookup("What is the total of wholesale orders?")
    assert (lookup.hit, lookup.reason, lookup.probability) == (None, "below_gate", 0.71)
    assert lookup.pick.question == overall


def test_a_lean_to_the_first_option_replays_nothing():
    leaning = ScriptedJudge(lambda state, question_id, question: next(iter(question.options)))
    assert holding(leaning, STORED, TWIN).lookup(REPHRASE).reason == "below_gate"


def test_the_judge_cannot_tell_the_order_of_the_shortlist():
    asks = []
    for order in itertools.permutations([STORED, TWIN, "Alder's crates"]):
        for asked in (REPHRASE, "shipped crates for Alder"):
            holding(judge := gullible(), *order).get(asked)
            asks.append([list(question.options.items()) for question in judge.calls[0].questions.values()])
    assert all(ask == asks[0] for ask in asks)


def test_a_guarded_entry_never_reaches_the_judge():
    cache = holding(judge := gullible(), "crates shipped by Birch", STORED)
    assert cache.get(REPHRASE).answer == STORED
    assert shown(judge) == {STORED}


@pytest.mark.parametrize("reply", [JudgeError("down"), RuntimeError("a bug"), None])
async def test_a_failed_judge_means_a_miss(look, caplog, reply):
    lookup = await look(holding(ScriptedJudge({"*": reply}), STORED), REPHRASE)
    assert (lookup.reason, lookup.probability) == ("judge_failed", None)
    assert "judge_failed" in caplog.text


async def test_jev_over_http_hits_fails_and_is_slow(look, jev):
    jev.replies["*"] = {"stored_1": 0.82, NONE: 0.18}
    cache = holding(jev.judge(), STORED, timeout=120)
    assert (await look(cache, REPHRASE)).hit.probability == 0.82
    assert len(jev.requests) == 1
    jev.queue.append(ERRORS[400])
    assert (await look(cache, TWIN)).reason == "judge_failed"
    jev.queue.append(Reply(delay=60))
    slow = await look(holding(jev.judge(), STORED, timeout=0.05), "Alder's crates")
    assert (slow.reason, slow.detail) == ("judge_failed", "no answer within 0.05 s")


@pytest.mark.parametrize("event", ["evicted", "expired", "reported"])
def test_an_entry_that_goes_while_the_judge_thinks_is_not_replayed(clock, event):
    def reply(state, question):
        if event == "evicted":
            cache.clear()
        elif event == "reported":
            cache.report_wrong(cache.entries()[0].id, REPHRASE)
        else:
            clock.now += DAY
        return "stored_1"

    cache = holding(ScriptedJudge({"*": reply}), STORED, clock=clock)
    assert not cache.get(REPHRASE)


@pytest.mark.parametrize("asked", ["orders placed yesterday", "yesterday's orders"])
def test_yesterday_misses_after_local_midnight(clock, asked):
    settings = Settings(time_zone="Asia/Tokyo")  # where the clock's noon is 21:00
    cache = holding(gullible(), "orders placed yesterday", clock=clock, ttl=None, settings=settings)
    clock.now += 3 * 3600 - 1
    assert cache.get(asked)
    clock.now += 1
    assert cache.lookup(asked).shortlist[0].dropped_by == "period"
    assert cache.get("orders placed on 10 June 2031")


@pytest.mark.parametrize(
    ("stored", "asked", "days", "hits"),
    [
        ("loads due out tmrw", "loads due out tmrw", 0, True),
        ("sales yday", "sales yday", 1, False),
        ("sales last month", "sales last month", 19, True),
        ("sales last month", "sales last month", 20, False),
        ("sales in March 2031", "sales in March 2031", 400, True),
        ("sales in the past 7 days", "sales in the past 7 days", 1, False),
        ("overdue invoices", "overdue invoices", 1, False),
        ("overdue invoices", "invoices that are overdue", 1, False),
        ("sales today", "sales yesterday", 1, False),
        ("sales in June 2031", "sales in June 2031", 19, True),
        ("sales in June 2031", "sales in June 2031", 20, False),
    ],
)
def test_a_period_is_resolved_when_stored(clock, stored, asked, days, hits):
    cache = holding(gullible(), stored, clock=clock, ttl=None)
    clock.now += days * DAY
    assert bool(cache.get(asked)) == hits


def test_asked_at_dates_an_answer_that_was_finished_after_midnight(clock):
    cache = SemanticCache("none", clock=clock)
    cache.put("sales yesterday", 1, asked_at="2031-06-10T23:59:50")
    assert not cache.get("sales yesterday")


@pytest.mark.parametrize(
    "question",
    ["And the month before?", "What about Birch?", "Break that down by region", "How many of them paid?", "Why?"],
)
def test_a_follow_up_is_keyed_with_its_turns_or_bypasses_the_cache(question):
    cache = SemanticCache(gullible())
    assert cache.put(question, "nobody's") is None
    assert cache.lookup(question).reason == "follow_up"
    cache.put(question, "April's", history=["sales in May"])
    assert cache.get(question, history=["sales in May"]).answer == "April's"
    assert not cache.get(question, history=["returns in May"])


@pytest.mark.parametrize("question", ["Which of those who paid are late?", "How long does it take to ship?", "Andover"])
def test_a_question_that_stands_alone_is_no_follow_up(question):
    assert holding("none", question).get(question)


@pytest.mark.parametrize(
    ("sql", "tags"),
    [
        ("SELECT * FROM Shop.Orders o JOIN items USING (id)", "items orders shop.orders"),
        ("WITH recent AS (SELECT * FROM orders) SELECT * FROM recent", "orders"),
        ("WITH orders AS (SELECT * FROM orders) SELECT * FROM orders", "orders"),
        (["SELECT 1 FROM a WHERE x IN (SELECT x FROM b)", "SELECT 1 FROM c UNION SELECT 2 FROM d"], "a b c d"),
        ("SELECT FROM WHERE (", "*"),
        ("CALL refresh()", "*"),
    ],
)
def test_the_tables_that_the_sql_reads_become_tags(sql, tags):
    cache = SemanticCache("none")
    cache.put(STORED, 1, sql=sql)
    assert " ".join(cache.get(STORED).tags) == tags
    assert cache.invalidate(tag="unrelated") == (tags == "*")


def test_a_hit_names_its_entry_and_explain_shows_the_rest(clock):
    cache = holding(voting({STORED: 0.9}), STORED, "crates shipped by Birch", clock=clock)
    clock.now += 42
    lookup = cache.explain(REPHRASE)
    hit = lookup.hit
    assert (hit.question, hit.asked, hit.probability, hit.age) == (STORED, REPHRASE, 0.9, 42)
    assert f"hit: entry {hit.id}, probability 0.90, 42 s old" in str(lookup)
    assert 'dropped by name: "Alder" against "Birch"' in str(lookup)
    assert json.loads(lookup.model_dump_json())["hit"]["id"] == hit.id
    assert (cache.stats().hits, cache.stats().misses) == (0, 0)


def test_a_calibration_sets_the_gate_and_an_argument_outranks_it():
    version = specs.wording("cache").version
    fitted = Calibration(part="cache", judge="scripted", question_version=version, thresholds={"gate": 0.7})
    judge = voting({STORED: 0.75})
    assert holding(judge, STORED, calibration=fitted).get(REPHRASE)
    assert not holding(judge, STORED, calibration=fitted, gate=0.8).get(REPHRASE)
    assert not holding(judge, STORED, calibration=fitted.model_copy(update={"temperature": 2})).get(REPHRASE)


def test_limits(caplog):
    long = "crates " * 100
    cache = holding(judge := gullible(), long, STORED)
    assert cache.get(long)
    assert cache.lookup(f"{long} shipped").reason == cache.lookup("x" * 10**6).reason == "unusable"
    assert cache.put("x" * 20_001, 1) is cache.put(" ", 1) is cache.put("big", "x" * 2**23) is None
    assert "limit" in caplog.text and not judge.calls


@pytest.mark.parametrize("options", [{"gate": 0}, {"gate": 80}, {"ttl": -1}, {"ttl": "1h"}, {"timeout": 0}])
def test_bad_settings_are_refused_at_once(options):
    with pytest.raises(UsageError):
        SemanticCache("none", **options)


def test_a_slip_in_the_scope_is_an_error_and_not_a_shared_scope():
    cache = SemanticCache("none")
    with pytest.raises(TypeError, match="tenant"):
        cache.put(STORED, 1, tenant="acme")
    with pytest.raises(InputError):
        cache.get(STORED, scope=None)


async def test_async_calls_keep_the_store_off_the_event_loop():
    threads = set()
    cache = SemanticCache(gullible(), clock=lambda: threads.add(threading.current_thread()) or 0.0)
    await cache.aput(STORED, 1)
    assert (await cache.aget(REPHRASE)).answer == (await cache.aexplain(REPHRASE)).hit.answer == 1
    assert threads and threading.current_thread() not in threads
