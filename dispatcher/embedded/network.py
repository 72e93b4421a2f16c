"""Running the network that scores candidates, words and functions. `python -m benchmarks.routing_train` trains it."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from groundrule import specs
from groundrule.dispatcher.embedded.candidates import Candidates
from groundrule.dispatcher.embedded.inputs import Names, arrays_of, as_table, tables_of
from groundrule.dispatcher.embedded.scoring import Features
from groundrule.dispatcher.embedded.value_types import Vectors
from groundrule.judge.embedded.runners import session


class Scores(NamedTuple):
    candidates: Vectors
    """Each one's log odds against leaving its parameter out."""
    words: Vectors
    """For each row of the grid, the log probability that each word is its value. A function's row has the filler."""
    unread: Vectors
    """For each function, the log probability that each word asks for something that it cannot take."""
    routes: Vectors
    """Each function's log odds against none."""


def scores_of(found: Sequence[Candidates], routes: Sequence[Features]) -> Scores:
    network, names = _shipped()
    tables = {name: as_table(rows, names[name]) for name, rows in tables_of(found, routes).items()}
    return Scores(*network.run(None, arrays_of(found) | tables))


@cache
def _shipped() -> tuple[Any, Names]:
    return session(files(specs).joinpath("routing/network.onnx").read_bytes(), 1), specs.load("routing/features")
