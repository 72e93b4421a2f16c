"""A judge for tests, which says what it was told to."""

from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from groundrule.judge.questions import (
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
from groundrule.judge.steps import Ask

_OPTIONAL = "claims."
"""The grader asks about every claim. A script that says nothing of them leaves them to the built-in reader."""
_OF_A_LIST = "[]."
"""The dispatcher asks about every possible member of an open list. Those that a script leaves out are not members."""


class UnscriptedQuestion(AssertionError):
    """Not a `JudgeError`, which the grader and the cache would ride out, and the test would pass by accident."""


class ScriptedJudge:
    """Answers from a script: question ids, or patterns such as "prose.*", each with its reply.

    An exact id comes first, then the first pattern that fits. A reply is:

    - for a Choice, an option's name, or probabilities by option (those left out get 0);
    - for a Noul, the probability of yes, or True or False;
    - for a Score, a level's index, or a probability for each level;
    - with `fills_forms`, for a chat model's reading of an answer, the object that it would write;
    - None to abstain, an exception to raise, or a function `(state, question)` that returns any of these.

    The whole script may be a function `(state, question_id, question)`. `calls` lists what was asked.
    """

    def __init__(
        self,
        script: Mapping[str, Any] | Callable[[State, str, Question], Any] | None = None,
        *,
        name: str = "scripted",
        family: Family = "jev",
        fills_forms: bool = False,
    ) -> None:
        self.name = name
        self.family = family
        self.fills_forms = fills_forms
        self.calls: list[Ask] = []
        self._script = script or {}

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        self.calls.append(Ask(state, questions))
        answers = {}
        for question_id, question in questions.items():
            reply = self._reply(state, question_id, question)
            if isinstance(reply, BaseException):
                raise reply
            if reply is not None:
                answers[question_id] = _answer(question_id, question, reply)
        return Answers(answers, self.name)

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        return self.ask(state, questions)

    def _reply(self, state: State, question_id: str, question: Question) -> Any:
        if callable(self._script):
            return self._script(state, question_id, question)
        fitting = [question_id] if question_id in self._script else []
        fitting += [pattern for pattern in self._script if fnmatchcase(question_id, pattern)]
        if not fitting and (question_id.startswith(_OPTIONAL) or _OF_A_LIST in question_id):
            return None
        if not fitting:
            raise UnscriptedQuestion(f"The script has no reply to `{question_id}`: {question}")
        reply = self._script[fitting[0]]
        return reply(state, question) if callable(reply) else reply


def _answer(question_id: str, question: Question, reply: Any) -> Answer:
    if isinstance(reply, Answer):
        return reply
    if isinstance(question, Form) and isinstance(reply, Mapping):
        return FormAnswer(reply)
    if isinstance(question, Choice) and isinstance(reply, str | Mapping):
        given = {reply: 1.0} if isinstance(reply, str) else reply
        if given.keys() <= question.options.keys():
            probabilities = {option: float(given.get(option, 0)) for option in question.options}
            return ChoiceAnswer(max(probabilities, key=probabilities.__getitem__), probabilities)
    if isinstance(question, Noul) and isinstance(reply, int | float) and 0 <= reply <= 1:
        return NoulAnswer(float(reply))
    if isinstance(question, Score):
        levels = range(len(question.levels))
        if isinstance(reply, Sequence) and len(reply) == len(levels):
            return ScoreAnswer.of(reply)
        if reply in levels:
            return ScoreAnswer.of([float(level == reply) for level in levels])
    raise UnscriptedQuestion(f"The reply {reply!r} does not fit `{question_id}`: {question}")
