"""A chat model as the judge. It writes out its own probabilities, so they are not calibrated."""

import json
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from groundrule import specs
from groundrule.errors import JudgeError
from groundrule.judge import wire
from groundrule.judge.hosted.base import HostedJudge, usage_of
from groundrule.judge.litellm_loader import load_litellm
from groundrule.judge.questions import (
    NONE,
    Answer,
    Answers,
    Choice,
    ChoiceAnswer,
    Family,
    Noul,
    NoulAnswer,
    Question,
    Score,
    ScoreAnswer,
    State,
)

PREFIX = "chat:"


class ChatJudge(HostedJudge):
    """`model` is any litellm chat model that supports structured output."""

    family: Family = "chat"
    _max_questions = 128  # Providers limit the size of a schema, and of a reply.
    _takes_temperature = True

    @property
    def name(self) -> str:
        return PREFIX + self._model

    def _request(self, state: State, questions: Mapping[str, Question], timeout: float) -> Answers:
        # Our ids could sway the model, and some providers refuse a dot in a property's name.
        numbered = {f"q{number}": question for number, question in enumerate(questions.values(), 1)}
        task = json.dumps({"state": state, "questions": wire.write_questions(numbered)}, ensure_ascii=False)
        schema = _object({number: _answer_schema(question) for number, question in numbered.items()})
        response = self._complete(
            timeout,
            messages=[
                {"role": "system", "content": specs.wording("judge").questions["chat_instructions"]},
                {"role": "user", "content": task},
            ],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "answers", "strict": True, "schema": schema},
            },
        )
        try:
            written = json.loads(response.choices[0].message.content or "")
            answers = {
                question_id: _read_answer(question, written[number])
                for (question_id, question), number in zip(questions.items(), numbered, strict=True)
            }
        except (ValueError, LookupError, TypeError):
            raise JudgeError(f"`{self.name}` did not answer in the form asked for.") from None
        counts = wire.field(response, "usage")
        tokens = wire.field(counts, "prompt_tokens"), wire.field(counts, "completion_tokens")
        usage = usage_of(*tokens, response._hidden_params.get("response_cost"))
        return Answers(answers, response.model or self._model, usage)

    def _complete(self, timeout: float, **request: Any) -> Any:
        """At temperature 0, if the model allows it.

        Reasoning models refuse a temperature. litellm drops it for the names that it knows, but a deployment's name
        is the user's own, so there only the refusal tells.
        """
        ends = time.monotonic() + timeout
        reach = {"model": self._model, "api_key": self._api_key, "api_base": self._api_base}
        send = partial(load_litellm().completion, **reach, drop_params=True, max_retries=0, **request)
        if self._takes_temperature:
            try:
                return send(temperature=0, timeout=timeout)
            except Exception as error:
                is_refused = getattr(error, "status_code", None) in (400, 422) and "temperature" in str(error).lower()
                if not is_refused or time.monotonic() >= ends:
                    raise
        response = send(timeout=ends - time.monotonic())
        self._takes_temperature = False
        return response


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _answer_schema(question: Question) -> dict[str, Any]:
    if isinstance(question, Noul):
        return _object({"probability_of_yes": {"type": "number"}})
    return _object({"choice": {"type": "string", "enum": _names(question)}, "probability": {"type": "number"}})


def _names(question: Choice | Score) -> list[str]:
    return list(question.options) if isinstance(question, Choice) else [str(n) for n in range(len(question.levels))]


def _read_answer(question: Question, written: Any) -> Answer:
    if isinstance(question, Noul):
        return NoulAnswer(wire.read_probability(written["probability_of_yes"]))
    names, choice, probability = _names(question), written["choice"], wire.read_probability(written["probability"])
    if choice not in names:
        raise ValueError("not an option")
    # Doubt about an option goes to the way out, so that it cannot add to a gate such as 1 - P(none).
    doubted = [NONE] if NONE in names and choice != NONE else [name for name in names if name != choice]
    probabilities = dict.fromkeys(names, 0.0) | {name: (1 - probability) / len(doubted) for name in doubted}
    probabilities[choice] = probability
    if isinstance(question, Choice):
        return ChoiceAnswer(max([choice, *names], key=probabilities.__getitem__), probabilities)
    return ScoreAnswer.of(list(probabilities.values()))
