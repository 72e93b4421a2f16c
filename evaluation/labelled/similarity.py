"""The nearest text, with no judge: what the cheap baselines go by."""

from collections.abc import Sequence

import numpy as np

from groundrule.judge import Judge, local_models

_ASKED_AT_ONCE = 64


def nearest(asked: Sequence[str], known: Sequence[str], judge: Judge | None) -> list[tuple[int, float]]:
    """For each text asked, the place of the nearest known one, and their cosine.

    By the encoder if the judge is the embedded one. Any other user is spared its download, and gets TF-IDF.
    """
    if models := local_models(judge):
        embed = models.embed
        index = np.concatenate([embed(known[n : n + _ASKED_AT_ONCE]) for n in range(0, len(known), _ASKED_AT_ONCE)])
    else:
        from sklearn.feature_extraction.text import TfidfVectorizer

        words = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4))
        index, embed = words.fit_transform(known), words.transform
    found = []
    for first in range(0, len(asked), _ASKED_AT_ONCE):
        cosines = embed(asked[first : first + _ASKED_AT_ONCE]) @ index.T
        for row in cosines if models else cosines.toarray():  # type: ignore[attr-defined]
            found.append((int(row.argmax()), min(1.0, max(0.0, float(row.max())))))
    return found
