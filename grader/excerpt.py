"""The part of the results that a hosted judge is shown."""

import heapq
import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from groundrule.grader.check import Case
from groundrule.grader.evidence import Result
from groundrule.grader.house_rules import ColumnRule
from groundrule.grader.parsing.answer import ParsedAnswer
from groundrule.text.words import FUNCTION_WORDS, singular, word_keys

MAX_RESULTS = 12
MAX_ROWS = 60
MAX_COLUMNS = 60
MAX_CELL_CHARACTERS = 400
MAX_SQL_CHARACTERS = 1000
MAX_CHARACTERS = 30_000


@dataclass(frozen=True)
class Excerpt:
    results: list[dict[str, Any]]
    rows_shown: int
    rows_in_all: int
    is_whole: bool


def excerpt_of(case: Case) -> Excerpt:
    """Everything if it is small. Otherwise the rows that share the rarest words with the answer, in their own order."""
    results = [result for result in case.results if result.error is None]
    answer_words = _words(case.answer) - FUNCTION_WORDS
    shown = [
        _show(result, answer_words, MAX_CHARACTERS // min(len(results), MAX_RESULTS))
        for result in (results[n] for n in _newest(results))
    ]
    rows_shown, rows_in_all = sum(len(table["rows"]) for table in shown), sum(len(result.rows) for result in results)
    is_whole = rows_shown == rows_in_all and not any(map(_is_clipped, results))
    return Excerpt(shown, rows_shown, rows_in_all, is_whole)


def numbered_excerpt(answer: ParsedAnswer) -> tuple[dict[str, Any], str | None]:
    """For a reader of claims: results by name, each row led by its position. And a note, if rows were left out."""
    case, answer_words = answer.case, _words(answer.case.answer) - FUNCTION_WORDS
    shown: dict[str, dict[str, Any]] = {}
    for table in (answer.tables[n] for n in _newest([table.result for table in answer.tables])):
        room = MAX_CHARACTERS // min(len(answer.tables), MAX_RESULTS)
        about, rows = _pick(table.result, answer_words, room)
        hidden = set() if case.reads_prose else {column.index for column in table.measures}
        rules = {name: rule for name in about["columns"] if (rule := case.rules.columns.get(name))}
        if declared := {name: text for name, rule in rules.items() if (text := _declared(rule))}:
            about["meanings"] = declared | about.get("meanings", {})
        about["rows"] = [[n, *("…" if i in hidden else cell for i, cell in enumerate(row))] for n, row in rows.items()]
        about |= {"rows_in_all": len(table.rows)} if len(rows) < len(table.rows) else {}
        shown[f"T{table.position}"] = about | ({"cut": True} if table.capped else {})
    rows_shown, rows_in_all = sum(len(t["rows"]) for t in shown.values()), sum(len(t.rows) for t in answer.tables)
    note = f"The judge saw the {rows_shown:,} most relevant of {rows_in_all:,} rows. Its formulas ran on all of them."
    return shown, note if rows_shown < rows_in_all else None


def _newest(results: Sequence[Result]) -> list[int]:
    """The places of this turn's last results, and then of the latest turns before it."""
    own, earlier = ([n for n, result in enumerate(results) if result.earlier == flag] for flag in (False, True))
    return [*own[-MAX_RESULTS:], *earlier][:MAX_RESULTS]


def _declared(rule: ColumnRule) -> str:
    return "; ".join(filter(None, [rule.meaning, rule.unit and f"in {rule.unit}"]))


def _show(result: Result, answer_words: set[str], room: int) -> dict[str, Any]:
    about, rows = _pick(result, answer_words, room)
    return about | {"rows": list(rows.values()), "rows_in_all": len(result.rows)}


def _pick(result: Result, answer_words: set[str], room: int) -> tuple[dict[str, Any], dict[int, list[Any]]]:
    """What the result is, and the rows that fit the room, by position."""
    columns = list(result.columns[:MAX_COLUMNS])
    meanings = {name: _clip(result.descriptions[name]) for name in columns if name in result.descriptions}
    about = {"name": result.name, "sql": (result.sql or "")[:MAX_SQL_CHARACTERS], "meanings": meanings}
    about["from"] = "an earlier turn of the conversation" if result.earlier else None
    table = {key: value for key, value in about.items() if value} | {"columns": columns}
    room -= _size(table)
    kept = {}
    for position in _most_relevant(result.rows, answer_words):
        row = [_clip(cell) for cell in result.rows[position][:MAX_COLUMNS]]
        if (room := room - _size(row)) < 0:
            break
        kept[position] = row
    return table, dict(sorted(kept.items()))


def _most_relevant(rows: Sequence[Sequence[Any]], answer_words: set[str]) -> list[int]:
    texts = {cell for row in rows for cell in row if isinstance(cell, str)}
    shared_by_text = {text: _words(text) & answer_words for text in texts}
    shared = [set().union(*(shared_by_text[cell] for cell in row if isinstance(cell, str))) for row in rows]
    rows_with = Counter(word for words in shared for word in words)
    relevance = [sum(math.log(1 + len(rows) / rows_with[word]) for word in sorted(words)) for words in shared]
    return heapq.nlargest(MAX_ROWS, range(len(rows)), key=relevance.__getitem__)


def _is_clipped(result: Result) -> bool:
    return len(result.columns) > MAX_COLUMNS or any(_clip(cell) is not cell for row in result.rows for cell in row)


def _clip(cell: Any) -> Any:
    return f"{str(cell)[:MAX_CELL_CHARACTERS]}…" if len(str(cell)) > MAX_CELL_CHARACTERS else cell


def _words(text: str) -> set[str]:
    return set(map(singular, word_keys(text)))


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace"))
