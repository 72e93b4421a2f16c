"""What the embedded judge works out about a set of tools once, so that a request costs one embedding."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from groundrule.dispatcher.embedded.scoring import LOCAL, Evidence, stems
from groundrule.dispatcher.tools import Tool, in_words
from groundrule.judge import LocalModels

Vectors = NDArray[np.float32]

CANDIDATES = 6
NEIGHBOURS = 15
"""A tool is told apart from this many near ones, so scores mean the same among ten tools as among a thousand."""
RIDGE = 1.5
MAX_EXAMPLES = 40
MAX_OPTIONS_TOLD = 12
TERSE_WORDS = 3


class ToolIndex:
    def __init__(self, tools: Sequence[Tool], models: LocalModels) -> None:
        self._tools = tools
        said = [models.embed([f"{in_words(t.name)}: {t.description}", *t.examples[:MAX_EXAMPLES]]) for t in tools]
        self._centres = _unit(np.array([vectors.sum(axis=0) for vectors in said]))
        self._outlines = models.embed([f"{in_words(t.name)}: {t.summary}. {_parameters_of(t)}" for t in tools])
        self._names = models.embed([in_words(tool.name) for tool in tools])
        self._descriptions = np.array([vectors[0] for vectors in said])
        known = [np.vstack([vectors, self._outlines[at], self._names[at]]) for at, vectors in enumerate(said)]
        nearest = [self._nearest(self._centres @ centre, NEIGHBOURS) for centre in self._centres]
        self._contrasts = np.array([_contrast(known, at, near) for at, near in enumerate(nearest)])
        self._stems = [_stems_of(tool) for tool in tools]
        everyday = models.embed(LOCAL["everyday_requests"]).mean(axis=0)
        self._traits = [
            {
                "always": 1.0,
                "examples": len(tool.examples) / (len(tool.examples) + 3),
                "terse": not tool.examples and len(tool.description.split()) <= TERSE_WORDS,
                "narrow": float((vectors @ centre).mean()),
                "generic": float(centre @ everyday),
            }
            for tool, vectors, centre in zip(tools, said, self._centres, strict=True)
        ]

    def evidence(self, request: str, vector: Vectors) -> dict[str, Evidence]:
        """For the likeliest few tools, by name."""
        cosines = self._centres @ vector
        near = self._nearest(cosines, NEIGHBOURS)
        said = stems(request)
        shared = [said & self._stems[at] for at in near]
        spread = Counter(stem for each in shared for stem in each)
        of_the_set = {
            "best": float(cosines[near[0]]),
            "mean": float(cosines[near].mean()),
            "covered": len(spread) / (1 + len(said)),
        }
        centres, contrasts = cosines[near].tolist(), (self._contrasts[near] @ vector).tolist()
        outlines, descriptions = (self._outlines[near] @ vector).tolist(), (self._descriptions[near] @ vector).tolist()
        own_words = [math.log1p(sum(1 / spread[stem] for stem in each)) for each in shared]
        ranked = sorted(range(len(near)), key=lambda at: -(centres[at] + contrasts[at] / 2 + own_words[at] / 10))
        evidence = {}
        for at in ranked[:CANDIDATES]:
            traits = self._traits[near[at]]
            evidence[self._tools[near[at]].name] = {
                **traits,
                **of_the_set,
                "centre": centres[at],
                "centre_of_examples": centres[at] * traits["examples"],
                "contrast": contrasts[at],
                "outline": outlines[at],
                "description": descriptions[at],
                "own_words": own_words[at],
                # A bare label such as "balance" takes its sense from the tools around it.
                "terse_mean": traits["terse"] * of_the_set["mean"],
                "terse_covered": traits["terse"] * of_the_set["covered"],
            }
        return evidence

    @staticmethod
    def _nearest(cosines: Vectors, count: int) -> NDArray[np.intp]:
        best = np.argpartition(-cosines, count)[:count] if len(cosines) > count else np.arange(len(cosines))
        return best[np.argsort(-cosines[best], kind="stable")]


def _contrast(known: Sequence[Vectors], at: int, near: NDArray[np.intp]) -> Vectors:
    """A ridge regression that gives one tool's texts 1 on average, and its neighbours' about 0."""
    texts = np.vstack([known[at], *(known[other] for other in near if other != at)])
    is_own = np.arange(len(texts)) < len(known[at])
    direction = texts.T @ np.linalg.solve(texts @ texts.T + RIDGE * np.eye(len(texts)), is_own)
    return np.asarray(direction / (known[at] @ direction).mean(), np.float32)


def _parameters_of(tool: Tool) -> str:
    return "; ".join(
        each.words + (": " + ", ".join(map(in_words, list(each.options)[:MAX_OPTIONS_TOLD])) if each.options else "")
        for each in tool.leaves
    )


def _stems_of(tool: Tool) -> set[str]:
    described = [each.description for each in tool.leaves]
    return stems(" ".join([in_words(tool.name), tool.description, _parameters_of(tool), *described, *tool.examples]))


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)
