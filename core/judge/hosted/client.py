"""An object with typesafe-sdk's `system_one` method, as a judge."""

import asyncio
import inspect
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, Protocol, runtime_checkable

from groundrule.errors import UsageError
from groundrule.judge import wire
from groundrule.judge.hosted.base import HostedJudge, usage_of
from groundrule.judge.questions import Answers, Question, State

# The client reports tokens alone. This is TypeSafe's list price; output is free.
DOLLARS_AN_INPUT_TOKEN = 0.042 / 1_000_000

_callers_loop: ContextVar[asyncio.AbstractEventLoop] = ContextVar("callers_loop")


@runtime_checkable
class SystemOneClient(Protocol):
    def system_one(self, state: Any, questions: Any) -> Any: ...


class ClientJudge(HostedJudge):
    """The client keeps its own key, address, timeout and retries. An async client serves the async calls alone."""

    def __init__(self, client: SystemOneClient, model: str | None = None, **options: Any) -> None:
        super().__init__(model or type(client).__name__, **{"retries": 0, **options})
        self._client = client
        self._model_argument = {"model": model} if model else {}
        self._is_async = inspect.iscoroutinefunction(client.system_one)

    def warm(self) -> None:
        """The client needs nothing loaded."""

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        if self._is_async:
            raise UsageError("This judge's client is async. Use `agrade`, `acall` or `aget`, or give a sync client.")
        return super().ask(state, questions)

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        _callers_loop.set(asyncio.get_running_loop())
        return await super().aask(state, questions)

    def _request(self, state: State, questions: Mapping[str, Question], timeout: float) -> Answers:
        response = self._client.system_one(state, wire.write_questions(questions), **self._model_argument)
        if self._is_async:  # Its connections belong to the caller's loop.
            limited = asyncio.wait_for(response, self._deadline)
            response = asyncio.run_coroutine_threadsafe(limited, _callers_loop.get()).result()
        model = wire.field(response, "model") or self._model
        counts = wire.field(response, "usage")
        input_tokens = wire.field(counts, "input_tokens") or 0
        cost = input_tokens * DOLLARS_AN_INPUT_TOKEN if model.startswith("jev-") else 0
        usage = usage_of(input_tokens, wire.field(counts, "output_tokens"), cost)
        return Answers(wire.read_answers(questions, wire.field(response, "answers")), model, usage)

    def _describe(self, error: Exception) -> str:
        """The server's words may echo the client's key, which we do not know and so cannot hide."""
        return type(error).__name__
