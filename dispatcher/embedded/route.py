"""How the embedded judge routes: by embeddings where they decide, and else with the slow model on the best few."""

import heapq
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from groundrule.dispatcher.embedded.scoring import LOCAL, Evidence, hypothesis, score, softmax
from groundrule.dispatcher.tools import Tool, in_words
from groundrule.dispatcher.wording import lower_first
from groundrule.judge import LocalModels

if TYPE_CHECKING:
    from groundrule.dispatcher.embedded.index import ToolIndex

READ_CLOSELY = 4
"""Tools that the slow model reads at most."""
WORTH_READING = 0.03
REFUTED_BELOW = -5.0
"""Right tools often score a little under zero, and seldom under this, so the slope changes here."""


class RouteHint:
    def __init__(self, tools: Sequence[Tool], way_out: str, models: LocalModels) -> None:
        """It keeps the models themselves, since indexing many tools must not count against one call's deadline."""
        self._tools = {tool.name: tool for tool in tools}
        self._way_out = way_out
        self._models = models
        self._lock = threading.Lock()
        self._index: ToolIndex | None = None

    def index(self) -> "ToolIndex":
        from groundrule.dispatcher.embedded.index import ToolIndex  # numpy is slow to import

        with self._lock:
            self._index = self._index or ToolIndex(list(self._tools.values()), self._models)
            return self._index

    def probabilities(self, request: str) -> dict[str, float]:
        evidence = self.index().evidence(request)
        quick = self._weighed("route", evidence)
        if not (contenders := in_doubt(quick, evidence)):
            return quick
        read = {name: read_closely(request, self._tools[name], evidence[name], self._models) for name in contenders}
        return self._weighed("route_closely", read)

    def _weighed(self, head: str, evidence: Mapping[str, Evidence]) -> dict[str, float]:
        return softmax({name: score(head, each) for name, each in evidence.items()} | {self._way_out: 0.0})


def in_doubt(quick: Mapping[str, float], names: Iterable[str]) -> list[str]:
    """The tools for the slow model to read: none, where the embeddings have decided."""
    if max(quick.values()) >= LOCAL["settled_at"]:
        return []
    best, *others = heapq.nlargest(READ_CLOSELY, names, key=quick.__getitem__)
    return [best, *(name for name in others if quick[name] >= WORTH_READING)]


def read_closely(request: str, tool: Tool, evidence: Evidence, models: LocalModels) -> Evidence:
    if evidence["terse"]:
        claim = hypothesis("asks", name=in_words(tool.name))
    else:
        claim = hypothesis("about", summary=lower_first(tool.summary))
    entailed = models.entail(request, tool.hypothesis or claim)
    return evidence | {
        "entailed": entailed,
        "refuted": min(entailed - REFUTED_BELOW, 0.0),
        "terse_entailed": entailed * evidence["terse"],
    }
