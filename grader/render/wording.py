"""The words and signs that every rendering shares. Each status has a sign, so that none rests on colour alone."""

import re
from typing import NamedTuple

from groundrule.grader.report import Report, Status, Verdict


class Look(NamedTuple):
    sign: str
    label: str
    colour: str


STATUSES: dict[Status, Look] = {
    "verified": Look("✓", "verified", "green"),
    "loose": Look("≈", "loosely bound", "cyan"),
    "wrong": Look("✗", "wrong", "red"),
    "review": Look("?", "for review", "yellow"),
    "unchecked": Look("–", "unchecked", "bright_black"),
    "exempt": Look("·", "exempt", "bright_black"),
}
VERDICTS: dict[Verdict, Look] = {
    "pass": Look("✓", "pass", "green"),
    "review": Look("?", "review", "yellow"),
    "fail": Look("✗", "fail", "red"),
    "no_evidence": Look("∅", "no evidence", "magenta"),
    "error": Look("!", "error", "bright_black"),
}
PARTIAL_PASS = Look("◐", "partial pass", "yellow")

# Control characters, marks that reorder text, halves of surrogate pairs, and non-characters.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]"
)


def look_of(report: Report) -> Look:
    """A pass that skipped a check, as when its SQL could not be read, must not look like a full one."""
    return PARTIAL_PASS if report.verdict == "pass" and report.skipped else VERDICTS[report.verdict]


def printable(text: object, *, one_line: bool = False) -> str:
    """Text that cannot steer a terminal or break a file: each such character is written as its escape."""
    shown = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text).replace("\r\n", "\n"))
    return " ".join(shown.split()) if one_line else shown


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tally(report: Report) -> str:
    """Such as "4 claims: 3 verified, 1 wrong"."""
    if not report.claims:
        return "no figures to check"
    counts = report.counts
    parts = (f"{counts[status]:,} {look.label}" for status, look in STATUSES.items() if counts[status])
    return f"{counted(len(report.claims), 'claim')}: {', '.join(parts)}"


def provenance(report: Report) -> str:
    return f"groundrule {report.grader_version}, {f'judge {report.judge.model}' if report.judge else 'rules alone'}"
