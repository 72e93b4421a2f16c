"""Jev's JSON: states and questions on the way out, and answers, each one checked, on the way in."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence, Set
from datetime import date, time
from enum import Enum
from typing import Any

from groundrule.errors import JudgeError
from groundrule.judge.questions import (
    Answer,
    Choice,
    ChoiceAnswer,
    Form,
    FormAnswer,
    Noul,
    NoulAnswer,
    Question,
    ScoreAnswer,
    State,
)

MAX_NESTING = 60
_LARGEST_EXACT_INTEGER = 2**53
# Probabilities come rounded to two decimals, so the chosen option can trail the top one by a hundredth.
_ROUNDING_GAP = 0.011


def plain(value: Any, depth: int = 0) -> Any:
    """A value as strict JSON. What JSON would round or refuse (Decimal, dates, UUID, huge integers) becomes text."""
    if depth > MAX_NESTING:
        raise JudgeError(f"The state is nested more than {MAX_NESTING} deep.")
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, Sequence | Set) and not isinstance(value, str | bytes):
        return [plain(item, depth + 1) for item in value]
    if hasattr(value, "tolist"):  # NumPy
        return plain(value.tolist(), depth + 1)
    return _plain_cell(value.value if isinstance(value, Enum) else value)


def _plain_cell(value: Any) -> Any:
    if value is None or (isinstance(value, int) and abs(value) <= _LARGEST_EXACT_INTEGER):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return f"({len(value)} bytes)"
    return str(value).encode(errors="replace").decode()


def write_questions(questions: Mapping[str, Question]) -> dict[str, dict[str, Any]]:
    return {question_id: plain(_write_question(question)) for question_id, question in questions.items()}


def _write_question(question: Question) -> dict[str, Any]:
    if isinstance(question, Form):
        return {
            "type": "form",
            "instructions": question.instructions,
            "schema": question.schema,
            "about": question.about,
        }
    if isinstance(question, Choice):
        return {"type": "choice", "instructions": question.instructions, "criteria": question.options}
    if isinstance(question, Noul):
        criteria = {name: text for name, text in (("true", question.true), ("false", question.false)) if text}
        return {"type": "noul", "instructions": question.instructions} | ({"criteria": criteria} if criteria else {})
    return {"type": "score", "instructions": question.instructions, "criteria": question.levels}


def fingerprint(state: State, questions: Mapping[str, Question]) -> str:
    """Equal for identical calls. The order of options counts, because it sways a judge."""
    return hashlib.sha256(json.dumps([plain(state), write_questions(questions)]).encode()).hexdigest()


def write_answer(answer: Answer) -> dict[str, Any]:
    if isinstance(answer, ChoiceAnswer):
        return {"type": "choice", "choice": answer.choice, "probabilities": dict(answer.probabilities)}
    if isinstance(answer, FormAnswer):
        return {"type": "form", "content": answer.content}
    if isinstance(answer, NoulAnswer):
        return {"type": "noul", "noul": answer.probability}
    return {"type": "score", "score": answer.score, "probabilities": dict(enumerate(answer.probabilities))}


def read_answers(questions: Mapping[str, Question], given: Any) -> dict[str, Answer]:
    """Every question's answer, from JSON or a client's objects. One bad answer makes the whole call a failure."""
    answers = {}
    for question_id, question in questions.items():
        try:
            answers[question_id] = _read_answer(
                question, given.get(question_id) if isinstance(given, Mapping) else None
            )
        except ValueError as fault:
            raise JudgeError(f"The judge's answer to `{question_id}` {fault}.") from None
    return answers


def field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def read_probability(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise ValueError("has a probability that is not a number from 0 to 1")
    return float(value)


def _read_answer(question: Question, given: Any) -> Answer:
    if given is None:
        raise ValueError("is missing, or of the wrong type")
    if isinstance(question, Form):
        if not isinstance(content := field(given, "content"), Mapping):
            raise ValueError("is not an object")
        return FormAnswer(content)
    if isinstance(question, Noul):
        return NoulAnswer(read_probability(field(given, "noul")))
    if isinstance(question, Choice):
        probabilities = _read_distribution(given, list(question.options))
        choice = field(given, "choice")
        if not isinstance(choice, str) or choice not in probabilities:
            raise ValueError("chooses an option that was not offered")
        if max(probabilities.values()) - probabilities[choice] > _ROUNDING_GAP:
            raise ValueError("chooses an option that is not the likeliest")
        return ChoiceAnswer(choice, probabilities)
    levels = _read_distribution(given, [str(level) for level in range(len(question.levels))])
    score = field(given, "score")
    if not isinstance(score, int | float) or not 0 <= score <= len(levels) - 1:
        raise ValueError("has a score outside its levels")
    return ScoreAnswer(float(score), tuple(levels.values()))


def _read_distribution(given: Any, names: list[str]) -> dict[str, float]:
    listed = field(given, "probabilities")
    by_name = {str(name): p for name, p in listed.items()} if isinstance(listed, Mapping) else {}
    if by_name.keys() != set(names):
        raise ValueError("does not give a probability for exactly the options offered")
    probabilities = {name: read_probability(by_name[name]) for name in names}
    allowed_by_rounding = min(max(0.005 * len(names), 0.02), 0.1)
    if round(abs(sum(probabilities.values()) - 1), 6) > allowed_by_rounding:
        raise ValueError("has probabilities that do not add up to 1")
    return probabilities
