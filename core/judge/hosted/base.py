"""What every hosted judge shares: a deadline, retries, splitting, memory, redaction and failing fast."""

import asyncio
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, stop_before_delay

from groundrule.errors import JudgeError
from groundrule.flights import Flights
from groundrule.judge import wire
from groundrule.judge.hosted import redaction
from groundrule.judge.hosted.failures import Breaker, Transient, classify, without_secrets
from groundrule.judge.hosted.splitting import ask_in_parts
from groundrule.judge.litellm_loader import load_litellm
from groundrule.judge.questions import Answers, Family, Form, Question, State, Usage
from groundrule.settings import Settings

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 5.0


@dataclass(frozen=True)
class _Ticket:
    """One caller's place on a flight."""

    key: str
    flight: Future[Answers]
    pays: bool
    started: float


class HostedJudge(ABC):
    """Safe to share between threads, tasks and event loops.

    `redact` is given the state as JSON data, and returns what may leave. `redact_text` is then given every text
    in the state and the questions, option names included. `remember` is how many calls' answers are kept.
    """

    family: Family = "jev"
    _max_questions: int | None = None

    def __init__(
        self,
        model: str,
        *,
        api_key: str | None = None,
        api_base: str | None = None,
        settings: Settings | None = None,
        retries: int = 2,
        remember: int = 1024,
        redact: Callable[[Any], State] | None = None,
        redact_text: Callable[[str], str] | None = None,
    ) -> None:
        settings = settings or Settings()
        self._model = model
        self._api_key = api_key
        self._api_base = api_base or settings.judge_api_base
        self._timeout, self._deadline = settings.judge_timeout, settings.judge_deadline
        # Writing takes longer than choosing, and a second try would take as long.
        self._writing_timeout = self._timeout if "judge_timeout" in settings.model_fields_set else self._deadline
        self._retries = retries
        self._redact, self._redact_text = redact, redact_text
        self._flights = Flights(remember)
        self._breaker = Breaker()

    @property
    def name(self) -> str:
        return self._model

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._model!r})"

    def warm(self) -> None:
        load_litellm()

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        ticket = self._submit(state, questions)
        try:
            return _as_seen_by(ticket, ticket.flight.result(self._deadline), questions)
        except TimeoutError:
            raise self._give_up(ticket) from None

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        ticket = await asyncio.to_thread(self._submit, state, questions)
        try:
            answers = await asyncio.wait_for(asyncio.wrap_future(ticket.flight), self._deadline)
        except TimeoutError:
            raise self._give_up(ticket) from None
        return _as_seen_by(ticket, answers, questions)

    @abstractmethod
    def _request(self, state: State, questions: Mapping[str, Question], timeout: float) -> Answers:
        """One request, with its answers checked. It may raise the client library's own errors."""

    def _submit(self, state: State, questions: Mapping[str, Question]) -> _Ticket:
        self.warm()  # Before the clock starts: an import is not the judge being slow.
        started = time.monotonic()
        state, questions = self._redacted(wire.plain(state), questions)
        key = wire.fingerprint(state, questions)
        flight, pays = self._flights.start(key, lambda: self._call(state, questions, started + self._deadline))
        return _Ticket(key, flight, pays, started)

    def _redacted(self, state: State, questions: Mapping[str, Question]) -> tuple[State, Mapping[str, Question]]:
        try:
            if self._redact:
                state = wire.plain(self._redact(state))
            if rewrite := self._redact_text:
                state = redaction.rewrite_state(state, rewrite)
                questions = {name: redaction.rewrite_question(asked, rewrite) for name, asked in questions.items()}
        except Exception as error:
            raise JudgeError(f"The redaction hook raised {type(error).__name__}, so nothing was sent.") from error
        if state is None:
            raise JudgeError("The state is None, so nothing was sent. A `redact` hook must return the state.")
        return state, questions

    def _call(self, state: State, questions: Mapping[str, Question], ends: float) -> Answers:
        if not questions:
            return Answers({}, self.name)
        self._breaker.admit()
        try:
            answers = self._in_parts(state, questions, ends)
        except JudgeError as error:
            self._breaker.failed(error, call=ends)
            raise
        if time.monotonic() < ends:
            self._breaker.succeeded()
        return answers

    def _in_parts(self, state: State, questions: Mapping[str, Question], ends: float) -> Answers:
        return ask_in_parts(state, questions, lambda part: self._with_retries(state, part, ends), self._max_questions)

    def _with_retries(self, state: State, questions: Mapping[str, Question], ends: float) -> Answers:
        stop = stop_after_attempt(1 + self._retries) | stop_before_delay(ends - time.monotonic())
        retrying = Retrying(retry=retry_if_exception_type(Transient), wait=_wait, stop=stop, reraise=True)
        return retrying(self._try, state, questions, ends)

    def _try(self, state: State, questions: Mapping[str, Question], ends: float) -> Answers:
        left = ends - time.monotonic()
        if left <= 0:
            raise self._too_slow()
        try:
            is_writing = any(isinstance(question, Form) for question in questions.values())
            return self._request(state, questions, min(self._writing_timeout if is_writing else self._timeout, left))
        except JudgeError:
            raise
        except Exception as error:
            failure = classify(error, self.name, self._describe(error))
        raise failure  # Out here, so that the library's error, which may hold the key, is not attached to it.

    def _describe(self, error: Exception) -> str:
        return without_secrets(str(error), self._api_key)[:300]

    def _give_up(self, ticket: _Ticket) -> JudgeError:
        error = self._too_slow()
        if self._flights.abandon(ticket.key, ticket.flight) and ticket.pays:
            self._breaker.failed(error, call=ticket.started + self._deadline)
        return error

    def _too_slow(self) -> JudgeError:
        return JudgeError(f"`{self.name}` gave no answer within the deadline of {self._deadline:g} s.")


def usage_of(input_tokens: Any, output_tokens: Any, cost: Any) -> Usage:
    """Servers leave any of these out."""
    return Usage(int(input_tokens or 0), int(output_tokens or 0), float(cost or 0))


def _as_seen_by(ticket: _Ticket, answers: Answers, asked: Mapping[str, Question]) -> Answers:
    usage = replace(answers.usage if ticket.pays else Usage(), seconds=time.monotonic() - ticket.started)
    return replace(redaction.restore_names(answers, asked), usage=usage)


def _wait(attempt: RetryCallState) -> float:
    error = attempt.outcome.exception() if attempt.outcome else None
    if isinstance(error, Transient) and error.wait is not None:
        return error.wait
    doubled = FIRST_WAIT_SECONDS * 2.0 ** (attempt.attempt_number - 1)
    return min(doubled, LONGEST_WAIT_SECONDS) * random.uniform(0.75, 1)
