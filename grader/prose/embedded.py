"""How the embedded judge reads prose.

It cannot tell whether a sentence follows from rows. So code finds the clauses that use words from nowhere, and the
judge says what kind of thing each one tells: a quotation, a cause, a motive, an event, or just the data in other words.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from groundrule import specs
from groundrule.grader.prose import cues
from groundrule.grader.prose.clauses import Clause
from groundrule.grader.prose.statements import Statement
from groundrule.judge import NONE, Choice, LocalModels
from groundrule.logistic import linear, sigmoid

_WORDING = specs.wording("grader/prose").questions["kind"]
_HINT = _WORDING["hint"]
# A new word this near to a label is another name for it ("crowd" for attendance), and one this far is a new subject.
_SAME_THING, _OTHER_THING = 0.7, 0.35
_MAX_NEW_WORDS, _MAX_LABELS, _MAX_NOVELTY = 12, 150, 4.0
# Words that end so mostly grade a thing. An invention names one.
_GRADING_WORD = re.compile(r"(?:ly|est|ier|ive|ous|ful|able|ible|less|ish)$")
_GRADING_WORD_WEIGHT = 0.4
_WORLDLINESS_SCALE = 5  # To about the size of the other signs.
# Scores stay within about 8 of the usual one. Where that cannot change the outcome, the slow model is not run.
_OUT_OF_REACH = 8 * sum(map(abs, _HINT["hypotheses"].values()))


@dataclass(frozen=True)
class Suspect:
    statement: Statement
    clause: Clause
    new_words: list[str]
    flourishes: int = 0
    """How often the rest of the answer puts the data in words of its own. In such a style, new words surprise less."""

    @property
    def text(self) -> str:
        return " ".join(self.clause.text.split())

    @property
    def is_mild(self) -> bool:
        """One odd word, or a two-word nickname for the owner of a figure."""
        nickname = self.statement.labels_a_figure(self.clause) and not cues.MAY_GIVE_A_CAUSE.match(self.text)
        return len(self.new_words) <= (2 if nickname else 1) and not self.cued_kind()

    def question(self, path: str) -> Choice:
        return Choice(_WORDING["instructions"].format(path=path), _WORDING["options"], partial(_read, self))

    def signs(self, models: LocalModels) -> dict[str, float]:
        """What code sees in the clause. The hint weighs these beside the hypotheses' scores."""
        has_a_voice = self.cued_kind() in ("quote", "motive")
        introduced = (re.search(rf"\b(?:an?|new) (?:\S+ )?{word}", self.text, re.IGNORECASE) for word in self.new_words)
        return {
            "novelty": max(self._novelty(models), has_a_voice),
            "worldly": _worldliness(self.text, models),
            "introduces": any(introduced),
            "flourishes": math.log1p(self.flourishes),
            "field": self.statement.vocabulary.names_a_field(self.text),
            "digits": self.statement.has_digits(self.clause),
            "compares": bool(cues.COMPARES.search(self.text)),
            "cause": self.cued_kind() == "cause",
            "time": bool(cues.MAY_GIVE_A_CAUSE.match(self.text)),
            "voice": has_a_voice,
        }

    def cued_kind(self) -> str | None:
        if self.statement.cue(cues.REPORTS_SPEECH, self.text):
            return "quote"
        if self.statement.cue(cues.TELLS_A_MOTIVE, self.text):
            return "motive"
        return "cause" if cues.GIVES_A_CAUSE.match(self.text) or cues.CAUSES.search(self.text) else None

    def _novelty(self, models: LocalModels) -> float:
        """About how many new things the clause names."""
        words = self.new_words[:_MAX_NEW_WORDS]
        labels = self.statement.vocabulary.topics[:_MAX_LABELS]
        nearness = (models.embed(words) @ models.embed(labels).T).max(axis=1, initial=0)
        newness = ((_SAME_THING - nearness) / (_SAME_THING - _OTHER_THING)).clip(0, 1)
        weights = [_GRADING_WORD_WEIGHT if _GRADING_WORD.search(word) else 1 for word in words]
        return min(float(newness @ weights), _MAX_NOVELTY)


def find_suspects(statements: Iterable[Statement]) -> list[Suspect]:
    """One odd word beside a figure is a turn of phrase, and no reading would make a finding of it."""
    odd = [Suspect(statement, *stranger) for statement in statements for stranger in statement.novel_words.items()]
    mild = [suspect.is_mild for suspect in odd]
    flourishes = sum(mild)
    return [
        replace(suspect, flourishes=flourishes - is_mild)
        for suspect, is_mild in zip(odd, mild, strict=True)
        if not (is_mild and suspect.statement.has_digits(suspect.clause))
    ]


def _worldliness(text: str, models: LocalModels) -> float:
    """How far the text leans toward words for what happens in the world, and away from words that colour a figure."""
    worldly, descriptive = (
        models.embed(_HINT["poles"][pole].split()).mean(axis=0) for pole in ("world", "description")
    )
    axis = worldly - descriptive
    return _WORLDLINESS_SCALE * float(models.embed([text])[0] @ axis / math.sqrt(axis @ axis))


def _read(suspect: Suspect, models: LocalModels) -> Mapping[str, float]:
    logit = _HINT["bias"] + linear(_HINT["signs"], suspect.signs(models))
    if abs(logit) < _OUT_OF_REACH:
        scores = {text: models.entail(suspect.text, text) - _HINT["usual_score"] for text in _HINT["hypotheses"]}
        logit += linear(_HINT["hypotheses"], scores)
    beyond_the_data = sigmoid(logit)
    kind = suspect.cued_kind() or (_uncued_kind(suspect, models) if logit > 0 else "event")
    return {kind: beyond_the_data, NONE: 1 - beyond_the_data}


def _uncued_kind(suspect: Suspect, models: LocalModels) -> str:
    """An event, unless the model finds something more particular."""
    if cues.MAY_GIVE_A_CAUSE.match(suspect.text) and not suspect.text.lower().startswith(("despite", "during")):
        return "cause"
    bars: dict[str, tuple[str, float]] = _HINT["kinds"]
    scores = {kind: models.entail(suspect.text, text) - bar for kind, (text, bar) in bars.items()} | {"event": 0.0}
    return max(scores, key=scores.__getitem__)
