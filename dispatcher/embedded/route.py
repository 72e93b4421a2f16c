"""How the embedded judge routes: by embeddings, by how well each function's arguments account for the words, and
where that leaves doubt, with the slow model on the best few.
"""

import heapq
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from groundrule.dispatcher import mood
from groundrule.dispatcher.embedded.scoring import LOCAL, Evidence, hypothesis, score
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Kind, Tool, in_words
from groundrule.dispatcher.vocabulary import CUES, likeness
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
_FILLED = 3
_BROAD = 4
"""Optional parameters."""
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
        from groundrule.dispatcher.embedded.reading import signature_of

        self.index()
        for tool in list(self._tools.values())[:_WARMED]:
            signature_of(tool, self._models)

    def probabilities(self, request: Request) -> dict[str, float]:
        evidence = self.index().evidence(request.text)
        if not self._by_arguments:
            return self._by_description(request, evidence)
        from groundrule.dispatcher.embedded import trees
        from groundrule.dispatcher.embedded.assignment import assignment_of

        filled = worth_filling(self._tools, evidence)
        fits = {name: assignment_of(self._tools[name], request, self._models).evidence for name in filled}
        rows = with_fits(request, self._tools, filled, fits)
        by_fit = self._allowed(request, dict(zip(rows, trees.shipped("route").log_odds([*rows.values()]), strict=True)))
        if sum(not word.is_content for word in request.words) < _A_SENTENCE:
            return by_fit
        told = self._by_description(request, evidence, max(by_fit, key=by_fit.__getitem__))
        return {
            name: _BY_DESCRIPTION * told.get(name, 0) + (1 - _BY_DESCRIPTION) * by_fit.get(name, 0)
            for name in told | by_fit
        }

    def _by_description(
        self, request: Request, evidence: Mapping[str, Evidence], expected: str | None = None
    ) -> dict[str, float]:
        """The slow model is spared where the embeddings agree with what is `expected`."""
        quick = self._allowed(request, {name: score("route", each) for name, each in evidence.items()})
        if max(quick, key=quick.__getitem__) == expected:
            return quick
        if not (contenders := in_doubt(quick, [name for name in evidence if name in quick])):
            return quick
        read = {
            name: read_closely(request.text, self._tools[name], evidence[name], self._models) for name in contenders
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


def worth_filling(tools: Mapping[str, Tool], evidence: Mapping[str, Evidence]) -> dict[str, Evidence]:
    """The likeliest few, and any broad search: its description seldom sounds like "2bd loft boise"."""
    best = heapq.nlargest(_FILLED, evidence, key=lambda name: score("route", evidence[name]))
    broad = [name for name in evidence if sum(not each.required for each in tools[name].leaves) >= _BROAD]
    return {name: evidence[name] for name in dict.fromkeys([*best, *broad[:2]])}


def with_fits(
    request: Request, tools: Mapping[str, Tool], evidence: Mapping[str, Evidence], fits: Mapping[str, Evidence]
) -> dict[str, Evidence]:
    """Each candidate's evidence, with how its arguments fit and how it stands among the others."""
    keys = [word.key for word in request.words] or [""]
    verbs = [key for key in keys[:4] if key in CUES["acting_verbs"]]
    shape = {
        "words": len(keys),
        "filler": sum(not word.is_content for word in request.words) / len(keys),
        "question": "?" in request.text,
        "asks how": keys[0] in ("how", "why", "who", "when", "should"),
        "acts": bool(verbs),
        "first person": not {"i", "my"}.isdisjoint(keys),
        "typed": sum(word.span.kind != "word" for word in request.words),
    }
    rows = {
        name: {**each, **fits[name], **shape, "quick": score("route", each), "writes": tools[name].writes}
        | {"verb said": max(likeness(key or " ", tools[name].verb or "_") for key in keys)}
        | {"refused": mood.is_refused(tools[name], request.text)}
        for name, each in evidence.items()
    }
    compared = (
        "quick",
        "centre",
        "outline",
        "total odds",
        "loose",
        "filled",
        "function spelled",
        "lacking",
        "optional",
    )
    for name, row in rows.items():
        others = [other for each, other in rows.items() if each != name and not other["refused"]]
        for sign in compared:
            row[f"{sign} lead"] = row[sign] - max((other[sign] for other in others), default=0)
        row["loose over least"] = row["loose"] - min((other["loose"] for other in others), default=0)
        row["another refused"] = len(others) < len(rows) - 1
        row["best centre"] = max(other["centre"] for other in rows.values())
    return rows


def in_doubt(quick: Mapping[str, float], names: Iterable[str]) -> list[str]:
    """The tools for the slow model to read: none, where the embeddings have decided."""
    if max(quick.values()) >= LOCAL["settled_at"]:
        return []
    best = heapq.nlargest(READ_CLOSELY, names, key=quick.__getitem__)
    return best[:1] + [name for name in best[1:] if quick[name] >= WORTH_READING]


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
