"""How the HTML report's speed grows with its answers, and what 100 labels do for the grader on the other answers.

python -m benchmarks.review [LABELLED_FILE]
"""

import copy
import shutil
import sys
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from groundrule import specs
from groundrule.calibration import thresholds_for
from groundrule.evaluation.batch import Job, grade_entries, read_entries
from groundrule.evaluation.batch.html_report import HtmlWriter
from groundrule.evaluation.batch.summary import Summary
from groundrule.evaluation.labelled import GradingTask, calibrate, metrics

RECORDS = Path(__file__).parent / "data" / "chat-answers.jsonl"
LABELS, DRAWS = 100, 5
ACTS = {
    "filter": "document.querySelector('[data-value=fail]').click()",
    "search": "search.value = 'revenue 2025'; search.dispatchEvent(new Event('input'))",
    "mark": "document.querySelector('[data-act=right]').click()",
}


def measure_report(folder: Path) -> None:
    graded = list(grade_entries(read_entries(RECORDS), Job("none", cards=True)))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for n in (100, 1_000, 10_000):  # The first only starts the browser.
            path, summary, random = folder / f"{n}.html", Summary(), Random(0)
            with path.open("w", encoding="utf-8") as file:
                writer = HtmlWriter(file, "answers")
                for each in islice(cycle(graded), n):
                    summary.add(each)
                    writer.write(replace(each, key=random.randbytes(8).hex()))
                writer.finish(summary)
            page, started = browser.new_page(), time.perf_counter()
            page.goto(path.as_uri())
            taken = {"open": 1000 * (time.perf_counter() - started)}
            for name, act in ACTS.items():
                if name == "mark":
                    page.keyboard.press("n")
                    page.wait_for_selector(".run-label")
                timed = f"const t = performance.now(); {act}; document.body.offsetHeight; return performance.now() - t"
                taken[name] = page.evaluate(f"() => {{ {timed} }}")
            times = ", ".join(f"{name} {ms:.0f} ms" for name, ms in taken.items())
            print(f"{n:>6,} answers, {path.stat().st_size / 1e6:.1f} MB: {times}")


class Remembering(GradingTask):
    """Grades a case once for each set of thresholds, however many draws it is in."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.outcomes = {}

    def runner(self, judge, calibration):
        run = super().runner(judge, calibration)
        thresholds = str(thresholds_for(specs.wording("grader"), judge, calibration))

        def remembered(case):
            if (thresholds, id(case)) not in self.outcomes:
                self.outcomes[thresholds, id(case)] = run(case)
            return self.outcomes[thresholds, id(case)]

        return remembered


def measure_calibration(path: Path) -> None:
    whole, rows = Remembering(path), {"shipped": [], "calibrated": []}
    for seed in range(DRAWS):
        cases, labelled = Random(seed).sample(whole.cases, len(whole.cases)), copy.copy(whole)
        labelled.cases = cases[:LABELS]
        fitted = calibrate(labelled, "none", seed=seed).calibration
        for name, calibration in (("shipped", None), ("calibrated", fitted)):
            rows[name].append(metrics.shares_of(list(map(whole.runner(None, calibration), cases[LABELS:]))))
        both = ({each: draws[-1][each] for each in ("true_flagged", "caught")} for draws in rows.values())
        print(f"Draw {seed}: claim_review {fitted.thresholds['claim_review']}", *both, flush=True)
    for name, draws in rows.items():
        found = {each: [shares[each].percent for shares in draws] for each in ("true_flagged", "true_failed", "caught")}
        means = ", ".join(f"{each} {fmean(all_):.1f} ({min(all_):.1f}–{max(all_):.1f})" for each, all_ in found.items())
        print(f"{name:<11}{means}; within 5% in {sum(each <= 5 for each in found['true_flagged'])} of {DRAWS} draws")


def main(labelled: str | None = None) -> None:
    if labelled:
        return measure_calibration(Path(labelled))
    with TemporaryDirectory() as folder:
        return measure_report(Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
