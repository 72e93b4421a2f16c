import asyncio
import json
import threading

import duckdb
import httpx
import pytest
from fastapi import BackgroundTasks, FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, StreamingResponse
from hypothesis import given
from hypothesis import strategies as st
from starlette.middleware.gzip import GZipMiddleware

import groundrule
from groundrule import GroundruleMiddleware, Pipeline, SemanticCache, UsageError
from groundrule.middleware import Fields
from groundrule.middleware.asgi.events import Splitter
from tests.middleware.support import (
    CORRECTED,
    CORRECTION_NOTE,
    QUESTION,
    ROWS,
    TRUE,
    WRONG,
    broken_grader,
    dispatcher,
    serving,
    until,
)

ASKED = {"question": QUESTION}


def host(handler, pipeline=None, inner=None, **options):
    app = FastAPI()
    app.api_route("/ask", methods=["GET", "POST"])(handler)
    app.post("/other")(handler)
    if inner:
        app.add_middleware(inner, minimum_size=1)
    app.add_middleware(GroundruleMiddleware, paths="/ask", pipeline=pipeline or Pipeline("none"), **options)
    return app


def client(app):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app, raise_app_exceptions=False), base_url="http://host")


def cached(**options):
    return Pipeline("none", cache=SemanticCache("none"), **options)


def tenant(request):
    return request.headers.get("x-tenant", "acme")


def answering(answer):
    return lambda: {"answer": answer, "results": ROWS}


def streaming(*events):
    return lambda: StreamingResponse(iter(events), media_type="text/event-stream")


def tokens(answer, shape=lambda word: f"data: {json.dumps({'delta': word})}\n\n"):
    words = [f"{' ' if n else ''}{word}" for n, word in enumerate(answer.split(" "))]
    return [f"event: results\ndata: {json.dumps(ROWS)}\n\n", *map(shape, words), "data: [DONE]\n\n"]


def read(response):
    """The text of a stream, and its verdict."""
    events = list(Splitter().feed(response.content))
    assert [events[-2].name, events[-1].data] == ["groundrule", "[DONE]"]
    return "".join(event.json["delta"] for event in events[:-2] if event.name == "message"), events[-2].json


async def test_a_changed_body_has_the_right_length_and_keeps_the_rest():
    def handler():
        body = f'{{"answer": "{WRONG} ✓", "results": {json.dumps(ROWS)}, "exact": 0.12345678901234567890123}}'
        return Response(body, 201, {"etag": "old", "x-own": "kept"}, "application/json")

    response = await client(host(handler, Pipeline("none", on_fail="correct"))).post("/ask", json=ASKED)
    assert (response.status_code, response.json()["answer"], response.json()["results"]) == (
        201,
        f"{TRUE} ✓" + CORRECTION_NOTE.format("2,300", "2,000"),
        ROWS,
    )
    assert int(response.headers["content-length"]) == len(response.content)
    assert "0.12345678901234567890123" in response.text
    assert (response.headers["x-groundrule-action"], response.headers["x-own"]) == ("corrected", "kept")
    assert "etag" not in response.headers
    assert response.json()["groundrule"]["first_report"]["findings"][0]["right"] == "2,000"


@pytest.mark.parametrize("limit", [100, 10**6])
async def test_the_handler_gets_the_whole_body(limit):
    async def handler(request: Request):
        return {"answer": "Got it.", "size": len(await request.body())}

    async def body():
        for _ in range(20):
            yield b" " * 10_000

    assert (await client(host(handler, max_body_bytes=limit)).post("/ask", content=body())).json()["size"] == 200_000


@pytest.mark.parametrize(
    ("path", "made"),
    [
        ("/other", JSONResponse({"answer": WRONG, "results": ROWS})),
        ("/ask", JSONResponse({"answer": WRONG, "results": ROWS}, 503)),
        ("/ask", JSONResponse({"text": WRONG})),
        ("/ask", JSONResponse([WRONG])),
        ("/ask", Response(b"\xff{", media_type="application/json")),
        ("/ask", PlainTextResponse(WRONG)),
        ("/ask", JSONResponse({"answer": WRONG, "results": ROWS, "large": "x" * 2000})),
    ],
)
async def test_what_is_not_an_answer_goes_out_as_it_came(path, made):
    pipeline = cached()
    response = await client(host(lambda: made, pipeline, scope=tenant, max_body_bytes=1000)).post(path, json=ASKED)
    assert (response.status_code, response.content, pipeline.cache.entries()) == (made.status_code, made.body, [])


