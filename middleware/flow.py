"""The order of one turn: route, cache, the app, grade, policy, store. Every entry point runs this."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from groundrule.errors import UsageError
from groundrule.grader import Report
from groundrule.grader.json_answers import is_json
from groundrule.middleware.correcting import corrected
from groundrule.middleware.grading import settled
from groundrule.middleware.jobs import Background, Job, Jobs, off_the_loop
from groundrule.middleware.policy import Handler, Policy, ambiguity, feedback_on, left_open_by, note_of, note_on
from groundrule.middleware.stages import Stage, Stages, logger, tracer, ungraded
from groundrule.middleware.turn import Draft, Reply, Turn


@dataclass
class Flow:
    stages: Stages
    policy: Policy
    background: Background
    app: Callable[[Turn], Any]
    """Returns a `Draft`, or under the async driver an awaitable of one."""
    attempts: int = 0

    def run(self) -> Jobs[Reply]:
        with tracer.start_as_current_span("groundrule", record_exception=False, set_status_on_exception=False) as span:
            span.set_attribute("groundrule.id", self.stages.id)
            try:
                reply = yield from self._answer()
            except BaseException as error:
                self.stages.faults.append(f"app: {type(error).__name__}")
                self._later(self.stages.log(verdict=None, action="none", attempts=self.attempts))
                raise
            reply = self._stamped(reply)
            span.set_attributes({"groundrule.verdict": reply.verdict or "", "groundrule.action": reply.action})
            self.stages.remember(reply)
            if "shadow" in self.stages.parts.modes.values():
                self._later(self._afterwards(reply))
            else:
                yield from self._afterwards(reply)
            return reply

    def _answer(self) -> Jobs[Reply]:
        stages, turn = self.stages, self.stages.turn
        if self._active("route"):
            yield from stages.route()
            turn.call = call = stages.call
            if self.policy.clarify and call and call.status != "complete" and call.question:
                return Reply(call.question, action="clarified", clarification=call.question)
        if self._active("cache") and (found := (yield from stages.look_up())):
            hit, report = found
            return Reply(hit.answer, report, hit=hit, extra=hit.metadata["extra"])

        draft = yield from self._draft(turn)
        reply = _reply_of(draft)
        if self._active("grade") and (draft.answer is not None or draft.unreadable):
            reply = yield from self._graded(draft)
            if self._active("policy"):
                with stages.timed("policy") as span:
                    reply = yield from self._apply_policy(reply)
                    span.set_attribute("groundrule.action", reply.action)
            if self._active("cache") and self._active("store"):
                yield from self._store(reply)
        return reply

    def _afterwards(self, reply: Reply) -> Jobs[None]:
        """The stages in shadow, and the logs."""
        stages, modes, draft = self.stages, self.stages.parts.modes, reply.draft
        if modes["route"] == "shadow":
            yield from stages.route()
        if modes["cache"] == "shadow":
            yield from stages.look_up()
        if modes["grade"] == "shadow" and draft and (draft.answer is not None or draft.unreadable):
            reply = yield from self._graded(draft)
            stages.remember(reply)
        all_active = self._active("cache") and self._active("grade") and self._active("store")
        if not all_active and "off" not in (modes["cache"], modes["store"]):
            yield from self._store(reply)
        outcome: dict[str, Any] = {"verdict": reply.verdict, "action": reply.action, "attempts": self.attempts}
        if modes["policy"] == "shadow" and reply.report:
            outcome["would"] = self._first_remedy(reply, reply.report)
        yield from stages.log(**outcome)

    def _draft(self, turn: Turn) -> Jobs[Draft]:
        self.attempts += 1
        with self.stages.timed("app"):
            draft: Draft = yield Job(lambda: self.app(turn), lambda: self.app(turn))
        self.stages.app_cost += draft.cost
        return settled(draft, self.stages.parts.grader.settings.dialect)

    def _graded(self, draft: Draft) -> Jobs[Reply]:
        if draft.unreadable or draft.answer is None:
            logger.warning("Turn %s was not graded: %s", self.stages.id, draft.unreadable)
            return replace(_reply_of(draft), report=ungraded(draft.answer or "", draft.unreadable or "No answer."))
        yield from self.stages.recall()
        report = yield from self.stages.grade(draft.answer, draft.results, self.stages.turn.asked_at)
        return replace(_reply_of(draft), report=report, results=self.stages.graded[-1][0].results)

    def _store(self, reply: Reply) -> Jobs[None]:
        if reply.draft and reply.report and reply.action in ("none", "retried") and not ambiguity(reply.report):
            yield from self.stages.store(reply.draft)

    def _apply_policy(self, reply: Reply) -> Jobs[Reply]:
        """A retry's own verdict decides what happens next, and after a correction the findings that are left do."""
        spent: set[str] = set()
        report = reply.report
        while True:
            assert report is not None
            ambiguous = ambiguity(report)
            reply = replace(reply, clarification=ambiguous[0] if ambiguous else None)
            remedy = self._remedy(reply, report, spent)
            if remedy == "retry":
                retried = yield from self._retried(reply, report)
                spent = spent - {"correct"} if retried else spent | {"retry"}
                reply, report = (retried, retried.report) if retried else (reply, report)
            elif remedy == "correct":
                spent.add("correct")
                reply, report = (yield from self._corrected(reply, report)) or (reply, report)
            elif callable(remedy):
                answer = yield _handling(remedy, self._stamped(reply))
                return reply if answer is None else replace(reply, answer=answer, action="custom")
            else:
                return self._worded(reply, report, remedy)

    def _remedy(self, reply: Reply, report: Report, spent: set[str]) -> str | Handler:
        if self.policy.blocks(report):
            return "block"
        ambiguous = ambiguity(report)
        if ambiguous and left_open_by(self.stages.turn.question, ambiguous[1]) and not _is_json(reply):
            return "clarify"
        if self.attempts > self.policy.retries:
            spent = spent | {"retry"}
        return next(each for each in self.policy.remedies_for(report) if callable(each) or each not in spent)

    def _first_remedy(self, reply: Reply, report: Report) -> str:
        remedy = self._remedy(reply, report, set())
        return "custom" if callable(remedy) else remedy

    def _retried(self, reply: Reply, report: Report) -> Jobs[Reply | None]:
        """None if the app broke or gave no answer this time: the answer in hand is not lost to that."""
        again = replace(self.stages.turn, feedback=feedback_on(report), previous=report.answer, results=None)
        try:
            draft = yield from self._draft(again)
        except Exception as error:
            self.stages.fault("retry", error)
            return None
        if draft.answer is None or draft.unreadable or not (yield from _fits(reply, draft.answer)):
            return None
        if draft.results is None:
            draft = replace(draft, results=reply.results, extra=draft.extra or reply.extra)
        retried = yield from self._graded(draft)
        if retried.verdict == "error":
            return None
        return replace(retried, action="retried", first_report=reply.first_report or report)

    def _corrected(self, reply: Reply, report: Report) -> Jobs[tuple[Reply, Report] | None]:
        """The reply, and a report of what is still in doubt."""
        earlier = self.stages.earlier
        made = corrected(report, earlier.texts) if earlier else None
        if made is None or not (yield from _fits(reply, made[0].answer)):
            return None
        whole, rest, corrections = made
        reply = replace(reply, answer=whole.answer, report=whole, first_report=reply.first_report or report)
        return _noted(replace(reply, action="corrected", corrections=corrections), note_of(corrections)), rest

    def _worded(self, reply: Reply, report: Report, remedy: str) -> Reply:
        if remedy == "block":
            return replace(reply, answer=self.policy.blocked_message, action="blocked", corrections=(), note=None)
        if remedy == "clarify":
            return replace(reply, answer=reply.clarification or "", action="clarified")
        if remedy == "annotate":
            return replace(_noted(reply, note_on(report)), action="corrected" if reply.corrections else "annotated")
        return reply

    def _stamped(self, reply: Reply) -> Reply:
        stages = self.stages
        return replace(reply, id=stages.id, call=stages.turn.call, attempts=self.attempts, faults=tuple(stages.faults))

    def _active(self, stage: Stage) -> bool:
        return self.stages.parts.modes[stage] == "active"

    def _later(self, jobs: Jobs[None]) -> None:
        if not self.background.start(jobs):
            logger.warning("Turn %s is not in the logs: too many turns are waiting in shadow.", self.stages.id)


