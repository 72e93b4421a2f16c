"""The pipeline's front door."""

import math
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from dataclasses import replace
from typing import Any, cast, get_args, overload

from groundrule import specs
from groundrule.cache import SemanticCache
from groundrule.dispatcher import Dispatcher
from groundrule.errors import InputError, JudgeError, UsageError
from groundrule.grader import Grader, Report
from groundrule.grader.records import Record
from groundrule.judge import JudgeLike, warm
from groundrule.middleware import jobs, wrapper
from groundrule.middleware.flow import Flow
from groundrule.middleware.logs import LogLike, Sink, sinks_of
from groundrule.middleware.policy import MAX_RETRIES, Policy, Remedies, read_remedies
from groundrule.middleware.stages import Mode, Parts, Stage, Stages, logger
from groundrule.middleware.turn import Draft, Reply, Turn


class Pipeline:
    """Routes a question, looks it up, runs the app, grades the answer, applies the policy and stores what passed.

    Use it as a decorator, or give it to `GroundruleMiddleware`. One pipeline serves any number of threads and tasks.
    `on_fail` and `on_review` take "report", "annotate", "correct", "retry", "block", a function, or a list to try in
    order. `mode` is "active", "shadow" or "off", for all stages or by stage. `deadline` is the most seconds that our
    stages add to one answer. `escalate` is a second judge, for the answers that the first leaves in doubt.
    """

    def __init__(
        self,
        judge: JudgeLike = None,
        *,
        escalate: JudgeLike = None,
        grader: Grader | None = None,
        dispatcher: Dispatcher | None = None,
        cache: SemanticCache | None = None,
        on_fail: Remedies = "annotate",
        on_review: Remedies = "report",
        retries: int = 1,
        clarify: bool = False,
        fail_closed: bool = False,
        blocked_message: str | None = None,
        mode: Mode | Mapping[Stage, Mode] = "active",
        deadline: float = 20.0,
        decision_log: LogLike = None,
        record_log: LogLike = None,
    ) -> None:
        if (judge is not None or escalate is not None) and grader is not None:
            raise UsageError("Give `judge` and `escalate`, or `grader`, not both: a grader has its own judges.")
        if not isinstance(retries, int) or not 0 <= retries <= MAX_RETRIES:
            raise UsageError(f"`retries` must be a whole number from 0 to {MAX_RETRIES}, not {retries!r}.")
        if not isinstance(deadline, int | float) or not 0 < deadline < math.inf:
            raise UsageError(f"`deadline` must be a positive number of seconds, not {deadline!r}.")
        if cache is not None and not isinstance(cache, SemanticCache):
            raise UsageError(f"`cache` must be a `SemanticCache`, not {type(cache).__name__}.")
        self.grader, self.dispatcher, self.cache = grader or Grader(judge, escalate=escalate), dispatcher, cache
        self.modes = _modes(mode, routes=dispatcher is not None, caches=cache is not None)
        self.deadline = deadline
        self._policy = Policy(
            on_fail=read_remedies("on_fail", on_fail),
            on_review=read_remedies("on_review", on_review),
            retries=retries,
            fail_closed=fail_closed,
            clarify=clarify,
            blocked_message=blocked_message or specs.words("middleware")["blocked"],
        )
        sinks = sinks_of(decision_log), sinks_of(record_log)
        self._parts = Parts(self.grader, dispatcher, cache, self.modes, deadline, *sinks)
        self._background = jobs.Background()

    @overload
    def __call__(
        self, app: Callable[..., Awaitable[Any]], *, ignore: Collection[str] = (), name: str | None = None
    ) -> Callable[..., Coroutine[Any, Any, Reply]]: ...
    @overload
    def __call__(
        self, app: Callable[..., Any], *, ignore: Collection[str] = (), name: str | None = None
    ) -> Callable[..., Reply]: ...
    @overload
    def __call__(
        self, *, ignore: Collection[str] = (), name: str | None = None
    ) -> Callable[[Callable[..., Any]], Callable[..., Any]]: ...
    def __call__(
        self, app: Callable[..., Any] | None = None, *, ignore: Collection[str] = (), name: str | None = None
    ) -> Any:
        """Wrap a function, sync or async, from a question to an answer. The wrapped function returns a `Reply`.

        The function's other arguments are part of the cache key, except those named in `ignore`. A closure, a bound
        method or a partial shares answers with other processes only if it is given a `name`.
        """
        if app is None:
            return lambda app: wrapper.wrap(self, app, ignore, name)
        return wrapper.wrap(self, app, ignore, name)

    def run(self, app: Callable[[Turn], Draft], turn: Turn) -> Reply:
        """One turn, for an entry point of your own."""
        return jobs.run(Flow(Stages(self._parts, turn), self._policy, self._background, app).run())

    async def arun(self, app: Callable[[Turn], Awaitable[Draft]], turn: Turn) -> Reply:
        return await jobs.arun(Flow(Stages(self._parts, turn), self._policy, self._background, app).run())

    async def agrade(self, record: Record, scope: str | None = None, *, dialect: str | None = None) -> Report:
        """Only the grade stage, with its deadline and its logs, for an answer that was made elsewhere.

        `dialect` is that of its SQL, if not the grader's. Raises `InputError` if the record cannot be read.
        """
        parts = replace(self._parts, grader=self.grader._in_dialect(dialect)) if dialect else self._parts
        stages = Stages(parts, Turn(record.question, scope))
        report = await jobs.arun(stages.grade(record.answer, record.results, record.asked_at))
        await jobs.arun(stages.log(verdict=report.verdict, action="none", attempts=0))
        if report.error and not stages.faults:
            raise InputError(report.error)
        return report

    @property
    def reports(self) -> bool:
        """Whether a reply waits for its verdict."""
        return self.modes["grade"] == "active"

    @property
    def holds_streams(self) -> bool:
        """Whether the policy may take back words, so that a stream must wait for its verdict."""
        return self.modes["policy"] == "active" and self._policy.rewrites

    @property
    def fails_closed(self) -> bool:
        return self.modes["policy"] == "active" and self._policy.fail_closed

    def observe(self, listener: Sink) -> None:
        """Also give each entry of the decision log to this function, which must not block."""
        self._parts.listeners.append(listener)

    def warm(self) -> None:
        """Load the judges' models now. Otherwise the first turn spends its deadline on that.

        A judge that cannot be loaded is a warning here, as it is in a turn.
        """
        try:
            for judge in (part.judge for part in (self.grader, self.dispatcher, self.cache) if part is not None):
                warm(judge)
            warm(self.grader.escalate)
        except JudgeError as error:
            logger.warning("The judge is not ready, so answers are graded without it until it is: %s", error)

    def flush(self, timeout: float | None = None) -> bool:
        """Wait for the stages in shadow to finish and be logged. False if they have not within `timeout` seconds."""
        return self._background.wait(timeout)


