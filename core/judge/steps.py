"""Running pure code that needs a judge, so that sync and async callers share all of it.

A part writes its logic as a generator: `answers = yield Ask(state, questions)`. A failed call is raised at that line.
"""

from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from groundrule.errors import JudgeError
from groundrule.generators import adrive, drive
from groundrule.judge.questions import Answers, Judge, Question, State

T = TypeVar("T")


@dataclass(frozen=True)
class Ask:
    state: State
    questions: Mapping[str, Question]


Steps: TypeAlias = Generator[Ask, Answers, T]


def run(steps: Steps[T], judge: Judge | None) -> T:
    return drive(steps, lambda ask: _required(judge).ask(ask.state, ask.questions), JudgeError)


async def arun(steps: Steps[T], judge: Judge | None) -> T:
    return await adrive(steps, lambda ask: _required(judge).aask(ask.state, ask.questions), JudgeError)


def _required(judge: Judge | None) -> Judge:
    if judge is None:
        raise JudgeError('This needs a judge, and the judge is "none".')
    return judge
