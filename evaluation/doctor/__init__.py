"""Whether a hosted judge reads well enough to grade with: twenty answers, half of them wrong, each hard in one way."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from groundrule.errors import JudgeError
from groundrule.grader import Grader, Report
from groundrule.grader.readers.chat import UNREAD
from groundrule.judge import Judge

MOST_MISSES = 2
_AT_ONCE = 4


@dataclass(frozen=True)
class ReadingTrial:
    title: str
    wrong: str | None
    """The words that are wrong, or None for a true answer."""
    report: Report

    @property
    def fault(self) -> str | None:
        """What the judge did badly, if anything."""
        report = self.report
        if report.skipped or report.error:
            return "the call failed"
        if any(note.startswith(UNREAD) for note in report.notes):
            return "a formula did not run, even after a repair"
        if self.wrong is None:
            if report.findings:
                return f"a true answer got `{report.verdict}`: {report.findings[0].message}"
            return None if report.counts["verified"] + report.counts["loose"] else "it read no claim in a true answer"
        start = report.answer.index(self.wrong)
        is_found = any((f.start or 0) < start + len(self.wrong) and start < (f.end or 0) for f in report.findings)
        return None if is_found else f"it missed “{self.wrong}”"


def try_reading(make_judge: Callable[[], Judge | None]) -> list[ReadingTrial]:
    """Each answer has a judge of its own, so that a few bad replies do not trip the breaker for the rest.

    Raises `JudgeError` if no call succeeded.
    """
    bundled = json.loads(files(__name__).joinpath("answers.json").read_text("utf-8"))

    def trial(case: dict[str, Any]) -> ReadingTrial:
        report = Grader(make_judge()).grade(
            case["answer"], bundled["results"][case["results"]], question=case["question"]
        )
        return ReadingTrial(case["title"], case.get("wrong"), report)

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        trials = list(pool.map(trial, bundled["answers"]))
    if not any(each.report.judge for each in trials):
        raise JudgeError(" ".join(trials[0].report.skipped) or "The judge read none of the answers.")
    return trials


def is_good_enough(trials: list[ReadingTrial]) -> bool:
    """It never fails a true answer, and gets nearly all of them right."""
    fails_a_true_one = any(each.wrong is None and each.report.verdict == "fail" for each in trials)
    return not fails_a_true_one and sum(each.fault is not None for each in trials) <= MOST_MISSES
