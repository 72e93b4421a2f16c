"""Asking more than one request can hold."""

import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

from groundrule.judge.hosted.failures import TooLong
from groundrule.judge.questions import NONE, Answers, Choice, ChoiceAnswer, Question, State
from groundrule.judge.wire import write_questions

MAX_OPTIONS = 255
MAX_TOKENS = 64_000
MAX_TOKENS_WITH_ONE_QUESTION = 32_000
BYTES_A_TOKEN = 3.7
TOKENS_A_QUESTION = 20
_FINALISTS_A_HEAT = 3

Send: TypeAlias = Callable[[Mapping[str, Question]], Answers]


def ask_in_parts(state: State, questions: Mapping[str, Question], send: Send, max_questions: int | None) -> Answers:
    """One request if it fits. Sizes are estimates, so a request that the server finds too long is split as well."""
    state_tokens = _tokens(state)
    if state_tokens > MAX_TOKENS_WITH_ONE_QUESTION:
        raise TooLong(f"The state has about {state_tokens:,} tokens; the limit is {MAX_TOKENS_WITH_ONE_QUESTION:,}.")
    return _Splitter(state_tokens, send, max_questions).ask(questions)


class _Splitter:
    def __init__(self, state_tokens: int, send: Send, max_questions: int | None) -> None:
        self._state_tokens = state_tokens
        self._send = send
        self._max_questions = max_questions

    def ask(self, questions: Mapping[str, Question]) -> Answers:
        parts = self._pack(questions)
        if len(parts) > 1:
            return merged([self.ask(part) for part in parts])
        (question_id, question), *others = pairs = list(questions.items())
        if others or self._fits_alone(question):
            with suppress(TooLong):
                return self._send(questions)
        if others:
            half = len(pairs) // 2
            return merged([self.ask(dict(pairs[:half])), self.ask(dict(pairs[half:]))])
        if isinstance(question, Choice) and len(question.options) > 4 * _FINALISTS_A_HEAT:
            return self._knock_out(question_id, question)
        raise TooLong(f"The state and the question `{question_id}` together are too long for the judge.")

    def _pack(self, questions: Mapping[str, Question]) -> list[dict[str, Question]]:
        """Requests filled in order. A question that is too big for any has one to itself."""
        parts: list[dict[str, Question]] = []
        oversized = []
        room = 0
        for question_id, question in questions.items():
            if not self._fits_alone(question):
                oversized.append({question_id: question})
                continue
            size = _question_tokens(question)
            if size > room or len(parts[-1]) == self._max_questions:
                parts.append({})
                room = MAX_TOKENS - self._state_tokens
            parts[-1][question_id] = question
            room -= size
        return parts + oversized

    def _fits_alone(self, question: Question) -> bool:
        if isinstance(question, Choice) and len(question.options) > MAX_OPTIONS:
            return False
        return self._state_tokens + _question_tokens(question) <= MAX_TOKENS_WITH_ONE_QUESTION

    def _knock_out(self, question_id: str, question: Choice) -> Answers:
        """Heats, then a final among the best of each: probabilities from separate Choices cannot be compared."""
        names = [name for name in question.options if name != NONE]
        count = max(2, math.ceil(len(names) / (MAX_OPTIONS - 1)))
        heats = self.ask({f"{question_id}#{n}": _among(question, set(names[n::count])) for n in range(count)})
        finalists: set[str] = set()
        for answer in heats.by_id.values():
            assert isinstance(answer, ChoiceAnswer)
            ranked = sorted(answer.probabilities, key=answer.probabilities.__getitem__, reverse=True)
            finalists.update([name for name in ranked if name != NONE][:_FINALISTS_A_HEAT])
        final = self.ask({question_id: _among(question, finalists)})
        winner = final.by_id[question_id]
        assert isinstance(winner, ChoiceAnswer)
        everyone = {name: winner.probabilities.get(name, 0.0) for name in question.options}
        return Answers({question_id: ChoiceAnswer(winner.choice, everyone)}, final.model, heats.usage + final.usage)


def _among(question: Choice, names: set[str]) -> Choice:
    return replace(
        question, options={name: text for name, text in question.options.items() if name in names or name == NONE}
    )


def merged(parts: list[Answers]) -> Answers:
    by_id = {question_id: answer for part in parts for question_id, answer in part.by_id.items()}
    models = ", ".join(dict.fromkeys(part.model for part in parts))
    return Answers(by_id, models, sum((part.usage for part in parts[1:]), parts[0].usage))


def _question_tokens(question: Question) -> int:
    return _tokens(write_questions({"": question})) + TOKENS_A_QUESTION


def _tokens(value: Any) -> int:
    return math.ceil(len(json.dumps(value, ensure_ascii=False).encode()) / BYTES_A_TOKEN)
