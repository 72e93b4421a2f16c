"""The judge of a run: counted, and perhaps recorded, replayed, remembered or asked with its options shuffled."""

import asyncio
import hashlib
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from groundrule.errors import JudgeError, UsageError
from groundrule.judge import (
    Answer,
    Answers,
    Choice,
    Judge,
    JudgeLike,
    LocalJudge,
    Question,
    State,
    Usage,
    local_models,
    resolve_judge,
    warm,
    wire,
)
from groundrule.judge.replay import ReplayJudge
from groundrule.judge.scripted import UnscriptedQuestion
from groundrule.settings import Settings


class JudgeProxy:
    """Stands in for a judge. It has the same name and family, so the product asks it the same questions."""

    def __init__(self, judge: Judge, like: Judge | None = None) -> None:
        self._judge, like = judge, like or judge
        self.name, self.family = like.name, like.family
        self.fills_forms = getattr(like, "fills_forms", False)
        # The shortlists use the encoder too, and a recording holds only the answers.
        self.models = local_models(like) or (LocalJudge().models if like.family == "local" else None)

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        return self._judge.ask(state, questions)

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        return await asyncio.to_thread(self.ask, state, questions)

    def warm(self) -> None:
        warm(self._judge)


class Shuffled(JudgeProxy):
    def __init__(self, judge: Judge, seed: str) -> None:
        super().__init__(judge)
        self._seed = seed

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        random = Random(self._seed + wire.fingerprint(state, questions))
        return super().ask(state, {name: _shuffled(question, random) for name, question in questions.items()})


def _shuffled(question: Question, random: Random) -> Question:
    if not isinstance(question, Choice):
        return question
    given = list(question.options.items())
    options = random.sample(given, len(given))
    return replace(question, options=dict(given[::-1] if options == given else options))


@dataclass
class Bill:
    calls: int = 0
    usage: Usage = field(default_factory=Usage)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Billed(JudgeProxy):
    def __init__(self, judge: Judge, bill: Bill) -> None:
        super().__init__(judge)
        self._bill = bill

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        with self._bill.lock:
            self._bill.calls += 1
        answers = super().ask(state, questions)
        with self._bill.lock:
            self._bill.usage += answers.usage
        return answers


class Metered(JudgeProxy):
    """Keeps what was asked and answered. An identical call is answered from that, so nothing is paid for twice."""

    def __init__(self, judge: Judge) -> None:
        super().__init__(judge)
        self.by_call: dict[str, Answers] = {}
        self._failed: dict[str, str] = {}
        self._here = threading.local()

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        key = wire.fingerprint(state, questions)
        if key not in self.by_call and key not in self._failed:
            try:
                self.by_call[key] = super().ask(state, questions)
            except JudgeError as error:
                self._failed[key] = str(error)
            except UnscriptedQuestion:
                self._failed[key] = "The recording does not hold this call."
        if key in self.by_call:
            return self.by_call[key]
        self._here.failure = self._failed[key]
        raise JudgeError(self._failed[key])

    def take_failure(self) -> str | None:
        """Why a call on this thread failed, if one has since the last time of asking."""
        return vars(self._here).pop("failure", None)  # type: ignore[no-any-return]

    @property
    def versions(self) -> dict[str, int]:
        """How many calls each exact model answered."""
        return dict(Counter(answers.model for answers in self.by_call.values()))

    @property
    def digest(self) -> str:
        """Of every state and question, whatever their order."""
        return hashlib.sha256("".join(sorted({*self.by_call, *self._failed})).encode()).hexdigest()

    @property
    def answers(self) -> dict[tuple[str, str], Answer]:
        return {(key, name): answer for key, each in self.by_call.items() for name, answer in each.by_id.items()}


class Judges:
    """Where a run gets its judge. `record` keeps the answers in a file, and `replay` gives them again with no key."""

    def __init__(
        self,
        judge: JudgeLike = None,
        *,
        record: str | Path | None = None,
        replay: str | Path | None = None,
        settings: Settings | None = None,
    ) -> None:
        if replay and (record or judge):
            raise UsageError("A replay names its own judge and calls none. Leave out --judge and --record.")
        self._judge, self._record, self._replay, self._settings = judge, record, replay, settings
        self.bill = Bill()

    def for_pass(self, name: str = "", shuffle_seed: int | None = None) -> Metered | None:
        """A judge that is named is made afresh for each pass, as a hosted one remembers what it was asked."""
        judge: Judge | None
        if self._replay:
            judge = ReplayJudge(_beside(self._replay, name))
        elif judge := resolve_judge(self._judge, self._settings):
            warm(judge)
            judge = Billed(judge, self.bill)
            if self._record:
                judge = JudgeProxy(ReplayJudge(_beside(self._record, name), record=judge), like=judge)
        elif self._record:
            raise UsageError('There is nothing to record: the judge is "none".')
        if judge is None:
            return None
        return Metered(judge if shuffle_seed is None else Shuffled(judge, f"{shuffle_seed} {name}"))


def _beside(recording: str | Path, name: str) -> Path:
    """Each repeat has a file of its own, or it would be answered from the first."""
    path = Path(recording)
    return path.with_stem(f"{path.stem}.{name}") if name else path
