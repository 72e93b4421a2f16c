"""A safetensors file as arrays that stay on disk until they are read."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = {"F16": np.float16, "F32": np.float32}


class Weights:
    """The safetensors library would read the whole vocabulary into memory: 200 MB, of which a sentence needs 40 kB."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            self._entries = json.loads(file.read(min(length, 2**20)))
        self._data_start = 8 + length

    def mapped(self, name: str) -> NDArray[Any]:
        entry = self._entries[name]
        offset = self._data_start + entry["data_offsets"][0]
        return np.memmap(self._path, _TYPES[entry["dtype"]], "r", offset, tuple(entry["shape"]))

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return np.array(self.mapped(name), np.float32)
