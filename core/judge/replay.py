"""Recording a real judge's answers, and giving them again in tests with no key and no network."""

from collections.abc import Mapping
from os import SEEK_END, PathLike
from pathlib import Path
from textwrap import indent
from typing import Any, Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, ValidationError

from groundrule.errors import JudgeError, UsageError, describe_invalid
from groundrule.files import read_document
from groundrule.judge import wire
from groundrule.judge.questions import Answers, Family, Question, State
from groundrule.judge.resolve import JudgeLike, resolve_judge
from groundrule.judge.scripted import UnscriptedQuestion

_CLOSING = "\n }\n}\n"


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
        self._size: int | None = None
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
        call = _Call(model=answers.model, answers=written)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".json.lock")):
            # Another test process may have added to it.
            is_as_we_left_it = self._path.exists() and self._path.stat().st_size == self._size
            if not is_as_we_left_it:
                self._rewrite(key, call)
            elif key not in self._recording.calls:
                self._append(key, call)
            self._size = self._path.stat().st_size

    def _rewrite(self, key: str, call: _Call) -> None:
        recording = self._read()
        recording.calls[key] = call
        partial = self._path.with_suffix(".json.partial")
        partial.write_bytes(f"{recording.model_dump_json(indent=1)}\n".encode())
        partial.replace(self._path)
        self._recording = recording

    def _append(self, key: str, call: _Call) -> None:
        """Writing the whole file for each call would make a long recording take quadratic time."""
        entry = indent(f'"{key}": {call.model_dump_json(indent=1)}', "  ")
        with self._path.open("r+b") as file:
            file.seek(-len(_CLOSING), SEEK_END)
            file.write(f",\n{entry}{_CLOSING}".encode())
        self._recording.calls[key] = call
