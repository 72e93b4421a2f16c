"""What the embedded judge works out about a set of tools once, so that a request costs one embedding."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from groundrule import specs
from groundrule.dispatcher.embedded.scoring import Features
from groundrule.dispatcher.tools import Kind, Tool, in_words
from groundrule.dispatcher.vocabulary import stems
from groundrule.judge import LocalModels

Vectors = NDArray[np.float32]

CANDIDATES = 6
NEIGHBOURS = 15
"""A tool is told apart from this many near ones, so scores mean the same among ten tools as among a thousand."""
RIDGE = 1.5
CROWD = 30
MAX_GAIN = 1.5
"""Telling near twins apart magnifies noise, and in a crowd one of them would then win any request by chance."""
TWINS_FROM = 0.6
"""A cosine. In a crowd, near twins share one prior, or the luckiest would send most requests to the slow model."""
MAX_EXAMPLES = 40
MAX_OPTIONS_TOLD = 12
TERSE_WORDS = 3


@dataclass(frozen=True)
class Directions:
    """Two directions among the embeddings, fitted with the weights."""

    usual: Vectors
    """What all requests have in common. It is taken out, since it says nothing of which tool is meant."""
    acting: Vectors
    """From asking about something to having it done."""

    @classmethod
    def shipped(cls) -> "Directions":
        stored = specs.load("routing/directions")
        return cls(np.array(stored["usual"], np.float32), np.array(stored["acting"], np.float32))

    def centred(self, vectors: Vectors) -> Vectors:
        return _unit(vectors - self.usual)


class ToolIndex:
    def __init__(self, tools: Sequence[Tool], models: LocalModels, directions: Directions | None = None) -> None:
        self._tools, self._models = tools, models
        self._directions = directions or Directions.shipped()
        self._said = [self._embed([f"{in_words(t.name)}: {t.description}", *t.examples[:MAX_EXAMPLES]]) for t in tools]
        self._centres = _unit(np.array([vectors.sum(axis=0) for vectors in self._said]))
        self._outlines = self._embed([f"{in_words(t.name)}: {t.summary}. {_parameters_of(t)}" for t in tools])
        self._names = self._embed([in_words(tool.name) for tool in tools])
        known = [np.vstack([said, self._outlines[at], self._names[at]]) for at, said in enumerate(self._said)]
        nearest = [_nearest(self._centres @ centre, NEIGHBOURS) for centre in self._centres]
        self._contrasts = np.array([_contrast(known, at, near) for at, near in enumerate(nearest)])
        self._twins = [1] * len(tools)
        if len(tools) > CROWD:
            self._twins = [int((self._centres @ centre > TWINS_FROM).sum()) for centre in self._centres]
            self._contrasts *= np.minimum(MAX_GAIN / np.linalg.norm(self._contrasts, axis=1, keepdims=True), 1)
        self._stems = [_stems_of(tool) for tool in tools]
        self._option_stems = [_option_stems_of(tool) for tool in tools]
        self._traits = [self._traits_of(at) for at in range(len(tools))]

    def features(self, request: str) -> dict[str, Features]:
        """For the likeliest few tools, by name."""
        vector, said = self._embed([request])[0], stems(request)
        cosines = self._centres @ vector
        near = _nearest(cosines, NEIGHBOURS)
        spread = Counter(stem for at in near for stem in said & self._stems[at])
        of_the_request = {"mean": float(cosines[near].mean()), "covered": len(spread) / (1 + len(said))}
        acting = math.tanh(vector @ self._directions.acting)
        contrasts = dict(zip(near, (self._contrasts[near] @ vector).tolist(), strict=True))
        own_words = {at: _rarity(said & self._stems[at], spread) for at in near}
        features = {}
        for at in sorted(near, key=lambda at: -(cosines[at] + contrasts[at] / 2 + own_words[at] / 10))[:CANDIDATES]:
            traits = self._traits[at]
            signs = of_the_request | {
                "centre": float(cosines[at]),
                "contrast": contrasts[at],
                "description": float(self._said[at][0] @ vector),
                "outline": float(self._outlines[at] @ vector),
                "name": float(self._names[at] @ vector),
                "own_words": own_words[at],
                "option_said": _rarity(said & self._option_stems[at], spread),
                "other_mood": max(-acting * traits["acts"], 0.0),
            }
            signs["label_alone"] = signs["name"] * traits["terse"] * (1 - traits["examples"])
            features[self._tools[at].name] = traits | signs
        return features

    def _embed(self, texts: Sequence[str]) -> Vectors:
        return self._directions.centred(self._models.embed(texts))

    def _traits_of(self, at: int) -> Features:
        tool, examples = self._tools[at], self._said[at][1:]
        trust = len(examples) / (len(examples) + 3)
        shown = float(np.tanh(examples @ self._directions.acting).mean()) if tool.examples else 0.0
        return {
            "always": 1.0,
            "prior": -math.log(self._twins[at]),
            "examples": trust,
            "terse": is_terse(tool),
            "narrow": float((self._said[at] @ self._centres[at]).mean()),
            "acts": trust * shown + (1 - trust) * mood_of(tool),
        }


def is_terse(tool: Tool) -> bool:
    """Whether it has a label, such as "balance", in place of a description."""
    return len(tool.description.split()) <= TERSE_WORDS


def mood_of(tool: Tool) -> float:
    """1 if its verb changes something, -1 if it only looks something up, and 0 if it has no such verb."""
    return 1.0 if tool.writes else -1.0 if tool.verb else 0.0


def _rarity(shared: set[str], spread: Mapping[str, int]) -> float:
    """A word counts for less the more tools have it."""
    return math.log1p(math.fsum(1 / max(spread[stem], 1) for stem in shared))


def _nearest(cosines: Vectors, count: int) -> list[int]:
    best = np.argpartition(-cosines, count)[:count] if len(cosines) > count else np.arange(len(cosines))
    return [int(at) for at in best[np.argsort(-cosines[best], kind="stable")]]


def _contrast(known: Sequence[Vectors], at: int, near: Sequence[int]) -> Vectors:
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


def _option_stems_of(tool: Tool) -> set[str]:
    """A flag is an option too, and goes by its name."""
    flags = [each.words for each in tool.leaves if each.kind is Kind.FLAG]
    return stems(" ".join([*flags, *(label for each in tool.leaves for label in each.options)]))


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)
