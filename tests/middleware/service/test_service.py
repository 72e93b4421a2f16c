import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from groundrule import Dispatcher, Grader, JudgeError, Pipeline, SemanticCache, UsageError
from groundrule.deadline import checkpoint
from groundrule.middleware.service import ServiceSettings, create_app
from groundrule.testing import ScriptedJudge
from tests.middleware import support
from tests.middleware.support import QUESTION, ROWS, TRUE, WRONG, asking_grader, broken_grader, dispatcher, until

RECORD = {"id": 7, "question": QUESTION, "answer": WRONG, "results": [ROWS]}
KEYS = {"api_key": "operator", "api_keys": "acme=a-key, globex=g-key=="}
TOOLS = [{"name": "staff", "description": "Who works where.", "parameters": {"type": "object"}}]


def bearer(key):
    return {"authorization": f"Bearer {key}"}


def v1_routes(client):
    paths = client.get("/openapi.json").json()["paths"]
    listed = [(method, path) for path, methods in paths.items() for method in methods if path.startswith("/v1/")]
    return listed + [("post", f"/v1/page/{name}") for name in ("grade", "ask", "cache")]


def test_grade_gives_the_report_with_the_records_id(service):
    report = service().post("/v1/grade", content=b"\xef\xbb\xbf" + json.dumps(RECORD).encode()).json()
    assert (report["id"], report["verdict"], report["findings"][0]["right"]) == (7, "fail", "2,000")


def test_health_metrics_and_docs(service):
    client = service()
    client.post("/v1/grade", json=RECORD), client.post("/v1/Zanzibar")
    assert client.get("/healthz").json()["status"] == "ok"
    metrics = client.get("/metrics").text
    assert 'groundrule_answers_total{action="none",verdict="fail"} 1.0' in metrics
    assert 'groundrule_requests_total{route="/v1/grade",status="200"} 1.0' in metrics
    assert "Zanzibar" not in metrics
    document = client.get("/openapi.json").json()
    assert "answer" in json.dumps(document["paths"]["/v1/grade"]["post"]["requestBody"])
    assert "bearer" in document["components"]["securitySchemes"]
    assert client.get("/docs").status_code == 200


@pytest.fixture(scope="module")
def shared():
    pipeline = Pipeline(ScriptedJudge(lambda *_: None), cache=SemanticCache("none"))
    with support.serving(create_app(pipeline, ServiceSettings())) as url, httpx.Client(base_url=url) as client:
        yield client


@pytest.mark.parametrize(
    ("path", "body", "status", "named"),
    [
        ("grade", b"{", 400, "not JSON"),
        ("grade", b"\xff", 400, "UTF-8"),
        ("grade", b"[" * 200_000, 400, "nested"),
        ("grade", [], 422, "must be an object"),
        ("grade", {"results": []}, 422, "`answer`"),
        ("grade", RECORD | {"answer": 3}, 422, "`answer`"),
        ("grade", RECORD | {"answer": "x" * 200_001}, 422, "`answer`"),
        ("grade", RECORD | {"asked_at": "soon"}, 422, "`asked_at`"),
        ("grade", RECORD | {"results": [ROWS | {"rows": [[1, 2], [3]]}]}, 422, "rows[1]"),
        ("route", {"request": 3}, 422, "`request`"),
        ("route", {"request": "Who?"}, 422, "`tools`"),
        ("route", {"request": "Who?", "tools": [{}]}, 422, "`tools`"),
        ("cache/get", {"question": "q"}, 422, "`scope`"),
        ("cache/get", {"question": "q", "scop": "a"}, 422, "`scop`"),
        ("cache/put", {"question": "q", "scope": "a", "answer": 1, "ttl": -1}, 422, "`ttl`"),
        ("cache/put", b'{"question": "q", "scope": "a", "answer": NaN}', 422, "answer"),
        ("cache/put", b'{"question": "q", "scope": "a", "answer": ' + b"[" * 99 + b"]" * 99 + b"}", 422, "`answer`"),
        ("cache/get", {"question": "", "scope": "a", "asked_at": "soon"}, 422, "`asked_at`"),
        ("chat/completions", {"messages": [{"role": "function"}]}, 422, "message 0 has no `content`"),
        ("cache/invalidate", {}, 422, "`id`"),
        ("chat/completions", {"messages": [{"role": "nobody"}]}, 422, "`role` of message 0"),
        ("chat/completions", {"messages": [{"role": "user", "content": "a"}], "n": 2}, 422, "`n`"),
        ("chat/completions", {"messages": [{"role": "user", "content": "a"}]}, 409, "GROUNDRULE_MODEL"),
        ("ask", {"question": "q"}, 409, "--db"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_names_its_fault(shared, path, body, status, named):
    response = shared.post(f"/v1/{path}", content=body if isinstance(body, bytes) else json.dumps(body))
    assert (response.status_code, named in response.json()["error"]["message"]) == (status, True), response.text


def test_a_broken_check_is_not_blamed_on_the_client(service):
    response = service(pipeline=Pipeline(grader=broken_grader())).post("/v1/grade", json=RECORD)
    assert (response.status_code, response.json()["verdict"]) == (200, "error")


ODD = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "a", "\ud800", "\0", "0001-01-01"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["rows", "columns", "name"]), inner),
    max_leaves=6,
)
GOOD = {
    "grade": RECORD | {"asked_at": None, "messages": None, "sql": None},
    "page/grade": RECORD,
    "route": {"request": "Who?", "tools": TOOLS, "asked_at": None},
    "cache/put": {"question": "q", "scope": "a", "answer": 1, "tags": [], "sql": None, "ttl": 1, "data_version": 1},
    "cache/get": {"question": "q", "scope": "a", "key": 1, "history": [], "asked_at": None, "data_version": 1},
    "cache/invalidate": {"id": "a", "tag": "b", "scope": "c"},
    "cache/report": {"id": "a", "question": "q"},
    "page/cache": {"stored": ["a"], "question": "q"},
}


