"""Putting a doubt to the judge, and reading its reply."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from groundrule import specs
from groundrule.calibration import tempered
from groundrule.grader.query.doubts import Doubt, Referral
from groundrule.grader.report import Severity
from groundrule.judge import NONE, Choice, ChoiceAnswer, LocalModels

MAX_LOCAL_CHARACTERS = 400
"""The embedded judge abstains on a longer question, which it reads slowly and badly."""


def question_for(referral: Referral, asked: str) -> Choice:
    wording = specs.wording("grader/query").questions[referral.wording]
    options = {option: meaning.format_map(referral.blanks) for option, meaning in wording["options"].items()}
    hint = partial(_hint, wording.get("local"), referral, asked)
    return Choice(wording["instructions"].format_map(referral.blanks), options, hint)


def _hint(
    local: Mapping[str, Any] | None, referral: Referral, asked: str, models: LocalModels
) -> dict[str, float] | None:
    """One entailment score, as the odds of one option against another."""
    if local is None or len(asked) > MAX_LOCAL_CHARACTERS:
        return None
    score = max(models.entail(asked, hypothesis.format_map(referral.blanks)) for hypothesis in local["hypotheses"])
    entailed = 1 / (1 + math.exp(-local["slope"] * (score - local["bar"])))
    return {local["entailed"]: entailed, local["otherwise"]: 1 - entailed, NONE: 0.0}


def settle(doubt: Doubt, answer: ChoiceAnswer | None, thresholds: Mapping[str, float]) -> tuple[Severity | None, bool]:
    """The severity of the finding, if there is to be one, and whether the matter was left unchecked."""
    if answer is None or doubt.referral is None:
        return doubt.severity, doubt.severity is None
    probabilities = dict(tempered(answer.probabilities, thresholds.get("temperature", 1.0)))
    problem = round(probabilities.pop(doubt.referral.problem, 0.0), 6)
    if problem >= thresholds["query_sure"] and doubt.referral.can_fail:
        return "fail", False
    if problem >= thresholds["query_leaning"]:
        return "review", False
    probabilities.pop(NONE, None)
    return None, round(sum(probabilities.values()), 6) < thresholds["query_leaning"]
