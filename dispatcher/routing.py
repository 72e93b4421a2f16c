"""From a request to a call: ask, decide whether any function is sure enough, then read that one's arguments."""

import heapq
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from groundrule.calibration import tempered
from groundrule.dispatcher import wording
from groundrule.dispatcher.arguments import choice_among, questions_for, read_arguments
from groundrule.dispatcher.call import ROUTE, Argument, Call, Candidate, Reason
from groundrule.dispatcher.embedded.route import RouteHint
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Tool
from groundrule.judge import Choice, ChoiceAnswer, LocalModels, Question
from groundrule.judge.hosted.splitting import MAX_OPTIONS
from groundrule.judge.steps import Ask, Steps
from groundrule.judge.wire import write_questions

MAX_CANDIDATES = 10
EXAMPLES_SHOWN = 5
"""To a hosted judge. The embedded one uses them all."""
MAX_DESCRIPTION = 1_500
"""Characters of a function's description that a hosted judge reads."""
MAX_REQUEST_BYTES = 180_000
"""Jev takes 64k tokens a request. This leaves room for the state, and for text that is denser than English."""
_BYTES_A_QUESTION = 80


class Router:
    def __init__(
        self, tools: Sequence[Tool], question: str | None, thresholds: Mapping[str, float], models: LocalModels | None
    ) -> None:
        """`models` are the embedded judge's, if it is the judge."""
        self.tools = {tool.name: tool for tool in tools}
        self.question = question or wording.route_question()
        self.thresholds = thresholds
        self._way_out = wording.way_out(self.tools)
        self._options = {tool.name: _described(tool) for tool in tools} | {self._way_out: wording.nothing_fits("route")}
        self._hint = RouteHint(tools, self._way_out, models) if models else None

    def warm(self) -> None:
        if self._hint:
            self._hint.index()

    def route(self, request: Request) -> Steps[Call]:
        """A hosted judge shortlists by itself a Choice that is past its limits."""
        hint = self._hint
        question = Choice(self.question, self._options, (lambda _: hint.probabilities(request.text)) if hint else None)
        ahead = {} if hint else self._asked_ahead(question, request)
        answers = yield Ask(request.text, {ROUTE: question, **ahead})
        call = self._decide(request, choice_among(answers, ROUTE, question.options))
        call = replace(call, model=answers.model, usage=answers.usage)
        if call.name is None:
            return call
        tool = self.tools[call.name]
        if not ahead and (questions := questions_for(tool, request)):
            answers = yield Ask(request.text, questions)
            call = replace(call, usage=call.usage + answers.usage)
        return replace(call, arguments=read_arguments(tool, request, answers))

    def _asked_ahead(self, route: Choice, request: Request) -> dict[str, Question]:
        """Every function's questions, if one request can carry them: a hosted judge answers them in parallel."""
        if len(route.options) > MAX_OPTIONS:
            return {}
        ahead: dict[str, Question] = {}
        size = _size(route)
        for tool in self.tools.values():
            questions = questions_for(tool, request)
            size += sum(map(_size, questions.values()))
            if size > MAX_REQUEST_BYTES:
                return {}
            ahead |= questions
        return ahead

    def _decide(self, request: Request, answer: ChoiceAnswer) -> Call:
        probabilities = tempered(answer.probabilities, self.thresholds["temperature"])
        # Rounding can leave the judge's choice a hair under another option, and the choice is the one to trust.
        ranked = heapq.nlargest(
            MAX_CANDIDATES,
            (name for name in probabilities if name in self.tools),
            key=lambda name: (name == answer.choice, probabilities[name]),
        )
        candidates = tuple(Candidate(name, probabilities[name]) for name in ranked)
        reason = self._reason_to_abstain(answer.choice, candidates)
        route = Argument(ROUTE, distribution=probabilities, decisions={ROUTE: probabilities[answer.choice]})
        if reason is None:
            route = replace(route, value=answer.choice, omitted=False)
            return Call(request.text, route, candidates, _target=self.tools[answer.choice])
        offered = ranked[: {"two_fit": 2, "under_floor": 1}.get(reason)] or list(self.tools)[:MAX_CANDIDATES]
        return Call(request.text, route, candidates, reason=reason, _offered=tuple(self.tools[n] for n in offered))

    def _reason_to_abstain(self, choice: str, candidates: Sequence[Candidate]) -> Reason | None:
        if choice == self._way_out:
            return "nothing_fits"
        best, *others = (round(candidate.probability, 6) for candidate in candidates)
        if others and round(abs(best - others[0]), 6) < self.thresholds["margin"]:
            return "two_fit"
        floor = self.tools[choice].floor
        return "under_floor" if best < (self.thresholds["floor"] if floor is None else floor) else None


def _described(tool: Tool) -> str:
    examples = "; ".join(f'"{example}"' for example in tool.examples[:EXAMPLES_SHOWN])
    shown = wording.WORDING.questions["route"]["examples"].format(examples=examples) if examples else ""
    return (tool.description + shown)[:MAX_DESCRIPTION]


def _size(question: Question) -> int:
    return len(json.dumps(write_questions({"": question}), ensure_ascii=False).encode()) + _BYTES_A_QUESTION
