"""Files, folders and standard input as one stream of entries."""

import gzip
import sys
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from groundrule.errors import InputError, UsageError
from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.json_files import json_entries
from groundrule.evaluation.batch.tables import csv_entries, duckdb_entries
from groundrule.evaluation.batch.traces import with_traces_joined
from groundrule.grader.records import Record

Source: TypeAlias = str | PathLike[str]

STANDARD_INPUT = "-"
_JSON_BY_LINES = {".jsonl": True, ".ndjson": True, ".json": False}
_CSV = (".csv", ".tsv")
_DATABASES = (".duckdb", ".ddb", ".db")


def read_records(
    *sources: Source,
    fields: Mapping[str, str] | None = None,
    table: str | None = None,
    dialect: str = "duckdb",
    on_error: Callable[[InputError], None] | None = None,
) -> Iterator[Record]:
    """Each record, in order. A bad one raises `InputError` naming its place, unless `on_error` takes it."""
    for entry in read_entries(*sources, fields=fields, table=table):
        try:
            record = entry.record(fields, dialect)
        except InputError as error:
            located = InputError(f"{entry.where}: {error}")
            if on_error is None:
                raise located from None
            on_error(located)
        else:
            yield record


def read_entries(
    *sources: Source, fields: Mapping[str, str] | None = None, table: str | None = None, skip: Collection[Path] = ()
) -> Iterator[Entry]:
    """Each record, not yet parsed. A file that cannot be read gives one entry with the fault, and the rest go on."""
    files = [file for source in sources for file in _files_of(Path(source), table, skip)]
    entries = (entry for file in files for entry in _guarded(file, fields or {}, table))
    return entries if fields else with_traces_joined(entries)


def _files_of(path: Path, table: str | None, skip: Collection[Path]) -> list[Path]:
    if str(path) != STANDARD_INPUT and not path.exists():
        raise UsageError(f"{path}: there is no such file or folder.")
    if str(path) == STANDARD_INPUT or not path.is_dir():
        return [path]
    endings = {*_JSON_BY_LINES, *_CSV, ".parquet", *(_DATABASES if table else ())}
    skipped = {file.resolve() for file in skip}
    return [
        file
        for file in sorted(path.rglob("*"))
        if _ending(file) in endings and file.is_file() and file.resolve() not in skipped
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _guarded(path: Path, fields: Mapping[str, str], table: str | None) -> Iterator[Entry]:
    name = "standard input" if str(path) == STANDARD_INPUT else str(path)
    try:
        yield from _entries_of(path, name, fields, table)
    except InputError as error:
        yield Entry(name, fault=str(error))
    except (OSError, EOFError, zlib.error) as error:
        yield Entry(name, fault=f"It cannot be read: {getattr(error, 'strerror', None) or error}.")


def _entries_of(path: Path, name: str, fields: Mapping[str, str], table: str | None) -> Iterator[Entry]:
    ending = _ending(path)
    stream: Any
    if str(path) == STANDARD_INPUT:
        stream = sys.stdin.buffer
        yield from json_entries(stream, name, None)
    elif ending in (".parquet", *_DATABASES):
        yield from duckdb_entries(path, name, table)
    elif ending in (".xlsx", ".xls", ".ods", ".zip"):
        raise InputError(f"{ending} files cannot be read. Save the records as CSV, JSON Lines or Parquet.")
    else:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            if ending in _CSV:
                yield from csv_entries(stream, name, fields)
            else:
                yield from json_entries(stream, name, _JSON_BY_LINES.get(ending))
