"""A judge's recording on disk: one JSON file, which several processes may add to, and any may be killed."""

import json
import os
import re
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, ValidationError

from groundrule.errors import UsageError, describe_invalid
from groundrule.judge.questions import Family, Judge

MAX_BYTES = 2**30
_REPLACED_UP_TO_BYTES = 2**18
"""A small file is replaced in one step. To do so with a long one for each call would take quadratic time."""
_UP_TO_THE_LAST_WHOLE_CALL = re.compile(rb".*[^,]\n  }", re.DOTALL)
_CLOSING = b"\n }\n}\n"


class Call(BaseModel):
    model: str
    answers: dict[str, dict[str, Any]]


class _Content(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    judge: str
    family: Family
    calls: dict[str, Call] = {}
    """By a hash of the state and the questions, which are not stored."""


class Recording:
    def __init__(self, path: Path, recorded: Judge | None) -> None:
        self._path, self._recorded = path, recorded
        self._as_we_left_it: tuple[int, ...] | None = None
        try:
            self.content = self._read()
        except UsageError:
            if not os.access(path.parent, os.W_OK):
                raise
            with self._lock():  # Another process may have been adding to it.
                self.content = self._read()

    def add(self, key: str, call: Call) -> None:
        """If another recorder has added this call meanwhile, its answers stand."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock():
                if not self._can_append():
                    self._replace(key, call)
                elif key not in self.content.calls:
                    self._append(key, call)
                self._as_we_left_it = self._stamp()
        except OSError as error:
            raise UsageError(f"{self._path} cannot be written: {error.strerror}.") from None

    def _lock(self) -> FileLock:
        return FileLock(self._path.with_suffix(".json.lock"))

    def _stamp(self) -> tuple[int, ...]:
        status = self._path.stat()
        return status.st_size, status.st_ino, status.st_mtime_ns

    def _can_append(self) -> bool:
        is_ours = self._path.exists() and self._stamp() == self._as_we_left_it
        return is_ours and self._path.stat().st_size > _REPLACED_UP_TO_BYTES

    def _read(self) -> _Content:
        if self._recorded and not self._path.exists():
            return _Content(judge=self._recorded.name, family=self._recorded.family)
        try:
            if self._path.stat().st_size > MAX_BYTES:
                raise ValueError(f"the file is larger than the limit of {MAX_BYTES // 2**20:,} MB")
            content = _Content.model_validate(_parse(self._path.read_bytes()))
        except ValidationError as error:
            raise UsageError(f"{self._path}: {describe_invalid(error)}") from None
        except (OSError, ValueError, RecursionError) as error:
            raise UsageError(f"{self._path}: {error}") from None
        if self._recorded and self._recorded.name != content.judge:
            raise UsageError(f"{self._path} was recorded from `{content.judge}`, not `{self._recorded.name}`.")
        return content

    def _replace(self, key: str, call: Call) -> None:
        content = self._read()
        content.calls.setdefault(key, call)
        partial = self._path.with_suffix(".json.partial")
        partial.write_bytes(f"{content.model_dump_json(indent=1)}\n".encode())
        partial.replace(self._path)
        self.content = content

    def _append(self, key: str, call: Call) -> None:
        entry = f'\n"{key}": {call.model_dump_json(indent=1)}'.replace("\n", "\n  ")
        with self._path.open("r+b") as file:
            file.seek(-len(_CLOSING), os.SEEK_END)
            file.write(f",{entry}".encode() + _CLOSING)
        self.content.calls[key] = call


def _parse(written: bytes) -> Any:
    """A kill or a full disk can cut an append short. Every call before it is whole."""
    try:
        return json.loads(written)
    except ValueError:
        if whole := _UP_TO_THE_LAST_WHOLE_CALL.match(written):
            return json.loads(whole[0] + _CLOSING)
        raise