@pytest.mark.parametrize("made", [JSONResponse({"text": WRONG}), PlainTextResponse(WRONG), JSONResponse(WRONG * 99)])
async def test_failing_closed_withholds_what_cannot_be_read(made):
    app = host(lambda: made, Pipeline("none", fail_closed=True), max_body_bytes=1000)
    response = await client(app).post("/ask", json=ASKED)
    assert (response.json()["groundrule"]["action"], "2,300" in response.text) == ("blocked", False)


async def test_faults_belong_to_whoever_made_them():
    assert (await client(host(lambda: 1 / 0)).post("/ask", json=ASKED)).status_code == 500
    ours = (await client(host(answering(TRUE), Pipeline(grader=broken_grader()))).post("/ask", json=ASKED)).json()
    assert (ours["answer"], ours["groundrule"]["verdict"]) == (TRUE, "error")


@pytest.mark.parametrize("body", [b"", b"{", b"[" * 100_000, b'{"question": 3}', b'{"question": "\\ud800"}'])
async def test_a_request_that_we_cannot_read_is_still_answered_and_graded(body):
    response = await client(host(answering(WRONG), cached(), scope=tenant)).post("/ask", content=body)
    assert response.headers["x-groundrule-verdict"] == "fail"


async def test_fields_can_be_anywhere_and_the_report_can_be_kept_back():
    log = []
    fields = Fields(question="messages.-1.content", answer="data.text", results="data.rows")
    pipeline = Pipeline("none", on_fail="correct", record_log=log.append)
    app = host(lambda: {"data": {"text": WRONG, "rows": ROWS}}, pipeline, fields=fields, reports=False)
    body = (await client(app).post("/ask", json={"messages": [{"content": "Hi"}, {"content": QUESTION}]})).json()
    assert (body["data"]["text"], body["groundrule"].keys()) == (CORRECTED, {"id", "verdict", "action", "corrections"})
    assert log[0]["question"] == QUESTION


async def test_evidence_need_not_be_in_the_response():
    db = groundrule.record(duckdb.connect())

    def recorded():
        db.execute("FROM (VALUES ('Alder', 1200), ('Birch', 800)) AS t(depot, crates)").fetchall()
        return {"answer": WRONG}

    def handed_over(request: Request):
        request.state.groundrule.results = ROWS
        return {"answer": WRONG}

    for handler in (recorded, handed_over):
        assert (await client(host(handler)).post("/ask", json=ASKED)).headers["x-groundrule-verdict"] == "fail"


async def test_a_compressed_response_is_read():
    app = host(answering(WRONG), Pipeline("none", on_fail="correct"), inner=GZipMiddleware)
    assert (await client(app).post("/ask", json=ASKED)).json()["answer"] == CORRECTED


async def test_the_handler_sees_the_call_and_on_a_retry_the_feedback():
    async def handler(request: Request):
        turn = request.state.groundrule
        assert await request.json() == ASKED
        return {"answer": TRUE if turn.feedback else WRONG, "results": ROWS, "depot": turn.call.kwargs["depot"]}

    app = host(handler, Pipeline("none", dispatcher=dispatcher(), on_fail="retry"))
    body = (await client(app).post("/ask", json=ASKED)).json()
    assert (body["answer"], body["depot"], body["groundrule"]["action"]) == (TRUE, "Alder", "retried")


@pytest.mark.parametrize("second", [lambda: JSONResponse({}, 503), lambda: 1 / 0])
async def test_a_retry_that_fails_leaves_the_first_answer(second):
    def handler(request: Request):
        return second() if request.state.groundrule.feedback else answering(WRONG)()

    response = await client(host(handler, Pipeline("none", on_fail="retry"))).post("/ask", json=ASKED)
    assert (response.status_code, response.headers["x-groundrule-action"]) == (200, "annotated")


