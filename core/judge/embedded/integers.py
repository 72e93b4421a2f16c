"""Linear layers in 8-bit integers, which is where the entailment model spends its time.

The fast kernels allow one scale a token. A few of a token's activations are far larger than the rest, and would
leave those no precision. So activations and weights are both rotated first. That spreads the large values over their
neighbours, and leaves the product as it was.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from groundrule.judge.embedded.nodes import Graph

Array = NDArray[np.float32]

BLOCK = 64
_HADAMARD = np.asarray(reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 6) / BLOCK**0.5, np.float32)
# AVX2 adds neighbouring products in 16 bits. These ranges share that room evenly, and can never overflow it.
_ACTIVATION_STEPS = 90
_WEIGHT_STEPS = 127
_STEPS_OF_TWO_WEIGHTS = np.iinfo(np.int16).max // (2 * _ACTIVATION_STEPS) - 1
_TINY = 1e-12


class Rounded(NamedTuple):
    """A matrix in the graph, a row a token, as integers and each row's largest size."""

    integers: str
    sizes: str


def rotated(weights: Array) -> Array:
    """Along the last axis."""
    return np.asarray(weights.reshape(-1, BLOCK) @ _HADAMARD).reshape(weights.shape)


def rotate(graph: Graph, value: str, width: int) -> str:
    blocks = graph.op("Reshape", value, [-1, BLOCK])
    return graph.op("Reshape", graph.op("MatMul", blocks, _HADAMARD), [-1, width])


def round_activations(graph: Graph, value: str) -> Rounded:
    """`value` must be rotated already."""
    sizes = graph.op("ReduceMax", graph.op("Abs", value), [1])
    step, zero = np.float32(1 / _ACTIVATION_STEPS), np.uint8(_ACTIVATION_STEPS)
    return Rounded(graph.op("QuantizeLinear", graph.op("Div", value, sizes), step, zero), sizes)


def round_weights(weight: Array) -> tuple[NDArray[np.int8], Array]:
    """The integers, and a scale for each output."""
    by_one = np.abs(weight).max(axis=1) / _WEIGHT_STEPS
    by_two = np.abs(weight[:, ::2] + weight[:, 1::2]).max(axis=1) / _STEPS_OF_TWO_WEIGHTS
    scales = np.maximum(by_one, by_two).clip(_TINY)
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


def linear(graph: Graph, value: Rounded, weight: Array, bias: Array) -> str:
    integers, scales = round_weights(rotated(weight))
    step, zero = np.float32(1 / _ACTIVATION_STEPS), np.uint8(_ACTIVATION_STEPS)
    product = graph.op("MatMulIntegerToFloat", value.integers, integers.T, step, scales, zero, domain="com.microsoft")
    return graph.op("Add", graph.op("Mul", product, value.sizes), bias)
