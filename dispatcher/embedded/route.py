"""How the embedded judge routes: by embeddings, by how well each function's arguments account for the words, and
where that leaves doubt, with the slow model on the best few.
"""

import heapq
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from groundrule.dispatcher import mood
from groundrule.dispatcher.embedded.scoring import LOCAL, Features, hypothesis, score
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Kind, Tool, in_words
from groundrule.dispatcher.vocabulary import similarity
from groundrule.dispatcher.wording import lower_first
from groundrule.judge import LocalModels
from groundrule.logistic import softmax

if TYPE_CHECKING:
    from groundrule.dispatcher.embedded.index import ToolIndex

READ_CLOSELY = 4
"""Tools that the slow model reads at most."""
WORTH_READING = 0.03
REFUTED_BELOW = -5.0
"""Right tools often score a little under zero, and seldom under this, so the slope changes here."""
_A_SENTENCE = 3
"""Filler words. With fewer, a request is a string of keywords, and descriptions say little of it."""
_BY_DESCRIPTION = 0.6
_COMPARED = ("quick", "centre", "outline")
_WARMED = 50
"""Of more tools than this, each one's parameters are embedded when it is first a candidate."""


class RouteHint:
    def __init__(self, tools: Sequence[Tool], way_out: str, models: LocalModels) -> None:
        """It keeps the models themselves, since indexing many tools must not count against one call's deadline."""
        self._tools = {tool.name: tool for tool in tools}
        self._way_out = way_out
        self._models = models
        self._lock = threading.Lock()
        self._index: ToolIndex | None = None
        self._by_arguments = has_arguments(tools)

    def index(self) -> "ToolIndex":
        from groundrule.dispatcher.embedded.index import ToolIndex  # numpy is slow to import

        with self._lock:
            self._index = self._index or ToolIndex(list(self._tools.values()), self._models)
            return self._index

    def warm(self) -> None:
        from groundrule.dispatcher.embedded.encoding import signature_of

        self.index()
        for tool in list(self._tools.values())[:_WARMED]:
            signature_of(tool, self._models)

    def probabilities(self, request: Request) -> dict[str, float]:
        features = self.index().features(request.text)
        if not (self._by_arguments and request.words):
            return self._by_description(request, features)
        from groundrule.dispatcher.embedded.assignment import assign

        rows = route_features(request, self._tools, features)
        made = assign([self._tools[name] for name in features], request, self._models, rows)
        by_fit = self._allowed(request, {each.tool.name: each.route_score for each in made})
        if sum(not word.is_content for word in request.words) < _A_SENTENCE:
            return by_fit
        told = self._by_description(request, features, max(by_fit, key=by_fit.__getitem__))
        return {
            name: _BY_DESCRIPTION * told.get(name, 0) + (1 - _BY_DESCRIPTION) * by_fit.get(name, 0)
            for name in told | by_fit
        }

    def _by_description(
        self, request: Request, features: Mapping[str, Features], expected: str | None = None
    ) -> dict[str, float]:
        """The slow model is spared where the embeddings agree with what is `expected`."""
        quick = self._allowed(request, {name: score("route", each) for name, each in features.items()})
        if max(quick, key=quick.__getitem__) == expected:
            return quick
        if not (contenders := in_doubt(quick, [name for name in features if name in quick])):
            return quick
        read = {
            name: read_closely(request.text, self._tools[name], features[name], self._models) for name in contenders
        }
        return self._allowed(request, {name: score("route_closely", each) for name, each in read.items()})

    def _allowed(self, request: Request, scores: Mapping[str, float]) -> dict[str, float]:
        """The probabilities, without the functions that would act against the words."""
        kept = {name: float(s) for name, s in scores.items() if not mood.is_refused(self._tools[name], request.text)}
        return softmax(kept | {self._way_out: 0.0})


def has_arguments(tools: Iterable[Tool]) -> bool:
    """Whether a request's words can tell for a function by filling it. One that takes all the text cannot show that."""
    kinds = {each.kind for tool in tools for each in tool.leaves} - {Kind.OTHER}
    return bool(kinds) and Kind.REQUEST not in kinds


def route_features(request: Request, tools: Mapping[str, Tool], features: Mapping[str, Features]) -> list[Features]:
    """What the network is told of each shortlisted function, besides its grid."""
    keys = [word.key for word in request.words]
    quick = {name: score("route", each) / 4 for name, each in features.items()}
    rows = [
        each | {"quick": quick[name], "verb said": max(similarity(key, tools[name].verb or "_") for key in keys)}
        for name, each in features.items()
    ]
    leads = [{f"{name} lead": 3 * (row[name] - max(each[name] for each in rows)) for name in _COMPARED} for row in rows]
    return [row | lead for row, lead in zip(rows, leads, strict=True)]


def in_doubt(quick: Mapping[str, float], names: Iterable[str]) -> list[str]:
    """The tools for the slow model to read: none, where the embeddings have decided."""
    if max(quick.values()) >= LOCAL["settled_at"]:
        return []
    best = heapq.nlargest(READ_CLOSELY, names, key=quick.__getitem__)
    return best[:1] + [name for name in best[1:] if quick[name] >= WORTH_READING]


def read_closely(request: str, tool: Tool, features: Features, models: LocalModels) -> Features:
    if features["terse"]:
        claim = hypothesis("asks", name=in_words(tool.name))
    else:
        claim = hypothesis("about", summary=lower_first(tool.summary))
    entailed = models.entail(request, tool.hypothesis or claim)
    return features | {
        "entailed": entailed,
        "refuted": min(entailed - REFUTED_BELOW, 0.0),
        "terse_entailed": entailed * features["terse"],
    }
