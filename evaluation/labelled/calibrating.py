"""Fitting thresholds on one part of the cases, and reporting on the other."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Generic, Literal

from rich.console import Group, RenderableType

from groundrule import specs
from groundrule.calibration import Calibration, tempered, thresholds_for
from groundrule.errors import InputError, JudgeError, UsageError
from groundrule.evaluation.display import line, table
from groundrule.evaluation.labelled import metrics
from groundrule.evaluation.labelled.claim_thresholds import best_threshold
from groundrule.evaluation.labelled.evaluating import begin, digest_of, digests_of
from groundrule.evaluation.labelled.evaluation import Miss
from groundrule.evaluation.labelled.judges import Judges, Metered
from groundrule.evaluation.labelled.task import C, Outcome, Task, ThresholdTask
from groundrule.evaluation.parallel import in_order, workers_for
from groundrule.evaluation.shares import Measure, Share
from groundrule.judge import JudgeLike

CONFIDENCE = 0.95
_TEMPERATURES = [round(2 ** (step / 8), 2) for step in range(-16, 25)]
_WORTH_A_TEMPERATURE = 1.92
"""The gain in log-likelihood that one more parameter gives by chance, one time in twenty."""
_LEAST_PROBABILITY = 1e-4
_GRADERS_GRID = (0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_GRADERS_TEMPERATURES = (0.5, 0.7, 1.5, 2.0, 3.0)
_WIDE_OPEN = 1e-9


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    shipped: Mapping[str, float]
    standing: Literal["promised", "too_few", "missed"]
    before: Mapping[str, Measure]
    after: Mapping[str, Measure]
    """Both on the cases that were held out."""
    fitted_on: int
    held_out: int
    misses: Sequence[Miss]
    failures: int
    cost: float

    def to_dict(self) -> dict[str, Any]:
        measures = {side: {n: m.to_dict() for n, m in getattr(self, side).items()} for side in ("before", "after")}
        written = {"calibration": self.calibration.model_dump(), "misses": [vars(miss) for miss in self.misses]}
        return {"format": 1} | vars(self) | measures | written

    def __rich__(self) -> RenderableType:
        fitted = self.calibration.thresholds | {"temperature": self.calibration.temperature}
        failed = f" {self.failures:,} failed, and are in neither." if self.failures else ""
        return Group(
            line(f"Fitted on {self.fitted_on:,} cases, with {self.held_out:,} held out.{failed}", "bold"),
            table(["Threshold", "shipped", "fitted"], [(n, f"{self.shipped[n]:g}", f"{fitted[n]:g}") for n in fitted]),
            table(
                ["Held out", "shipped", "fitted", "95% interval", "n"],
                [(name, self.before.get(name, ""), each, each.range, each.n) for name, each in self.after.items()],
            ),
            line(self.calibration.note, "bold"),
        )


def calibrate(
    task: Task[C],
    judge: Judges | JudgeLike = None,
    *,
    target: tuple[str, float] | None = None,
    held_out: float = 0.5,
    seed: int = 0,
    workers: int | None = None,
) -> Fit:
    """`target` is a measure and the most that it may be, in percent, such as `("false_hit", 1)`."""
    harm, limit = target or next(iter(task.harms.items()))
    if harm not in task.harms or not 0 < limit < 100:
        raise UsageError(f"The target is {' or '.join(task.harms)}, at a percentage above 0 and under 100.")
    if not 0 < held_out < 1:
        raise UsageError(f"The share to hold out must be above 0 and under 1, not {held_out:g}.")
    judges, metered = begin(task, judge)
    if metered is None and isinstance(task, ThresholdTask):
        raise UsageError('Thresholds belong to a judge, and the judge is "none".')
    fitter = _Fitter(task, metered, workers or workers_for(metered), harm, limit)
    shipped = fitter.shipped
    first = list(zip(task.cases, fitter.run(task.cases, shipped), strict=True))
    if all(outcome.failure for _, outcome in first):
        raise JudgeError(f"Every case failed. The first: {first[0][1].failure}")
    sides: dict[bool, list[tuple[C, Outcome]]] = {True: [], False: []}
    for case, outcome in first:
        # By the input's own hash, so that a case that is there twice is never on both sides.
        sides[int(digest_of([seed, case.shown]), 16) / 2**256 < held_out] += [(case, outcome)] * (not outcome.failure)
    if not all(harm in metrics.shares_of([outcome for _, outcome in side]) for side in sides.values()):
        raise InputError(f"Too few cases bear on `{harm}` to fit on some and report on the others.")

    fitted = fitter.fit(*map(list, zip(*sides[False], strict=True)))
    cases = [case for case, _ in sides[True]]
    after = [(c, outcome) for c, outcome in zip(cases, fitter.run(cases, fitted), strict=True) if not outcome.failure]
    outcomes = [outcome for _, outcome in after]
    standing, note = _standing(_weighted(outcomes, harm), harm, limit)
    made_from = digests_of(task) | {"model": ", ".join(metered.versions if metered else ())}

    def shown(outcomes: Sequence[Outcome], seed: int | None) -> dict[str, Measure]:
        measures = metrics.measures_of(outcomes, seed)
        names = (harm, task.benefit, *task.harms, "accuracy", "brier", "calibration_error", "noise_floor")
        if any(outcome.weight != 1 for outcome in outcomes):
            measures = {
                name: _weighted_measure(outcomes, name) for name in names if any(name in o.marks for o in outcomes)
            }
        return {name: measures[name] for name in names if name in measures}

    return Fit(
        calibration=fitter.calibration(fitted).model_copy(update={"note": note, "made_from": made_from}),
        shipped=shipped,
        standing=standing,
        before=shown([outcome for _, outcome in sides[True]], None),
        after=shown(outcomes, seed),
        fitted_on=len(sides[False]),
        held_out=len(after),
        misses=[Miss(case.name, outcome.missed, outcome.detail) for case, outcome in after if outcome.missed],
        failures=len(first) - len(sides[False]) - len(after),
        cost=judges.bill.usage.cost,
    )


@dataclass
class _Fitter(Generic[C]):
    task: Task[C]
    judge: Metered | None
    workers: int
    harm: str
    limit: float

    @property
    def shipped(self) -> dict[str, float]:
        return thresholds_for(specs.wording(self.task.part), self.judge)

    def calibration(self, thresholds: Mapping[str, float]) -> Calibration:
        return Calibration(
            part=self.task.part,
            judge=self.judge.name if self.judge else "none",
            question_version=specs.wording(self.task.part).version,
            thresholds={name: value for name, value in thresholds.items() if name != "temperature"},
            temperature=thresholds["temperature"],
        )

    def run(self, cases: Sequence[C], thresholds: Mapping[str, float]) -> list[Outcome]:
        """Through the product itself. The judge remembers its answers, so only the first run is paid for."""
        return list(
            in_order(self.task.runner(self.judge, self.calibration(thresholds)), cases, self.workers, "Fitting")
        )

    def fit(self, cases: Sequence[C], outcomes: Sequence[Outcome]) -> dict[str, float]:
        if isinstance(self.task, ThresholdTask):
            return self._swept(self.task, cases, self.shipped | {"temperature": _temperature(outcomes)})
        return self._searched(cases, outcomes)

    def _swept(self, task: ThresholdTask[C], cases: Sequence[C], thresholds: dict[str, float]) -> dict[str, float]:
        acted = self.run(cases, thresholds | {task.threshold: _WIDE_OPEN})
        cases, acted = (
            [c for c, o in zip(cases, acted, strict=True) if not o.failure],
            [o for o in acted if not o.failure],
        )
        shipped = thresholds[task.threshold]
        as_shipped = [o if o.strength >= shipped else task.declined(c) for c, o in zip(cases, acted, strict=True)]
        # The shipped one comes first, and so stays unless another is better.
        steps = [(shipped, metrics.shares_of(as_shipped)), *task.sweep(cases, acted)]
        best, _ = min(steps, key=lambda step: self._loss(step[1]))
        return thresholds | {task.threshold: max(round(best, 7), _WIDE_OPEN)}

    def _searched(self, cases: Sequence[C], outcomes: Sequence[Outcome]) -> dict[str, float]:
        """The claims' thresholds follow from one grading. Those on the judge's answers are each tried, end to end."""
        best, kept = self.shipped, list(outcomes)
        least = self._for_claims(kept)[1]
        asking = [place for place, outcome in enumerate(outcomes) if outcome.was_judged]
        # A threshold shipped at 1 says that this judge may never do that, which is not for a fit to change.
        names = [name for name, value in best.items() if value < 1 and not name.startswith("claim_")]
        # A threshold and a question both start with their check's name. One with no answer to weigh changes nothing.
        answered = {question.partition(".")[0] for _, question in (self.judge.answers if self.judge else ())}
        names = [name for name in names if name.partition("_")[0] in answered]
        for name in [*names, "temperature"] if asking else ():
            grid = _GRADERS_TEMPERATURES if name == "temperature" else _GRADERS_GRID
            # The built-in reader is tempered too, whether or not the judge was asked.
            places = range(len(cases)) if name == "temperature" else asking
            for value in sorted(grid, key=_distance_from(best[name])):
                again = dict(zip(places, self.run([cases[n] for n in places], best | {name: value}), strict=True))
                tried = [again.get(place, outcome) for place, outcome in enumerate(kept)]
                loss = self._for_claims(tried)[1]
                if loss < least and not any(outcome.failure for outcome in tried):
                    best, least, kept = best | {name: value}, loss, tried
        return best | self._for_claims(kept)[0]

    def _for_claims(self, outcomes: Sequence[Outcome]) -> tuple[dict[str, float], tuple[float, float]]:
        """The best thresholds for claims, with the harm that is then past the target, and the catches given up."""
        reaches = [outcome.reach for outcome in outcomes if outcome.reach]
        true, caught = [each for each in reaches if each.ok], [each.caught for each in reaches if not each.ok]
        n, limits = _weighted(outcomes, self.harm).n, {**self.task.harms, self.harm: self.limit}
        allowed = {
            name: errors_allowed(n, most) * sum(e.weight for e in true) / max(n, 1) for name, most in limits.items()
        }
        harms = {
            "true_flagged": [(each.flagged, each.weight) for each in true],
            "true_failed": [(each.failed, each.weight) for each in true],
        }
        review, fail = self.shipped["claim_review"], self.shipped["claim_fail"]
        if self.harm == "true_flagged":
            # Flagging more than we ship takes enough true answers to show that it is safe.
            may_fall = upper_bound(Share(0, n)) <= self.limit
            review = best_threshold(harms[self.harm], caught, review, allowed[self.harm], may_fall)
        failed = [each.failed for each in reaches if not each.ok]
        fail = best_threshold(harms["true_failed"], failed, max(fail, review), allowed["true_failed"], may_fall=False)
        harm = sum(
            weight for reach, weight in harms[self.harm] if reach > (review if self.harm == "true_flagged" else fail)
        )
        loss = max(0.0, round(harm - allowed[self.harm], 9)), -sum(each > review for each in caught)
        return {"claim_review": review, "claim_fail": fail}, loss

    def _loss(self, totals: Mapping[str, Share]) -> tuple[int, int]:
        """First the errors past what the target allows, and then what is given up."""
        harm, benefit = (totals.get(name, Share(0, 0)) for name in (self.harm, self.task.benefit))
        return max(0, harm.hits - errors_allowed(harm.n, self.limit)), -benefit.hits


def _weighted(outcomes: Sequence[Outcome], name: str) -> Share:
    """Unequal weights say as much as fewer cases would (Kish), so it counts that many, and rounds the hits up."""
    marked = [(outcome.marks[name], outcome.weight) for outcome in outcomes if name in outcome.marks]
    hits, total = (
        sum(share.hits * weight for share, weight in marked),
        sum(share.n * weight for share, weight in marked),
    )
    if not total:
        return Share(0, 0)
    n = int(round(total**2 / sum(share.n * weight**2 for share, weight in marked), 6))
    return Share(math.ceil(round(n * hits / total, 6)), n)


def _weighted_measure(outcomes: Sequence[Outcome], name: str) -> Measure:
    marked = [outcome for outcome in outcomes if name in outcome.marks]
    rate = fmean([each.marks[name].percent or 0 for each in marked], [each.weight for each in marked])
    return Measure(rate, _weighted(marked, name).interval, len(marked))


def errors_allowed(n: int, limit: float) -> int:
    """The most that so many cases may hold and still bear out the limit; 0 if even none would not."""
    from scipy.stats import binom

    return max(0, int(binom.ppf(1 - CONFIDENCE, n, limit / 100)) - 1) if n else 0


def upper_bound(share: Share) -> float:
    """Clopper and Pearson's, one-sided, in percent."""
    from scipy.stats import beta

    return 100.0 if share.hits == share.n else 100 * float(beta.ppf(CONFIDENCE, share.hits + 1, share.n - share.hits))


