"""The evidence of a conversation's earlier turns: what its history holds, and what the pipeline remembers."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from cachetools import FIFOCache

from groundrule.grader import Result
from groundrule.grader.evidence import read_results, read_transcript
from groundrule.grader.evidence.limits import MAX_MESSAGES, require_within
from groundrule.grader.evidence.messages import TextEvent, ToolCall, events_of, is_message
from groundrule.grader.evidence.transcript import is_answer_tool
from groundrule.middleware.turn import Reply, Turn

MAX_REMEMBERED_CELLS = 500_000
MAX_CELLS_A_TURN = 20_000
_CHARACTERS_A_CELL = 60
_CELLS_AN_ENTRY = 20
_QUESTIONS_AN_ANSWER = 8


@dataclass(frozen=True)
class History:
    texts: Sequence[str] = ()
    results: Sequence[Result] = ()
    """Newest first."""


_RowsByQuestion: TypeAlias = dict[bytes, list[Result]]


class Memory:
    """Recent turns' rows, since most histories hold only words. A turn is found by its scope, question and answer."""

    def __init__(self) -> None:
        self._entries = FIFOCache[bytes, _RowsByQuestion](MAX_REMEMBERED_CELLS, getsizeof=_size)
        self._lock = threading.Lock()

    def remember(self, turn: Turn, reply: Reply) -> None:
        if turn.scope is None or turn.question is None:
            return
        if reply.hit:
            results = self._recall(turn, [reply.hit.question, reply.answer])
        else:
            read = reply.results if reply.verdict not in (None, "error") else ()
            results = [result for result in read or () if result.error is None and not result.earlier]
        if not results or _cells_of(results) > MAX_CELLS_A_TURN:
            return
        results = [replace(result, rows=list(map(tuple, result.rows))) for result in results]
        # A history may list the questions alone. Callers who gave no scope may be strangers, so they need the answer.
        texts = {reply.answer, *([reply.report.answer] if reply.report else []), *([turn.question] * bool(turn.scope))}
        question, *keys = _digests(turn, [turn.question, *texts])
        with self._lock:
            for key in keys:
                self._put(key, question, results, is_shared=bool(turn.scope))

    def earlier(self, turn: Turn, dialect: str) -> History:
        history = [turn.history] if isinstance(turn.history, str) else list(turn.history)
        require_within(len(history), MAX_MESSAGES, "turns", "history")
        texts = list(texts_in(history)) if turn.earlier_texts is None else turn.earlier_texts
        results = read_transcript(list(filter(is_message, history)), dialect, "history").results
        for item in reversed(history):
            if isinstance(item, Reply | Mapping):
                results += read_results(item.results if isinstance(item, Reply) else item.get("results"), dialect)
        return History(texts, results + self._recall(turn, [text for text in texts if text != turn.question]))

    def _recall(self, turn: Turn, texts: Sequence[str]) -> list[Result]:
        if turn.scope is None:
            return []
        said = dict.fromkeys(_digests(turn, reversed(texts)))
        with self._lock:
            entries = [self._entries[key] for key in said if key in self._entries]
            found = [kept for entry in entries for question, kept in entry.items() if question in said]
        return [result for results in found for result in results]

    def _put(self, key: bytes, question: bytes, results: list[Result], *, is_shared: bool) -> None:
        entry = self._entries.pop(key, {})
        # The same words over other rows may be another caller's turn, and we could not tell whose is meant.
        is_contested = entry.pop(question, results) != results and not is_shared
        entry[question] = [] if is_contested else results
        self._entries[key] = dict(list(entry.items())[-_QUESTIONS_AN_ANSWER:])


def texts_in(value: Any, depth: int = 4) -> Iterator[str]:
    """From chat messages, replies, pairs, dicts or plain texts."""
    if isinstance(value, str | Reply):
        yield str(value)
    elif is_message(value):
        for event in events_of(value, "history"):
            if isinstance(event, TextEvent):
                yield event.text
            elif isinstance(event, ToolCall) and is_answer_tool(event.name):
                yield event.arguments_text
    elif depth and isinstance(value, Mapping):
        yield from texts_in([item for name, item in value.items() if name != "results"], depth)
    elif depth and isinstance(value, list | tuple):
        yield from (text for item in value for text in texts_in(item, depth - 1))


def _digests(turn: Turn, texts: Iterable[str]) -> list[bytes]:
    caller = hashlib.sha256(ascii([turn.scope, turn.asker]).encode()).digest()
    return [hashlib.sha256(caller + ascii(text.strip()).encode()).digest() for text in texts]


def _size(entry: _RowsByQuestion) -> int:
    return sum(_CELLS_AN_ENTRY + _cells_of(results) for results in entry.values())


def _cells_of(results: Sequence[Result]) -> int:
    """A long text or a list counts as several."""
    cells = sum(len(result.rows) * len(result.columns) for result in results)
    if cells > MAX_CELLS_A_TURN:
        return cells
    every = (cell for result in results for row in (*result.rows, [result.sql]) for cell in row)
    return cells + sum(len(str(cell)) for cell in every if isinstance(cell, Sequence | Mapping)) // _CHARACTERS_A_CELL
