"""How near each word and phrase of a request is to what a function's signature says."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from groundrule import specs
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Kind, Parameter, Tool, first_sentence, in_words
from groundrule.dispatcher.vocabulary import CUES, content_words, likeness
from groundrule.judge import LocalModels
from groundrule.text.words import word_keys

Vectors = NDArray[np.float32]

MAX_WORDS = 60
"""Of a longer request, the rest is unread."""
MAX_OPTIONS_EMBEDDED = 300
"""In a longer list, an option must be spelled out."""
_MAX_WORDS_DESCRIBING = 8
_EMBEDDED_WHOLE = 3
"""A longer phrase goes by the sum of its words."""
_TYPES: dict[str, dict[str, str]] = specs.words("dispatcher")["types"]
TYPES = tuple(_TYPES)
_directions: dict[str, Vectors] = {}


class Terms:
    """Some words of a signature."""

    def __init__(self, words: Iterable[str], models: LocalModels) -> None:
        self.words = list(dict.fromkeys(words))
        self.vectors = models.embed(self.words)


class Slot:
    """What is worked out once about a parameter."""

    def __init__(self, parameter: Parameter, tool: Tool, models: LocalModels) -> None:
        about, weak = first_sentence(parameter.description), CUES["side_words"] | CUES["flag_filler"]
        own = content_words(parameter.words)
        self.name = Terms([word for word in own if word not in weak] or own or [parameter.words], models)
        self.described = Terms([w for w in content_words(about) if w not in weak][:_MAX_WORDS_DESCRIBING], models)
        self.keys = set(word_keys(f"{parameter.words} {about}"))
        self.vector, self.in_context = models.embed([f"{parameter.words}: {about}", f"{tool.summary}: {about}"])
        self.types = np.maximum(
            *(_type_vectors(models, "names") @ each for each in (self.vector, *self.name.vectors[-1:]))
        )
        self.spellings = {
            label: [keys for text in (label, in_words(label), option.description or "") if (keys := word_keys(text))]
            for label, option in parameter.options.items()
        }
        labels = list(parameter.options) if len(parameter.options) <= MAX_OPTIONS_EMBEDDED else []
        told = [f"{in_words(label)} {parameter.options[label].description or ''}".strip() for label in labels]
        self.options = models.embed(told)
        self.named_options = models.embed([f"{parameter.words}: {each}" for each in told])


class Signature:
    def __init__(self, tool: Tool, models: LocalModels) -> None:
        filled = [each for each in tool.leaves if each.kind not in (Kind.REQUEST, Kind.OTHER)]
        self.slots = {parameter: Slot(parameter, tool, models) for parameter in filled}
        self.own = Terms(content_words(f"{in_words(tool.name)} {tool.summary}")[:16], models)
        self.vector = models.embed([f"{in_words(tool.name)}: {tool.summary}"])[0]
        past, future = models.embed(specs.words("dispatcher")["tenses"])
        self.looks_back = float(self.vector @ (past - future))


_signatures: WeakKeyDictionary[Tool, Signature] = WeakKeyDictionary()


def signature_of(tool: Tool, models: LocalModels) -> Signature:
    if tool not in _signatures:
        _signatures[tool] = Signature(tool, models)
    return _signatures[tool]


class Reading:
    """A request's words as vectors. A run is a pair of places among the words, its end left out."""

    def __init__(self, request: Request, models: LocalModels) -> None:
        self.request, self.models = request, models
        self.words = request.words[:MAX_WORDS]
        self.keys = [word.key for word in self.words]
        self.negations = [request.negation_of(at) for at in range(len(self.words))]
        self.runs = [
            (at, at + length)
            for length in range(1, _EMBEDDED_WHOLE + 1)
            for at in range(len(self.words) - length + 1)
            if length == 1 or all(w.is_content and w.span.kind == "word" for w in self.words[at : at + length])
        ]
        vectors = models.embed([*(" ".join(self.keys[at:end]) for at, end in self.runs), request.text])
        self.run_vectors, self.vectors, self.vector = vectors[:-1], vectors[: len(self.words)], vectors[-1]
        self._by_run: dict[tuple[int, int], Vectors] = dict(zip(self.runs, self.run_vectors, strict=True))
        self._types: dict[tuple[int, int], Vectors] = {}

    @classmethod
    def of(cls, request: Request, models: LocalModels) -> "Reading":
        if cls not in request.worked_out:
            request.worked_out[cls] = cls(request, models)
        reading: Reading = request.worked_out[cls]
        return reading

    def run_at(self, start: int, end: int) -> tuple[int, int] | None:
        inside = [at for at, word in enumerate(self.words) if word.start < end and start < word.end]
        return (inside[0], inside[-1] + 1) if inside else None

    def vector_of(self, run: tuple[int, int]) -> Vectors:
        if run not in self._by_run:
            total = self.vectors[run[0] : run[1]].sum(axis=0)
            self._by_run[run] = total / np.linalg.norm(total)
        return self._by_run[run]

    def types_of(self, run: tuple[int, int]) -> Vectors:
        """How much it is like a place, a person and so on."""
        if run not in self._types:
            self._types[run] = _type_vectors(self.models, "values") @ self.vector_of(run)
        return self._types[run]

    def spelled(self, terms: Terms) -> list[float]:
        """For each word, how nearly it spells one of the terms."""
        return [max((likeness(key, term) for key in keys for term in terms.words), default=0) for keys in self._said]

    def near(self, vectors: Vectors) -> list[float]:
        """For each word, its best cosine."""
        cosines: list[float] = (self.vectors @ vectors.T).max(axis=1, initial=0).tolist()
        return cosines

    def find(self, keys: Sequence[str]) -> list[tuple[float, tuple[int, int]]]:
        """Where a phrase stands, however it is inflected, spaced or shortened, and how nearly."""
        found, joined = [], "".join(keys)
        for at, key in enumerate(self.keys):
            said = self.keys[at : at + len(keys)]
            if len(said) == len(keys) and (nearly := min(map(likeness, said, keys))):
                found.append((nearly, (at, at + len(keys))))
            elif key[0] == joined[0]:
                ends = range(at + 1, min(at + len(keys) + 1, len(self.keys)) + 1)
                found += [(1.0, (at, e)) for e in ends if "".join(word_keys(" ".join(self.keys[at:e]))) == joined]
        return found

    @cached_property
    def _said(self) -> list[list[str]]:
        """A number speaks through its unit."""
        return [[word.span.unit.name if word.span.unit else word.key] for word in self.words]


def _type_vectors(models: LocalModels, of: str) -> Vectors:
    """A direction a type, from a few samples of its "values" or of the "names" of parameters that take them."""
    if of not in _directions:
        centres = np.array([models.embed(each[of].split(", ")).mean(axis=0) for each in _TYPES.values()])
        centres -= centres.mean(axis=0)
        _directions[of] = centres / np.linalg.norm(centres, axis=1, keepdims=True)
    return _directions[of]
