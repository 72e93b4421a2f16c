"""Writing an ONNX graph a node at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper


class Graph:
    """A value is known by its name, and an array or a list given as an input becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | NDArray[Any] | np.generic | list[int], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def serialize(self, inputs: list[ValueInfoProto], outputs: list[ValueInfoProto]) -> bytes:
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(
            helper.make_graph(self._nodes, "graph", inputs, outputs), ir_version=9, opset_imports=opsets
        )
        while self._constants:  # Moved one by one, so that the weights are not in memory three times over.
            model.graph.initializer.append(self._constants.pop())
        serialized: bytes = model.SerializeToString()
        return serialized

    def _constant(self, value: NDArray[Any] | np.generic | list[int]) -> str:
        array = np.asarray(value, np.int64 if isinstance(value, list) else None)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name
