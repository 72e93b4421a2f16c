"""The words and signs that every rendering shares. Each status has a sign, so that none rests on colour alone."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

from groundrule.grader.report import Kind, Receipt, Report, Status, Verdict


class Style(NamedTuple):
    sign: str
    label: str
    colour: str
    meaning: str


STATUSES: dict[Status, Style] = {
    "verified": Style("✓", "verified", "green", "The rows give this."),
    "loose": Style("≈", "plausible", "cyan", "The rows give this roughly, or on one reading of the words."),
    "wrong": Style("✗", "wrong", "red", "The rows contradict this."),
    "review": Style("?", "for review", "yellow", "This may be wrong, so a person should look."),
    "unchecked": Style("–", "unchecked", "bright_black", "It is not clear what this says of the rows."),
    "exempt": Style("·", "exempt", "bright_black", "This claims nothing about the rows, as a date or a label does."),
}
VERDICTS: dict[Verdict, Style] = {
    "pass": Style("✓", "pass", "green", "Nothing wrong was found."),
    "review": Style("?", "review", "yellow", "A person should look."),
    "fail": Style("✗", "fail", "red", "An error was found."),
    "no_evidence": Style("∅", "no evidence", "magenta", "No query succeeded."),
    "error": Style("!", "error", "bright_black", "It could not be graded."),
}
PARTIAL_PASS = Style("◐", "partial pass", "yellow", "Nothing wrong was found, but a check was skipped.")
KINDS: dict[Kind, str] = {
    "number": "a figure that the rows do not give",
    "entity": "a real figure with the wrong owner",
    "unit": "a real figure in the wrong measure or unit",
    "comparison": "a direction or a rank that the rows do not show",
    "unsupported": "a cause, quote or event that is not in the rows",
    "truncated": "a claim about all rows, from only some of them",
    "query": "SQL that may not answer the question",
}

# Control characters, marks that reorder text, halves of surrogate pairs, and non-characters.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]"
)


def look_of(report: Report) -> Style:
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
    """Such as "4 claims: 3 verified (✓), 1 wrong (✗)"."""
    if not report.claims:
        return "no figures to check"
    counts = report.counts
    parts = (f"{counts[status]:,} {look.label} ({look.sign})" for status, look in STATUSES.items() if counts[status])
    return f"{counted(len(report.claims), 'claim')}: {', '.join(parts)}"


def describe_receipt(receipt: Receipt) -> str:
    """A receipt in plain words, such as "The total of crates is 2,000"."""
    if not receipt.words:
        return receipt.formula if receipt.value is None else f"{receipt.formula} = {receipt.value}"
    if receipt.value is None:
        return f"Read as: {receipt.words}"
    return f"{receipt.words[0].upper()}{receipt.words[1:]} is {_readable(receipt.value)}"


def conversion(receipt: Receipt) -> str | None:
    """Said where a receipt's value differs from its only cell, so that the two do not seem at odds."""
    if receipt.cell_count == 1 and receipt.cells and (cell := receipt.cells[0].value) and receipt.value:
        with suppress(ArithmeticError):
            if Decimal(cell) != Decimal(receipt.value):
                return f"The cell holds {cell}, which comes to {_readable(receipt.value)} in the answer's own terms."
    return None


def _readable(value: str) -> str:
    """With its thousands grouped. Decimals that run on are cut, and it says so."""
    found = re.fullmatch(r"(-?)(\d{1,60})(\.0*\d{1,4})?(\d*)", value)
    if found is None:
        return value
    sign, whole, decimals, rest = found.groups("")
    return f"{sign}{int(whole):,}{decimals}{'…' * bool(rest)}"


def provenance(report: Report) -> str:
    return f"groundrule {report.grader_version}, {f'judge {report.judge.model}' if report.judge else 'no judge'}"
