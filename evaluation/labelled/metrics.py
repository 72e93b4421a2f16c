"""From outcomes to measures. A percentage has Wilson's interval, and the rest have a bootstrap's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from groundrule.errors import UsageError
from groundrule.evaluation.labelled.task import Outcome
from groundrule.evaluation.shares import Measure, Share

MEASURES = ("accuracy", "macro_f1", "auc", "brier", "calibration_error")
_RESAMPLES = 200
_BINS = 10
_COVERAGE_STEPS = (0.1, 0.25, 0.5, 0.75, 0.9, 1.0)


class CoveragePoint(NamedTuple):
    least: float
    """The probability from which a case is taken."""
    coverage: float
    accuracy: float


def require_scikit_learn() -> None:
    if find_spec("sklearn") is None:
        raise UsageError('This needs scikit-learn. Install it with: pip install "groundrule[eval]"')


def shares_of(outcomes: Sequence[Outcome]) -> dict[str, Share]:
    groups: dict[str, list[Share]] = defaultdict(list)
    for outcome in outcomes:
        for name, share in outcome.marks.items():
            groups[name].append(share)
    totals = {name: Share.of_groups(shares) for name, shares in groups.items()}
    return {name: share for name, share in totals.items() if share.n}


def measures_of(outcomes: Sequence[Outcome], seed: int | None = None) -> dict[str, Measure]:
    """With no seed, nothing is resampled. A measure that does not fit these outcomes is left out."""
    from sklearn.metrics import brier_score_loss, f1_score, roc_auc_score

    outcomes = [outcome for outcome in outcomes if not outcome.failure]
    measures = {name: share.measure for name, share in shares_of(outcomes).items()}
    codes = {name: code for code, name in enumerate(sorted({n for o in outcomes for n in (o.truth, o.predicted)}))}
    classes = [(codes[outcome.truth], codes[outcome.predicted]) for outcome in outcomes]
    forecasts = [outcome.forecast for outcome in outcomes if outcome.forecast]

    def add(name: str, pairs: Sequence[Any], statistic: Callable[[Any, Any], float | None], scale: int = 1) -> None:
        if measure := _bootstrapped(np.array(pairs, dtype=float), statistic, seed, scale):
            measures[name] = measure

    def macro_f1(truth: Any, predicted: Any) -> float:
        return float(f1_score(truth, predicted, labels=np.unique(truth), average="macro", zero_division=0))

    def balanced(truth: Any, predicted: Any) -> float | None:
        recalls = [np.mean(predicted[truth == each] == each) for each in np.unique(truth)]
        return float(np.mean(recalls)) if len(recalls) == 2 else None

    add("macro_f1", classes, macro_f1)
    if "caught" in measures:
        add("balanced", classes, balanced, scale=100)
    ranks = [outcome.rank for outcome in outcomes if outcome.rank]
    add("auc", ranks, lambda score, high: roc_auc_score(high, score) if 0 < high.mean() < 1 else None)
    add("brier", forecasts, lambda p, so: brier_score_loss(so, p.clip(0, 1), pos_label=1))
    add("calibration_error", forecasts, calibration_error)
    if forecasts and seed is not None:
        measures["noise_floor"] = _noise_floor(np.array([p for p, _ in forecasts]), seed)
    return measures


def calibration_error(probabilities: NDArray[Any], happened: NDArray[Any]) -> float:
    """The gap between what was said and what was so, averaged over ten equal ranges of probability."""
    bins = np.clip((probabilities * _BINS).astype(int), 0, _BINS - 1)
    return float(np.abs(np.bincount(bins, probabilities - happened)).sum() / len(bins))


def confusion_of(outcomes: Sequence[Outcome]) -> dict[str, dict[str, int]]:
    """By the label, and then by what was predicted."""
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        confusion[outcome.truth][outcome.predicted] += 1
    return {truth: dict(row.most_common()) for truth, row in sorted(confusion.items())}


def coverage_of(outcomes: Sequence[Outcome]) -> list[CoveragePoint]:
    """How right the surest cases are. Those that tie are taken together, as a threshold would take them."""
    forecasts = np.array([outcome.forecast for outcome in outcomes if outcome.forecast], dtype=float)
    if not len(forecasts):
        return []
    falling = np.sort(forecasts[:, 0])[::-1]
    cuts = dict.fromkeys(falling[int(np.ceil(step * len(falling))) - 1] for step in _COVERAGE_STEPS)
    taken = ((cut, forecasts[forecasts[:, 0] >= cut, 1]) for cut in cuts)
    return [CoveragePoint(float(cut), 100 * len(so) / len(outcomes), 100 * float(so.mean())) for cut, so in taken]


def _noise_floor(probabilities: NDArray[Any], seed: int) -> Measure:
    """The calibration error that a judge with exactly true probabilities would show on so few cases."""
    random = np.random.default_rng(seed)
    errors = [
        calibration_error(probabilities, random.random(len(probabilities)) < probabilities) for _ in range(_RESAMPLES)
    ]
    return Measure(float(np.mean(errors)), _middle_95(errors), len(probabilities), is_percent=False)


def _bootstrapped(
    pairs: NDArray[Any], statistic: Callable[[Any, Any], float | None], seed: int | None, scale: int
) -> Measure | None:
    if not len(pairs) or (value := statistic(*pairs.T)) is None:
        return None
    random = np.random.default_rng(seed)
    drawn = (statistic(*random.choice(pairs, len(pairs)).T) for _ in range(0 if seed is None else _RESAMPLES))
    values = [each * scale for each in drawn if each is not None]
    return Measure(float(value) * scale, _middle_95(values) if values else None, len(pairs), is_percent=scale == 100)


def _middle_95(values: Sequence[float]) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
