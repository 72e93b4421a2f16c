"""The embedded models as hints see them: loaded on first use, once a process, with recent results remembered."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from groundrule.errors import JudgeError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from groundrule.judge.embedded.runners import Embedder, Entailer

REMEMBERED = 8192
SECONDS_BEFORE_ANOTHER_TRY = 300.0
# More than either model's tokens can hold, so cutting here loses nothing and bounds the tokenizer's work.
_MAX_CHARACTERS = 4000

T = TypeVar("T")


class _Lazy(Generic[T]):
    """Loads once, whichever thread comes first. After a failure it fails at once for a while."""

    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._lock = threading.Lock()
        self._loaded: T | None = None
        self._failure = ""
        self._next_try = 0.0

    def __call__(self) -> T:
        with self._lock:
            if self._loaded is None:
                self._loaded = self._try()
            return self._loaded

    def _try(self) -> T:
        if time.monotonic() < self._next_try:
            raise JudgeError(self._failure)
        try:
            return self._load()
        except Exception as error:  # onnxruntime and tokenizers raise plain Exception for a damaged file.
            self._failure = str(error) if isinstance(error, JudgeError) else _unreadable(error)
            self._next_try = time.monotonic() + SECONDS_BEFORE_ANOTHER_TRY
            raise JudgeError(self._failure) from error


class EmbeddedModels:
    """Safe to share between threads."""

    def __init__(self, models_dir: Path | None, threads: int) -> None:
        self._models_dir, self._threads = models_dir, threads
        self.load_embedder = _Lazy(self._embedder)
        self.load_entailer = _Lazy(self._entailer)
        # A text's slot is empty until its vector is known, so that the missing ones can be worked out together.
        self._slot = lru_cache(REMEMBERED)(_empty_slot)
        self._entail = lru_cache(REMEMBERED)(lambda premise, hypothesis: self.load_entailer()(premise, hypothesis))

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        import numpy as np

        from groundrule.judge.embedded.runners import EMBEDDING_WIDTH

        slots = [(text, self._slot(text)) for text in map(_readable, texts)]
        if missing := [(text, slot) for text, slot in slots if not slot]:
            vectors = self.load_embedder()([text for text, _ in missing])
            for (_, slot), vector in zip(missing, vectors, strict=True):
                slot[:] = [vector.copy()]
        return np.array([slot[0] for _, slot in slots], np.float32).reshape(-1, EMBEDDING_WIDTH)

    def embed_in_context(self, text: str, places: Sequence[tuple[int, int]]) -> "NDArray[np.float32]":
        """The encoder's states for each stretch of the text, from its middle layer and from its last."""
        return self.load_embedder().in_context(_readable(text), places)

    def entail(self, premise: str, hypothesis: str) -> float:
        return self._entail(_readable(premise), _readable(hypothesis))

    def forget(self) -> None:
        """Drop remembered results, as a benchmark must."""
        self._slot.cache_clear()
        self._entail.cache_clear()

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_models, (self._models_dir, self._threads)

    def _embedder(self) -> "Embedder":
        from groundrule.judge.embedded import files, runners

        return runners.Embedder(files.fetch(files.EMBEDDING, self._models_dir), self._threads)

    def _entailer(self) -> "Entailer":
        from groundrule.judge.embedded import files, runners

        return runners.Entailer(files.fetch(files.ENTAILMENT, self._models_dir), self._threads)


_shared: dict[tuple[Path | None, int], EmbeddedModels] = {}


def shared_models(models_dir: Path | None, threads: int) -> EmbeddedModels:
    return _shared.setdefault((models_dir, threads), EmbeddedModels(models_dir, threads))


def _empty_slot(_text: str) -> "list[NDArray[np.float32]]":
    return []


def _readable(text: str) -> str:
    """The tokenizers refuse a lone surrogate, which JSON lets through."""
    return text[:_MAX_CHARACTERS].encode(errors="replace").decode()


def _unreadable(error: Exception) -> str:
    return f"The embedded judge's models could not be loaded: {error!s:.300}. Run `groundrule models pull --force`."
