"""Writing networks as one ONNX graph, so that running them takes no torch."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from benchmarks.dispatcher.fit import INPUTS, Packed, inputs_of
from benchmarks.dispatcher.network import Ensemble, Network
from groundrule.dispatcher.embedded.network import Scores

_BY_WORD = {"words": [1], "present": [1], "cells": [0, 1]}
"""The axes whose size varies, where that is not just the first."""


def as_onnx(networks: Sequence[Network], example: Packed) -> bytes:
    axes = {name: {axis: f"{name}_{axis}" for axis in _BY_WORD.get(name, [0])} for name in INPUTS}
    written = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Ensemble(networks).eval(),
            inputs_of(example),
            written,
            input_names=list(INPUTS),
            output_names=[f"{name}_scores" for name in Scores._fields],
            dynamic_axes=axes,
            dynamo=False,
        )
    model = onnx.load_from_string(written.getvalue())
    for weights in (each for each in model.graph.initializer if np.prod(each.dims) > 1000):
        name = weights.name
        weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights).astype(np.float16), f"{name}.half"))
        model.graph.node.insert(0, helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT))
    return model.SerializeToString()
