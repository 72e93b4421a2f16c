"""How the embedded judge reads a question that has no hint: the state is the premise, each option a hypothesis."""

from collections.abc import Mapping, Sequence

from groundrule.judge.questions import NONE, Choice, LocalModels, Noul, Score, State
from groundrule.judge.wire import plain
from groundrule.logistic import sigmoid, softmax

# Entailment is the slow model, so embeddings choose which options it reads.
_SHORTLIST = 5


def read_choice(models: LocalModels, state: State, question: Choice) -> Mapping[str, float]:
    premise = _premise(state)
    # The wording that the model was trained on, down to the missing full stop.
    hypotheses = {
        name: text or f"This example is about {name}" for name, text in question.options.items() if name != NONE
    }
    names = list(hypotheses)
    if len(names) > _SHORTLIST:
        nearness = models.embed(list(hypotheses.values())) @ models.embed([premise])[0]
        names = [names[index] for index in nearness.argsort()[-_SHORTLIST:]]
    scores = {name: models.entail(premise, hypotheses[name]) for name in names}
    if NONE in question.options:  # The model cannot read "none of these", so that option has a fixed score.
        scores[NONE] = 0.0
    return softmax(scores)


def read_noul(models: LocalModels, state: State, question: Noul) -> float:
    premise = _premise(state)
    yes = models.entail(premise, question.true or question.instructions)
    no = models.entail(premise, question.false) if question.false else 0.0
    return sigmoid(yes - no)


def read_score(models: LocalModels, state: State, question: Score) -> Sequence[float]:
    premise = _premise(state)
    return list(softmax({n: models.entail(premise, level) for n, level in enumerate(question.levels)}).values())


def _premise(state: State) -> str:
    return _in_words(plain(state))


def _in_words(value: object) -> str:
    """The model was trained on prose, and reads JSON's punctuation badly."""
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_in_words(item)}" for key, item in value.items())
    return ", ".join(map(_in_words, value)) if isinstance(value, list) else str(value)
