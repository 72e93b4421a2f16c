"""One lookup, in three stages: code narrows the entries, the judge picks, and code decides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from groundrule.cache.guards import Refusal, refusal
from groundrule.cache.index import Indexes, Near, Probe, packed
from groundrule.cache.judging import Verdict, ask_which
from groundrule.cache.periods import has_ended, same_periods
from groundrule.cache.reading import MAX_JUDGED_CHARACTERS, Reading, is_follow_up, read, terms_of
from groundrule.cache.request import Request
from groundrule.cache.results import Candidate, Hit, Lookup, MissReason
from groundrule.cache.stores import Entry, Store, StoreError
from groundrule.calendar import Calendar
from groundrule.errors import JudgeError
from groundrule.judge import Judge, LocalModels
from groundrule.judge.steps import Steps

_MOST_JUDGED = 5
_OWN_REASON: dict[str, MissReason] = {"expired": "expired", "data_version": "data_version", "reported": "reported"}


@dataclass(frozen=True)
class Narrowed:
    """What is left for the judge."""

    request: Request
    asked: Reading
    shortlist: list[Candidate]
    readings: dict[str, Reading]


@dataclass(frozen=True)
class Found:
    lookup: Lookup
    seconds: float = 0.0
    """What the replayed answer took to make."""


@dataclass
class Finder:
    store: Store
    judge: Judge | None
    models: LocalModels | None
    gate: float | None
    temperature: float
    calendar: Calendar
    locale: str
    clock: Callable[[], float]

    def __post_init__(self) -> None:
        self._indexes = Indexes(self.store)

    def vector_of(self, question: str) -> bytes:
        if self.models is None or len(question) > MAX_JUDGED_CHARACTERS:
            return b""
        return packed(self.models.embed([question])[0])

    def shareable(self, request: Request) -> bool:
        """Whether its answer may go to anyone else."""
        return not request.fault and (request.has_history or not is_follow_up(request.question))

    def narrow(self, request: Request, *, same_wording_only: bool = False) -> Found | Narrowed:
        """Blocks on the store and the encoder."""
        if request.fault:
            return self._miss(request, "unusable", request.fault)
        try:
            return self._narrow(request, same_wording_only)
        except StoreError as error:
            return self._miss(request, "store_failed", str(error))
        except JudgeError as error:
            return self._miss(request, "judge_failed", str(error))

    def ask(self, narrowed: Narrowed) -> Steps[Verdict | JudgeError]:
        assert self.judge is not None
        kept = [candidate.id for candidate in narrowed.shortlist if not candidate.dropped_by][:_MOST_JUDGED]
        stored = {id: narrowed.readings[id] for id in kept}
        try:
            return (yield from ask_which(narrowed.asked, stored, self.judge, self.temperature))
        except JudgeError as error:
            return error

    def decide(self, narrowed: Narrowed, verdict: Verdict | JudgeError) -> Found:
        """Blocks on the store."""
        request = narrowed.request
        if isinstance(verdict, JudgeError):
            return self._miss(request, "judge_failed", str(verdict), shortlist=narrowed.shortlist)
        shortlist = [c.model_copy(update={"probability": verdict.by_entry.get(c.id)}) for c in narrowed.shortlist]
        pick = max((c for c in shortlist if c.probability is not None), key=lambda c: (c.probability, c.id))
        course = {"shortlist": shortlist, "pick": pick, "probability": verdict.some_fits}
        assert self.gate is not None
        if verdict.some_fits < self.gate or not pick.probability:
            why = f"1 - P(none) is {verdict.some_fits:.2f}, and the gate is {self.gate:g}"
            return self._miss(request, "below_gate", why, **course)
        try:
            # Fetched again: the entry may have expired, or been evicted or reported, while the judge thought.
            reported = self.store.rejected(request.id)
            for entry in self.store.fetch([pick.id]):
                if not (
                    entry.id in reported or self._stale(entry, request) or refusal(narrowed.asked, self._read(entry))
                ):
                    return self._hit(request, entry, verdict.some_fits, course)
        except StoreError as error:
            return self._miss(request, "store_failed", str(error), **course)
        return self._miss(request, "expired", "the entry went while the judge was asked", **course)

    def _narrow(self, request: Request, same_wording_only: bool) -> Found | Narrowed:
        refused: list[Candidate] = []
        for entry in self.store.fetch([request.id]):
            why = self._stale(entry, request) or self._period_moved(entry, request)
            if why is None:
                pick = _candidate(Near(entry, 1.0), None)
                return self._hit(request, entry, None, {"shortlist": (pick,), "pick": pick, "probability": 1.0})
            refused.append(_candidate(Near(entry, 1.0), why))
        if not self.shareable(request):
            return self._miss(request, "follow_up", "it leans on earlier turns, and no `history` was given")
        if self.judge is None or same_wording_only or len(request.question) > MAX_JUDGED_CHARACTERS:
            if refused:
                return self._all_refused(request, refused)
            if self.judge is None:
                return self._miss(request, "no_judge", 'with judge "none", only the same wording hits')
            return self._miss(
                request, "unusable", f"past {MAX_JUDGED_CHARACTERS} characters, only the same wording hits"
            )
        return self._shortlist(request)

    def _shortlist(self, request: Request) -> Found | Narrowed:
        probe = Probe(terms_of(request.question), self.vector_of(request.question), request.data_version, self.clock())
        nearest = self._indexes.shortlist(request.partition, probe)
        nearest = [near for near in nearest if len(near.entry.question) <= MAX_JUDGED_CHARACTERS]
        if not nearest:
            return self._miss(request, "empty", "nothing is stored for this scope, key and history")
        asked = read(request.question, request.day, self.calendar, self.locale)
        readings = {near.entry.id: self._read(near.entry) for near in nearest}
        reported = dict.fromkeys(self.store.rejected(request.id), Refusal("reported", "reported as a wrong hit"))
        shortlist = [
            _candidate(
                near,
                reported.get(near.entry.id)
                or refusal(asked, readings[near.entry.id])
                or self._stale(near.entry, request),
            )
            for near in nearest
        ]
        if all(candidate.dropped_by for candidate in shortlist):
            return self._all_refused(request, shortlist)
        return Narrowed(request, asked, shortlist, readings)

    def _read(self, entry: Entry) -> Reading:
        return read(entry.question, entry.asked_on, self.calendar, self.locale)

    def _stale(self, entry: Entry, request: Request) -> Refusal | None:
        if entry.expires_at <= self.clock():
            return Refusal("expired", f"its TTL of {entry.expires_at - entry.stored_at:g} s has run out")
        if entry.data_version != request.data_version:
            return Refusal("data_version", f"stored for {entry.data_version!r}, asked for {request.data_version!r}")
        if entry.asked_on < request.day and has_ended(entry.question, entry.asked_on, request.day, self.calendar):
            return Refusal("period", f"it was answered on {entry.asked_on}, before its period was over")
        return None

    def _period_moved(self, entry: Entry, request: Request) -> Refusal | None:
        stored_on = entry.asked_on
        if stored_on == request.day or same_periods(entry.question, stored_on, request.day, self.calendar):
            return None
        return Refusal("period", f"it names a period that has moved since {stored_on}")

    def _hit(self, request: Request, entry: Entry, probability: float | None, course: dict[str, Any]) -> Found:
        try:
            hit = Hit.of(entry, request.question, self.clock(), probability)
        except (ValueError, TypeError) as error:
            raise StoreError(f"entry {entry.id} is corrupt") from error
        return Found(Lookup(asked=request.question, hit=hit, gate=self.gate, **course), entry.seconds)

    def _all_refused(self, request: Request, shortlist: list[Candidate]) -> Found:
        nearest = max(shortlist, key=lambda candidate: candidate.similarity)
        reason = _OWN_REASON.get(nearest.dropped_by or "", "guarded")
        why = f"the nearest entry was dropped by {nearest.dropped_by}: {nearest.detail}"
        return self._miss(request, reason, why, shortlist=shortlist)

    def _miss(self, request: Request, reason: MissReason, detail: str, **course: Any) -> Found:
        return Found(Lookup(asked=request.question, reason=reason, detail=detail, gate=self.gate, **course))


def _candidate(near: Near, why: Refusal | None) -> Candidate:
    guard, detail = why or (None, "")
    return Candidate(
        id=near.entry.id, question=near.entry.question, similarity=near.similarity, dropped_by=guard, detail=detail
    )
