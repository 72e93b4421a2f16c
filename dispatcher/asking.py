"""Keeping requests to a hosted judge within its limits, by shortlisting long Choices and splitting long batches."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from groundrule.dispatcher import wording
from groundrule.judge import Answer, Answers, Choice, Noul, Question, Usage
from groundrule.judge.steps import Ask, Steps

T = TypeVar("T")

MAX_OPTIONS = 255
# Jev takes 64k tokens a request, and 32k for the state with any one question. These leave room for the state
# and for text that is denser than English.
MAX_BATCH_BYTES = 150_000
MAX_QUESTION_BYTES = 70_000
_QUESTION_OVERHEAD, _OPTION_OVERHEAD = 80, 10

SURVIVORS = 4
"""Options that go on from each heat of a shortlist."""


class Interview:
    """All that is asked about one request, with the answers so far."""

    def __init__(self, state: str, *, limited: bool) -> None:
        self._state = state
        self._limited = limited
        self._by_id: dict[str, Answer] = {}
        self._model = ""
        self._usage = Usage()

    @property
    def answers(self) -> Answers:
        return Answers(self._by_id, self._model, self._usage)

    def ask(self, questions: Mapping[str, Question]) -> Steps[None]:
        """Asks those that have no answer yet, in one request if they fit."""
        due = {key: question for key, question in questions.items() if key not in self._by_id}
        if not self._limited:
            yield from self._send(due)
            return
        for key, question in due.items():
            if isinstance(question, Choice):
                due[key] = yield from self.shortlist(key, question)
        for batch in _packed(due, {key: _size(question) for key, question in due.items()}, MAX_BATCH_BYTES):
            yield from self._send(batch)

    def shortlist(self, key: str, choice: Choice, way_out: str | None = None) -> Steps[Choice]:
        """The Choice, cut down to the limits by heats that the judge itself decides."""
        while self._limited and not fits({key: choice}):
            rivals = {label: text for label, text in choice.options.items() if label != way_out}
            sizes = {label: _option_size(label, text) for label, text in rivals.items()}
            neither = {wording.way_out(rivals): wording.nothing_fits("value")}
            heats = {
                f"{key}#{len(rivals)}.{number}": Choice(choice.instructions, heat | neither)
                for number, heat in enumerate(_packed(rivals, sizes, MAX_QUESTION_BYTES * 3 // 4, MAX_OPTIONS - 1))
            }
            yield from self.ask(heats)
            kept = {way_out, *(label for heat in heats for label in self._best(heat, heats[heat], rivals))}
            choice = replace(choice, options={label: text for label, text in choice.options.items() if label in kept})
        return choice

    def _best(self, key: str, heat: Choice, rivals: Mapping[str, object]) -> list[str]:
        answer = self.answers.choice(key)
        probabilities = answer.probabilities if answer else {}
        ran = [label for label in heat.options if label in rivals]
        return sorted(ran, key=lambda label: -probabilities.get(label, 0))[:SURVIVORS]

    def _send(self, questions: Mapping[str, Question]) -> Steps[None]:
        if questions:
            answers = yield Ask(self._state, questions)
            self._by_id |= {key: answer for key, answer in answers.by_id.items() if key in questions}
            self._model, self._usage = answers.model, self._usage + answers.usage


def fits(questions: Mapping[str, Question]) -> bool:
    """Whether one request can carry them as they are."""
    sizes = [_size(question) for question in questions.values()]
    too_many = any(isinstance(each, Choice) and len(each.options) > MAX_OPTIONS for each in questions.values())
    return not too_many and max(sizes, default=0) <= MAX_QUESTION_BYTES and sum(sizes) <= MAX_BATCH_BYTES


def _size(question: Question) -> int:
    size = _QUESTION_OVERHEAD + len(question.instructions.encode())
    if isinstance(question, Choice):
        return size + sum(_option_size(label, text) for label, text in question.options.items())
    return size + len((question.true or "").encode()) if isinstance(question, Noul) else size


def _option_size(label: str, text: str | None) -> int:
    return _OPTION_OVERHEAD + len(f"{label}{text or ''}".encode())


def _packed(
    items: Mapping[str, T], sizes: Mapping[str, int], most_bytes: int, most_items: int | None = None
) -> Iterator[dict[str, T]]:
    pack: dict[str, T] = {}
    used = 0
    for key, item in items.items():
        if pack and (used + sizes[key] > most_bytes or len(pack) == most_items):
            yield pack
            pack, used = {}, 0
        pack[key] = item
        used += sizes[key]
    if pack:
        yield pack
