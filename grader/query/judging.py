"""Putting a doubt to the judge, and reading its reply."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from groundrule import specs
from groundrule.calibration import temperature_for, tempered
from groundrule.grader.query.issues import Issue, JudgeQuestion
from groundrule.grader.report import Severity
from groundrule.judge import NONE, Choice, ChoiceAnswer, LocalModels
from groundrule.logistic import sigmoid


def question_for(for_judge: JudgeQuestion) -> Choice:
    wording = specs.wording("grader/query").questions[for_judge.wording]
    options = {option: meaning.format_map(for_judge.blanks) for option, meaning in wording["options"].items()}
    hint = partial(_same_or_different, wording["local"], for_judge) if "local" in wording else _abstain
    return Choice(wording["instructions"].format_map(for_judge.blanks), options, hint)


def _abstain(models: LocalModels) -> None:
    return None


def _same_or_different(
    local: Mapping[str, Any], for_judge: JudgeQuestion, models: LocalModels
) -> dict[str, float] | None:
    """Two names of one thing entail each other. Two things of one kind do not, yet lie close as vectors."""
    value, candidates = for_judge.blanks["value"], for_judge.blanks["words"].split(", ")
    vectors = models.embed([value, *candidates])
    nearness, words = max(zip(map(float, vectors[1:] @ vectors[0]), candidates, strict=True))
    one, other = local["hypothesis"].format(words), local["hypothesis"].format(value)
    scores = models.entail(one, other), models.entail(other, one)
    # A word may stand for a wider or a narrower value. A capital makes it the name of a value, and no other will do.
    is_a_name = not words.islower()
    same = sigmoid(local["slope"] * ((min if is_a_name else max)(scores) - local["bar"]))
    of_a_kind = is_a_name or (nearness >= local["nearness"] and max(scores) < local["apart"])
    return {"same": same, "different": 1 - same, NONE: 0.0} if of_a_kind or same > 0.5 else None


def settle(issue: Issue, answer: ChoiceAnswer | None, thresholds: Mapping[str, float]) -> tuple[Severity | None, bool]:
    """The severity of the finding, if there is to be one, and whether the matter was left unchecked."""
    if answer is None or issue.for_judge is None:
        return issue.severity, issue.severity is None
    probabilities = dict(tempered(answer.probabilities, temperature_for("query", thresholds)))
    problem = round(probabilities.pop(issue.for_judge.problem, 0.0), 6)
    if problem >= thresholds["query_sure"] and issue.for_judge.can_fail:
        return "fail", False
    if problem >= thresholds["query_leaning"]:
        return "review", False
    probabilities.pop(NONE, None)
    return None, round(sum(probabilities.values()), 6) < thresholds["query_leaning"]