def _standing(harm: Share, name: str, limit: float) -> tuple[Literal["promised", "too_few", "missed"], str]:
    seen, bound = f"{name} was {harm.hits:,} in {harm.n:,} held-out cases", upper_bound(harm)
    if bound <= limit:
        return "promised", f"The target of {limit:g}% holds: {seen}, so at most {bound:.2f}%, with 95% confidence."
    if (harm.percent or 0) > limit:
        return "missed", f"The target of {limit:g}% is missed: {seen}, which is {harm.percent:.1f}%."
    needed = math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - limit / 100))
    return "too_few", (
        f"Too few cases to promise {limit:g}%: {seen}, so it could be as high as {bound:.1f}%. "
        f"That promise takes {needed:,} held-out cases with no error, and more with any."
    )


def _temperature(outcomes: Sequence[Outcome]) -> float:
    """The one under which the labels are likeliest, if it does better than chance would."""
    readings = [outcome.reading for outcome in outcomes if outcome.reading]

    def likelihood(temperature: float) -> float:
        odds = ((tempered(probabilities, temperature), right) for probabilities, right in readings)
        return sum(math.log(max(sum(p.get(name, 0.0) for name in right), _LEAST_PROBABILITY)) for p, right in odds)

    best = max(_TEMPERATURES, key=likelihood)
    return best if likelihood(best) - likelihood(1.0) > _WORTH_A_TEMPERATURE else 1.0


def _distance_from(value: float) -> Callable[[float], float]:
    return lambda other: abs(other - value)
