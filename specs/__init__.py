"""Data, not logic: question wordings with their thresholds, word lists and the example dispatcher spec."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any


@dataclass(frozen=True)
class Wording:
    """One part's questions for the judge, from `questions/<part>.json`."""

    part: str
    version: str
    questions: dict[str, Any]
    thresholds: dict[str, dict[str, float]]
    """By the judge's family: "jev", "local" or "chat". And "none", for what decides with no judge."""
    checks: tuple["Wording", ...] = ()
    """The wordings that this one is made of, if its part has several checks."""

    @property
    def name(self) -> str:
        return self.part.rpartition("/")[2]

    @property
    def digest(self) -> str:
        """Changes with any word of the questions. A test pins it beside the version."""
        return hashlib.sha256(json.dumps(self.questions, sort_keys=True).encode()).hexdigest()[:12]


def load(name: str) -> Any:
    """The content of a JSON file in this package, named without its ending."""
    return json.loads(files(__name__).joinpath(f"{name}.json").read_text("utf-8"))


@cache
def wording(part: str) -> Wording:
    """A part with several checks has a folder, and its wording is theirs together: "grader", or "grader/prose".

    Its version names each check's, as "figures.1+prose.2", so that what was fitted to one outlives a change to another.
    """
    folder = files(__name__).joinpath(f"questions/{part}")
    if not folder.is_dir():
        return Wording(part=part, **load(f"questions/{part}"))
    checks = [wording(f"{part}/{name.removesuffix('.json')}") for name in sorted(f.name for f in folder.iterdir())]
    return Wording(
        part=part,
        version="+".join(f"{check.name}.{check.version}" for check in checks),
        questions={check.part: check.questions for check in checks},
        thresholds={
            family: {name: value for check in checks for name, value in check.thresholds.get(family, {}).items()}
            for family in {family for check in checks for family in check.thresholds}
        },
        checks=tuple(checks),
    )


@cache
def words(topic: str) -> dict[str, Any]:
    """The word lists in `words/<topic>.json`."""
    lists: dict[str, Any] = load(f"words/{topic}")
    return lists
