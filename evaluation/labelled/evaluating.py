"""One measured run: the judge, the baselines beside it, and what it would take to make the run again."""

import hashlib
import json
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from statistics import fmean, median
from typing import Any

from groundrule import specs
from groundrule.calibration import CalibrationLike, load_calibration
from groundrule.errors import InputError, UsageError
from groundrule.evaluation.labelled import metrics
from groundrule.evaluation.labelled.evaluation import Drift, Evaluation, Miss
from groundrule.evaluation.labelled.judges import Judges, Metered
from groundrule.evaluation.labelled.task import C, Case, Outcome, Task
from groundrule.evaluation.parallel import in_order, workers_for
from groundrule.evaluation.shares import Measure, Share
from groundrule.judge import Answer, ChoiceAnswer, JudgeLike, NoulAnswer
from groundrule.judge.questions import FormAnswer
from groundrule.version import __version__


def measure_names(task: Task[Any]) -> list[str]:
    """Those that a gate can name."""
    return [*task.measures, *metrics.MEASURES, "failures", "drift", "shuffled_drift"]


def evaluate(
    task: Task[C],
    judge: Judges | JudgeLike = None,
    *,
    calibration: CalibrationLike = None,
    oracle: bool = False,
    repeat: int = 1,
    by: Sequence[str] = (),
    seed: int = 0,
    workers: int | None = None,
) -> Evaluation:
    started, (judges, first) = time.perf_counter(), begin(task, judge)
    if first is None and (repeat > 1 or (calibration and task.part != "grader")):
        raise UsageError(f'--{"repeat" if repeat > 1 else "calibration"} is about a judge, and the judge is "none".')
    if absent := [name for name in by if not any(name in case.fields for case in task.cases)]:
        raise UsageError(f"No case has the field `{absent[0]}` to slice by.")
    if len({case.weight for case in task.cases}) > 1:
        warnings.warn(
            "These cases have unequal weights, as a review's labels lean to flagged answers. `eval` counts each once, "
            "so its shares are not those of all your answers. `calibrate` goes by the weights.",
            stacklevel=2,
        )
    fitted, workers = load_calibration(calibration), workers or workers_for(first)

    def run(judge: Metered | None, label: str) -> list[tuple[Outcome, float]]:
        return list(in_order(_timed(task.runner(judge, fitted)), task.cases, workers, label))

    outcomes, seconds = zip(*run(first, "Measuring"), strict=True)
    judged_in = time.perf_counter() - started
    pairs = list(zip(task.cases, outcomes, strict=True))
    scored = [(case, outcome) for case, outcome in pairs if not outcome.failure]
    cases, kept = [case for case, _ in scored], [outcome for _, outcome in scored]

    beside = task.baselines(cases, first) if cases else {}
    if oracle and cases:
        beside["oracle"] = list(in_order(task.oracle(first, fitted), cases, 1, "Oracle"))
    drift = {}
    for test, shuffle_seed in (("drift", None), ("shuffled_drift", seed)) if first and repeat > 1 else ():
        again = [
            judges.for_pass(f"{'repeat' if shuffle_seed is None else 'shuffled'}-{n}", shuffle_seed)
            for n in range(2, repeat + 1)
        ]
        drift[test] = _drift(first, outcomes, [(each, [pair[0] for pair in run(each, "Repeating")]) for each in again])

    measures = metrics.measures_of(kept, seed) | {"failures": Share.of(bool(o.failure) for o in outcomes).measure}
    wording = specs.wording(task.part)
    return Evaluation(
        job=task.job,
        judge=first.name if first else "none",
        measures=_in_order_of(task, measures | {test: each.changed for test, each in drift.items()}),
        beside={name: _in_order_of(task, metrics.measures_of(each)) for name, each in beside.items()},
        confusion=metrics.confusion_of(kept),
        coverage=metrics.coverage_of(kept),
        slices={name: _sliced(scored, name) for name in dict.fromkeys([*task.slices, *by])},
        drift=drift,
        misses=[Miss(case.name, outcome.missed, outcome.detail) for case, outcome in scored if outcome.missed],
        failures=[Miss(case.name, outcome.failure, {}) for case, outcome in pairs if outcome.failure],
        spent={
            "seconds": time.perf_counter() - started,
            "first_pass_seconds": judged_in,
            "median_case_seconds": median(seconds),
            "calls": judges.bill.calls,
            **{name: value for name, value in asdict(judges.bill.usage).items() if name != "seconds"},
        },
        provenance={
            "groundrule": __version__,
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
            "seed": seed,
            "models": first.versions if first else {},
            "question_version": wording.version,
            "calibration": fitted and fitted.model_dump(),
            **digests_of(task),
            "wording": wording.digest,
            "questions": first.digest if first else None,
        },
    )


