"""Rows, answers, judges and loopback servers that the middleware's tests share."""

import asyncio
import json
import threading
import time
from collections import deque
from contextlib import contextmanager
from typing import Literal

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from groundrule import Dispatcher, Grader, RequestText
from groundrule.errors import JudgeError
from groundrule.grader.check import Inquiry, Outcome
from groundrule.grader.grader import CHECKS
from groundrule.judge import Noul
from groundrule.middleware.service import ServiceSettings
from groundrule.middleware.service.server import listen
from groundrule.testing import ScriptedJudge

QUESTION = "How many crates were shipped?"
SQL = "SELECT depot, crates FROM totals"
ROWS = {"sql": SQL, "columns": ["depot", "crates"], "rows": [["Alder", 1200], ["Birch", 800]]}
TRUE = "The depots shipped 2,000 crates in all."
WRONG = "The depots shipped 2,300 crates in all."
CORRECTION_NOTE = "\n\nNote: this answer was corrected from the data.\n- “{}” was replaced with “{}”."
CORRECTED = TRUE + CORRECTION_NOTE.format("2,300", "2,000")
DOUBTFUL = "Staff turnover was 37%."


def _asks_the_judge(case):
    return Inquiry(lambda answers: Outcome(), {"probe": Noul("Is anyone there?")})


def asking_grader(judge):
    """The real checks, and one more that makes sure the judge is called."""
    return Grader(judge, checks=[*CHECKS, _asks_the_judge])


def broken_grader():
    def check(case):
        raise ZeroDivisionError(case.answer)

    return Grader("none", checks=[check])


def failing_judge():
    return ScriptedJudge({"*": JudgeError("down")})


class HangingJudge:
    """Answers only when released, so a test that returns before then did not wait for it."""

    name, family = "hanging", "jev"

    def __init__(self):
        self.released = threading.Event()

    def ask(self, state, questions):
        self.released.wait(60)
        raise JudgeError("released")

    async def aask(self, state, questions):
        await asyncio.Event().wait()


def crates(query: RequestText = "", depot: Literal["Alder", "Birch"] | None = None):
    """Crates shipped."""


def staff():
    """Who works where."""


def dispatcher(route="crates", depot="Alder"):
    """`route` and `depot` are replies for a scripted judge."""
    script = {"__tool__": route, "crates.depot": depot, "*": 0.99}
    return Dispatcher.from_functions([crates, staff], judge=ScriptedJudge(script))


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited a minute"
        time.sleep(0.005)


@contextmanager
def serving(app):
    """The app on a free loopback port. Gives its URL."""
    with listen("127.0.0.1", 0, ServiceSettings()) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            until(lambda: server.started or not thread.is_alive())
            yield url
        finally:
            server.should_exit = True
            thread.join()


def tool_call(name, **arguments):
    return {"name": name, "arguments": json.dumps(arguments)}


class ScriptedModel:
    """An OpenAI-compatible server that gives the replies it was told to: text, a `tool_call`, a status or a `Response`.

    In a stream, "|" in the text waits for `resume`, and "$CUT" drops the connection.
    """

    def __init__(self):
        self.app = FastAPI()
        self.app.post("/v1/chat/completions")(self._complete)
        self.url = ""
        self.will_say()

    def will_say(self, *replies, finish_reason="stop"):
        self.replies, self.finish_reason = deque(replies), finish_reason
        self.requests, self.keys, self.resume, self.streams_ended = [], [], threading.Event(), 0

    def settings(self, **others):
        return ServiceSettings(
            model="openai/scripted", model_api_base=f"{self.url}/v1", model_api_key="upstream-key", **others
        )

    async def _complete(self, request: Request):
        body = await request.json()
        self.requests.append(body)
        self.keys.append(request.headers.get("authorization"))
        reply = self.replies.popleft()
        if isinstance(reply, Response):
            return reply
        if isinstance(reply, int):
            return JSONResponse({"error": {"message": "scripted failure for upstream-key"}}, reply)
        if isinstance(reply, dict):
            call = {"index": 0, "id": f"call_{len(self.requests)}", "type": "function", "function": reply}
            message, finish_reason = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
        else:
            message, finish_reason = {"role": "assistant", "content": reply}, self.finish_reason
        around = {"id": "chatcmpl-1", "created": 1, "model": "scripted"}
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        if body.get("stream"):
            return StreamingResponse(
                self._stream(around, message, finish_reason, usage), media_type="text/event-stream"
            )
        choice = {"index": 0, "message": message, "finish_reason": finish_reason}
        return around | {"object": "chat.completion", "choices": [choice], "usage": usage}

    async def _stream(self, around, message, finish_reason, usage):
        def event(choices, **others):
            return f"data: {json.dumps(around | {'object': 'chat.completion.chunk', 'choices': choices, **others})}\n\n"

        text = message["content"]
        words = [] if text is None else [f"{' ' if n else ''}{word}" for n, word in enumerate(text.split(" "))]
        deltas = [message | {"content": None}, *({"content": word} for word in words)]
        for call in message.get("tool_calls", ()):
            arguments = call["function"]["arguments"]
            deltas[0]["tool_calls"] = [call | {"function": call["function"] | {"arguments": ""}}]
            for piece in (arguments[:5], arguments[5:]):
                deltas.append({"content": None, "tool_calls": [{"index": 0, "function": {"arguments": piece}}]})
        try:
            for delta in deltas:
                if "$CUT" in (delta["content"] or ""):
                    return
                while "|" in (delta["content"] or "") and not self.resume.is_set():
                    await asyncio.sleep(0.005)
                delta["content"] = delta["content"] and delta["content"].replace("|", "")
                yield event([{"index": 0, "delta": delta, "finish_reason": None}])
            yield event([{"index": 0, "delta": {}, "finish_reason": finish_reason}])
            yield event([], usage=usage)
            yield "data: [DONE]\n\n"
        finally:
            self.streams_ended += 1


@contextmanager
def scripted_model():
    model = ScriptedModel()
    with serving(model.app) as model.url:
        yield model
