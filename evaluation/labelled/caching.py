"""The cache on lookups that are labelled with the entries that would be right to replay."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

from pydantic import field_validator

from groundrule.cache import Lookup, SemanticCache
from groundrule.calibration import CalibrationLike
from groundrule.errors import InputError
from groundrule.evaluation.labelled.judges import JudgeProxy
from groundrule.evaluation.labelled.reading import MAX_CASES, Faults, Line, Words, name_of, read_operations
from groundrule.evaluation.labelled.similarity import nearest
from groundrule.evaluation.labelled.task import Case, Outcome, ThresholdTask, mark
from groundrule.judge import NONE, Judge
from groundrule.judge.scripted import ScriptedJudge
from groundrule.settings import Settings


class _Asked(Line):
    scope: str = ""
    question: Words
    asked_at: str | None = None


class _Store(_Asked):
    key: str


class _Lookup(_Asked):
    expect: list[str]

    @field_validator("expect", mode="before")
    @classmethod
    def _may_be_one_key(cls, expect: Any) -> Any:
        return [] if expect is None else [expect] if isinstance(expect, str | int) else expect


@dataclass(frozen=True)
class Question(Case):
    line: _Lookup


class CacheTask(ThresholdTask[Question]):
    job, part, benefit, threshold = "cache", "cache", "hit", "gate"
    measures = ("hit", "false_hit", "replayed_wrongly", "shortlisted")
    slices = ("kind", "scope")
    harms = {"false_hit": 1.0, "replayed_wrongly": 1.0}  # noqa: RUF012

    def __init__(self, path: str | PathLike[str], *, settings: Settings | None = None) -> None:
        lines, faults = read_operations(path, {"store": _Store, "lookup": _Lookup}), Faults()
        self._settings = settings or Settings()
        self._stores = [(where, line) for where, line in lines if isinstance(line, _Store)]
        self.setting = [[line.scope, line.question, line.asked_at, line.key] for _, line in self._stores]
        self.cases = []
        keys = {(line.scope, line.key) for _, line in self._stores}
        for where, line in lines:
            if isinstance(line, _Lookup):
                if unknown := [key for key in line.expect if (line.scope, key) not in keys]:
                    faults.add(where, f"`expect` names `{unknown[0]}`, which no line stores in this scope.")
                others, shown = line.model_extra or {}, [line.scope, line.question, line.asked_at]
                fields = {"kind": "rephrase" if line.expect else "other", "scope": line.scope, **others}
                self.cases.append(Question(name_of(where, others), shown, sorted(line.expect), fields, line))
        faults.raise_any()

    def runner(self, judge: Judge | None, calibration: CalibrationLike) -> Callable[[Question], Outcome]:
        look_up = self._filled(judge, calibration)
        return lambda case: self._of_lookup(case, *look_up(case))

    def oracle(self, like: Judge | None, calibration: CalibrationLike) -> Callable[[Question], Outcome]:
        """Replays a right entry whenever one is put to the judge."""
        script = ScriptedJudge({"*": NONE})
        look_up = self._filled(JudgeProxy(script, like), calibration)

        def run(case: Question) -> Outcome:
            script.calls.clear()
            lookup, entries = look_up(case)
            outcome = self._of_lookup(case, lookup, entries)
            if outcome.failure or lookup.hit:
                return outcome
            offered = (entries[each.id] for each in lookup.shortlist if each.probability is not None)
            scored = self._scored(case, next((each for each in offered if each.key in case.line.expect), None))
            return replace(scored, marks={**outcome.marks, **scored.marks})

        return run

    def declined(self, case: Question) -> Outcome:
        return self._scored(case, None)

    def baselines(self, cases: Sequence[Question], judge: Judge | None) -> dict[str, list[Outcome]]:
        stored: dict[str, list[_Store]] = defaultdict(list)
        asked: dict[str, list[Question]] = defaultdict(list)
        for _, line in self._stores:
            stored[line.scope].append(line)
        for case in cases:
            asked[case.line.scope].append(case)
        found = {}
        for scope in asked.keys() & stored.keys():
            texts = [case.line.question for case in asked[scope]], [line.question for line in stored[scope]]
            for case, (place, cosine) in zip(asked[scope], nearest(*texts, judge), strict=True):
                found[id(case)] = replace(self._scored(case, stored[scope][place]), strength=cosine)
        acted = [found.get(id(case)) or self.declined(case) for case in cases]
        similar = [
            replace(outcome, rank=(nearest_one.strength, bool(case.line.expect)))
            for case, outcome, nearest_one in zip(cases, self.at_best_threshold(cases, acted), acted, strict=True)
        ]
        by_rules = {"rules alone": list(map(self.runner(None, None), cases))} if judge else {}
        # No one entry is right more often than a miss is.
        return {"majority": list(map(self.declined, cases)), **by_rules, "similarity alone": similar}

    def _filled(
        self, judge: Judge | None, calibration: CalibrationLike
    ) -> Callable[[Question], tuple[Lookup, dict[str, _Store]]]:
        """Nothing expires or is evicted, and a slow judge is waited for. The keys never enter the cache."""
        cache = SemanticCache(
            judge or "none",
            ttl=None,
            max_entries=MAX_CASES,
            timeout=self._settings.judge_deadline,
            calibration=calibration,
            settings=self._settings,
        )
        entries = {}
        for where, line in self._stores:
            try:
                entries[cache.put(line.question, None, scope=line.scope, asked_at=line.asked_at) or ""] = line
            except InputError as error:
                raise InputError(f"{where}: {error}") from None

        def look_up(case: Question) -> tuple[Lookup, dict[str, _Store]]:
            try:
                return cache.explain(case.line.question, scope=case.line.scope, asked_at=case.line.asked_at), entries
            except InputError as error:
                raise InputError(f"{case.name}: {error}") from None

        return look_up

    def _of_lookup(self, case: Question, lookup: Lookup, entries: dict[str, _Store]) -> Outcome:
        if lookup.reason in ("judge_failed", "store_failed"):
            return Outcome(failure=lookup.detail)
        right = [each for each in lookup.shortlist if entries[each.id].key in case.line.expect]
        offered = [each.id for each in right if each.probability is not None]
        if lookup.hit or offered or not right:
            why = f"the judge gave {lookup.probability or 0:.2f}" if offered else "it was not on the shortlist"
        else:
            why = f"dropped by {right[0].dropped_by}" if right[0].dropped_by else "it was not put to the judge"
        outcome = self._scored(case, entries[lookup.hit.id] if lookup.hit else None, why)
        odds = {each.id: each.probability for each in lookup.shortlist if each.probability is not None}
        chance = lookup.probability or 0.0
        return replace(
            outcome,
            marks={**outcome.marks, **(mark(shortlisted=bool(right)) if case.line.expect else {})},
            rank=(chance, bool(case.line.expect)),
            forecast=(chance, lookup.pick.id in offered) if odds and lookup.pick else None,
            reading=(odds | {NONE: 1 - chance}, offered or [NONE]) if odds else None,
            strength=chance,
        )

    def _scored(self, case: Question, replayed: _Store | None, why: str = "") -> Outcome:
        is_right = replayed is not None and replayed.key in case.line.expect
        is_false = replayed is not None and not is_right
        truth, predicted = (
            "hit" if case.line.expect else "miss",
            "hit" if is_right else "false hit" if is_false else "miss",
        )
        marks = mark(accuracy=truth == predicted, false_hit=is_false)
        marks |= (mark(hit=is_right) if case.line.expect else {}) | (
            mark(replayed_wrongly=is_false) if replayed else {}
        )
        fate = f"replayed “{replayed.question:.200}”" if replayed else f"missed: {why}"
        return Outcome(
            truth,
            predicted,
            marks,
            detail={"replayed": replayed and replayed.question},
            missed=None if truth == predicted else f"“{case.line.question:.200}” {fate}",
        )
