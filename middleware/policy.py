"""What becomes of an answer that did not pass, and the words that say so."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast, get_args

from groundrule import specs
from groundrule.errors import UsageError
from groundrule.grader.report import Finding, Report
from groundrule.middleware.turn import Correction, Reply

Remedy: TypeAlias = Literal["report", "annotate", "correct", "retry", "block"]
Handler: TypeAlias = Callable[[Reply], str | Awaitable[str | None] | None]
Remedies: TypeAlias = Remedy | Handler | Sequence[Remedy | Handler]

MAX_RETRIES = 5
_MOST_LISTED = 8
_MESSAGES = specs.words("middleware")


@dataclass(frozen=True)
class Policy:
    on_fail: tuple[Remedy | Handler, ...]
    on_review: tuple[Remedy | Handler, ...]
    retries: int
    fail_closed: bool
    clarify: bool
    blocked_message: str

    def remedies_for(self, report: Report) -> tuple[Remedy | Handler, ...]:
        """In the order in which they are tried."""
        if report.verdict == "fail":
            return self.on_fail
        return self.on_review if report.verdict in ("review", "no_evidence") else ("report",)

    def blocks(self, report: Report) -> bool:
        return self.fail_closed and (report.verdict == "error" or bool(report.skipped))

    @property
    def rewrites(self) -> bool:
        """Whether it may take back words, which a stream that has gone out cannot do."""
        return self.fail_closed or any(each not in ("report", "annotate") for each in self.on_fail + self.on_review)


def read_remedies(setting: str, given: Remedies) -> tuple[Remedy | Handler, ...]:
    """A correction or a retry may not be enough, so a note is the last resort."""
    remedies = [given] if isinstance(given, str) or not isinstance(given, Sequence) else list(given)
    for remedy in remedies:
        if not callable(remedy) and remedy not in get_args(Remedy):
            raise UsageError(f"`{setting}` takes {', '.join(get_args(Remedy))} or a function, not {remedy!r}.")
    return (*remedies, "annotate")


def remedies_in(option: str) -> Remedies:
    """From a command line's "retry,correct". The pipeline checks the names."""
    return cast(Remedies, [name.strip() for name in option.split(",")])


def note_on(report: Report) -> str:
    return f"{_MESSAGES['notes'][report.verdict]}{_listed(report)}"


def note_of(corrections: Sequence[Correction]) -> str:
    lines = dict.fromkeys(_MESSAGES["replaced"].format(was=each.was, now=each.now) for each in corrections)
    return str(_MESSAGES["notes"]["corrected"]) + "".join(f"\n- {line}" for line in lines)


def feedback_on(report: Report) -> str:
    return str(_MESSAGES["feedback"]).format(
        findings=_listed(report, suggest=True) or f"\n{_MESSAGES['notes']['no_evidence']}"
    )


def ambiguity(report: Report) -> tuple[str, list[str]] | None:
    """The question to ask about the first name that fits several rows, and those rows."""
    for claim in report.claims:
        if len(claim.candidates) > 1 and claim.status not in ("verified", "exempt"):
            *others, last = claim.candidates[:_MOST_LISTED]
            return _MESSAGES["which_one"].format(others=", ".join(others), last=last), claim.candidates
    return None


def left_open_by(question: str | None, candidates: Sequence[str]) -> bool:
    """Whether the user gave the short name. If the app chose it, the user cannot say which one was meant."""
    asked, names = _words(question or ""), [_words(name) for name in candidates]
    shared = set.intersection(*names)
    return bool(asked & shared) and not any(asked & (name - shared) for name in names)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w\w+", text.casefold()))


def _listed(report: Report, *, suggest: bool = False) -> str:
    if report.verdict == "no_evidence":
        return ""
    findings = sorted(report.findings, key=lambda finding: finding.severity != "fail")
    lines = list(dict.fromkeys(_line(report, finding, suggest) for finding in findings))
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [_MESSAGES["more"].format(count=len(lines) - _MOST_LISTED)]
    return "".join(f"\n- {line}" for line in lines)


def _line(report: Report, finding: Finding, suggest: bool) -> str:
    if finding.kind == "query" and "`" in finding.message and not suggest:
        return str(_MESSAGES["query"])  # A note is for the app's user, who never saw the SQL that the message quotes.
    quoted = "" if finding.start is None else f"“{report.answer[finding.start : finding.end]:.80}”: "
    right = _MESSAGES["right"].format(right=finding.right) if suggest and finding.right else ""
    return " ".join(f"{quoted}{finding.message} {right}".split())
