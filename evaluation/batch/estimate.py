"""What a run would ask of its judge, found by grading with a judge that only counts."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from groundrule.evaluation.batch.checkpoint import Checkpoint
from groundrule.evaluation.batch.entries import Entry
from groundrule.evaluation.batch.job import Job
from groundrule.grader.render.wording import counted
from groundrule.judge import Answers, Judge, Question, State, wire
from groundrule.judge.hosted.chat import PREFIX as CHAT_PREFIX
from groundrule.judge.litellm_loader import load_litellm

_BYTES_A_TOKEN = 3.7
_TOKENS_AROUND_A_QUESTION = 20
_TOKENS_A_CHAT_ANSWER = 30
_JEV_DOLLARS_AN_INPUT_TOKEN = 0.042 / 1_000_000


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

    def __str__(self) -> str:
        cost = "unknown, as the model has no listed price" if self.cost is None else f"about ${self.cost:,.4f}"
        return (
            f"{counted(self.records, 'record')}: {self.unreadable:,} unreadable, {self.checkpointed:,} done before.\n"
            f"Judge `{self.judge}`: {counted(self.calls, 'call')}, with {counted(self.questions, 'question')} "
            f"and about {self.input_tokens:,} input tokens.\n"
            f"Cost: {cost}. Nothing was sent."
        )


class _CountingJudge:
    def __init__(self, judge: Judge, estimate: Estimate) -> None:
        self.name, self.family = judge.name, judge.family
        self._estimate = estimate

    def ask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        size = len(json.dumps([wire.plain(state), wire.write_questions(questions)], ensure_ascii=False).encode())
        self._estimate.calls += 1
        self._estimate.questions += len(questions)
        self._estimate.input_tokens += round(size / _BYTES_A_TOKEN) + _TOKENS_AROUND_A_QUESTION * len(questions)
        return Answers({}, self.name)

    async def aask(self, state: State, questions: Mapping[str, Question]) -> Answers:
        return self.ask(state, questions)


def estimate_run(entries: Iterable[Entry], job: Job, checkpoint: Checkpoint | None = None) -> Estimate:
    judge = job.grader.judge
    estimate = Estimate(judge.name if judge else "none")
    counting = replace(job, judge=_CountingJudge(judge, estimate) if judge else "none", cards=False)
    try:
        counting.check()
        for entry in entries:
            (graded,) = counting([(entry, checkpoint.find(entry) if checkpoint else None)])
            estimate.records += 1
            estimate.unreadable += graded.verdict == "error"
            estimate.checkpointed += graded.resumed
    finally:
        counting.close()
    if judge and judge.family != "local":
        estimate.cost = _cost(judge, estimate)
    return estimate


def _cost(judge: Judge, estimate: Estimate) -> float | None:
    if judge.family == "jev" and "jev" in judge.name:
        return estimate.input_tokens * _JEV_DOLLARS_AN_INPUT_TOKEN
    # The table that ships with litellm. Its price functions would call a self-hosted model's server.
    model, prices = judge.name.removeprefix(CHAT_PREFIX), load_litellm().model_cost
    price = prices.get(model) or prices.get(model.partition("/")[2]) or {}
    if "input_cost_per_token" not in price:
        return None
    output_tokens = _TOKENS_A_CHAT_ANSWER * estimate.questions if judge.family == "chat" else 0
    return float(
        estimate.input_tokens * price["input_cost_per_token"] + output_tokens * price.get("output_cost_per_token", 0)
    )
