"""Grading an answer that is JSON: keys are the words, and values the figures.

The structure is written out as Markdown, that is graded, and each span and correction is mapped back to the JSON.
"""

from collections.abc import Callable
from typing import Any

from groundrule.grader.json_answers.mapping import mapped_back
from groundrule.grader.json_answers.parsing import is_json, parse
from groundrule.grader.json_answers.rendering import Rendering
from groundrule.grader.report import Report
from groundrule.judge.steps import Steps

__all__ = ["by_structure", "is_json"]


def by_structure(answer: Any, locale: str, limit: int, grade: Callable[[Any], Steps[Report]]) -> Steps[Report]:
    """Wraps a grading. An answer that is not JSON, bare or in one code fence, goes through as it is."""
    tree = parse(answer) if isinstance(answer, str) and len(answer) <= limit else None
    if tree is None:
        return (yield from grade(answer))
    rendering = Rendering(answer, tree, locale)
    return mapped_back((yield from grade(rendering.text)), rendering)
