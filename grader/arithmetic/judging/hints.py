"""How the embedded judge reads a figure. Each hint abstains where the small models are no better than the rules."""

from collections.abc import Mapping

from groundrule import specs
from groundrule.grader.arithmetic.figures.strangers import stranger_before
from groundrule.grader.arithmetic.judging.doubts import Doubt
from groundrule.judge import NONE, LocalModels
from groundrule.judge.embedded.generic import softmax

_WORDING = specs.wording("grader/figures").questions
_MAX_TOKENS = 60
_SHORTLIST = 6
_PLAINLY_SO = ("is", "are", "was", "were")

Probabilities = Mapping[str, float] | None


def role(doubt: Doubt, models: LocalModels) -> Probabilities:
    """The model reads the whole sentence. Whether a figure is rounded or restated is left to code."""
    stated, hint = doubt.stated, _WORDING["role"]["hint"]
    passage = stated.passage
    if passage.sentence.kind == "cell" or len(passage.words) < 3:
        return None
    if stated.before in _PLAINLY_SO and stated.after in (".", ""):
        return None  # Nothing in "Your score is +24." looks ahead, though the model takes the plus sign for that.
    if not doubt.ruling.is_flagged and not (doubt.binding.owners.close and doubt.binding.naming.named):
        return None  # Read as a claim, it would still not be surely bound.
    first = max(0, stated.first - _MAX_TOKENS // 2)
    sentence = passage.quote(first, min(first + _MAX_TOKENS, len(passage.tokens)) - 1, doubt.binding.scene.text)
    scores = [models.entail(sentence, hypothesis) for hypothesis in hint["hypotheses"]]
    sums = [bias + sum(w * s for w, s in zip(weights, scores, strict=True)) for bias, *weights in hint["head"].values()]
    return dict(zip(hint["head"], softmax(sums), strict=True))


def row(doubt: Doubt, models: LocalModels) -> Probabilities:
    """Only for a name that no row has, which may be a nickname."""
    stranger = stranger_before(doubt.binding) if doubt.ruling.kind == "entity" else None
    if stranger is None:
        return None
    said, names = doubt.stated.passage.quote(*stranger, doubt.binding.scene.text), list(doubt.rows)
    nearest = (models.embed(names) @ models.embed([said])[0]).argsort()[-_SHORTLIST:]
    template = _WORDING["row"]["hint"]["template"]
    scores = {f"row_{n}": models.entail(template.format(names[n]), template.format(said)) for n in nearest}
    scores[NONE] = 0.0
    return dict(zip(scores, softmax(list(scores.values())), strict=True))


def column(doubt: Doubt, models: LocalModels) -> Probabilities:
    """By how near the figure's own words come to each column's meaning."""
    binding, hint = doubt.binding, _WORDING["column"]["hint"]
    if not binding.phrasing.clause or doubt.stated.figure.kind not in ("plain", "money") or len(doubt.columns) > 30:
        return None
    meanings = models.embed([candidate.meaning for candidate in doubt.columns.values()])
    nearness = meanings @ models.embed([" ".join(binding.phrasing.clause)])[0]
    scores = {f"column_{n}": hint["weight"] * float(cosine) for n, cosine in enumerate(nearness)}
    scores[NONE] = hint["weight"] * hint["none"]
    return dict(zip(scores, softmax(list(scores.values())), strict=True))


def abstain(doubt: Doubt, models: LocalModels) -> Probabilities:
    return None
