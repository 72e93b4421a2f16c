"""The judge named "local"."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from groundrule.deadline import checkpoint
from groundrule.errors import JudgeError
from groundrule.judge.embedded import generic
from groundrule.judge.embedded.models import EmbeddedModels, shared_models
from groundrule.judge.questions import (
    Answer,
    Answers,
    Choice,
    ChoiceAnswer,
    Family,
    Form,
    Judge,
    LocalModels,
    Noul,
    NoulAnswer,
    Question,
    ScoreAnswer,
    State,
    Usage,
)
from groundrule.settings import Settings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MODEL = "local/deberta-v3-base-zeroshot-v2.0@8e7e5af5+all-MiniLM-L6-v2@751bff37"
_TEXTS_A_RUN = 32


class LocalJudge:
    """Answers each question by its hint, on this machine. Making one costs nothing: models load when first needed."""

    name = "local"
    family: Family = "local"

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        self.models = shared_models(settings.models_dir, settings.model_threads)
        self._deadline = settings.judge_deadline

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        started = time.monotonic()
        models = _OnTheClock(self.models, self._deadline)
        answers = {name: _answer(models, state, question) for name, question in questions.items()}
        given = {name: answer for name, answer in answers.items() if answer is not None}
        return Answers(given, MODEL, Usage(seconds=time.monotonic() - started))

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        return await asyncio.to_thread(self.ask, state, questions)

    def warm(self) -> None:
        """Fetch and load both models now, so that the first request does not wait for them."""
        self.models.load_embedder()
        self.models.load_entailer()


def local_models(judge: Judge | None) -> LocalModels | None:
    """The embedded models behind a judge, or None if it is of another kind."""
    models: LocalModels | None = getattr(judge, "models", None) if judge and judge.family == "local" else None
    return models


class _OnTheClock:
    """The models for the length of one call. The clock stops while they are fetched and loaded."""

    def __init__(self, models: EmbeddedModels, seconds: float) -> None:
        self._models = models
        self._allowed = seconds
        self._ends = time.monotonic() + seconds

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        import numpy as np

        vectors = [self._models.embed([])]
        for first in range(0, len(texts), _TEXTS_A_RUN):
            self._before_a_run(self._models.load_embedder)
            vectors.append(self._models.embed(texts[first : first + _TEXTS_A_RUN]))
        return np.concatenate(vectors)

    def embed_in_context(self, text: str, places: Sequence[tuple[int, int]]) -> "NDArray[np.float32]":
        self._before_a_run(self._models.load_embedder)
        return self._models.embed_in_context(text, places)

    def entail(self, premise: str, hypothesis: str) -> float:
        self._before_a_run(self._models.load_entailer)
        return self._models.entail(premise, hypothesis)

    def _before_a_run(self, load: Callable[[], object]) -> None:
        checkpoint()
        now = time.monotonic()
        if now > self._ends:
            raise JudgeError(
                f"The embedded judge passed its deadline of {self._allowed:g} s. Raise GROUNDRULE_JUDGE_DEADLINE."
            )
        load()
        self._ends += time.monotonic() - now


def _answer(models: LocalModels, state: State, question: Question) -> Answer | None:
    if isinstance(question, Choice):
        read = question.hint(models) if question.hint else generic.read_choice(models, state, question)
        if read is None:
            return None
        probabilities = {option: float(read.get(option, 0.0)) for option in question.options}
        return ChoiceAnswer(max(probabilities, key=probabilities.__getitem__), probabilities)
    if isinstance(question, Noul):
        yes = question.hint(models) if question.hint else generic.read_noul(models, state, question)
        return None if yes is None else NoulAnswer(float(yes))
    return None if isinstance(question, Form) else ScoreAnswer.of(generic.read_score(models, state, question))
