"""Fitting the classifiers of values and of parameters to the samples in `value-types.json`."""

import json
import random
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.routing_cases import DATA
from groundrule.dispatcher.embedded.encoding import unit
from groundrule.judge import LocalModels

MIXTURES = 900


def fit_value_types(models: LocalModels) -> dict[str, np.ndarray]:
    types = json.loads((DATA / "value-types.json").read_text("utf-8")).values()
    values, parameters = ([each[part].split("; ") for each in types] for part in ("values", "parameters"))
    of_values, of_parameters = (list(map(models.embed, each)) for each in (values, parameters))
    fitted = {
        "of_values": _classifier([*of_values, models.embed(_mixtures(values))], 20),
        "of_parameters": _classifier(of_parameters, 100),
        "value_centres": _centres(of_values),
        "parameter_centres": _centres(of_parameters),
    }
    return {name: each.astype(np.float16) for name, each in fitted.items()}


def _mixtures(values: Sequence[Sequence[str]]) -> list[str]:
    """The end of one value and the start of another."""
    chance = random.Random(0)
    worded = [each.split() for samples in values for each in samples if each.replace(" ", "").isalpha()]
    pairs = (chance.sample(worded, 2) for _ in range(MIXTURES))
    return [" ".join(one[-2:] + other[: 3 - len(one[-2:])]) for one, other in pairs]


def _classifier(samples: Sequence[np.ndarray], freedom: float) -> np.ndarray:
    labels = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    model = LogisticRegression(C=freedom, max_iter=300).fit(np.vstack(samples), labels)
    return np.column_stack([model.coef_, model.intercept_])


def _centres(samples: Sequence[np.ndarray]) -> np.ndarray:
    centres = np.array([each.mean(axis=0) for each in samples])
    return unit(centres - centres.mean(axis=0))
