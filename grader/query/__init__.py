"""Checks that the SQL asks what the question asked."""

from groundrule.grader.query.check import check_query

__all__ = ["check_query"]
