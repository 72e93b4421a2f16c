"""Recording a real judge's answers, and giving them again in tests with no key and no network."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, ValidationError

from groundrule.errors import JudgeError, UsageError, describe_invalid
from groundrule.files import read_document
from groundrule.judge import wire
from groundrule.judge.questions import Answers, Family, Question, State
from groundrule.judge.resolve import JudgeLike, resolve_judge
from groundrule.judge.scripted import UnscriptedQuestion


class _Call(BaseModel):
    model: str
    answers: dict[str, dict[str, Any]]


class _Recording(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    judge: str
    family: Family
    calls: dict[str, _Call] = {}
    """By a hash of the state and the questions, which are not stored."""


class ReplayJudge:
    """Answers from a JSON file. A call that it lacks goes to `record` and is added, or else is an error."""

    def __init__(self, path: str | PathLike[str], *, record: JudgeLike = None) -> None:
        self._path = Path(path)
        if self._path.suffix.lower() != ".json":
            raise UsageError(f"{path}: a recording's name must end in .json")
        self._real = resolve_judge(record) if record else None
        if self._real is None and not self._path.exists():
            raise UsageError(f"{path}: there is no such recording. Pass `record=` a judge to make it.")
        self._recording = self._read()
        self.name, self.family = self._recording.judge, self._recording.family

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        key = wire.fingerprint(state, questions)
        if self._real and key not in self._recording.calls:
            self._add(key, self._real.ask(state, questions))
        return self._replay(key, questions)

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        key = wire.fingerprint(state, questions)
        if self._real and key not in self._recording.calls:
            self._add(key, await self._real.aask(state, questions))
        return self._replay(key, questions)

    def _replay(self, key: str, questions: Mapping[str, Question]) -> Answers:
        call = self._recording.calls.get(key)
        if call is None:
            raise UnscriptedQuestion(
                f"{self._path} has no call with this state and these questions ({', '.join(questions)}). "
                "Pass `record=` a judge to add it."
            )
        answered = {name: question for name, question in questions.items() if name in call.answers}
        try:
            return Answers(wire.read_answers(answered, call.answers), call.model)
        except JudgeError as error:
            raise UsageError(f"{self._path}: {error}") from None

    def _read(self) -> _Recording:
        if self._real and not self._path.exists():
            return _Recording(judge=self._real.name, family=self._real.family)
        try:
            recording = _Recording.model_validate(read_document(self._path))
        except ValidationError as error:
            raise UsageError(f"{self._path}: {describe_invalid(error)}") from None
        if self._real and self._real.name != recording.judge:
            raise UsageError(f"{self._path} was recorded from `{recording.judge}`, not `{self._real.name}`.")
        return recording

    def _add(self, key: str, answers: Answers) -> None:
        written = {name: wire.write_answer(answer) for name, answer in answers.by_id.items()}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".json.lock")):
            recording = self._read()  # Another test process may have added to it.
            recording.calls[key] = _Call(model=answers.model, answers=written)
            partial = self._path.with_suffix(".json.partial")
            partial.write_text(recording.model_dump_json(indent=1) + "\n", "utf-8")
            partial.replace(self._path)
            self._recording = recording
