"""Recording a real judge's answers, and giving them again in tests with no key and no network."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from groundrule.errors import JudgeError, UsageError
from groundrule.judge import wire
from groundrule.judge.questions import Answers, Question, State
from groundrule.judge.recording import Call, Recording
from groundrule.judge.resolve import JudgeLike, resolve_judge
from groundrule.judge.scripted import UnscriptedQuestion


class ReplayJudge:
    """Answers from a JSON file. A call that it lacks goes to `record` and is added, or else is an error."""

    def __init__(self, path: str | PathLike[str], *, record: JudgeLike = None) -> None:
        self._path = Path(path)
        if self._path.suffix.lower() != ".json":
            raise UsageError(f"{path}: a recording's name must end in .json")
        self._real = resolve_judge(record) if record else None
        if self._real is None and not self._path.exists():
            raise UsageError(f"{path}: there is no such recording. Pass `record=` a judge to make it.")
        self._recording = Recording(self._path, self._real)
        self.name, self.family = self._recording.content.judge, self._recording.content.family
        self.fills_forms = getattr(self._real, "fills_forms", False) if self._real else self.family == "chat"

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        key = wire.fingerprint(state, questions)
        if self._real and key not in self._recording.content.calls:
            self._add(key, self._real.ask(state, questions))
        return self._replay(key, questions)

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        key = wire.fingerprint(state, questions)
        if self._real and key not in self._recording.content.calls:
            self._add(key, await self._real.aask(state, questions))
        return self._replay(key, questions)

    def _replay(self, key: str, questions: Mapping[str, Question]) -> Answers:
        call = self._recording.content.calls.get(key)
        if call is None:
            raise UnscriptedQuestion(
                f"{self._path} has no call with this state and these questions ({', '.join(questions)}). "
                "The input has changed, or an upgrade of groundrule asks in other words. "
                f'Pass `record="{self.name}"` to add the call; those that the file holds are kept.'
            )
        answered = {name: question for name, question in questions.items() if name in call.answers}
        try:
            return Answers(wire.read_answers(answered, call.answers), call.model)
        except JudgeError as error:
            raise UsageError(f"{self._path}: {error}") from None

    def _add(self, key: str, answers: Answers) -> None:
        written = {name: wire.write_answer(answer) for name, answer in answers.by_id.items()}
        self._recording.add(key, Call(model=answers.model, answers=written))