async def test_a_clarifying_question_comes_in_the_form_that_was_asked_for():
    asking = client(host(lambda: 1 / 0, Pipeline("none", dispatcher=dispatcher("none"), clarify=True)))
    body = (await asking.post("/ask", json=ASKED)).json()
    assert body["answer"] == body["groundrule"]["clarification"]
    stream = await asking.get("/ask", params=ASKED, headers={"accept": "text/event-stream"})
    assert next(Splitter().feed(stream.content)).json == {"answer": body["answer"]}


@pytest.mark.parametrize("scope", [None, lambda request: None, lambda request: "", lambda request: request.user])
async def test_nothing_is_cached_without_a_scope(scope):
    pipeline = cached()
    assert (await client(host(answering(TRUE), pipeline, scope=scope)).post("/ask", json=ASKED)).status_code == 200
    assert pipeline.cache.entries() == []


async def test_a_replay_stays_in_its_scope_and_carries_no_cookie():
    async def scope(request):
        return tenant(request)

    def handler():
        return JSONResponse({"answer": TRUE, "results": ROWS}, headers={"set-cookie": "session=first"})

    pipeline = cached()
    asking = client(host(handler, pipeline, scope=scope, fields=Fields(ignored=["trace"])))
    await asking.post("/ask", json=ASKED | {"trace": 1})
    hit = await asking.post("/ask", json={"question": QUESTION.upper(), "trace": 2})
    assert (hit.json()["results"], hit.json()["groundrule"]["verdict"]) == (ROWS, "pass")
    assert "set-cookie" not in hit.headers
    for other in ({"headers": {"x-tenant": "globex"}}, {"params": {"year": 2030}}, {"json": ASKED | {"year": 2030}}):
        response = await asking.post("/ask", **{"json": ASKED | {"trace": 3}} | other)
        assert "x-groundrule-cache-entry" not in response.headers
    pipeline.cache.invalidate(hit.headers["x-groundrule-cache-entry"])
    assert "cache" not in (await asking.post("/ask", json=ASKED | {"trace": 4})).json()["groundrule"]


@pytest.mark.parametrize("handler", [answering(WRONG), streaming(*tokens(WRONG))])
async def test_shadow_changes_no_byte(handler):
    log = []
    pipeline = Pipeline("none", on_fail="block", mode="shadow", decision_log=log.append)
    asking = client(host(handler, pipeline))
    guarded, plain = await asking.post("/ask", json=ASKED), await asking.post("/other", json=ASKED)
    assert (guarded.content, guarded.headers) == (plain.content, plain.headers)
    pipeline.flush()
    assert (log[0]["verdict"], log[0]["would"]) == ("fail", "block")


async def test_a_stream_gets_its_note_and_its_verdict_at_the_end():
    text, told = read(await client(host(streaming(*tokens(WRONG)))).post("/ask", json=ASKED))
    assert text.startswith(f"{WRONG}\n\nNote: ")
    assert told["verdict"] == "fail"


@pytest.mark.parametrize(("remedy", "text"), [("correct", CORRECTED), ("block", "No.")])
async def test_a_stream_is_held_if_the_policy_may_take_words_back(remedy, text):
    whole = f"event: final\ndata: {json.dumps({'answer': WRONG})}\n\n"
    *pieces, done = tokens(WRONG)
    app = host(streaming(*pieces, whole, done), Pipeline("none", on_fail=remedy, blocked_message="No."), reports=False)
    response = await client(app).post("/ask", json=ASKED)
    assert (read(response)[0], "shipped 2,300" in response.text) == (text, False)
    assert ("2,300" in response.text) == (remedy == "correct"), "only a correction's note names the old figure"


