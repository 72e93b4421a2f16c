"""Prose: quotations, causes, motives and events that the rows do not hold."""

from groundrule.grader.prose.check import check_prose

__all__ = ["check_prose"]
