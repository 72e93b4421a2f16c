"""From a request to a call: ask, decide whether any function is sure enough, then read that one's arguments."""

import heapq
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from groundrule.calibration import tempered
from groundrule.dispatcher import form, mood, wording
from groundrule.dispatcher.arguments import choice_among, questions_for, read_arguments
from groundrule.dispatcher.call import ROUTE, Argument, Call, Candidate, Reason
from groundrule.dispatcher.embedded.route import RouteHint
from groundrule.dispatcher.request import Request
from groundrule.dispatcher.tools import Tool
from groundrule.dispatcher.unread import accounted, questions_on_the_whole, with_unread
from groundrule.dispatcher.vocabulary import CUES
from groundrule.judge import Answers, Choice, ChoiceAnswer, LocalModels, Question
from groundrule.judge.hosted.splitting import MAX_OPTIONS
from groundrule.judge.steps import Ask, Steps
from groundrule.judge.wire import write_questions

MAX_CANDIDATES = 10
MAX_CALLS = 4
"""In one request."""
MAX_REQUEST_BYTES = 180_000
"""Jev takes 64k tokens a request. This leaves room for the state, and for text that is denser than English."""
_BYTES_A_QUESTION = 80
_SURE_OF_A_PART = 0.6
_OPENERS = "|".join(sorted(CUES["acting_verbs"] | CUES["asking_verbs"] | CUES["opening_a_request"] - {"i"}))
_JOINT = re.compile(rf"(?:;|[,.?!]? (?:and|then|also|plus)(?: then| also)?,?) (?=(?:{_OPENERS})\b)", re.IGNORECASE)


