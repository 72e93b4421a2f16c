"""Passing every text of a call through the user's hook, and the answers back to the names that the caller used."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from groundrule.judge.questions import NONE, Answers, Choice, ChoiceAnswer, Form, Noul, Question, Score

Rewrite: TypeAlias = Callable[[str], str]


def rewrite_state(value: Any, rewrite: Rewrite) -> Any:
    """Keys stay as they are, because the questions point at them."""
    if isinstance(value, dict):
        return {key: rewrite_state(item, rewrite) for key, item in value.items()}
    if isinstance(value, list):
        return [rewrite_state(item, rewrite) for item in value]
    return rewrite(value) if isinstance(value, str) else value


def rewrite_question(question: Question, rewrite: Rewrite) -> Question:
    if isinstance(question, Form):
        return question  # It holds none of the user's text.
    instructions = rewrite(question.instructions)
    if isinstance(question, Noul):
        return Noul(instructions, question.true and rewrite(question.true), question.false and rewrite(question.false))
    if isinstance(question, Score):
        return Score(instructions, [rewrite(level) for level in question.levels])
    options: dict[str, str | None] = {}
    for place, (name, description) in enumerate(question.options.items(), 1):
        shown = name if name == NONE else rewrite(name)
        while shown in options:  # Two names may both become "[name]".
            shown = f"{shown} {place}"
        options[shown] = description and rewrite(description)
    return Choice(instructions, options)


def restore_names(answers: Answers, asked: Mapping[str, Question]) -> Answers:
    """An answer's probabilities are in the order of its options, which pairs each rewritten name with its own."""
    by_id = dict(answers.by_id)
    for question_id, question in asked.items():
        answer = by_id[question_id]
        if isinstance(question, Choice) and isinstance(answer, ChoiceAnswer):
            own = dict(zip(answer.probabilities, question.options, strict=True))
            probabilities = {own[shown]: p for shown, p in answer.probabilities.items()}
            by_id[question_id] = ChoiceAnswer(own[answer.choice], probabilities)
    return replace(answers, by_id=by_id)
