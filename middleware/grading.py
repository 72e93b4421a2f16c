"""Grading within a deadline, and away from the event loop if the input is large."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from groundrule.cache.deadline import HurriedJudge
from groundrule.deadline import within
from groundrule.errors import InputError, JudgeError
from groundrule.grader import Grader, Report, Result
from groundrule.grader.evidence import read_results
from groundrule.grader.evidence.transcript import with_earlier
from groundrule.grader.recording import Capture, Recorder
from groundrule.judge import Answers, Judge, Question, State
from groundrule.middleware.jobs import Job
from groundrule.middleware.turn import Draft

# Below this many values, grading takes a few milliseconds, and a thread would cost more than it saves.
_LIGHT = 600
_CHARACTERS_A_VALUE = 5
# The rest is kept for the built-in reader, so that a judge that hangs costs its readings and not the whole report.
_JUDGES_SHARE = 0.8


@dataclass
class Grading:
    """One answer to grade. Its evidence is read once, and kept for the logs and the cache."""

    grader: Grader
    answer: str
    evidence: Any
    question: str | None
    asked_at: date | str | None
    earlier: Sequence[Result] = ()
    scope: str | None = None
    results: list[Result] = field(default_factory=list)

    def job(self, seconds: float) -> Job:
        ends = time.monotonic() + seconds * _JUDGES_SHARE
        grader = self.grader._with_judges(lambda judge: _DeadlineJudge(judge, self.scope, ends))

        def grade() -> Report:
            with within(seconds):
                return grader.grade(self.answer, self._read(), question=self.question, asked_at=self.asked_at)

        async def agrade() -> Report:
            with within(seconds):
                return await grader.agrade(self.answer, self._read(), question=self.question, asked_at=self.asked_at)

        if is_light([self.answer, self.evidence, self.earlier]):
            return Job(grade, agrade, seconds if grader.judge or grader.escalate else None)
        return Job(grade, seconds=seconds)

    def _read(self) -> list[Result]:
        self.results = with_earlier(read_results(self.evidence, self.grader.settings.dialect), self.earlier)
        return self.results


class _DeadlineJudge:
    """One answer's calls share one allowance, whether they are a reading, its repair or a second judge's."""

    def __init__(self, judge: Judge, scope: str | None, ends: float) -> None:
        self.name, self.family, self.fills_forms = judge.name, judge.family, getattr(judge, "fills_forms", False)
        for_scope = getattr(judge, "for_scope", None)
        self._judge, self._ends = for_scope(scope) if for_scope and scope is not None else judge, ends

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        return self._for_what_is_left().ask(state, questions)

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        return await self._for_what_is_left().aask(state, questions)

    def _for_what_is_left(self) -> HurriedJudge:
        if (left := self._ends - time.monotonic()) <= 0:
            raise JudgeError("no time was left to ask")
        return HurriedJudge(self._judge, left)


def evidence_of(given: Any, queries: Capture) -> Any:
    """What the app handed over, or else what it was seen to read. A recorded connection reports to the capture."""
    if given is None or isinstance(given, Recorder):
        return queries if queries.queries else None
    return given


def settled(draft: Draft, dialect: str) -> Draft:
    """A cursor can be read once, and perhaps only on its own thread, so it is read as soon as the app returns it."""
    items = draft.results if isinstance(draft.results, list | tuple) else [draft.results]
    rows = [item.get("rows") if isinstance(item, Mapping) else item for item in items[:_LIGHT]]
    if not any(isinstance(each, Iterator) or hasattr(type(each), "fetchall") for each in rows):
        return draft
    try:
        return replace(draft, results=read_results(draft.results, dialect))
    except Exception as error:  # A closed cursor raises its driver's own error.
        cause = str(error) if isinstance(error, InputError) else f"The results could not be read: {error!r}"
        return replace(draft, results=None, unreadable=cause)


def is_light(value: Any) -> bool:
    """Looks at no more than `_LIGHT` values, however large the input."""
    room, waiting = _LIGHT, [value]
    while waiting and room >= 0:
        item = waiting.pop()
        if isinstance(item, Result):
            item = item.rows
        if isinstance(item, str):
            room -= len(item) // _CHARACTERS_A_VALUE
        elif isinstance(item, list | tuple | dict):
            room -= len(item)
            if room >= 0:
                waiting += item.values() if isinstance(item, dict) else item
        elif hasattr(item, "__len__") or hasattr(item, "results"):
            return False
    return room >= 0
