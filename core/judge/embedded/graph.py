"""DeBERTa-v3's classifier as an ONNX graph, made from its weights without torch.

The graph reads one sequence. Its inputs are the tokens' word vectors and `positions.position_inputs`.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from groundrule.judge.embedded import integers
from groundrule.judge.embedded.integers import Array
from groundrule.judge.embedded.nodes import Graph
from groundrule.judge.embedded.weights import Weights


def build_graph(folder: Path) -> bytes:
    config = json.loads((folder / "config.json").read_text("utf-8-sig"))
    return _Deberta(config, Weights(folder / "model.safetensors")).build()


class _Deberta(Graph):
    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        super().__init__()
        self.weights = weights
        self.width: int = config["hidden_size"]
        self.inner_width: int = config["intermediate_size"]
        self.heads: int = config["num_attention_heads"]
        self.layers: int = config["num_hidden_layers"]
        self.epsilon: float = config["layer_norm_eps"]
        self.head_width = self.width // self.heads
        # Three scores are summed: content to content, content to position, and position to content.
        self.score_scale = (3 * self.head_width) ** -0.5
        self.distances = self._distance_vectors()

    def build(self) -> bytes:
        hidden = self._normalize("words", "deberta.embeddings.LayerNorm")
        for index in range(self.layers):
            hidden = self._layer(hidden, f"deberta.encoder.layer.{index}", last=index == self.layers - 1)
        pooled = self.op("Gelu", self._exact_linear(hidden, "pooler.dense"))
        logits = self._exact_linear(pooled, "classifier")

        declare = helper.make_tensor_value_info
        inputs = [
            declare("words", TensorProto.FLOAT, ["tokens", self.width]),
            declare("first_bucket", TensorProto.INT64, [1]),
            declare("end_bucket", TensorProto.INT64, [1]),
            declare("by_query", TensorProto.INT64, ["tokens", "tokens"]),
            declare("by_key", TensorProto.INT64, ["tokens", "tokens"]),
        ]
        return self.serialize(inputs, [declare(logits, TensorProto.FLOAT, [1, 2])])

    def _layer(self, hidden: str, name: str, *, last: bool) -> str:
        attended = self._attention(hidden, f"{name}.attention.self")
        if last:  # The classifier reads the first token alone.
            attended, hidden = (self.op("Slice", value, [0], [1], [0]) for value in (attended, hidden))
        hidden = self._add_and_normalize(attended, hidden, f"{name}.attention.output")
        rounded = integers.round_activations(self, integers.rotate(self, hidden, self.width))
        expanded = self.op("Gelu", integers.linear(self, rounded, *self._parameters(f"{name}.intermediate.dense")))
        return self._add_and_normalize(integers.rotate(self, expanded, self.inner_width), hidden, f"{name}.output")

    def _attention(self, hidden: str, name: str) -> str:
        """The result comes out rotated at no cost, because a head is one block wide and its values are rotated."""
        to_query = self._parameters(f"{name}.query_proj", self.score_scale)
        to_key = self._parameters(f"{name}.key_proj")
        weight, bias = self._parameters(f"{name}.value_proj")
        to_value = integers.rotated(weight.T).T, integers.rotated(bias)
        rounded = integers.round_activations(self, integers.rotate(self, hidden, self.width))
        queries, keys, values = (
            self._split_heads(integers.linear(self, rounded, *projection))
            for projection in (to_query, to_key, to_value)
        )
        scores = self.op("MatMul", queries, self.op("Transpose", keys, perm=[0, 2, 1]))
        scores = self.op("Add", scores, self._position_scores(queries, to_key, "by_query"))
        scores = self.op("Add", scores, self._position_scores(keys, to_query, "by_key"))
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), values)
        return self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), [-1, self.width])

    def _position_scores(self, content: str, projection: tuple[Array, Array], lookup: str) -> str:
        """Each token against each distance that occurs, then laid out as token against token."""
        weight, bias = projection
        table = (self.distances @ weight.T + bias).reshape(-1, self.heads, self.head_width).transpose(1, 0, 2)
        used = self.op("Slice", table, "first_bucket", "end_bucket", [1])
        by_distance = self.op("MatMul", content, self.op("Transpose", used, perm=[0, 2, 1]))
        return self.op("Gather", self.op("Reshape", by_distance, [self.heads, -1]), lookup, axis=1)

    def _distance_vectors(self) -> Array:
        """They do not depend on the input, so their normalisation and projections are worked out here, once."""
        vectors = self.weights["deberta.encoder.rel_embeddings.weight"]
        centred = vectors - vectors.mean(-1, keepdims=True)
        gain, bias = self._parameters("deberta.encoder.LayerNorm")
        normalized: Array = centred / np.sqrt(centred.var(-1, keepdims=True) + self.epsilon) * gain + bias
        return normalized

    def _split_heads(self, value: str) -> str:
        return self.op("Transpose", self.op("Reshape", value, [-1, self.heads, self.head_width]), perm=[1, 0, 2])

    def _add_and_normalize(self, rotated: str, residual: str, name: str) -> str:
        projected = integers.linear(self, integers.round_activations(self, rotated), *self._parameters(f"{name}.dense"))
        return self._normalize(self.op("Add", projected, residual), f"{name}.LayerNorm")

    def _normalize(self, value: str, name: str) -> str:
        return self.op("LayerNormalization", value, *self._parameters(name), epsilon=self.epsilon)

    def _exact_linear(self, value: str, name: str) -> str:
        return self.op("Gemm", value, *self._parameters(name), transB=1)

    def _parameters(self, name: str, scale: float = 1.0) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"] * scale, self.weights[f"{name}.bias"] * scale
