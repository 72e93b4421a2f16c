"""Checks an answer against the rows it was written from."""

from groundrule.grader.evidence import Result
from groundrule.grader.grader import Grader
from groundrule.grader.house_rules import HouseRules
from groundrule.grader.report import Claim, Finding, Report

__all__ = ["Claim", "Finding", "Grader", "HouseRules", "Report", "Result"]
