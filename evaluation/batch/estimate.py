"""What a run would ask of its judge, found by grading with a judge that only counts."""

import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace

from groundrule.evaluation.batch.checkpoint import Checkpoint
from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.job import Job
from groundrule.grader.render.wording import counted
from groundrule.judge import Answers, Judge, Question, State, local_models, wire
from groundrule.judge.hosted.chat import PREFIX as CHAT_PREFIX
from groundrule.judge.hosted.client import DOLLARS_AN_INPUT_TOKEN
from groundrule.judge.hosted.splitting import BYTES_A_TOKEN, TOKENS_A_QUESTION
from groundrule.judge.litellm_loader import load_litellm
from groundrule.judge.questions import Form

_TOKENS_A_CHAT_ANSWER = 30
_TOKENS_A_FORM = 200


@dataclass
class Estimate:
    judge: str
    records: int = 0
    unreadable: int = 0
    checkpointed: int = 0
    calls: int = 0
    questions: int = 0
    input_tokens: int = 0
    cost: float | None = 0.0
    """In US dollars, or None if the model's price is not known."""
    output_tokens: int = 0
    escalate: "Estimate | None" = None
    """The second judge's. Its `records` are those that go on: after a hosted first judge, all that might."""

    def __str__(self) -> str:
        lines = [
            f"{counted(self.records, 'record')}: {self.unreadable:,} unreadable, {self.checkpointed:,} done before.",
            f"Judge `{self.judge}`: {self._asked}",
        ]
        costs = [self.cost]
        if second := self.escalate:
            lines.append(f"Then `{second.judge}`, on up to {counted(second.records, 'record')}: {second._asked}")
            costs.append(second.cost)
        known = sum(filter(None, costs))
        cost = "unknown, as the model has no listed price" if None in costs else f"about ${known:,.4f}"
        return "\n".join([*lines, f"Cost: {cost}. Nothing was sent."])

    @property
    def _asked(self) -> str:
        return (
            f"{counted(self.calls, 'call')}, with {counted(self.questions, 'question')} "
            f"and about {self.input_tokens:,} input tokens."
        )


class _CountingJudge:
    """With `asks`, the real judge answers too."""

    def __init__(self, judge: Judge, estimate: Estimate, *, asks: bool = False) -> None:
        self.name, self.family, self.fills_forms = judge.name, judge.family, getattr(judge, "fills_forms", False)
        self.models = local_models(judge) if asks else None
        self._estimate, self._real = estimate, judge if asks else None

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        size = len(json.dumps([wire.plain(state), wire.write_questions(questions)], ensure_ascii=False).encode())
        forms = sum(isinstance(question, Form) for question in questions.values())
        # A chat model gets a request for each form, and one for all other questions.
        self._estimate.calls += forms + (len(questions) > forms)
        self._estimate.questions += len(questions)
        self._estimate.input_tokens += round(size / BYTES_A_TOKEN) + TOKENS_A_QUESTION * len(questions)
        if self.family == "chat":
            self._estimate.output_tokens += _TOKENS_A_FORM * forms + _TOKENS_A_CHAT_ANSWER * (len(questions) - forms)
        return self._real.ask(state, questions) if self._real else Answers({}, self.name)

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        return self.ask(state, questions)


def estimate_run(entries: Iterable[Entry], job: Job, checkpoint: Checkpoint | None = None) -> Estimate:
    judge, second = job.grader.judge, job.grader.escalate
    estimate = Estimate(judge.name if judge else "none", escalate=Estimate(second.name) if second else None)
    # Which answers go on depends on what the first judge says, and only one on this machine can be asked for free.
    is_free = judge is None or judge.family == "local"
    first = _CountingJudge(judge, estimate, asks=is_free and second is not None) if judge else "none"
    then = _CountingJudge(second, estimate.escalate) if second and estimate.escalate else None
    jobs = [replace(job, judge=first, escalate=then if is_free else None, cards=False)]
    if then and not is_free:
        jobs.append(replace(job, judge=then, escalate=None, calibration=None, cards=False))
    with ExitStack() as stack:
        for counting in jobs:
            stack.callback(counting.close)
            counting.check()
        for entry in entries:
            before = estimate.escalate.calls if estimate.escalate else 0
            (graded,), *_ = [counting([(entry, checkpoint.find(entry) if checkpoint else None)]) for counting in jobs]
            estimate.records += 1
            estimate.unreadable += graded.verdict == "error"
            estimate.checkpointed += graded.resumed
            if estimate.escalate:
                estimate.escalate.records += estimate.escalate.calls > before
    for each, part in ((judge, estimate), (second, estimate.escalate)):
        if each and part and each.family != "local":
            part.cost = _cost(each, part)
    return estimate


def _cost(judge: Judge, estimate: Estimate) -> float | None:
    if judge.family == "jev" and "jev" in judge.name:
        return estimate.input_tokens * DOLLARS_AN_INPUT_TOKEN
    # The table that ships with litellm. Its price functions would call a self-hosted model's server.
    model, prices = judge.name.removeprefix(CHAT_PREFIX), load_litellm().model_cost
    price = prices.get(model) or prices.get(model.partition("/")[2]) or {}
    if "input_cost_per_token" not in price:
        return None
    return float(
        estimate.input_tokens * price["input_cost_per_token"]
        + estimate.output_tokens * price.get("output_cost_per_token", 0)
    )
