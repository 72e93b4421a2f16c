"""Running the trained network, which ships with the package."""

import gzip
from functools import cache
from importlib.resources import files
from typing import Any

from groundrule import specs
from groundrule.grader.candidates.grid import Grid, Values
from groundrule.grader.readers.learned.features import Features, features_of
from groundrule.grader.readers.learned.vectors import piece_vectors
from groundrule.judge.embedded.runners import session
from groundrule.logistic import softmax_rows

ENCODER_INPUTS = (
    "piece_vectors", "word_of_piece", "measure_of_piece", "word_traits", "measure_traits", "name_matches", "places",
)  # fmt: skip
POINTER_INPUTS = (
    "words", "names", "places", "anchors", "measure_traits", "measure_matches", "set_traits", "set_matches",
)  # fmt: skip
PLAIN, STATEMENT, UNSUPPORTED = range(3)
"""A word's tags."""


def encode(grid: Grid) -> tuple[Features, Values]:
    """The features and the encoder's states as a batch of one, and the probabilities of each word's tags."""
    given = {name: values[None] for name, values in features_of(grid).items()}
    given["piece_vectors"] = piece_vectors(given["pieces"])
    given |= _run("encoder", ENCODER_INPUTS, given)
    return given, softmax_rows(given.pop("tags")[0])


def point(given: Features) -> Features:
    return _run("pointers", POINTER_INPUTS, given)


def _run(name: str, inputs: tuple[str, ...], given: Features) -> Features:
    graph = _graph(name)
    outputs = graph.run(None, {each: given[each] for each in inputs})
    return {output.name: values for output, values in zip(graph.get_outputs(), outputs, strict=True)}


@cache
def _graph(name: str) -> Any:
    return session(gzip.decompress(files(specs).joinpath(f"reader/{name}.onnx.gz").read_bytes()), threads=1)
