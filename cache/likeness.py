"""How the embedded judge weighs a stored question against the one asked."""

import math
from collections.abc import Mapping, Sequence

from groundrule.cache.reading import Reading
from groundrule.judge import NONE, LocalModels


def chances(
    models: LocalModels, asked: Reading, stored: Mapping[str, Reading], others: Sequence[Reading]
) -> dict[str, float]:
    scores = {n: min(models.entail(asked.text, r.text), models.entail(r.text, asked.text)) for n, r in stored.items()}
    best = max(scores, key=scores.__getitem__)
    fits = 1 / (1 + math.exp(-0.77 * scores[best] - 2.09))
    return {best: fits, NONE: 1 - fits}