@pytest.mark.parametrize(
    "shape",
    [
        lambda word: f"data: {word}\n\n",
        lambda word: f"data: {json.dumps(word)}\r\n\r\n",
        lambda word: f": ping\n\nevent: token\nid: 1\ndata: {json.dumps({'text': word})}\n\n",
        lambda word: f"event: status\ndata: 5 rows\n\ndata: {json.dumps({'answer': word})}\n\n",
        lambda word: f"data: {json.dumps({'choices': [{'delta': {'content': word}}]})}\n\n",
        lambda word: "".join(
            f"data: {json.dumps({'type': kind, 'delta': word})}\n\n" for kind in ("reasoning-delta", "text-delta")
        ),
    ],
)
async def test_the_usual_shapes_of_stream_are_read(shape):
    sent = "".join(tokens(TRUE, shape)).encode()
    response = await client(host(streaming(*(sent[n : n + 7] for n in range(0, len(sent), 7))))).post(
        "/ask", json=ASKED
    )
    events = list(Splitter().feed(response.content))
    verdict = events.pop(-2)
    assert (verdict.json["report"]["answer"], verdict.json["verdict"]) == (TRUE, "pass")
    assert b"".join(event.raw for event in events) == sent


@given(st.lists(st.sampled_from([b"data: a", b"\n", b"\r\n", b"\r", b":", b"\xff"])))
def test_splitting_loses_no_byte(chunks):
    splitter = Splitter()
    assert b"".join(event.raw for chunk in chunks for event in splitter.feed(chunk)) + splitter.rest == b"".join(chunks)


async def test_a_finished_stream_is_replayed_as_a_stream():
    asking = client(host(streaming(*tokens(TRUE)), cached(), scope=tenant))
    await asking.get("/ask", params=ASKED)
    replay = await asking.get("/ask", params=ASKED)
    text, told = read(replay)
    assert (text, told["cache"]["question"]) == (TRUE, QUESTION)
    assert replay.headers["content-type"].startswith("text/event-stream")


async def test_a_stream_that_breaks_is_not_stored():
    def broken():
        yield from tokens(TRUE)[:-1]
        raise OSError

    pipeline = cached()
    reported = streaming(*tokens(TRUE)[:-1], "event: error\ndata: overloaded\n\n")
    for handler in (reported, lambda: StreamingResponse(broken(), media_type="text/event-stream")):
        await client(host(handler, pipeline, scope=tenant)).post("/ask", json=ASKED)
    assert pipeline.cache.entries() == []


def test_a_stream_is_not_held_back_and_one_that_the_client_leaves_is_not_stored():
    async def events():
        for event in tokens(TRUE)[:-1]:
            yield event
        await asyncio.Event().wait()

    log = []
    pipeline = cached(decision_log=log.append)
    app = host(lambda: StreamingResponse(events(), media_type="text/event-stream"), pipeline, scope=tenant)
    with serving(app) as url:
        with httpx.stream("POST", f"{url}/ask", json=ASKED, timeout=60) as response:
            assert any("all." in line for line in response.iter_lines())
        until(lambda: log)
    assert (log[0]["verdict"], pipeline.cache.entries()) == (None, [])


def test_the_answer_does_not_wait_for_the_hosts_background_tasks():
    answered, ran = threading.Event(), []

    def handler(tasks: BackgroundTasks):
        tasks.add_task(lambda: ran.append(answered.wait(30)))
        return answering(TRUE)()

    with serving(host(handler)) as url:
        assert httpx.post(f"{url}/ask", json=ASKED, timeout=60).headers["x-groundrule-verdict"] == "pass"
        answered.set()
        until(lambda: ran)
    assert ran == [True]


def test_bad_options_are_named():
    with pytest.raises(UsageError, match="`paths`"):
        GroundruleMiddleware(FastAPI(), paths=["ask"])
    with pytest.raises(UsageError, match="`scope` is a function"):
        GroundruleMiddleware(FastAPI(), paths=["/ask"], scope="acme")


async def test_an_answer_that_is_an_object_is_corrected_as_one():
    app = host(answering({"total": 950}), Pipeline("none", on_fail="correct"))
    body = (await client(app).post("/ask", json=ASKED)).json()
    assert (body["answer"], "“950” was replaced" in body["groundrule"]["note"]) == ({"total": 2000}, True)


async def test_rows_in_the_requests_history_are_evidence():
    asking = client(host(lambda: {"answer": TRUE}, Pipeline("none")))
    body = (await asking.post("/ask", json=ASKED | {"history": [{"answer": "Done.", "results": ROWS}]})).json()
    assert body["groundrule"]["verdict"] == "pass"
