"""Fitting the model that tells a command from a refusal, a how-to, a hypothetical and a past state."""

import json
import random
import re
from collections.abc import Sequence
from itertools import product

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.dispatcher.examples import Example
from benchmarks.routing_cases import DATA
from groundrule.dispatcher import mood
from groundrule.dispatcher.vocabulary import CUES


def fit_mood(examples: Sequence[Example]) -> dict[str, float]:
    """From frames, some with a verb that is not known, and from the requests to functions that write."""
    frames, chance, rows = json.loads((DATA / "moods.json").read_text("utf-8")), random.Random(0), []
    for kind, verbs in product(("commands", "others"), frames["verbs"]):
        for frame in frames[kind]:
            parts = dict(zip("VDNGX", [*verbs, chance.choice(frames["objects"])], strict=True))
            text = re.sub(r"\b([VDNGX])\b", r"{\1}", frame).format(**parts)
            verb = verbs[0] if verbs[0] in CUES["acting_verbs"] else "cancel"
            rows += [(signs, kind == "others") for signs in mood.mentions(verb, text)]
    for each in examples:
        if each.tool is not None and (tool := each.found[each.tool].tool).writes:
            signs = mood.mentions(tool.verb, each.request.text)
            rows += [(signs[0], False)] * (len(signs) == 1)
    vectorizer = DictVectorizer(sparse=False)
    table = vectorizer.fit_transform([dict.fromkeys(sorted(signs), 1) for signs, _ in rows])
    model = LogisticRegression(C=1.0, fit_intercept=False, max_iter=500).fit(table, [label for _, label in rows])
    weights = zip(vectorizer.feature_names_, model.coef_[0].round(2).tolist(), strict=True)
    return {sign: weight for sign, weight in weights if abs(weight) >= 0.05}
