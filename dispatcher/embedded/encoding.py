"""A request's words and a function's signature as vectors, and how near the one is to the other."""

from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from groundrule import specs
from groundrule.dispatcher.embedded import value_types
from groundrule.dispatcher.embedded.value_types import Vectors
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Kind, Parameter, Tool, first_sentence, in_words
from groundrule.dispatcher.vocabulary import CUES, content_words, similarity
from groundrule.judge import LocalModels
from groundrule.text.words import word_keys

Run = tuple[int, int]
"""A pair of places among the words, its end left out."""

MAX_WORDS = 60
"""Of a longer request, the rest is unread."""
MAX_PARAMETERS = 40
"""Of one function, the required ones first. The rest keep their defaults."""
MAX_OPTIONS_EMBEDDED = 300
"""In a longer list, an option must be spelled out."""
_MAX_TERMS = 12
_INITIALS = 0.6
"""How nearly "gf" spells "gluten free"."""


class Slot:
    """What is worked out once about a parameter, or about the function itself."""

    def __init__(self, name: str, about: str, models: LocalModels, parameter: Parameter | None = None) -> None:
        weak, own = CUES["side_words"] | CUES["flag_filler"], content_words(name)
        self.name_terms = [word for word in own if word not in weak] or own or [name]
        self.description_terms = [word for word in content_words(about) if word not in weak][:_MAX_TERMS]
        self.name_vectors, self.description_vectors = map(models.embed, (self.name_terms, self.description_terms))
        self.keys = set(word_keys(f"{name} {about}"))
        self.vector = models.embed([f"{name}: {about}"])[0]
        self.types = value_types.shipped().taken_by(unit(self.vector + models.embed([name])[0]))
        options = parameter.options if parameter and not parameter.is_numbered else {}
        self.spellings = {
            label: [keys for text in (label, in_words(label), option.description or "") if (keys := word_keys(text))]
            for label, option in options.items()
        }
        labels = list(options) if len(options) <= MAX_OPTIONS_EMBEDDED else []
        meanings = [f"{in_words(label)} {options[label].description or ''}".strip() for label in labels]
        self.options = models.embed(meanings)
        self.named_options = models.embed([f"{name}: {each}" for each in meanings])

    def fits(self, phrases: Vectors) -> Vectors:
        """For each phrase, four measures of how much it is like a value of this parameter."""
        types = value_types.shipped()
        held = types.held_by(phrases)[:, :-1]
        measures = (
            np.log(held @ self.types + 1e-3) / 2 + 2,
            3 * held @ (types.parameter_centres @ self.vector),
            4 * phrases @ (self.types @ types.value_centres),
            3 * phrases @ self.vector,
        )
        return np.stack(measures, axis=1)


class Signature:
    def __init__(self, tool: Tool, models: LocalModels) -> None:
        filled = [each for each in tool.leaves if each.kind not in (Kind.REQUEST, Kind.OTHER)]
        kept = set(sorted(filled, key=lambda each: not each.required)[:MAX_PARAMETERS])
        self.function = Slot(in_words(tool.name), tool.summary, models)
        self.slots = {p: Slot(p.words, first_sentence(p.description), models, p) for p in filled if p in kept}
        past, future = models.embed(specs.words("dispatcher")["tenses"])
        self.looks_back = float(self.function.vector @ (past - future))


_signatures: WeakKeyDictionary[Tool, Signature] = WeakKeyDictionary()


def signature_of(tool: Tool, models: LocalModels) -> Signature:
    if tool not in _signatures:
        _signatures[tool] = Signature(tool, models)
    return _signatures[tool]


class Encoding:
    """Each word has a vector of its own, and the encoder's states for it within the request."""

    def __init__(self, request: Request, models: LocalModels) -> None:
        self.request, self.models = request, models
        self.words = request.words[:MAX_WORDS]
        self.keys = [word.key for word in self.words]
        self.negations = [request.negation_of(at) for at in range(len(self.words))]
        plain = [word.is_content and word.span.kind == "word" for word in self.words]
        runs = [(at, at + length) for length in (1, 2, 3) for at in range(len(plain) - length + 1)]
        runs = [(at, end) for at, end in runs if end - at == 1 or all(plain[at:end])]
        vectors = models.embed([*(" ".join(self.keys[slice(*run)]) for run in runs), request.text])
        self.vectors, self.vector = vectors[: len(plain)], vectors[-1]
        self.short_runs: dict[Run, Vectors] = dict(zip(runs, vectors, strict=False))
        """Each word, and each two or three plain words in a row."""
        # `LocalModels` does not require it, so with a program's own models each word stands alone.
        in_context = getattr(models, "embed_in_context", lambda *_: (self.vectors, self.vectors))
        self.middle, self.last = map(unit, in_context(request.text, [(word.start, word.end) for word in self.words]))

    @classmethod
    def of(cls, request: Request, models: LocalModels) -> "Encoding":
        if cls not in request.memo:
            request.memo[cls] = cls(request, models)
        encoding: Encoding = request.memo[cls]
        return encoding

    def run_at(self, start: int, end: int) -> Run | None:
        inside = [at for at, word in enumerate(self.words) if word.start < end and start < word.end]
        return (inside[0], inside[-1] + 1) if inside else None

    def vector_of(self, run: Run) -> Vectors:
        return self.short_runs[run] if run in self.short_runs else unit(self.vectors[slice(*run)].sum(axis=0))

    def spelled(self, terms: Iterable[str]) -> list[float]:
        """For each word, how nearly it spells one of the terms. A number speaks through its unit."""
        said = (word.span.unit.name if word.span.unit else word.key for word in self.words)
        return [max((similarity(key, term) for term in terms), default=0) for key in said]

    def find(self, keys: Sequence[str]) -> list[tuple[float, Run]]:
        """Where a phrase stands, however it is inflected, spaced or shortened, and how nearly."""
        found, joined = [], "".join(keys)
        for at, key in enumerate(self.keys):
            said = self.keys[at : at + len(keys)]
            if len(said) == len(keys) and (nearly := min(map(similarity, said, keys))):
                found.append((nearly, (at, at + len(keys))))
            elif len(keys) > 1 and key == "".join(each[0] for each in keys) and self.words[at].is_content:
                found.append((_INITIALS, (at, at + 1)))
            elif key[0] == joined[0]:
                ends = range(at + 1, min(at + len(keys) + 1, len(self.keys)) + 1)
                found += [(1.0, (at, e)) for e in ends if "".join(word_keys(" ".join(self.keys[at:e]))) == joined]
        return found


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9), np.float32)
