"""A stand-in for Jev on loopback, with the real service's limits, errors and quirks. It tests plumbing, not accuracy.

with FakeJev() as server:
    judge = server.judge()                 # or "typesafe/jev-1.14.0" with GROUNDRULE_JUDGE_API_BASE=server.url
    server.replies["route"] = "refund"     # by question id or pattern: an option, probabilities, P(yes), raw fields
    server.queue.append(ERRORS[429])       # what the next requests get, before normal service resumes
"""

import json
import threading
import time
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from groundrule.judge import JevJudge

KEY = "ts-test-0123456789abcdef"


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: object = None
    """JSON data, raw text, or None for the normal answer."""
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    drip: float = 0.0
    """Seconds between the body's bytes, which no read timeout notices."""


TOO_LONG = Reply(400, {"detail": {"error_type": "max_tokens_exceeded"}})
NO_WAIT = {"retry-after-ms": "1"}
ERRORS = {
    400: Reply(400, {"detail": {"error_type": "api_usage_error", "message": "Unknown model"}}),
    401: Reply(401, {"detail": {"error_type": "authentication_error", "message": f"Bad key {KEY}"}}),
    402: Reply(402, {"error": {"code": 402, "message": "Insufficient credits"}}),
    403: Reply(403, {"detail": {"error_type": "authentication_error"}}),
    404: Reply(404, {"detail": "Not Found"}),
    413: Reply(413, "Payload Too Large"),
    415: Reply(415, "Unsupported Media Type"),
    422: Reply(422, {"detail": [{"loc": ["body", "state"], "msg": "Field required", "type": "missing"}]}),
    **{status: Reply(status, {"detail": "Try again"}, NO_WAIT) for status in (408, 429, 500, 502, 503, 529)},
}


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict
    at: float


class Raw(dict):
    """An answer's fields, sent as they are."""


class FakeJev:
    def __init__(self, max_tokens=64_000):
        self.max_tokens = max_tokens
        self.replies = {}
        self.queue = []
        self.requests = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def judge(self, model="typesafe/jev-1.14.0", **options):
        return JevJudge(model, **{"api_key": KEY, "api_base": self.url, **options})

    def respond(self, request):
        questions = request.body["questions"]
        tokens = int(len(json.dumps(request.body)) / 3.7)
        if any(len(question.get("criteria", ())) > 255 for question in questions.values()):
            return Reply(400, {"detail": "A choice has at most 255 options"})
        if tokens > self.max_tokens:
            return TOO_LONG
        answers = {name: self._answer(name, question) for name, question in questions.items()}
        body = {"model": "jev-1.14.0", "answers": answers, "usage": {"input_tokens": tokens, "output_tokens": 0}}
        if request.path.endswith("/alpha/decisions"):
            body |= {"id": "gen-1", "provider": "TypeSafe", "model": "typesafe/jev-1.14-20261014"}
            body["usage"]["cost"] = 0.00125
        return Reply(200, body)

    def _answer(self, name, question):
        reply = next((reply for pattern, reply in self.replies.items() if fnmatchcase(name, pattern)), None)
        reply = reply(question) if callable(reply) else reply
        if isinstance(reply, Raw):
            return {"type": question["type"], **reply}
        if question["type"] == "noul":
            return {"type": "noul", "noul": 0.5 if reply is None else reply}
        criteria = question["criteria"]
        names = list(criteria) if question["type"] == "choice" else [str(level) for level in range(len(criteria))]
        given = reply if isinstance(reply, dict) else {names[-1] if reply is None else str(reply): 1}
        # Two decimals, whole numbers for 0 and 1, and keys in an order of its own.
        probabilities = {option: round(given.get(option, 0), 2) for option in sorted(names, reverse=True)}
        answer = {"type": question["type"], "probabilities": probabilities, "confidence": 0.21}
        if question["type"] == "choice":
            return answer | {"choice": max(probabilities, key=probabilities.get)}
        score = sum(int(level) * p for level, p in probabilities.items())
        return answer | {"score": score, "legend": dict(zip(names, criteria, strict=True))}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server.fake
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, body, time.monotonic())
        fake.requests.append(request)
        planned = fake.queue.pop(0) if fake.queue else Reply()
        reply = fake.respond(request) if planned.body is None else planned
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        fake.closing.wait(planned.delay)
        try:
            self._send(reply, content, planned.drip)
        except OSError:
            self.close_connection = True  # The client gave up.

    def _send(self, reply, content, drip):
        self.send_response(reply.status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(content),
            **reply.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [content[n : n + 1] for n in range(len(content))] if drip else [content]:
            self.wfile.write(piece)
            self.server.fake.closing.wait(drip)

    def log_message(self, *_):
        pass
