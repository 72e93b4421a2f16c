"""Jev, or any server that speaks its API, through litellm."""

import os
from collections.abc import Mapping
from typing import Any

from groundrule.judge import wire
from groundrule.judge.hosted.base import HostedJudge, usage_of
from groundrule.judge.litellm_loader import load_litellm
from groundrule.judge.questions import Answers, Question, State

DEFAULT_JEV = "typesafe/jev-1.14.0"
"""A version, not an alias: thresholds hold for one model."""

# Jev has no cap on a request's questions. Other providers may take OpenAI's shape, which has one.
_NATIVE_PROVIDERS = ("typesafe/", "openrouter/")
_MAX_QUESTIONS_ELSEWHERE = 128


class JevJudge(HostedJudge):
    def __init__(self, model: str = DEFAULT_JEV, **options: Any) -> None:
        """`model` is a litellm decision model. The options are those of `HostedJudge`."""
        super().__init__(model, **options)
        self._max_questions = None if model.startswith(_NATIVE_PROVIDERS) else _MAX_QUESTIONS_ELSEWHERE

    def _request(self, state: State, questions: Mapping[str, Question], timeout: float) -> Answers:
        response = load_litellm().systemone(
            model=self._model,
            state=state,
            questions=wire.write_questions(questions),
            api_key=self._api_key,
            api_base=self._api_base or _typesafe_address(self._model),
            timeout=timeout,
        )
        input_tokens, output_tokens = (wire.field(response.usage, f"{way}_tokens") for way in ("input", "output"))
        cost = wire.field(response.usage, "cost") or response.hidden_params.get("response_cost")
        answers = wire.read_answers(questions, response.answers)
        return Answers(answers, response.model or self._model, usage_of(input_tokens, output_tokens, cost))


def _typesafe_address(model: str) -> str | None:
    """litellm reads only the first variable, and typesafe-sdk's users set the second."""
    named = (os.environ.get(name, "").strip() for name in ("TYPESAFE_API_BASE", "TYPESAFE_BASE_URL"))
    return next(filter(None, named), None) if model.startswith("typesafe/") else None
