"""Planting errors in answers that passed, to see how many the grader catches."""

from groundrule.evaluation.prove.proof import MEASURES, Proof, prove

__all__ = ["MEASURES", "Proof", "prove"]
