"""From a request to a call: ask, decide whether any function is sure enough, then read that one's arguments."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from groundrule.calibration import tempered
from groundrule.dispatcher import wording
from groundrule.dispatcher.arguments import choice_among, questions_for, read_arguments
from groundrule.dispatcher.asking import Interview, fits
from groundrule.dispatcher.call import ROUTE, Argument, Call, Candidate, Reason
from groundrule.dispatcher.embedded.route import RouteHint
from groundrule.dispatcher.spans import Request
from groundrule.dispatcher.tools import Tool
from groundrule.judge import Choice, ChoiceAnswer, Question
from groundrule.judge.steps import Steps

MAX_CANDIDATES = 10
EXAMPLES_SHOWN = 5
"""To a hosted judge. The embedded one uses them all."""
MAX_DESCRIPTION = 1_500
"""Characters of a function's description that a hosted judge reads."""


class Router:
    def __init__(
        self, tools: Sequence[Tool], question: str | None, thresholds: Mapping[str, float], *, embedded: bool
    ) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.question = question or wording.route_question()
        self.thresholds = thresholds
        self._embedded = embedded
        self._way_out = wording.way_out(self.tools)
        self._options = {tool.name: _described(tool) for tool in tools} | {self._way_out: wording.nothing_fits("route")}
        self._hint = RouteHint(tools, self._way_out)

    def route(self, request: Request) -> Steps[Call]:
        interview = Interview(request.text, limited=not self._embedded)
        question = Choice(self.question, self._options, hint=partial(self._hint.probabilities, request.text))
        question = yield from interview.shortlist(ROUTE, question, self._way_out)
        yield from interview.ask({ROUTE: question, **self._asked_ahead(question, request)})
        call = self._decide(request, choice_among(interview.answers, ROUTE, question.options))
        if call.name is not None:
            tool = self.tools[call.name]
            yield from interview.ask(questions_for(tool, request))
            call = replace(call, arguments=read_arguments(tool, request, interview.answers))
        return replace(call, model=interview.answers.model, usage=interview.answers.usage)

    def _asked_ahead(self, route: Choice, request: Request) -> dict[str, Question]:
        """Every function's questions, where they cost no more time: a hosted judge answers in parallel."""
        if self._embedded:
            return {}
        ahead: dict[str, Question] = {}
        for name in route.options:
            if name in self.tools and fits(questions := questions_for(self.tools[name], request)):
                ahead |= questions
        return ahead if fits({ROUTE: route, **ahead}) else {}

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