@settings(max_examples=300, suppress_health_check=list(HealthCheck))
@given(st.sampled_from([(path, field) for path, body in GOOD.items() for field in body]), ODD)
def test_no_odd_field_is_a_server_error(shared, place, value):
    path, field = place
    assert shared.post(f"/v1/{path}", content=json.dumps(GOOD[path] | {field: value})).status_code != 500


def test_every_v1_route_needs_the_key(service):
    client = service(ServiceSettings(**KEYS))
    routes = v1_routes(client)
    assert len(routes) >= 15
    for headers in ({}, bearer("operato"), bearer(""), {"authorization": "Basic operator"}):
        headers = {name: value.strip() for name, value in headers.items()}
        assert {client.request(method, path, headers=headers).status_code for method, path in routes} == {401}
    assert client.post("/v1/grade", json=RECORD, headers=bearer("operator")).status_code == 200
    assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize("headers", [{"host": "shop.example"}, {"origin": "https://shop.example"}, {"origin": "null"}])
def test_with_no_key_a_page_from_elsewhere_is_refused(shared, headers):
    assert shared.post("/v1/grade", json=RECORD, headers=headers).status_code == 403


def test_a_key_cannot_leave_its_scope(service):
    client = service(ServiceSettings(**KEYS))

    def call(key, route, **body):
        return client.post(f"/v1/cache/{route}", json=body, headers=bearer(key))

    entry = call("a-key", "put", question=QUESTION, answer=TRUE, tags=["totals"]).json()["id"]
    assert call("g-key==", "get", question=QUESTION).json()["hit"] is None
    for route, body in [("get", {}), ("explain", {}), ("put", {"answer": 1})]:
        assert call("g-key==", route, question=QUESTION, scope="acme", **body).status_code == 403
    assert call("g-key==", "invalidate", scope="acme").status_code == 403
    assert call("g-key==", "invalidate", id=entry).json() == call("g-key==", "invalidate", tag="totals").json()
    assert call("g-key==", "report", id=entry, question=QUESTION).json() == {"reported": False}
    assert client.get("/v1/cache/entries", headers=bearer("g-key==")).json() == []
    for path in ("entries?scope=acme", "stats"):
        assert client.get(f"/v1/cache/{path}", headers=bearer("g-key==")).status_code == 403

    assert call("a-key", "get", question=QUESTION).json()["hit"]["answer"] == TRUE
    assert call("operator", "explain", question=QUESTION, scope="acme").json()["hit"]["id"] == entry
    assert client.get("/v1/cache/stats", headers=bearer("operator")).json()["hits"] == 1
    assert call("a-key", "invalidate", tag="totals").json() == {"removed": 1}


