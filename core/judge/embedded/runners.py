"""The two models on onnxruntime. Nothing is padded, so a result never depends on what else was asked."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from groundrule.judge.embedded import files
from groundrule.judge.embedded.positions import MAX_TOKENS, position_inputs
from groundrule.judge.embedded.weights import Weights

EMBEDDING_WIDTH = 384
_EMBEDDING_TOKENS = 256
_MIDDLE_LAYER = "/encoder/layer.2/output/LayerNorm/Add_1_output_0"


class Embedder:
    def __init__(self, folder: Path, threads: int) -> None:
        self._tokenizer = _tokenizer(folder, _EMBEDDING_TOKENS)
        self._session = session((folder / "onnx" / "model.onnx").read_bytes() + _middle_output(), threads)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Texts of one length run together: for a single word, most of a run is spent reading the weights."""
        encoded = [self._tokenizer.encode(text).ids for text in texts]
        means = np.empty((len(texts), EMBEDDING_WIDTH), np.float32)
        for length in set(map(len, encoded)):
            alike = [place for place, tokens in enumerate(encoded) if len(tokens) == length]
            at_once = max(1, _EMBEDDING_TOKENS // length)
            for first in range(0, len(alike), at_once):
                places = alike[first : first + at_once]
                means[places] = self._states(np.array([encoded[place] for place in places], np.int64))[0].mean(axis=1)
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True), np.float32)

    def in_context(self, text: str, places: Sequence[tuple[int, int]]) -> NDArray[np.float32]:
        encoded = self._tokenizer.encode(text)
        last, middle = self._states(np.array([encoded.ids], np.int64))
        inside = np.array([[first < end and start < stop for first, stop in encoded.offsets] for start, end in places])
        inside = inside.reshape(len(places), len(encoded.ids)).astype(np.float32)
        return np.asarray(inside @ np.stack([middle[0], last[0]]) / inside.sum(axis=1, keepdims=True).clip(1))

    def _states(self, tokens: NDArray[np.int64]) -> list[NDArray[np.float32]]:
        inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
        return list(self._session.run(None, inputs))


class Entailer:
    def __init__(self, folder: Path, threads: int) -> None:
        self._session = session(files.entailment_graph(folder), threads)
        self._tokenizer = _tokenizer(folder, MAX_TOKENS)
        self._vocabulary = Weights(folder / "model.safetensors").mapped("deberta.embeddings.word_embeddings.weight")

    def __call__(self, premise: str, hypothesis: str) -> float:
        tokens = self._tokenizer.encode(premise, hypothesis).ids
        inputs = {"words": np.asarray(self._vocabulary[tokens], np.float32), **position_inputs(len(tokens))}
        entailed, not_entailed = self._session.run(None, inputs)[0][0]
        return float(entailed - not_entailed)


def _middle_output() -> bytes:
    """Protobuf merges messages that follow each other, so these bytes add an output to the graph before them."""
    from onnx import GraphProto, ModelProto, ValueInfoProto

    return bytes(ModelProto(graph=GraphProto(output=[ValueInfoProto(name=_MIDDLE_LAYER)])).SerializeToString())


def _tokenizer(folder: Path, max_tokens: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def session(graph: str | bytes, threads: int) -> Any:
    # Its official builds report their use to Microsoft, unless this is set before the import.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads would otherwise burn the CPU that the host application needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
