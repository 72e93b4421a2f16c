"""The keyword rules: bind each claim from its words, and only then compute."""

from groundrule.grader.arithmetic.check import decide_by_rules

__all__ = ["decide_by_rules"]
