"""How the embedded judge routes."""

import math
from collections.abc import Sequence

from groundrule.dispatcher.tools import Tool, in_words
from groundrule.judge import LocalModels


class RouteHint:
    def __init__(self, tools: Sequence[Tool], way_out: str) -> None:
        self._tools, self._way_out = tools, way_out

    def probabilities(self, request: str, models: LocalModels) -> dict[str, float]:
        asked = models.embed([request])[0]
        cosines = {}
        for tool in self._tools:
            total = models.embed([f"{in_words(tool.name)}: {tool.description}", *tool.examples]).sum(axis=0)
            cosines[tool] = float(total @ asked) / math.sqrt(total @ total)
        weights = {self._way_out: 1.0}
        for tool in sorted(cosines, key=cosines.__getitem__)[-3:]:
            entailed = models.entail(request, f"This text is about: {tool.summary}.")
            weights[tool.name] = math.exp((entailed + 40 * (cosines[tool] - (0.36 if tool.examples else 0.2))) / 3)
        return {name: weight / sum(weights.values()) for name, weight in weights.items()}
