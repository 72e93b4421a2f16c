import numpy as np
import pytest
from scipy.stats import binomtest

from groundrule.evaluation.gates import Gate
from groundrule.evaluation.labelled import metrics
from groundrule.evaluation.labelled.calibrating import errors_allowed, upper_bound
from groundrule.evaluation.labelled.task import Outcome
from groundrule.evaluation.shares import Measure, Share


def forecasts(pairs):
    return [Outcome("a", "a" if so else "b", forecast=(p, so), rank=(p, so)) for p, so in pairs]


@pytest.mark.parametrize(("hits", "n"), [(0, 10), (3, 10), (299, 300), (1, 1)])
def test_intervals_agree_with_scipys(hits, n):
    wilson = binomtest(hits, n).proportion_ci(method="wilson")
    assert Share(hits, n).interval == pytest.approx((100 * wilson.low, 100 * wilson.high), abs=1e-4)
    assert upper_bound(Share(hits, n)) == pytest.approx(
        100 * binomtest(hits, n, alternative="less").proportion_ci().high
    )


def test_cases_that_stand_or_fall_together_count_as_fewer():
    together = Share.of_groups([Share(10, 10)] * 5 + [Share(0, 10)] * 5)
    assert (together.percent, together.n) == (50, 100)
    assert together.interval[0] < Share(5, 10).interval[0] + 1 < Share(50, 100).interval[0]


@pytest.mark.parametrize("n", [298, 299, 472, 473, 1000, 5000])
def test_the_errors_allowed_are_the_most_that_keep_the_promise(n):
    allowed = errors_allowed(n, 1)
    assert upper_bound(Share(allowed + 1, n)) > 1
    assert (upper_bound(Share(allowed, n)) <= 1) == (n >= 299)


def test_each_statistic_on_a_case_worked_by_hand():
    measures = metrics.measures_of(forecasts([(0.9, True), (0.9, False), (0.6, True), (0.2, False)]), seed=0)
    assert measures["brier"].value == pytest.approx((0.01 + 0.81 + 0.16 + 0.04) / 4)
    assert measures["calibration_error"].value == pytest.approx((0.8 + 0.4 + 0.2) / 4)
    assert measures["auc"].value == pytest.approx(2.5 / 4)
    classes = [Outcome(*pair) for pair in ["aa", "aa", "ab", "bb", "bx"]]
    assert metrics.measures_of(classes)["macro_f1"].value == pytest.approx((0.8 + 0.5) / 2)


def test_only_a_judge_that_is_off_stands_above_the_noise_floor():
    random = np.random.default_rng(0)
    truths = random.uniform(0.5, 1, 300)
    happened = random.random(300) < truths
    for said, is_off in ((truths, False), (truths**0.2, True)):
        pairs = [Outcome(forecast=pair) for pair in zip(said, happened, strict=True)]
        measures = metrics.measures_of(pairs, seed=0)
        assert (measures["calibration_error"].value > measures["noise_floor"].interval[1]) == is_off


def test_coverage_takes_ties_together():
    steps = metrics.coverage_of(forecasts([(0.9, True), (0.9, False), (0.6, True), (0.2, False)]))
    assert steps == [(0.9, 50, 50), (0.6, 75, pytest.approx(200 / 3)), (0.2, 100, 50)]


def test_what_cannot_be_measured_is_left_out_and_is_never_nan():
    assert "auc" not in metrics.measures_of(forecasts([(0.9, True), (0.8, True)]), seed=0)
    assert metrics.measures_of([Outcome(failure="out")], seed=0) == {}


def test_a_gate_is_met_at_its_limit():
    at = {"hit": Measure(100 * 29 / 100), "other": Measure(100 * 0.29)}
    assert not any(Gate(name, side, 29).breach(at) for name in at for side in ("min", "max"))
    assert Gate("hit", "min", 29.01).breach(at) and Gate("hit", "max", 28.99).breach(at)
