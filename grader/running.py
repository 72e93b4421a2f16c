"""Running the checks on one case, with their questions put to the judge together."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from groundrule import specs
from groundrule.errors import JudgeError, UsageError
from groundrule.grader.check import Case, Check, Inquiry, Outcome, repeats
from groundrule.grader.report import JudgeUse
from groundrule.judge import Answers, Usage
from groundrule.judge.steps import Ask, Steps

MAX_CALLS = 3
"""A later call is only for what depends on an earlier one, as a repair does."""

logger = logging.getLogger("groundrule")
T = TypeVar("T")


def run_checks(checks: Sequence[Check], case: Case) -> Steps[tuple[Outcome, list[str], JudgeUse | None]]:
    """What the checks found together, which of them broke, and what the judge cost."""
    broken: list[str] = []
    skipped: list[str] = []
    calls: list[tuple[Answers, int]] = []
    states: list[Inquiry | Outcome] = [_guarded(check, partial(check, case), broken) or Outcome() for check in checks]
    while inquiries := [state for state in states if isinstance(state, Inquiry)]:
        questions = {name: question for inquiry in inquiries for name, question in inquiry.questions.items()}
        answers = None
        if case.judge and questions and not skipped and len(calls) < MAX_CALLS:
            try:
                answers = yield Ask({k: v for inquiry in inquiries for k, v in inquiry.state.items()}, questions)
                calls.append((answers, len(questions)))
            except JudgeError as error:
                logger.warning("The judge failed, so the answer was graded without it: %s", error)
                what = "second reading was" if calls else "readings were"
                skipped.append(f"The judge's {what} skipped, and the checks ran without it: {error}")
        for n, (check, state) in enumerate(zip(checks, states, strict=True)):
            if isinstance(state, Inquiry):
                conclude = partial(state.conclude, answers if state.questions else None)
                states[n] = _guarded(check, conclude, broken) or Outcome()
    whole = _together([state for state in states if isinstance(state, Outcome)])
    whole.skipped[:0] = skipped
    return whole, broken, _use(case, calls)


def _together(outcomes: list[Outcome]) -> Outcome:
    whole = Outcome()
    outranked = {kind for outcome in outcomes for kind in outcome.outranks_keywords}
    for outcome in outcomes:
        for finding in outcome.findings:
            if finding.kind not in outranked or finding not in outcome.by_keywords:
                whole.findings.append(finding)
            elif finding.severity == "fail":  # Text can steer a model, so what was surely wrong stays in sight.
                whole.findings.append(finding.model_copy(update={"severity": "review"}))
        whole.claims += outcome.claims
        whole.skipped += outcome.skipped
        whole.notes += outcome.notes
    fallbacks = (finding for outcome in outcomes for finding in outcome.fallbacks)
    whole.findings += [one for one in fallbacks if not any(repeats(one, other) for other in whole.findings)]
    return whole


def _use(case: Case, calls: list[tuple[Answers, int]]) -> JudgeUse | None:
    if case.judge is None or not calls:
        return None
    return JudgeUse(
        model=calls[0][0].model,
        question_version=specs.wording("grader").version,
        calibrated=case.judge.family != "chat",
        questions=sum(asked for _, asked in calls),
        **vars(sum((answers.usage for answers, _ in calls), Usage())),
    )


def _guarded(check: Check, step: Callable[[], T], broken: list[str]) -> T | None:
    """A check that breaks does not take the others down."""
    try:
        return step()
    except UsageError:
        raise
    except Exception as error:
        name = getattr(check, "__name__", type(check).__name__)
        logger.exception("The check %s broke", name)
        broken.append(f"The check {name} broke with {type(error).__name__}.")
        return None
