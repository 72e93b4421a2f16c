"""The arithmetic check: read the answer's claims, bind each from its words, and only then compute."""

from groundrule.grader.arithmetic.check import check_arithmetic

__all__ = ["check_arithmetic"]
