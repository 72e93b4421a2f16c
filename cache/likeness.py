"""How the embedded judge answers: a logistic model over the signs in `features.py`."""

import math
from collections.abc import Iterator, Mapping

from groundrule.cache.alignment import Alignment, align
from groundrule.cache.features import entailment_signs, meaning_signs, name_chances, wording_signs
from groundrule.cache.reading import Reading, may_be_a_name
from groundrule.judge import NONE, LocalModels
from groundrule.logistic import linear
from groundrule.specs import wording

# Entailment takes nearly all of a lookup's time, so it is run on few entries.
_MOST_READ = 2
_RUNNER_UP_MARGIN = 0.15
_COST_OF_A_SPARE_WORD = 0.04
_FAR_OFF = 0.35


def chances(models: LocalModels, asked: Reading, stored: Mapping[str, Reading]) -> dict[str, float]:
    """Probabilities by option. Some entry fits as surely as the best one does, and the entries share that."""
    hint = wording("cache").questions["pick"]["hint"]
    odds = {
        name: math.exp(hint["bias"] + linear(hint["weights"], signs))
        for name, signs in contenders(models, asked, stored)
    }
    best = max(odds.values(), default=0.0)
    fits = best / (1 + best)
    return {name: fits * value / sum(odds.values()) for name, value in odds.items()} | {NONE: 1 - fits}


def contenders(
    models: LocalModels, asked: Reading, stored: Mapping[str, Reading]
) -> Iterator[tuple[str, dict[str, float]]]:
    """The entries that are worth reading closely, each with all its signs."""
    pairs = {name: align(asked, reading) for name, reading in stored.items()}
    promise = {name: _promise(models, pair) for name, pair in pairs.items() if not _near_names(models, pair)}
    floor = max(promise.values(), default=0.0) - _RUNNER_UP_MARGIN
    for name in sorted(promise, key=lambda name: -promise[name])[:_MOST_READ]:
        pair = pairs[name]
        if promise[name] >= floor and _cosine(models, pair) > _FAR_OFF:
            yield name, wording_signs(pair) | meaning_signs(models, pair) | entailment_signs(models, pair)


def _near_names(models: LocalModels, pair: Alignment) -> bool:
    """What passed for a typing slip or another ending is two names: "andersen" and "anderson"."""
    slips = (slip for slip in pair.slips if all(map(may_be_a_name, slip)))
    return any(name_chances(models, slip).min() > 0.5 for slip in slips)


def _promise(models: LocalModels, pair: Alignment) -> float:
    return _cosine(models, pair) - _COST_OF_A_SPARE_WORD * len(pair.asked.spare + pair.stored.spare)


def _cosine(models: LocalModels, pair: Alignment) -> float:
    asked, stored = models.embed([pair.respelled, pair.stored.reading.text])
    return float(asked @ stored)
