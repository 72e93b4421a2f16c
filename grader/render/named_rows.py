"""The rows that a report's findings speak of, so that a long table can show them."""

import re
from collections import Counter

from groundrule.grader.evidence import Result
from groundrule.grader.report import Report

_MAX_CHARACTERS = 20_000
_MAX_WORDS_IN_A_NAME = 16
_ROWS_A_VALUE = 3
_WORD = re.compile(r"\w+|[^\w\s]")


def named_rows(result: Result, report: Report) -> list[int]:
    """Each has a cell that a finding quotes, be it a name or a figure. Those with the rarest such cell come first."""
    said = [finding.message for finding in report.findings] + [n for claim in report.claims for n in claim.candidates]
    phrases = _phrases("\n".join(said)[:_MAX_CHARACTERS])
    seen: Counter[str] = Counter()
    quoted = []
    for number, row in enumerate(result.rows if phrases else ()):
        for text in phrases.intersection(str(cell).strip().removesuffix(".0") for cell in row):
            seen[text] += 1
            if seen[text] <= _ROWS_A_VALUE:
                quoted.append((number, text))
    return [number for number, text in sorted(quoted, key=lambda pair: seen[pair[1]])]


def _phrases(text: str) -> set[str]:
    text += re.sub(r"(?<=\d),(?=\d{3})", "", text and f"\n{text}")  # A cell has no thousands separators.
    words = list(_WORD.finditer(text))
    return {
        text[one.start() : last.end()] for n, one in enumerate(words) for last in words[n : n + _MAX_WORDS_IN_A_NAME]
    }
