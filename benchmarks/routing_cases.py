"""Reading labelled routing files: a `tools` line a toolset, then a `route` line a request."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"
OUR_CASES = DATA / "routing.jsonl"
SEARCH_CASES = DATA / "search-requests"
"""A file an API, with every argument labelled."""


@dataclass
class Toolset:
    file: str
    name: str
    tools: list[dict[str, Any]]
    requests: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """Each with what is expected of it."""

    def with_examples(self, count: int | None) -> list[dict[str, Any]]:
        return [{**tool, "examples": tool.get("examples", [])[:count]} for tool in self.tools]

    @property
    def has_examples(self) -> bool:
        return any(tool.get("examples") for tool in self.tools)


def read_toolsets(path: Path) -> list[Toolset]:
    toolsets = {}
    for line in map(json.loads, path.read_text("utf-8").splitlines()):
        if line["op"] == "tools":
            toolsets[line["toolset"]] = Toolset(path.stem, line["toolset"], line["tools"])
        else:
            when = {key: line[key] for key in ("asked_at", "unread") if key in line}
            toolsets[line["toolset"]].requests.append((line["request"], line["expect"] | when))
    return list(toolsets.values())