def begin(task: Task[Any], judge: Judges | JudgeLike) -> tuple[Judges, Metered | None]:
    metrics.require_scikit_learn()
    if not task.cases:
        raise InputError("The file has no labelled cases.")
    judges = judge if isinstance(judge, Judges) else Judges(judge)
    return judges, judges.for_pass()


def digests_of(task: Task[Any]) -> dict[str, str]:
    """Of what was read and not of the file's bytes, so that saving it another way changes neither."""
    return {
        "inputs": digest_of([task.setting, *(case.shown for case in task.cases)]),
        "labels": digest_of(case.label for case in task.cases),
    }


def digest_of(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value, sort_keys=True, default=str).encode() + b"\n")
    return digest.hexdigest()


def _timed(run: Callable[[C], Outcome]) -> Callable[[C], tuple[Outcome, float]]:
    def timed(case: C) -> tuple[Outcome, float]:
        started = time.perf_counter()
        return run(case), time.perf_counter() - started

    return timed


def _in_order_of(task: Task[Any], measures: dict[str, Measure]) -> dict[str, Measure]:
    first = [*task.measures, *sorted(name for name in measures if name.startswith("recall_")), *metrics.MEASURES]
    return {name: measures[name] for name in (*first, *measures) if name in measures}


def _sliced(scored: Iterable[tuple[Case, Outcome]], field: str) -> dict[str, dict[str, Measure]]:
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for case, outcome in scored:
        groups[str(case.fields.get(field, "(not given)"))].append(outcome)
    return {
        value: {name: share.measure for name, share in metrics.shares_of(outcomes).items()}
        for value, outcomes in sorted(groups.items())
    }


def _drift(
    first: Metered | None, outcomes: Sequence[Outcome], passes: Sequence[tuple[Metered | None, Sequence[Outcome]]]
) -> Drift:
    changed, failures = [], 0
    for outcome, *repeats in zip(outcomes, *(again for _, again in passes), strict=True):
        answered = [each for each in repeats if not each.failure]
        failures += len(repeats) - len(answered)
        if answered and not outcome.failure:
            changed.append(any(each.detail != outcome.detail for each in answered))
    before = first.answers if first else {}
    by_call = (pair for judge, _ in passes if judge for pair in judge.answers.items())
    shifts = [_shift(before[key], answer) for key, answer in by_call if key in before]
    return Drift(Share.of(changed).measure, fmean(shifts or [0]), max(shifts, default=0.0), failures)


def _shift(one: Answer, other: Answer) -> float:
    """The most that any option's probability moved."""
    odds, others = _odds(one), _odds(other)
    return max(abs(p - others.get(option, 0.0)) for option, p in odds.items())


def _odds(answer: Answer) -> dict[Any, float]:
    if isinstance(answer, NoulAnswer):
        return {True: answer.probability}
    if isinstance(answer, FormAnswer):
        return {str(answer.content): 1.0}
    return dict(answer.probabilities) if isinstance(answer, ChoiceAnswer) else dict(enumerate(answer.probabilities))