class Router:
    def __init__(
        self,
        tools: Sequence[Tool],
        question: str | None,
        thresholds: Mapping[str, float],
        models: LocalModels | None,
        fills_forms: bool = False,
    ) -> None:
        """`models` are the embedded judge's, if it is the judge."""
        self.tools = {tool.name: tool for tool in tools}
        self.question = question or wording.route_question()
        self.thresholds = thresholds
        self._way_out = wording.way_out(self.tools)
        self._options = {tool.name: wording.described(tool) for tool in tools}
        self._options[self._way_out] = wording.nothing_fits("route")
        self._hint = RouteHint(tools, self._way_out, models) if models else None
        self._fills_forms = fills_forms

    def warm(self) -> None:
        for known in (each.known for tool in self.tools.values() for each in tool.leaves if each.known):
            known.index()
        if self._hint:
            self._hint.warm()

    def route(self, request: Request) -> Steps[Call]:
        if self._fills_forms and self._fits_one_form:
            answers = yield form.ask(list(self.tools.values()), request, self.question)
            return self._written(request, answers)
        cuts = [0, *(at for joint in _JOINT.finditer(request.text) for at in joint.span()), len(request.text)]
        parts = [request.part(start, end) for start, end in zip(cuts[::2], cuts[1::2], strict=True)]
        calls: list[Call] = []
        for part in parts if 1 < len(parts) <= MAX_CALLS and all(part.words for part in parts) else ():
            calls.append((yield from self._route_one(part)))
            if calls[-1].name is None or calls[-1].tool.probability < _SURE_OF_A_PART:
                break
        else:
            if _are_separate(calls):
                return replace(calls[0], others=tuple(calls[1:]))
        call = yield from self._route_one(request)
        return replace(call, usage=sum((each.usage for each in calls), call.usage))

    def fill(self, call: Call, tool: Tool, request: Request, *, refining: bool = False) -> Steps[Call]:
        """The call, made one of this function with the arguments that the request states."""
        call = replace(call, tool=replace(call.tool, value=tool.name, omitted=False), reason=None, _target=tool)
        if self._fills_forms:
            answers = yield form.ask([tool], request, self.question, chosen=refining)
            written = form.written_in(answers, self.tools)
            values = written.calls[0] if written.calls else None
            call = replace(call, usage=call.usage + answers.usage)
            return self._checked(call, tool, values, written.unread, request)
        questions = questions_for(tool, request)
        if self._hint and questions:
            questions |= questions_on_the_whole(tool, request, call.tool.probability)
        answers = (yield Ask(request.text, questions)) if questions else Answers({}, call.model)
        call = replace(call, arguments=read_arguments(tool, request, answers), usage=call.usage + answers.usage)
        return accounted(call, tool, request, answers)

    def _route_one(self, request: Request) -> Steps[Call]:
        """A hosted judge shortlists by itself a Choice that is past its limits."""
        hint = self._hint
        question = Choice(self.question, self._options, (lambda _: hint.probabilities(request)) if hint else None)
        ahead = {} if hint or self._fills_forms else self._asked_ahead(question, request)
        answers = yield Ask(request.text, {ROUTE: question, **ahead})
        call = self._decide(request, choice_among(answers, ROUTE, question.options), answers)
        if call.name is None:
            return call
        tool = self.tools[call.name]
        if not ahead:
            return (yield from self.fill(call, tool, request))
        return accounted(replace(call, arguments=read_arguments(tool, request, answers)), tool, request, answers)

    def _written(self, request: Request, answers: Answers) -> Call:
        written = form.written_in(answers, self.tools)
        if not written.calls:
            return self._decide(request, ChoiceAnswer(self._way_out, {self._way_out: 1.0}), answers)
        first, *others = self._calls_in(written, request, answers)
        return replace(first, others=tuple(each for each in others if each.name))

    def _calls_in(self, written: form.Written, request: Request, answers: Answers) -> Iterator[Call]:
        for each in written.calls[:MAX_CALLS]:
            odds = {each.function: each.probability, self._way_out: 1 - each.probability}
            call = self._decide(request, ChoiceAnswer(each.function, odds), answers)
            yield self._checked(call, self.tools[call.name], each, written.unread, request) if call.name else call

    def _checked(
        self, call: Call, tool: Tool, written: form.WrittenCall | None, unread: Sequence[str], request: Request
    ) -> Call:
        values = {each.name: each.value for each in written.arguments} if written else {}
        call = replace(call, arguments=form.checked_arguments(tool, values, request))
        dropped = [str(values[path]) for path in form.dropped(tool, values, call.arguments)]
        found = (re.search(re.escape(words), request.text, re.IGNORECASE) for words in (*unread, *dropped) if words)
        return with_unread(call, request, [match.span() for match in found if match], lost=len(dropped))

    @cached_property
    def _fits_one_form(self) -> bool:
        schemas = (form.schema_of(each) for tool in self.tools.values() for each in tool.leaves)
        return len(json.dumps([self._options, *schemas], ensure_ascii=False).encode()) < MAX_REQUEST_BYTES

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

    def _decide(self, request: Request, answer: ChoiceAnswer, answers: Answers) -> Call:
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
        call = Call(request.text, route, candidates, reason=reason, model=answers.model, usage=answers.usage)
        if reason is None:
            tool, route = self.tools[answer.choice], replace(route, value=answer.choice, omitted=False)
            # Whatever a judge says, words that may not be a command run nothing unconfirmed.
            return replace(call, tool=route, _target=tool, _confirm=mood.is_doubted(tool, request.text) or None)
        offered = ranked[: {"two_fit": 2, "under_floor": 1}.get(reason)] or list(self.tools)[:MAX_CANDIDATES]
        return replace(call, _offered=tuple(self.tools[name] for name in offered))

    def _reason_to_abstain(self, choice: str, candidates: Sequence[Candidate]) -> Reason | None:
        if choice == self._way_out:
            return "nothing_fits"
        best, *others = (round(candidate.probability, 6) for candidate in candidates)
        if others and round(abs(best - others[0]), 6) < self.thresholds["margin"]:
            return "two_fit"
        floor = self.tools[choice].floor
        return "under_floor" if best < (self.thresholds["floor"] if floor is None else floor) else None


def _are_separate(calls: Sequence[Call]) -> bool:
    """Parts that name one function and agree on its arguments are one request."""
    stated = [(path, str(value)) for call in calls for path, value in call.stated.items()]
    return len({call.name for call in calls}) > 1 or len(set(stated)) > len(dict(stated))


def _size(question: Question) -> int:
    return len(json.dumps(write_questions({"": question}), ensure_ascii=False).encode()) + _BYTES_A_QUESTION
