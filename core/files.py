"""Reading the small documents that people write by hand: specs, house rules and calibrations."""

import json
import tomllib
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from groundrule.errors import UsageError

MAX_DOCUMENT_BYTES = 16 * 2**20

_PARSERS: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
}


def read_document(path: str | PathLike[str], max_bytes: int = MAX_DOCUMENT_BYTES) -> Any:
    """Parse a JSON, TOML or YAML file, as its ending says."""
    file = Path(path)
    parse = _PARSERS.get(file.suffix.lower())
    if parse is None:
        raise UsageError(f"{file}: the name must end in one of {', '.join(_PARSERS)}")
    try:
        if file.stat().st_size > max_bytes:
            raise ValueError(f"the file is larger than the limit of {max_bytes // 2**20} MB")
        return parse(file.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UsageError(f"{file}: the file is not UTF-8; save it as UTF-8") from error
    except RecursionError as error:
        raise UsageError(f"{file}: the file is nested too deeply") from error
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise UsageError(f"{file}: {error}") from error
