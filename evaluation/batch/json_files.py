"""Splits JSON Lines and JSON into records without parsing them, so that a bad one spoils no other."""

import codecs
import re
from collections.abc import Iterator
from io import BufferedIOBase
from itertools import chain

from groundrule.errors import InputError
from groundrule.evaluation.batch.entries import MAX_RECORD_BYTES, NOT_UTF8, TOO_LARGE, Entry
from groundrule.grader.evidence.cells import load_json
from groundrule.grader.evidence.messages import is_message

_BLOCK = 2**16
_STRING = rb'"(?:[^"\\\n]++|\\.)*+"?'
_UP_TO_A_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|' + _STRING + rb")*+([\[\]{}])")
_SCALAR = re.compile(_STRING + rb'|[^\s,"\[\]{}]+')
_BETWEEN_VALUES = re.compile(rb"[\s,\]}]*")


def json_entries(stream: BufferedIOBase, name: str, by_lines: bool | None) -> Iterator[Entry]:
    """`by_lines` is what the file's ending says, if anything. The first line has the last word."""
    number, first = 1, stream.readline(_BLOCK).removeprefix(codecs.BOM_UTF8)
    while first.isspace():
        number, first = number + 1, stream.readline(_BLOCK)
    if b"\0" in first[:4]:
        yield Entry(name, fault=NOT_UTF8)
    elif _starts_a_document(first.strip(), by_lines):
        yield from _as_transcript_or_records(_values(stream, name, first, number), name)
    else:
        rest = b"" if first.endswith(b"\n") else stream.readline(MAX_RECORD_BYTES)
        yield from _lines(stream, name, first + rest, number)


def _starts_a_document(line: bytes, by_lines: bool | None) -> bool:
    if line.startswith(b"["):
        # A line of its own may hold a transcript, or a bad record.
        return not by_lines or line == b"[" or (line[1:].lstrip().startswith(b"{") and b'"answer"' in line)
    return line == b"{" or (by_lines is False and line.startswith(b"{") and not line.endswith(b"}"))


def _lines(stream: BufferedIOBase, name: str, first: bytes, first_number: int) -> Iterator[Entry]:
    later = iter(lambda: stream.readline(MAX_RECORD_BYTES + 1), b"")
    for number, line in enumerate(chain([first], later), first_number):
        if len(line) > MAX_RECORD_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(_BLOCK)
            yield Entry(f"{name}, line {number}", fault=TOO_LARGE)
        elif b"}\r{" in line:  # Lines that end in a carriage return alone.
            yield from (Entry(f"{name}, line {n}", part) for n, part in enumerate(line.splitlines(), number) if part)
        elif line.strip():
            yield Entry(f"{name}, line {number}", line)


def _values(stream: BufferedIOBase, name: str, buffer: bytes, line: int) -> Iterator[Entry]:
    """The members of a list, or values one after another."""
    in_list = buffer.lstrip().startswith(b"[")
    start, count, ended, closed = buffer.index(b"[") + 1 if in_list else 0, 0, False, not in_list
    while True:
        gap = _BETWEEN_VALUES.match(buffer, start)
        assert gap is not None
        line, start, closed = line + gap[0].count(b"\n"), gap.end(), closed or b"]" in gap[0]
        end = _end_of_value(buffer, start)
        where = f"{name}, line {line}, record {count + 1}"
        if (end or len(buffer)) - start > MAX_RECORD_BYTES:
            yield Entry(where, fault=f"{TOO_LARGE} The rest of the file was not read.")
            return
        if end is None and not ended:
            more = stream.read(max(_BLOCK, len(buffer) - start))
            buffer, start, ended = buffer[start:] + more, 0, not more
        elif start < len(buffer):
            value = buffer[start:end]
            yield Entry(where, value)
            start, count, line, closed = start + len(value), count + 1, line + value.count(b"\n"), closed or not end
        else:
            if not closed:
                yield Entry(f"{name}, line {line}", fault="The file ends before its list does; records may be lost.")
            return


def _end_of_value(buffer: bytes, start: int) -> int | None:
    """None if the value may go on past the buffer."""
    if scalar := _SCALAR.match(buffer, start):
        return scalar.end() if scalar.end() < len(buffer) - 1 else None
    depth = 0
    while bracket := _UP_TO_A_BRACKET.match(buffer, start):
        start = bracket.end()
        depth += 1 if bracket[1] in b"[{" else -1
        if depth == 0:
            return start
    return None


def _as_transcript_or_records(entries: Iterator[Entry], name: str) -> Iterator[Entry]:
    """A file that is one list of chat messages is one record."""
    first = next(entries, None)
    if first is None:
        return
    if not _holds_a_message(first):
        yield from chain([first], entries)
        return
    messages, size = [], 0
    for entry in chain([first], entries):
        size += len(entry.content or b"")
        if not isinstance(entry.content, bytes) or size > MAX_RECORD_BYTES:
            raise InputError(entry.fault or TOO_LARGE)
        messages.append(entry.content)
    yield Entry(name, b"[" + b",".join(messages) + b"]")


def _holds_a_message(entry: Entry) -> bool:
    try:
        found = load_json(entry.content.decode()) if isinstance(entry.content, bytes) else None
    except (ValueError, RecursionError):
        return False
    return isinstance(found, dict) and is_message(found) and not {"results", "answer"} & found.keys()
