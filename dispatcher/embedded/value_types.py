"""What a phrase is (a city, a brand, a topic), and what a parameter takes, each read from its embedding."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from groundrule import specs
from groundrule.logistic import softmax_rows

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class ValueTypes:
    """A row a type. In the two classifiers, the last column is the bias."""

    of_values: Vectors
    """Its last row is for words that make no one value, such as "tulsa welder"."""
    of_parameters: Vectors
    value_centres: Vectors
    parameter_centres: Vectors

    def held_by(self, phrases: Vectors) -> Vectors:
        return _probabilities(self.of_values, phrases)

    def taken_by(self, parameter: Vectors) -> Vectors:
        return _probabilities(self.of_parameters, parameter)


@cache
def shipped() -> ValueTypes:
    with files(specs).joinpath("routing/value_types.npz").open("rb") as file, np.load(file) as stored:
        return ValueTypes(**{name: each.astype(np.float32) for name, each in stored.items()})


def _probabilities(weights: Vectors, vectors: Vectors) -> Vectors:
    return softmax_rows(vectors @ weights[:, :-1].T + weights[:, -1])
