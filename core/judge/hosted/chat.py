"""A chat model as the judge. It writes out its own probabilities, so they are not calibrated."""

import json
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

from groundrule import specs
from groundrule.errors import JudgeError
from groundrule.judge import wire
from groundrule.judge.hosted.base import HostedJudge, usage_of
from groundrule.judge.hosted.splitting import merged
from groundrule.judge.litellm_loader import load_litellm
from groundrule.judge.questions import (
    NONE,
    Answer,
    Answers,
    Choice,
    ChoiceAnswer,
    Family,
    Form,
    FormAnswer,
    Noul,
    NoulAnswer,
    Question,
    Score,
    ScoreAnswer,
    State,
)

PREFIX = "chat:"
_REQUESTS_AT_ONCE = 6


class ChatJudge(HostedJudge):
    """`model` is any litellm chat model that supports structured output."""

    family: Family = "chat"
    fills_forms = True
    _max_questions = 128  # Providers limit the size of a schema, and of a reply.
    _takes_temperature = True

    @property
    def name(self) -> str:
        return PREFIX + self._model

    def _in_parts(self, state: State, questions: Mapping[str, Question], ends: float) -> Answers:
        """Each form is a request of its own, and they go side by side."""
        forms = {name: question for name, question in questions.items() if isinstance(question, Form)}
        if not forms or not isinstance(state, Mapping):
            return super()._in_parts(state, questions, ends)
        calls = [
            partial(self._with_retries, state.get(form.about, ""), {name: form}, ends) for name, form in forms.items()
        ]
        if others := {name: question for name, question in questions.items() if name not in forms}:
            taken = {form.about for form in forms.values()}
            calls.append(partial(super()._in_parts, {k: v for k, v in state.items() if k not in taken}, others, ends))
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            return merged([future.result() for future in [pool.submit(copy_context().run, call) for call in calls]])

    def _request(self, state: State, questions: Mapping[str, Question], timeout: float) -> Answers:
        (first_id, first), *_ = questions.items()
        if isinstance(first, Form):
            written, answers = self._write(first.instructions, state, first.schema, timeout)
            try:
                first.validate(written)
            except ValueError:
                raise self._malformed() from None
            return replace(answers, by_id={first_id: FormAnswer(written)})
        # Our ids could sway the model, and some providers refuse a dot in a property's name.
        numbered = {f"q{n}": asked for n, asked in enumerate(questions.values(), 1) if not isinstance(asked, Form)}
        task = {"state": state, "questions": wire.write_questions(numbered)}
        schema = _object({number: _answer_schema(question) for number, question in numbered.items()})
        written, answers = self._write(specs.wording("judge").questions["chat_instructions"], task, schema, timeout)
        try:
            read = [_read_answer(question, written[number]) for number, question in numbered.items()]
        except (ValueError, LookupError, TypeError):
            raise self._malformed() from None
        return replace(answers, by_id=dict(zip(questions, read, strict=True)))

    def _write(
        self, instructions: str, task: Any, schema: Mapping[str, Any], timeout: float
    ) -> tuple[dict[str, Any], Answers]:
        """The object that the model wrote, and who wrote it at what cost."""
        response = self._complete(
            timeout,
            messages=[
                {"role": "system", "content": instructions},
                {"role": "user", "content": json.dumps(task, ensure_ascii=False)},
            ],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "answers", "strict": True, "schema": deepcopy(schema)},
            },
        )
        try:
            text = (response.choices[0].message.content or "").strip()
            written = json.loads(text.removeprefix("```json").strip("`"))
        except (ValueError, LookupError, RecursionError):
            written = None
        if not isinstance(written, dict):
            raise self._malformed()
        counts = wire.field(response, "usage")
        tokens = wire.field(counts, "prompt_tokens"), wire.field(counts, "completion_tokens")
        usage = usage_of(*tokens, response._hidden_params.get("response_cost"))
        return written, Answers({}, response.model or self._model, usage)

    def _malformed(self) -> JudgeError:
        return JudgeError(f"`{self.name}` did not answer in the form asked for.")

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


def _answer_schema(question: Choice | Noul | Score) -> dict[str, Any]:
    if isinstance(question, Noul):
        return _object({"probability_of_yes": {"type": "number"}})
    return _object({"choice": {"type": "string", "enum": _names(question)}, "probability": {"type": "number"}})


def _names(question: Choice | Score) -> list[str]:
    return list(question.options) if isinstance(question, Choice) else [str(n) for n in range(len(question.levels))]


def _read_answer(question: Choice | Noul | Score, written: Any) -> Answer:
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
