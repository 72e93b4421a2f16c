"""Measuring a judge on labelled cases, and fitting its thresholds to them."""

from groundrule.evaluation.labelled.caching import CacheTask
from groundrule.evaluation.labelled.calibrating import Fit, calibrate
from groundrule.evaluation.labelled.evaluating import evaluate
from groundrule.evaluation.labelled.evaluation import Evaluation
from groundrule.evaluation.labelled.grading import GradingTask
from groundrule.evaluation.labelled.judges import Judges
from groundrule.evaluation.labelled.routing import RoutingTask

__all__ = ["CacheTask", "Evaluation", "Fit", "GradingTask", "Judges", "RoutingTask", "calibrate", "evaluate"]
