"""Writing the trained network as the two ONNX graphs that ship, in whole numbers to keep them small."""

import io
import zlib
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from benchmarks.reader.train import batched
from groundrule.grader.readers.learned.network import ENCODER_INPUTS, POINTER_INPUTS

_AXES = {
    "piece_vectors": ["pieces"],
    "word_of_piece": ["pieces"],
    "measure_of_piece": ["pieces"],
    "anchors": ["claims"],
    "names": ["measures"],
    "measure_traits": ["measures"],
    "name_matches": ["length", "measures"],
    "measure_matches": ["length", "measures"],
    "set_traits": ["sets"],
    "set_matches": ["length", "sets"],
}
_LARGE, _SMALL = 140_000, 2_000
_COARSE_STEP, _FINE_STEP = 0.22, 0.1
"""What the weights of a large and of a smaller matrix are rounded to, in standard deviations."""


def export(network, example, folder: Path) -> None:
    network.eval()
    given, *_ = batched([example])
    with torch.no_grad():
        given["words"], given["names"], _ = network.encoder(*(given[name] for name in ENCODER_INPUTS))
        scores = network.pointers(*(given[name] for name in POINTER_INPUTS))
    for name, part, inputs, outputs in (
        ("encoder", network.encoder, ENCODER_INPUTS, ["words", "names", "tags"]),
        ("pointers", network.pointers, POINTER_INPUTS, list(scores)),
    ):
        graph = io.BytesIO()
        torch.onnx.export(
            part,
            tuple(given[each] for each in inputs),
            graph,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={each: dict(enumerate(_AXES.get(each, ["length"]), 1)) for each in inputs},
            dynamo=False,
        )
        # Rounded weights repeat no run, so searching for one only spoils the code.
        packer = zlib.compressobj(9, wbits=31, memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
        model = _quantized(onnx.load_from_string(graph.getvalue())).SerializeToString()
        (folder / f"{name}.onnx.gz").write_bytes(packer.compress(model) + packer.flush())


def _quantized(model):
    """A large matrix is multiplied in whole numbers too, which is faster. A smaller one is widened on loading."""
    graph = model.graph
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    for stored in list(graph.initializer):
        name, weights = stored.name, numpy_helper.to_array(stored)
        if weights.ndim != 2 or weights.size < _SMALL:
            continue
        products = [node for node in graph.node if node.op_type == "MatMul" and node.input[1] == name]
        step = _COARSE_STEP if products and weights.size > _LARGE else _FINE_STEP
        # Past 63, a processor without VNNI overflows.
        steps = np.maximum(weights.std(0) * step, np.abs(weights).max(0) / 63) + np.float32(1e-12)
        stored.CopyFrom(numpy_helper.from_array(np.round(weights / steps).astype(np.int8), f"{name}.codes"))
        graph.initializer.append(numpy_helper.from_array(steps, f"{name}.steps"))
        if step == _COARSE_STEP:
            for node in products:
                node.op_type, node.domain, node.input[1:] = (
                    "DynamicQuantizeMatMul",
                    "com.microsoft",
                    [stored.name, f"{name}.steps"],
                )
        else:
            graph.node.insert(0, helper.make_node("Mul", [f"{name}.wide", f"{name}.steps"], [name]))
            graph.node.insert(0, helper.make_node("Cast", [stored.name], [f"{name}.wide"], to=onnx.TensorProto.FLOAT))
    return model
