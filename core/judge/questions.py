"""What a judge is asked, and what it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, runtime_checkable

from groundrule.errors import JudgeError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NONE = "none"
"""The option that every Choice of ours offers as a way out."""

Family: TypeAlias = Literal["jev", "local", "chat"]
State: TypeAlias = str | Mapping[str, Any] | Sequence[Any]


class LocalModels(Protocol):
    """The two embedded models. Both raise `JudgeError` when their files cannot be had."""

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A unit vector a text."""

    def entail(self, premise: str, hypothesis: str) -> float:
        """The entailment logit less the other."""


@dataclass(frozen=True)
class Choice:
    """Pick one of the options, each a name with an optional description."""

    instructions: str
    options: Mapping[str, str | None]
    hint: Callable[[LocalModels], Mapping[str, float] | None] | None = field(default=None, compare=False, repr=False)
    """How the embedded judge works out the options' probabilities. It returns None to abstain."""


@dataclass(frozen=True)
class Noul:
    """Yes or no. `true` and `false` describe what each would mean."""

    instructions: str
    true: str | None = None
    false: str | None = None
    hint: Callable[[LocalModels], float | None] | None = field(default=None, compare=False, repr=False)
    """How the embedded judge works out the probability of yes. It returns None to abstain."""


@dataclass(frozen=True)
class Score:
    """A place on a scale of levels, from low to high."""

    instructions: str
    levels: Sequence[str]


@dataclass(frozen=True)
class Form:
    """Write a JSON object about one entry of the state. Only a judge whose `fills_forms` is true is asked."""

    instructions: str
    schema: Mapping[str, Any]
    about: str
    """The key of that entry."""
    validate: Callable[[Any], object] = field(default=dict, compare=False, repr=False)
    """Raises `ValueError` for an object that cannot be used, which makes the call a failed one."""


Question: TypeAlias = Choice | Noul | Score | Form


@dataclass(frozen=True)
class ChoiceAnswer:
    choice: str
    probabilities: Mapping[str, float]

    @property
    def probability(self) -> float:
        return self.probabilities[self.choice]


@dataclass(frozen=True)
class NoulAnswer:
    probability: float
    """Of yes."""


@dataclass(frozen=True)
class ScoreAnswer:
    score: float
    probabilities: Sequence[float]

    @classmethod
    def of(cls, probabilities: Sequence[float]) -> "ScoreAnswer":
        return cls(sum(level * p for level, p in enumerate(probabilities)), tuple(probabilities))


@dataclass(frozen=True)
class FormAnswer:
    content: Mapping[str, Any]


Answer: TypeAlias = ChoiceAnswer | NoulAnswer | ScoreAnswer | FormAnswer


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    """In US dollars."""
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cost + other.cost,
            self.seconds + other.seconds,
        )


@dataclass(frozen=True)
class Answers:
    """The answers to one call, by question id. An id is absent only where the embedded judge abstained."""

    by_id: Mapping[str, Answer]
    model: str
    """The model that really answered."""
    usage: Usage = Usage()

    def choice(self, question_id: str) -> ChoiceAnswer | None:
        answer = self.by_id.get(question_id)
        if answer is None or isinstance(answer, ChoiceAnswer):
            return answer
        raise JudgeError(f"The answer to `{question_id}` is not a choice.")

    def noul(self, question_id: str) -> float | None:
        """The probability of yes."""
        answer = self.by_id.get(question_id)
        if answer is None:
            return None
        if isinstance(answer, NoulAnswer):
            return answer.probability
        raise JudgeError(f"The answer to `{question_id}` is not a yes or no.")


@runtime_checkable
class Judge(Protocol):
    """Anything that answers typed questions about a state. A failed call raises `JudgeError`."""

    @property
    def name(self) -> str:
        """As a user would name it: "local", "typesafe/jev-1.14.0"."""

    @property
    def family(self) -> Family:
        """Which shipped thresholds apply to it."""

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers: ...

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers: ...
