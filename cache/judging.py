"""Asking the judge which stored question, if any, is the one asked."""

from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from groundrule.cache.likeness import chances
from groundrule.cache.reading import Reading
from groundrule.calibration import tempered
from groundrule.errors import JudgeError
from groundrule.judge import NONE, Choice, Judge, LocalModels
from groundrule.judge.steps import Ask, Steps
from groundrule.specs import wording


class Verdict(NamedTuple):
    by_entry: Mapping[str, float]
    some_fits: float
    """1 - P(none). Two entries that both fit split the vote between them, and this is not lowered by it."""


def ask_which(asked: Reading, stored: Mapping[str, Reading], judge: Judge, temperature: float) -> Steps[Verdict]:
    """`stored` is by entry id."""
    words = wording("cache").questions["pick"]
    # In the order of their ids, which are digests: the judge cannot tell which entry led the shortlist.
    ids = {f"stored_{number}": id for number, id in enumerate(sorted(stored), start=1)}
    options = {name: stored[id].text for name, id in ids.items()} | {NONE: words["none"]}

    def hint(models: LocalModels) -> Mapping[str, float]:
        return chances(models, asked, {name: stored[id] for name, id in ids.items()})

    questions = {"pick": Choice(words["instructions"], options, hint)}
    if judge.family != "local":
        # Hosted models lean to the first option. Asking again in reverse, with "none" first, cancels that.
        questions["pick_reversed"] = Choice(words["instructions"], dict(reversed(options.items())), hint)
    answers = yield Ask({"asked": asked.text}, questions)

    readings = []
    for name in questions:
        answer = answers.choice(name)
        if answer is None or NONE not in answer.probabilities:
            raise JudgeError("the judge did not say how likely it is that no entry fits")
        readings.append(tempered(answer.probabilities, temperature))
    mean = {option: fmean(reading.get(option, 0.0) for reading in readings) for option in options}
    # Rounded, because 1 - 0.07 falls short of a gate of 0.93 in floating point.
    return Verdict({id: mean[name] for name, id in ids.items()}, round(1 - mean[NONE], 6))
