"""A judge that is given only so long."""

import asyncio
import contextvars
import threading
from collections.abc import Mapping
from concurrent.futures import Future

from groundrule.errors import JudgeError
from groundrule.judge import Answers, Judge, Question, State


class HurriedJudge:
    """Turns a slow answer, or any failure of a user's own judge, into a `JudgeError`."""

    def __init__(self, judge: Judge, seconds: float | None) -> None:
        self.name, self.family = judge.name, judge.family
        self._judge, self._seconds = judge, seconds

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        answers: Future[Answers] = Future()

        def call() -> None:
            try:
                answers.set_result(self._judge.ask(state, questions))
            except BaseException as error:
                answers.set_exception(error)

        if self._seconds is None:
            call()
        else:
            # A call cannot be interrupted, so it is left to finish on a thread that does not delay exit.
            threading.Thread(target=contextvars.copy_context().run, args=[call], daemon=True).start()
        try:
            return answers.result(self._seconds)
        except Exception as error:
            raise self._failure(error) from error

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        try:
            return await asyncio.wait_for(self._judge.aask(state, questions), self._seconds)
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> Exception:
        if isinstance(error, AssertionError):  # a scripted judge, telling a test that it was asked the unexpected
            return error
        if isinstance(error, TimeoutError) and self._seconds is not None:
            return JudgeError(f"no answer within {self._seconds:.3g} s")
        return JudgeError(str(error) or repr(error))
