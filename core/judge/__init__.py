"""The judge: a small model that picks among options which code built."""

from groundrule.judge.questions import (
    NONE,
    Answer,
    Answers,
    Choice,
    ChoiceAnswer,
    Judge,
    LocalModels,
    Noul,
    NoulAnswer,
    Question,
    Score,
    ScoreAnswer,
    State,
    Usage,
)
from groundrule.judge.resolve import JudgeLike, resolve_judge

__all__ = [
    "NONE",
    "Answer",
    "Answers",
    "Choice",
    "ChoiceAnswer",
    "Judge",
    "JudgeLike",
    "LocalModels",
    "Noul",
    "NoulAnswer",
    "Question",
    "Score",
    "ScoreAnswer",
    "State",
    "Usage",
    "resolve_judge",
]
