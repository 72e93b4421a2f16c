"""Writing the trained network as the two ONNX graphs that ship with the package."""

from pathlib import Path

import onnx
import torch
from onnx import helper, numpy_helper

from benchmarks.reader.train import batched
from groundrule.grader.readers.learned.reader import ENCODER_INPUTS, POINTER_INPUTS

_AXES = {
    "anchors": ["claims"],
    "measure_vectors": ["measures"],
    "measure_traits": ["measures"],
    "measure_matches": ["length", "measures"],
    "set_traits": ["sets"],
    "set_matches": ["length", "sets"],
}


def export(network, example, folder: Path, number: int) -> None:
    network.eval()
    given, *_ = batched([example])
    with torch.no_grad():
        given["words"], _ = network.encoder(*(given[name] for name in ENCODER_INPUTS))
        scores = network(given)[1]
    for name, part, inputs, outputs in (
        ("encoder", network.encoder, ENCODER_INPUTS, ["words", "tags"]),
        ("pointers", network.pointers, ("words", *POINTER_INPUTS), list(scores)),
    ):
        torch.onnx.export(
            part,
            tuple(given[each] for each in inputs),
            folder / f"{name}-{number}.onnx",
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={each: dict(enumerate(_AXES.get(each, ["length"]), 1)) for each in inputs},
            dynamo=False,
        )
        _halve(folder / f"{name}-{number}.onnx")


def _halve(path: Path) -> None:
    """Weights are stored in half precision, and widened again when the graph is loaded."""
    model = onnx.load(path)
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT and len(weights.raw_data) > 1000:
            name, half = weights.name, numpy_helper.to_array(weights).astype("float16")
            weights.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            model.graph.node.insert(0, helper.make_node("Cast", [f"{name}.half"], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)
