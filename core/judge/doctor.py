"""Checking a judge with a few questions whose answers are known."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from groundrule import specs
from groundrule.errors import JudgeError
from groundrule.judge.questions import (
    Answer,
    Choice,
    ChoiceAnswer,
    Judge,
    Noul,
    NoulAnswer,
    Question,
    Score,
    ScoreAnswer,
    Usage,
)
from groundrule.judge.resolve import warm

SURE = 0.7


@dataclass(frozen=True)
class Trial:
    title: str
    expected: str
    given: str
    probability: float
    model: str
    usage: Usage

    @property
    def passed(self) -> bool:
        """A right answer that is too unsure to pass our gates would be no use."""
        return self.given == self.expected and self.probability >= SURE


def examine(judge: Judge) -> Iterator[Trial]:
    """One call a trial. Raises `JudgeError` as soon as the judge gives no answer."""
    warm(judge)
    for case in specs.wording("judge").questions["doctor"]:
        question = _question(case)
        answers = judge.ask(case["state"], {"doctor": question})
        if "doctor" not in answers.by_id:
            raise JudgeError("The judge abstained.")
        given, probability = _in_words(answers.by_id["doctor"], case)
        yield Trial(case["title"], case["expect"], given, probability, answers.model, answers.usage)


def _question(case: dict[str, Any]) -> Question:
    if "choice" in case:
        return Choice(case["choice"], case["options"])
    return Noul(case["noul"], case["true"]) if "noul" in case else Score(case["score"], case["levels"])


def _in_words(answer: Answer, case: dict[str, Any]) -> tuple[str, float]:
    if isinstance(answer, ChoiceAnswer):
        return answer.choice, answer.probability
    if isinstance(answer, NoulAnswer):
        return ("yes", answer.probability) if answer.probability >= 0.5 else ("no", 1 - answer.probability)
    assert isinstance(answer, ScoreAnswer)
    probability, level = max(zip(answer.probabilities, case["levels"], strict=True))
    return level, probability