def _reply_of(draft: Draft) -> Reply:
    return Reply(draft.answer or "", results=draft.results, extra=draft.extra, draft=draft)


def _is_json(reply: Reply) -> bool:
    return bool(reply.draft and (reply.draft.fits or is_json(reply.draft.answer or "")))


def _fits(reply: Reply, answer: str) -> Jobs[bool]:
    """Whether `answer` can stand in for the reply's without breaking the program that reads it."""
    if reply.draft and (fits := reply.draft.fits):
        return bool((yield Job(lambda: fits(answer))))
    return is_json(answer) or not _is_json(reply)


def _noted(reply: Reply, note: str) -> Reply:
    if _is_json(reply):
        return replace(reply, note=f"{reply.note}\n\n{note}" if reply.note else note)
    return replace(reply, answer=f"{reply.answer}\n\n{note}")


def _handling(handler: Handler, reply: Reply) -> Job:
    """The user's own function. What it raises is meant for the caller, and is let through."""

    def checked(answer: object) -> str | None:
        if inspect.iscoroutine(answer):
            answer.close()
            raise UsageError("The policy's function is async, so the app that it guards must be async too.")
        if answer is not None and not isinstance(answer, str):
            raise UsageError(f"The policy's function must return text or None, not {type(answer).__name__}.")
        return answer

    async def awaited() -> str | None:
        answer = await off_the_loop(lambda: handler(reply))
        return checked(await answer if inspect.isawaitable(answer) else answer)

    return Job(lambda: checked(handler(reply)), awaited)
