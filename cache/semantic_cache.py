"""The cache's front door. Sync and async differ only in how they wait."""

import asyncio
import inspect
import math
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any, Self, TypeVar, Unpack, cast

from groundrule.cache import decorator
from groundrule.cache.deadline import HurriedJudge
from groundrule.cache.finder import Finder, Found, Narrowed
from groundrule.cache.ledger import Ledger
from groundrule.cache.request import Context, Request, entry_id, partition_of, storable
from groundrule.cache.results import EntryInfo, Hit, Lookup, Stats
from groundrule.cache.stores import MAX_BYTES, MAX_ENTRIES, StoreLike, labels_for, open_store
from groundrule.cache.tags import ANY_TABLE
from groundrule.cache.writer import Keeping, Writer, seconds_of
from groundrule.calibration import CalibrationLike, thresholds_for
from groundrule.errors import InputError, UsageError
from groundrule.flights import Flights
from groundrule.judge import JudgeLike, local_models, resolve_judge
from groundrule.judge.steps import arun, run
from groundrule.settings import Settings
from groundrule.specs import wording

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

# The embedded judge keeps its own deadline, which leaves out the time its models take to load.
_TIMEOUT_SECONDS = {"jev": 3.0, "chat": 10.0, "local": None}


class SemanticCache:
    """Replays the answer to a rephrased question, and not to one that only looks alike.

    `store` is a SQLite file's path or a redis:// URL; left out, entries are kept in memory. `ttl` is in seconds from
    the write. `data_version` is a value, or a function that is called at each use. `timeout` is the seconds that the
    judge is given. For the keyword arguments of lookups and writes, see `Context` and `Keeping`.
    """

    def __init__(
        self,
        judge: JudgeLike = None,
        *,
        store: StoreLike = None,
        ttl: float | timedelta | None = 3600,
        data_version: str | int | Callable[[], str | int | None] | None = None,
        gate: float | None = None,
        timeout: float | None = None,
        max_entries: int = MAX_ENTRIES,
        max_bytes: int = MAX_BYTES,
        calibration: CalibrationLike = None,
        settings: Settings | None = None,
        clock: Callable[[], float] | None = None,
    ) -> None:
        if gate is not None and not 0 < gate <= 1:
            raise UsageError(f"`gate` must be above 0 and at most 1, not {gate!r}.")
        if timeout is not None and not 0 < timeout < math.inf:
            raise UsageError(f"`timeout` must be a positive number of seconds, not {timeout!r}.")
        settings = settings or Settings()
        self.judge = resolve_judge(judge, settings)
        self.store = open_store(store, max_entries=max_entries, max_bytes=max_bytes)
        self.data_version = data_version
        thresholds = thresholds_for(wording("cache"), self.judge, calibration) if self.judge else {}
        self._hurried = self.judge and HurriedJudge(self.judge, timeout or _TIMEOUT_SECONDS[self.judge.family])
        self._clock = clock or (lambda: time.time())
        self._finder = Finder(
            store=self.store,
            judge=self.judge,
            models=local_models(self.judge),
            gate=gate or thresholds.get("gate"),
            temperature=thresholds.get("temperature", 1.0),
            calendar=settings.calendar,
            locale=settings.locale,
            clock=self._clock,
        )
        self._ledger = Ledger(self.store)
        self._writer = Writer(self._finder, self._ledger, seconds_of(ttl), settings.dialect, max_bytes)
        self._flights = Flights()
        self._invalidations = 0

    @property
    def gate(self) -> float | None:
        """What 1 - P(none) must reach. None without a judge."""
        return self._finder.gate

    @property
    def invalidations(self) -> int:
        """Calls to `invalidate` and `clear` on this object. An answer made across one may be stale already."""
        return self._invalidations

    def get(self, question: str, **context: Unpack[Context]) -> Hit | None:
        return self.lookup(question, **context).hit

    async def aget(self, question: str, **context: Unpack[Context]) -> Hit | None:
        return (await self.alookup(question, **context)).hit

    def lookup(self, question: str, **context: Unpack[Context]) -> Lookup:
        """As `get`, with the reason for a miss."""
        return self._look(self._request(question, context))

    async def alookup(self, question: str, **context: Unpack[Context]) -> Lookup:
        return await self._alook(await asyncio.to_thread(self._request, question, context))

    def explain(self, question: str, **context: Unpack[Context]) -> Lookup:
        """What a lookup would do, and why. It counts as neither a hit nor a miss."""
        return self._find(self._request(question, context)).lookup

    async def aexplain(self, question: str, **context: Unpack[Context]) -> Lookup:
        return (await self._afind(await asyncio.to_thread(self._request, question, context))).lookup

    def put(self, question: str, answer: Any, *, seconds: float = 0.0, **options: Unpack[Keeping]) -> str | None:
        """Store an answer that took `seconds` to make. Returns the entry's id, or None if it was not stored."""
        return self._writer.write(self._request(question, options, Keeping), answer, seconds, options)

    async def aput(self, question: str, answer: Any, *, seconds: float = 0.0, **options: Unpack[Keeping]) -> str | None:
        return await asyncio.to_thread(lambda: self.put(question, answer, seconds=seconds, **options))

    def get_or_compute(self, question: str, compute: Callable[[], T], **options: Unpack[Keeping]) -> T:
        """The cached answer, or else `compute()`, which is stored. Concurrent identical misses compute once."""
        request = self._request(question, options, Keeping)
        if hit := self._look(request).hit:
            return cast(T, hit.answer)

        def work() -> T:
            if hit := self._just_stored(request):
                return cast(T, hit.answer)
            keep = self._keeper(request, options)
            return keep(compute())

        return self._flights.run(request, work) if self._finder.shareable(request) else compute()

    async def aget_or_compute(
        self, question: str, compute: Callable[[], Awaitable[T]], **options: Unpack[Keeping]
    ) -> T:
        request = await asyncio.to_thread(self._request, question, options, Keeping)
        if hit := (await self._alook(request)).hit:
            return cast(T, hit.answer)

        async def work() -> T:
            if hit := await asyncio.to_thread(self._just_stored, request):
                return cast(T, hit.answer)
            keep = self._keeper(request, options)
            return await asyncio.to_thread(keep, await compute())

        return await (self._flights.arun(request, work) if self._finder.shareable(request) else compute())

    def cached(
        self,
        *,
        scope: str | Callable[..., str] = "",
        ignore: Collection[str] = (),
        ttl: float | timedelta | None = None,
        tags: str | Sequence[str] = (),
    ) -> Callable[[F], F]:
        """A decorator for a function, sync or async, whose first argument is the question.

        Its other arguments must match exactly, except those named in `ignore`. A `scope` function is given them all.
        """
        options = {"tags": tags, "ttl": self._writer.ttl if ttl is None else seconds_of(ttl)}

        def decorate(function: F) -> F:
            return cast(F, decorator.wrap(self, function, scope, ignore, options))

        return decorate

    def invalidate(
        self,
        id: str | None = None,
        *,
        scope: str | None = None,
        tag: str | None = None,
        data_version: str | int | None = None,
    ) -> int:
        """Remove the entries that match all that is given, and say how many. Raises `StoreError` if it could not."""
        labels = _labels(id, scope, data_version)
        if not labels and tag is None:
            raise UsageError(
                "Name an entry's id, a `scope`, a `tag` or a `data_version`. `clear()` removes everything."
            )
        self._invalidations += 1
        if tag is None:
            return self.store.delete(labels)
        return sum(self.store.delete(labels + _labels(tag=name)) for name in (tag, ANY_TABLE))

    def clear(self) -> int:
        self._invalidations += 1
        return self.store.delete([])

    def report_wrong(self, hit: Hit | str, asked: str | None = None) -> bool:
        """Never replay this entry for that question again. Takes a hit, or an entry's id and the question asked.

        If the wording was the entry's own, its answer is what is wrong, and it is removed. False if it is not held.
        """
        id, asked = (hit.id, hit.asked) if isinstance(hit, Hit) else (hit, asked)
        if asked is None:
            raise UsageError("With an entry's id, also give the question that it was wrongly replayed for.")
        for entry in self.store.fetch([storable(id)]):
            asked_id = entry_id(entry.partition, storable(asked))
            if asked_id == id:
                self.invalidate(id)
            else:
                self.store.reject(id, asked_id)
            self._ledger.count({"reported": 1})
            return True
        return False

    def entries(self, *, scope: str | None = None, tag: str | None = None, limit: int = 100) -> list[EntryInfo]:
        """The newest first."""
        now = self._clock()
        return [EntryInfo.of(entry, now) for entry in self.store.find(_labels(scope=scope, tag=tag), limit)]

    def stats(self) -> Stats:
        return Stats.of(self._ledger.counters())

    def close(self) -> None:
        self._ledger.count({})
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(self, question: str, context: Context, allowed: type = Context) -> Request:
        if unknown := context.keys() - allowed.__annotations__.keys():
            raise TypeError(f"Unexpected keyword argument: {', '.join(sorted(unknown))}")
        scope, history = context.get("scope", ""), context.get("history") or ()
        if not isinstance(question, str) or not isinstance(scope, str):
            raise InputError("The question and the `scope` must both be text.")
        version = context.get("data_version")
        if version is None:
            version = self.data_version() if callable(self.data_version) else self.data_version
        question, partition = storable(question), partition_of(scope, context.get("key"), history)
        return Request(
            question=question,
            scope=scope,
            partition=partition,
            id=entry_id(partition, question),
            has_history=bool(history),
            data_version=None if version is None else storable(str(version)),
            day=self._finder.calendar.day_of(_moment(context.get("asked_at") or self._clock())),
        )

    def _find(self, request: Request) -> Found:
        found = self._finder.narrow(request)
        if isinstance(found, Narrowed):
            return self._finder.decide(found, run(self._finder.ask(found), self._hurried))
        return found

    async def _afind(self, request: Request) -> Found:
        found = await asyncio.to_thread(self._finder.narrow, request)
        if isinstance(found, Narrowed):
            verdict = await arun(self._finder.ask(found), self._hurried)
            return await asyncio.to_thread(self._finder.decide, found, verdict)
        return found

    def _look(self, request: Request) -> Lookup:
        started = time.perf_counter()
        return self._ledger.note(self._find(request), started)

    async def _alook(self, request: Request) -> Lookup:
        started = time.perf_counter()
        return await asyncio.to_thread(self._ledger.note, await self._afind(request), started)

    def _just_stored(self, request: Request) -> Hit | None:
        """Another caller's work may have finished while this one's lookup waited for the judge."""
        found = self._finder.narrow(request, same_wording_only=True)
        return found.lookup.hit if isinstance(found, Found) else None

    def _keeper(self, request: Request, options: Keeping) -> Callable[[T], T]:
        """Called as an answer starts to be made; returns the function that stores it."""
        started, invalidations = time.perf_counter(), self._invalidations

        def keep(answer: T) -> T:
            if inspect.iscoroutine(answer):
                answer.close()
                raise UsageError("`compute` is async: use `aget_or_compute`.")
            try:
                # An invalidation in the meantime may have been aimed at the very data that this answer read.
                if invalidations == self._invalidations:
                    self._writer.write(request, answer, time.perf_counter() - started, options)
            except InputError as error:
                self._ledger.warn("The computed answer was not cached", error)
            return answer

        return keep


def _labels(
    id: str | None = None, scope: str | None = None, data_version: str | int | None = None, tag: str | None = None
) -> list[str]:
    version = None if data_version is None else str(data_version)
    labels = labels_for(id=id, scope=scope, data_version=version, tags=[] if tag is None else [tag.lower()])
    return [storable(label) for label in labels]


def _moment(when: date | str | float) -> date:
    if isinstance(when, str):
        try:
            return datetime.fromisoformat(when)
        except ValueError:
            raise InputError(f"`asked_at` must be a date or a time in ISO form, not {when[:40]!r}.") from None
    return when if isinstance(when, date) else datetime.fromtimestamp(when, UTC)