@pytest.mark.parametrize("keys", ["justakey", "acme=", "acme=same,globex=same", "acme=clé"])
def test_keys_that_cannot_be_read_are_refused_without_being_shown(keys):
    with pytest.raises(UsageError) as raised:
        ServiceSettings(api_keys=keys).keys()
    assert keys not in str(raised.value)


def begun(client, head, body=b""):
    """The reply to a request that is never finished."""
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=60) as connection:
        connection.sendall(f"POST /v1/grade HTTP/1.1\r\nhost: localhost\r\n{head}\r\n\r\n".encode() + body)
        return connection.recv(100)


def test_a_large_body_is_refused_before_it_is_read_whole(service, shared):
    assert b" 413 " in begun(shared, f"content-length: {16 * 2**20 + 1}")
    small = service(ServiceSettings(max_body_bytes=1000))
    assert b" 413 " in begun(small, "transfer-encoding: chunked", b"fffff\r\n" + b" " * 1001)
    assert small.post("/v1/grade", content=json.dumps(RECORD).ljust(1000)).status_code == 200


def test_a_body_that_never_comes_does_not_hold_its_place(service):
    client = service(ServiceSettings(body_timeout=0.3, max_concurrent=1))
    assert b" 408 " in begun(client, "content-length: 10")
    assert client.post("/v1/grade", json=RECORD).status_code == 200


def test_past_the_limit_requests_are_refused_and_the_rest_meet_their_deadline(service, hanging):
    client = service(ServiceSettings(max_concurrent=2), Pipeline(grader=asking_grader(hanging), deadline=4))
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(client.post, "/v1/grade", json=RECORD) for _ in range(2)]
        until(lambda: "groundrule_requests_in_flight 2.0" in client.get("/metrics").text)
        refused = client.post("/v1/grade", json=RECORD)
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        reports = [each.result().json() for each in waiting]
    assert [(report["verdict"], bool(report["skipped"])) for report in reports] == [("fail", True)] * 2


def test_route_uses_the_services_tools_or_the_requests(service):
    client = service(pipeline=Pipeline(ScriptedJudge({"__tool__": "staff"})), dispatcher=dispatcher())
    own = client.post("/v1/route", json={"request": QUESTION}).json()
    assert (own["name"], own["kwargs"]["depot"], own["distribution"]["crates"]) == ("crates", "Alder", 1)
    assert client.post("/v1/route", json={"request": "Who?", "tools": TOOLS}).json()["call"] == "staff()"


def test_a_router_that_cannot_answer_is_an_error_and_not_an_abstention(service, hanging):
    hung = Dispatcher.from_functions([support.staff], judge=hanging)
    clients = [service(), service(dispatcher=dispatcher(JudgeError("down"))), service(dispatcher=hung, deadline=0.2)]
    assert [client.post("/v1/route", json={"request": "Who?"}).status_code for client in clients] == [409, 502, 504]


def test_a_grading_past_its_deadline_counts_toward_the_limit_until_it_stops(service):
    released, went_on = threading.Event(), []

    def slow(case):
        released.wait(60)
        checkpoint()
        went_on.append(True)

    pipeline = Pipeline(grader=Grader("none", checks=[slow]), deadline=0.05)
    client = service(ServiceSettings(max_concurrent=1), pipeline)
    record = {"answer": TRUE * 200, "results": ROWS}
    assert client.post("/v1/grade", json=record).json()["error"] == "Grading passed the deadline."
    assert client.post("/v1/grade", json=record).status_code == 503
    assert "groundrule_requests_in_flight 1.0" in client.get("/metrics").text
    released.set()
    until(lambda: "groundrule_requests_in_flight 0.0" in client.get("/metrics").text)
    assert not went_on


def test_the_page_grades_when_the_grader_has_the_services_settings():
    """As it has under `groundrule serve`."""
    settings = ServiceSettings(api_key="sesame")
    client = TestClient(create_app(Pipeline(grader=Grader("none", settings=settings)), settings))
    record = {"answer": "Alder shipped 1,200 crates.", "results": "depot,crates\nAlder,1200"}
    response = client.post("/v1/page/grade?dialect=postgres", json=record, headers={"x-api-key": "sesame"})
    assert response.status_code == 200, response.text
    assert 'data-verdict="pass"' in response.json()["card"]
