"""How the embedded judge routes: by embeddings where they decide, and else with the slow model on the best few."""

import heapq
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from groundrule.dispatcher.embedded.scoring import LOCAL, Evidence, hypothesis, score, softmax
from groundrule.dispatcher.tools import Tool, in_words
from groundrule.dispatcher.wording import lower_first
from groundrule.judge import LocalModels

if TYPE_CHECKING:
    from groundrule.dispatcher.embedded.index import ToolIndex

READ_CLOSELY = 4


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
        evidence = self.evidence(request)
        quick = self._weighed("route", evidence)
        if max(quick.values()) >= LOCAL["settled_at"]:
            return quick
        return self._weighed("route_closely", self.read_closely(request, evidence))

    def evidence(self, request: str) -> dict[str, Evidence]:
        return self.index().evidence(request, self._models.embed([request])[0])

    def read_closely(self, request: str, evidence: Mapping[str, Evidence]) -> dict[str, Evidence]:
        read = {}
        for name in heapq.nlargest(READ_CLOSELY, evidence, key=lambda name: score("route", evidence[name])):
            tool = self._tools[name]
            about = tool.hypothesis or hypothesis("about", summary=lower_first(tool.summary))
            asks = hypothesis("asks", name=in_words(tool.name))
            read[name] = {"about": self._models.entail(request, about), "asks": self._models.entail(request, asks)}
        best = max(each["about"] + each["asks"] for each in read.values())
        return {
            name: evidence[name]
            | each
            | {f"terse_{key}": value * evidence[name]["terse"] for key, value in each.items()}
            | {"best_entailed": best}
            for name, each in read.items()
        }

    def _weighed(self, head: str, evidence: Mapping[str, Evidence]) -> dict[str, float]:
        return softmax({name: score(head, each) for name, each in evidence.items()} | {self._way_out: 0.0})
