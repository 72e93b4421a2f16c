"""The judge: a small model that picks among options which code built."""

from groundrule.judge.embedded import LocalJudge, local_models
from groundrule.judge.hosted import ChatJudge, ClientJudge, JevJudge
from groundrule.judge.litellm_loader import load_litellm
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
from groundrule.judge.resolve import JudgeLike, resolve_judge, warm

__all__ = [
    "NONE",
    "Answer",
    "Answers",
    "ChatJudge",
    "Choice",
    "ChoiceAnswer",
    "ClientJudge",
    "JevJudge",
    "Judge",
    "JudgeLike",
    "LocalJudge",
    "LocalModels",
    "Noul",
    "NoulAnswer",
    "Question",
    "Score",
    "ScoreAnswer",
    "State",
    "Usage",
    "load_litellm",
    "local_models",
    "resolve_judge",
    "warm",
]
