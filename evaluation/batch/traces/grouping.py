"""Gathers each trace's spans, which may come in any order and from several files."""

import pickle
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby

from groundrule.errors import InputError
from groundrule.evaluation.batch.entries import MAX_RECORD_BYTES, Entry
from groundrule.evaluation.batch.traces.exports import spans_in
from groundrule.evaluation.batch.traces.record import record_of
from groundrule.evaluation.batch.traces.span import Span

# Ordinary records are parsed where they are graded, so only one with such a key is parsed here.
_TELLTALE = re.compile(rb'"(?:resourceSpans|traceId|(?:context\.)?trace_id|observations|session(?:Id|_id))"')
# Each call to a model repeats the conversation so far.
_MAX_TRACE_BYTES = 4 * MAX_RECORD_BYTES
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, OSError, RecursionError)
_SCHEMA = """
CREATE TABLE traces (number INTEGER PRIMARY KEY, id TEXT UNIQUE, place BLOB);
CREATE TABLE spans (trace INTEGER, id TEXT, span BLOB, PRIMARY KEY (trace, id));
"""


def with_traces_joined(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Other entries pass at once. Spans wait in a temporary file until the input ends, so memory does not grow."""
    with closing(sqlite3.connect("", check_same_thread=False)) as waiting:
        waiting.executescript(_SCHEMA)
        for entry in entries:
            try:
                spans = _spans_of(entry)
            except _DAMAGE as error:
                yield Entry(entry.where, fault=f"It looks like a span, but a damaged one: {error!r:.100}.")
                continue
            if not spans:
                yield entry
            for span in spans:
                _keep(waiting, span, entry.where)
        kept = waiting.execute("SELECT number, place, span FROM traces JOIN spans ON trace = number ORDER BY number")
        for (_, place), rows in groupby(kept, lambda row: row[:2]):
            if joined := _joined(pickle.loads(place), (row[2] for row in rows)):
                yield joined


def _spans_of(entry: Entry) -> list[Span]:
    if entry.fault or (isinstance(entry.content, bytes) and not _TELLTALE.search(entry.content)):
        return []
    try:
        found = entry.fields()
    except InputError:
        return []
    return [] if "answer" in found or "messages" in found else spans_in(found)


def _keep(waiting: sqlite3.Connection, span: Span, where: str) -> None:
    """A span that was exported twice counts once."""
    trace, place = ascii(span.trace_id), pickle.dumps(f"{where}, trace {span.trace_id}")
    waiting.execute("INSERT OR IGNORE INTO traces (id, place) VALUES (?, ?)", (trace, place))
    row = (ascii((span.id, span.start)), pickle.dumps(span), trace)
    waiting.execute("INSERT OR REPLACE INTO spans SELECT number, ?, ? FROM traces WHERE id = ?", row)


def _joined(where: str, pickled: Iterable[bytes]) -> Entry | None:
    spans, size = [], 0
    for span in pickled:
        if (size := size + len(span)) > _MAX_TRACE_BYTES:
            return Entry(where, fault=f"The trace is larger than the limit of {_MAX_TRACE_BYTES // 2**20} MB.")
        spans.append(pickle.loads(span))
    try:
        record = record_of(spans)
    except InputError as error:
        return Entry(where, {"id": spans[0].trace_id}, fault=str(error))
    except _DAMAGE as error:
        return Entry(where, {"id": spans[0].trace_id}, fault=f"The trace is damaged: {error!r:.100}.")
    return Entry(where, record) if record else None