def modes_in(option: str) -> Mode | Mapping[Stage, Mode]:
    """From a command line's "shadow", or "cache=shadow,policy=off". The pipeline checks the names."""
    if "=" not in option:
        return cast(Mode, option)
    pairs = (pair.partition("=") for pair in option.split(","))
    return cast(Mapping[Stage, Mode], {stage.strip(): mode.strip() for stage, _, mode in pairs})


def _modes(given: Mode | Mapping[Stage, Mode], *, routes: bool, caches: bool) -> dict[Stage, Mode]:
    stages: tuple[Stage, ...] = get_args(Stage)
    named = given if isinstance(given, Mapping) else dict.fromkeys(stages, given)
    for stage, mode in named.items():
        if stage not in stages:
            raise UsageError(f"`mode` names {stage!r}, but the stages are {', '.join(stages)}.")
        if mode not in get_args(Mode):
            raise UsageError(f"A `mode` is one of {', '.join(get_args(Mode))}, not {mode!r}.")
    modes: dict[Stage, Mode] = {stage: named.get(stage, "active") for stage in stages}
    if not routes:
        modes["route"] = "off"
    if not caches:
        modes["cache"] = "off"
    if modes["cache"] == "off" or modes["grade"] == "off":
        modes["store"] = "off"
    # The policy acts on the verdict, so it can do no more than grading does.
    if modes["grade"] != "active" and modes["policy"] != "off":
        modes["policy"] = modes["grade"]
    return modes
